//go:build unix

package fetch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNodeGivesWhatNodesProxyDoesAndTheManifestsAuditLog(t *testing.T) {
	root := filepath.Join(newCluster(t, "cp1").Root, "cp1")
	write(t, root+"/data/audit/api.log", "1\n")
	write(t, root+manifests[0], `spec:
  containers:
  - name: kube-apiserver
    command: [kube-apiserver, --audit-log-path, /var/log/audit/api.log]
    volumeMounts: [{name: logs, mountPath: /var/log}, {name: audit, mountPath: /var/log/audit/}]
  volumes: [{name: audit, hostPath: {path: /data/audit}}, {name: logs, hostPath: {path: /other}}]
`)
	logs, err := Node(t.Context(), Config{Root: root})
	if err != nil {
		t.Fatal(err)
	}
	want := filesOf("cp1")
	want["audit_logs/kube-apiserver-2/cp1-audit.log"] = "1\n"
	wantFiles(t, logs, want)
	wantNotes(t, append(logs.Missing, logs.Limited...))
}

func TestNodeReadsTheJournal(t *testing.T) {
	root := t.TempDir()
	t.Setenv("PATH", root)
	write(t, root+"/journalctl", "#!/bin/sh\necho \"$@\"\n")
	logs, err := Node(t.Context(), Config{Root: root, Since: logStart})
	if err != nil {
		t.Fatal(err)
	}
	host, _ := os.Hostname()
	wantFiles(t, logs, map[string]string{"journal/" + strings.ToLower(host) + ".log": "--root=" + root + " --since=@1772618400 --quiet --all --output=json " +
		"--output-fields=MESSAGE,SYSLOG_IDENTIFIER,_HOSTNAME,_LINE_BREAK _SYSTEMD_UNIT=k0scontroller.service + _SYSTEMD_UNIT=k3s.service + " +
		"_SYSTEMD_UNIT=snap.microk8s.daemon-kubelite.service + _SYSTEMD_UNIT=etcd.service + _SYSTEMD_UNIT=snap.microk8s.daemon-k8s-dqlite.service\n"})

	write(t, root+"/journalctl", "#!/bin/sh\necho No journal files were opened due to insufficient permissions. >&2\nexit 1\n")
	if _, err := Node(t.Context(), Config{Root: root}); err == nil || !strings.Contains(err.Error(), "insufficient permissions): run it as root") {
		t.Errorf("got %v", err)
	}
}
