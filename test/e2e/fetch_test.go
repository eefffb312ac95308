//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// fetchLogs tests --from-cluster, collect and --from-node, on a node under load whose logs
// have been rotated and whose etcd has been restarted. It leaves the control plane down.
func (in *installation) fetchLogs() {
	t := in.T
	run(t, "install", "-D", built+"/log2span", "/run/plugins/kubectl-log2span")
	t.Setenv("PATH", os.Getenv("PATH")+":/run/plugins")
	run(t, "kubectl", "apply", "--filename", checkout+"/deploy/rbac")
	narrow := kubeconfigWith(t, "log2span-pod-logs", "rolebinding", "--namespace=kube-system")
	wide := kubeconfigWith(t, "log2span-node-logs", "clusterrolebinding")

	since := "--since=" + time.Now().Format(time.RFC3339)
	eventually(t, "the report names the slow disk", func() error {
		in.stallEtcd()
		return reports("wal-sync", "", "--from-cluster", wide, since)
	})
	sameAsFiles(t, func() string { return "--from-cluster " + wide })
	sameAsFiles(t, func() string {
		run(t, "kubectl", "log2span", "collect", wide, "--output=/run/logs.tar.zst")
		return "/run/logs.tar.zst"
	})

	// pods/log has only what came since the last rotation, and here a long stall logs enough to cause one.
	eventually(t, "with pods/log alone it names the slow disk, and what it lacks", func() error {
		must(t, lab.SlowDisk(t.Context(), pidOf(t, "etcd", 0), 3*time.Second, "/run"))
		return reports("wal-sync", "rotated logs and any audit log were not read", "--from-cluster", narrow)
	})
	onlyReads(t)

	// Without etcd, an apiserver that is started again never comes to serve.
	since = "--since=" + time.Now().Format(time.RFC3339)
	apiserver := pidOf(t, "kube-apiserver", 0)
	must(t, os.Remove("/etc/kubernetes/manifests/etcd.yaml"))
	eventually(t, "the apiserver has lost etcd", func() error {
		if _, err := try("kubectl", "get", "--raw=/readyz/etcd", "--request-timeout=5s"); err == nil {
			return errors.New("it is ready")
		}
		return nil
	})
	must(t, syscall.Kill(apiserver, syscall.SIGKILL))
	if _, err := try("kubectl", "log2span", "report", "--from-cluster", wide, "--request-timeout=2s"); err == nil || !strings.Contains(err.Error(), "--from-node") {
		t.Errorf("with no apiserver, --from-cluster does not point to --from-node: %v", err)
	}
	eventually(t, "--from-node says why", func() error { return reports("etcd-unreachable", "", "--from-node", since) })
}

// kubeconfigWith returns the flag for a new service account that has only one of our roles.
func kubeconfigWith(t *testing.T, role string, binding ...string) string {
	run(t, "kubectl", "create", "serviceaccount", role)
	run(t, "kubectl", slices.Concat([]string{"create"}, binding, []string{role, "--clusterrole=" + role, "--serviceaccount=default:" + role})...)
	path := "/run/" + role + ".conf"
	writeFile(t, path, fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: e2e
contexts: [{name: e2e, context: {cluster: e2e, user: e2e}}]
clusters: [{name: e2e, cluster: {server: "https://%s:6443", certificate-authority: /etc/kubernetes/pki/ca.crt}}]
users: [{name: e2e, user: {token: %s}}]
`, nodeIP, run(t, "kubectl", "create", "token", role)))
	return "--kubeconfig=" + path
}

// reports returns an error unless the plugin's report finds a cause, and holds a text.
func reports(cause, text string, flags ...string) error {
	out, err := try("kubectl", append([]string{"log2span", "report", "--json"}, flags...)...)
	type finding struct{ Cause string }
	var report struct{ Findings []finding }
	if err := errors.Join(err, json.Unmarshal([]byte(out), &report)); err != nil {
		return err
	}
	if !slices.Contains(report.Findings, finding{cause}) || !strings.Contains(out, text) {
		return fmt.Errorf("it finds %v, or lacks %q", report.Findings, text)
	}
	return nil
}

// sameAsFiles waits until an input has exactly the spans that convert finds in the node's files, of those that begin before now.
func sameAsFiles(t *testing.T, input func() string) {
	t.Helper()
	now := time.Now()
	spans := func(input string) ([]string, error) {
		out, err := try("kubectl", strings.Fields("log2span convert --output - "+input)...)
		return describe(otlptest.ParseJSON(t, []byte(out)), now), err
	}
	eventually(t, "it has the spans of the node's files", func() error {
		got, gotErr := spans(input())
		want, wantErr := spans("/var/log/pods/kube-system_*/{etcd,kube-*}/* /var/log/kubernetes")
		return errors.Join(gotErr, wantErr, sameSpans(t, got, want))
	})
}

// onlyReads checks what the audit log shows of our two service accounts.
func onlyReads(t *testing.T) {
	seen := map[string]bool{}
	for line := range strings.Lines(run(t, "grep", "-rh", `"username":"system:serviceaccount:default:log2span-`, "/var/log/kubernetes/audit")) {
		var event struct {
			Verb      string
			ObjectRef struct{ Resource, Subresource string }
		}
		if json.Unmarshal([]byte(line), &event) == nil { // the last may be half written
			seen[event.Verb+" "+event.ObjectRef.Resource+"/"+event.ObjectRef.Subresource] = true
		}
	}
	// These are the audit log's verbs for GET.
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, []string{"get nodes/proxy", "get pods/log", "list pods/"}) {
		t.Errorf("log2span's requests were %q", got)
	}
}
