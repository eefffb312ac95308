//go:build integration && linux

package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// No kubelet runs in these tests. Those in e2e start the containers.

type podSpec struct {
	AutomountServiceAccountToken *bool
	Containers                   []container
}

type container struct {
	Name            string
	Args            []string
	LivenessProbe   *probe
	ReadinessProbe  *probe
	Resources       struct{ Limits map[string]string }
	SecurityContext struct {
		AllowPrivilegeEscalation *bool
		ReadOnlyRootFilesystem   bool
		Privileged               bool
		Capabilities             struct{ Add, Drop []string }
	}
	VolumeMounts []struct {
		MountPath string
		ReadOnly  bool
	}
}

type probe struct{ HTTPGet struct{ Path string } }

func startLab(t *testing.T, cfg lab.Config) *lab.Lab {
	t.Helper()
	cfg.Dir = t.TempDir()
	l, err := lab.Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Stop)
	return l
}

func TestManifestsAreAccepted(t *testing.T) {
	l, cache := startLab(t, lab.Config{}), t.TempDir()
	kubectl := func(manifest []byte, args ...string) (stdout, stderr []byte, err error) {
		cmd := command("kubectl", append([]string{"--kubeconfig", l.Kubeconfig, "--cache-dir", cache, "--warnings-as-errors",
			"apply", "--validate=strict", "--output=json", "--filename=-"}, args...)...)
		var errOut bytes.Buffer
		cmd.Stdin, cmd.Stderr = bytes.NewReader(manifest), &errOut
		stdout, err = cmd.Output()
		return stdout, errOut.Bytes(), err
	}
	dryRun := func(t *testing.T, manifest []byte, object any) {
		t.Helper()
		out, said, err := kubectl(manifest, "--dry-run=server")
		if err != nil || json.Unmarshal(out, object) != nil {
			t.Fatalf("%v\n%s%s", err, said, out)
		}
		misspelt := bytes.Replace(manifest, []byte("readOnlyRootFilesystem"), []byte("readonlyRootFS"), 1)
		if _, said, err := kubectl(misspelt, "--dry-run=server"); err == nil || !bytes.Contains(said, []byte("readonlyRootFS")) {
			t.Errorf("the dry run does not notice an unknown field: %v\n%s", err, said)
		}
	}

	t.Run("DaemonSet", func(t *testing.T) {
		// A dry run of the namespace would leave the DaemonSet nowhere to go.
		namespace, daemonSet, _ := bytes.Cut(readFile(t, checkout+"/deploy/daemonset.yaml"), []byte("\n---\n"))
		if _, said, err := kubectl(namespace); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		var got struct {
			Spec struct{ Template struct{ Spec podSpec } }
		}
		dryRun(t, daemonSet, &got)
		pod := got.Spec.Template.Spec
		if token := pod.AutomountServiceAccountToken; token == nil || *token {
			t.Error("the pod gets an API token")
		}
		checkContainer(t, pod.Containers[0])
	})

	t.Run("kubeadm patch", func(t *testing.T) {
		manifest := patchedAPIServer(t)
		// Admission wants this account, though a static pod has none.
		if _, said, err := kubectl([]byte(`{"apiVersion":"v1","kind":"ServiceAccount","automountServiceAccountToken":false,` +
			`"metadata":{"name":"default","namespace":"kube-system"}}`)); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		var got struct{ Spec podSpec }
		dryRun(t, manifest, &got)
		containers := got.Spec.Containers
		if len(containers) != 2 || containers[0].Name != "kube-apiserver" || containers[1].ReadinessProbe != nil {
			t.Fatalf("want the apiserver, then a sidecar that cannot make it unready:\n%s", manifest)
		}
		checkContainer(t, containers[1])
	})
}

// patchedAPIServer has kubeadm write the apiserver's static pod. With the
// version, the address and the runtime given, it looks nothing up.
func patchedAPIServer(t *testing.T) []byte {
	dir := t.TempDir()
	patches, err := filepath.Abs(checkout + "/deploy/kubeadm-patches")
	if err != nil {
		t.Fatal(err)
	}
	version, _ := mustRun(t, command("kubeadm", "version", "--output=short"))
	writeFile(t, dir+"/config.yaml", fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.10}
nodeRegistration: {name: cp1, criSocket: "unix://%s/no-runtime.sock"}
patches: {directory: %q}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: %s`, dir, patches, version))
	cmd := command("kubeadm", "init", "phase", "control-plane", "apiserver", "--dry-run", "--config", dir+"/config.yaml")
	cmd.Env = append(cmd.Env, "KUBEADM_INIT_DRYRUN_DIR="+dir)
	out, _ := mustRun(t, cmd)
	for _, pattern := range []string{"/kube-apiserver.yaml", "/*/kube-apiserver.yaml"} {
		if found, _ := filepath.Glob(dir + pattern); len(found) == 1 {
			return readFile(t, found[0])
		}
	}
	t.Fatalf("kubeadm wrote no manifest:\n%s", out)
	return nil
}

// checkContainer checks the container's privileges, then runs its arguments on
// a node made of folders.
func checkContainer(t *testing.T, c container) {
	security := c.SecurityContext
	if escalate := security.AllowPrivilegeEscalation; escalate == nil || *escalate || security.Privileged || !security.ReadOnlyRootFilesystem ||
		len(security.Capabilities.Add) > 0 || !slices.Equal(security.Capabilities.Drop, []string{"ALL"}) {
		t.Errorf("the container has privileges: %+v", security)
	}
	if c.Resources.Limits["cpu"] == "" || c.Resources.Limits["memory"] == "" {
		t.Errorf("limits: %v", c.Resources.Limits)
	}
	node, listen, receiver := t.TempDir(), freeAddrs(t, 1)[0], otlptest.Start(t, otlptest.Config{})
	moves := []string{"$(NODE_NAME)", "cp1"}
	for _, mount := range c.VolumeMounts {
		moves = append(moves, mount.MountPath, node+mount.MountPath)
		if mount.ReadOnly != strings.HasPrefix(mount.MountPath, "/var/log/") {
			t.Errorf("%s is mounted with readOnly: %v", mount.MountPath, mount.ReadOnly)
		}
	}
	args := receiver.Flags()
	for _, arg := range c.Args[1:] {
		if strings.HasPrefix(arg, "--listen=") {
			arg = "--listen=" + listen
		}
		args = append(args, strings.NewReplacer(moves...).Replace(arg))
	}
	for component, text := range inCRI(pairedLogs(t, pairedSets[0])) {
		logtest.New(t, logtest.PodPath(node+"/var/log", component, 0)).Write(text)
	}
	logtest.New(t, node+"/var/log/kubernetes/audit/audit.log").Write(auditLog(t))

	p := startFollow(t, filepath.Join(node, "messages"), args...)
	for _, probe := range []*probe{c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil {
			eventually(t, probe.HTTPGet.Path+" answers", func() bool {
				_, err := get(t, "http://"+listen+probe.HTTPGet.Path)
				return err == nil || p.Err() != nil
			})
		}
	}
	p.Stop()
	if !p.EndedCleanly() {
		t.Fatal(p.Err())
	}
	want, _ := log2span(t, "convert", node+"/var/log", "--resource", "k8s.node.name=cp1", "--output", "-")
	otlptest.Same(t, receiver.Spans(), otlptest.ParseJSON(t, want))
}

func get(t testing.TB, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return child.Fetch(http.DefaultClient, req)
}

func TestAlertRules(t *testing.T) {
	mustRun(t, command("promtool", "test", "rules", checkout+"/deploy/alerts_test.yaml"))
	manual, tests := string(readFile(t, checkout+"/docs/operations.md")), string(readFile(t, checkout+"/deploy/alerts_test.yaml"))
	for _, m := range regexp.MustCompile(`alert: (\w+)|(log2span_\w+)`).FindAllStringSubmatch(string(readFile(t, checkout+"/deploy/alerts.yaml")), -1) {
		if !strings.Contains(tests, m[1]) || !strings.Contains(manual, m[2]) {
			t.Errorf("%s has no test, or is no metric", m[0])
		}
	}
}

func TestServiceUnitIsValid(t *testing.T) {
	unit := filepath.Join(t.TempDir(), "log2span.service")
	writeFile(t, unit, strings.Replace(string(readFile(t, checkout+"/deploy/log2span.service")), "=/usr/local/bin/log2span", "="+binary(t), 1))
	// An unknown key is only a warning.
	if _, said := mustRun(t, command("systemd-analyze", "verify", unit)); bytes.Contains(said, []byte("log2span")) {
		t.Errorf("%s", said)
	}
}
