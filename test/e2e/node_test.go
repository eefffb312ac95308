//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"github.com/log2span/log2span/tools/dev/child"
)

const (
	nodeIP  = "192.0.2.10"
	patches = "/etc/kubernetes/patches"
)

// There is no registry, so a static pod has an empty image and finds its program on the node.
const programFromNode = `spec:
  containers:
    - name: %s
      image: localhost/pause:latest
      securityContext: {runAsUser: 0}
      resources: {requests: {cpu: 10m}}
      volumeMounts:
        - {name: programs, mountPath: /usr/local/bin}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
  volumes:
    - {name: programs, hostPath: {path: /opt/bin}}
    - {name: lib, hostPath: {path: /lib}}
    - {name: lib64, hostPath: {path: /lib64}}
`

// start runs a server until the test ends.
func start(t *testing.T, name string, args ...string) *child.Process {
	t.Helper()
	return startCommand(t, filepath.Base(name), exec.Command(name, args...))
}

// startCommand runs cmd until the test ends, with its output in /run/NAME.log.
func startCommand(t *testing.T, name string, cmd *exec.Cmd) *child.Process {
	t.Helper()
	p, err := child.Start(cmd, "/run/"+name+".log")
	must(t, err)
	t.Cleanup(p.Stop)
	return p
}

func lookPath(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	must(t, err)
	return path
}

// startNode makes a control-plane node as kubeadm does, with no audit log.
func startNode(t *testing.T) {
	run(t, "cp", "-r", "testdata/etc", "/")
	run(t, "cp", checkout+"/deploy/audit-policy.yaml", "/etc/kubernetes")
	run(t, "ln", "-s", filepath.Dir(lookPath(t, "host-local")), "/opt/cni")
	run(t, "install", "-D", "-t", "/opt/bin", built+"/etcd",
		lookPath(t, "kube-apiserver"), lookPath(t, "kube-controller-manager"), lookPath(t, "kube-scheduler"))
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		writeFile(t, patches+"/"+name+"-program+strategic.yaml", fmt.Sprintf(programFromNode, name))
	}

	start(t, "containerd")
	for _, image := range []string{"pause", "released", "log2span"} {
		eventually(t, "containerd has the image "+image, func() error {
			_, err := try("ctr", "-n", "k8s.io", "images", "import", "--snapshotter", "native", built+"/"+image+".tar")
			return err
		})
	}
	kubeadm(t, false, "certs all", "kubeconfig all", "etcd local", "control-plane all")
	start(t, "kubelet", "--config=/etc/kubernetes/kubelet.yaml", "--kubeconfig=/etc/kubernetes/kubelet.conf", "--node-ip="+nodeIP)
	t.Cleanup(func() {
		if t.Failed() {
			said, _ := try("sh", "-c", "kubectl get pods -A; tail -n 10 /run/kubelet.log /var/log/pods/*/*/*.log | cut -c -400")
			t.Log(said)
		}
	})
	awaitField(t, "node/cp1", `.status.conditions[?(@.type=="Ready")].status`, "True")
	run(t, "kubectl", "label", "node/cp1", "node-role.kubernetes.io/control-plane=")
}

// kubeadm runs phases of "kubeadm init".
func kubeadm(t *testing.T, audit bool, phases ...string) {
	var config strings.Builder
	must(t, template.Must(template.ParseFiles("testdata/kubeadm.yaml")).Execute(&config, struct {
		Version string
		Audit   bool
	}{run(t, "kubeadm", "version", "--output=short"), audit}))
	writeFile(t, "/etc/kubernetes/kubeadm.yaml", config.String())
	for _, phase := range phases {
		run(t, "kubeadm", strings.Fields("init phase "+phase+" --config /etc/kubernetes/kubeadm.yaml")...)
	}
}

// enableAudit returns once the apiserver has started again with an audit log.
func enableAudit(t *testing.T) {
	kubeadm(t, true, "control-plane apiserver")
	eventually(t, "there is an audit log", func() error {
		_, err := os.Stat("/var/log/kubernetes/audit/audit.log")
		return err
	})
	awaitAPIServer(t)
}

func awaitAPIServer(t *testing.T) {
	t.Helper()
	eventually(t, "the apiserver is ready", func() error {
		_, err := try("kubectl", "get", "--raw", "/readyz")
		return err
	})
}

// field returns a JSONPath of what "kubectl get" gives for some arguments.
func field(object, path string) (string, error) {
	return try("kubectl", append(strings.Fields("get "+object), "--output=jsonpath={"+path+"}")...)
}

func awaitField(t *testing.T, object, path, want string) {
	t.Helper()
	eventually(t, path+" is "+want, func() error {
		got, err := field(object, path)
		if err == nil && got != want {
			err = fmt.Errorf("it is %q", got)
		}
		return err
	})
}

// pidOf waits for a running container of that name, other than the process old.
func pidOf(t *testing.T, container string, old int) (pid int) {
	t.Helper()
	eventually(t, container+" runs", func() error {
		ids := run(t, "ctr", "-n", "k8s.io", "containers", "list", "--quiet", `labels."io.kubernetes.container.name"==`+container)
		for line := range strings.Lines(run(t, "ctr", "-n", "k8s.io", "tasks", "list")) {
			if task := strings.Fields(line); strings.Contains(ids, task[0]) && task[2] == "RUNNING" {
				if pid, _ = strconv.Atoi(task[1]); pid != old {
					return nil
				}
			}
		}
		return os.ErrNotExist
	})
	return pid
}
