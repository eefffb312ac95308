package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

func TestDoctor(t *testing.T) {
	const (
		etcd, apiserver = "var/log/pods/kube-system_etcd-cp1_1/etcd/0.log", "var/log/pods/kube-system_kube-apiserver-cp1_1/kube-apiserver/0.log"
		audit, process  = "var/log/kubernetes/audit/audit.log", "proc/7/cmdline"
		audited         = "kube-apiserver\x00--audit-policy-file=p\x00--audit-log-path\x00/var/log/kubernetes/audit/audit.log"
		toStdout        = "kube-apiserver\x00--audit-policy-file=p\x00--audit-log-path=-"
	)
	recorded := func(name string) string { return gunzip(t, readFile(t, faults+"leader-killed/"+name+".log.gz")) }
	fastEvent := strings.Join(strings.SplitAfter(recorded("audit"), "\n")[:2], "")
	type files = map[string]string
	both := files{etcd: recorded("etcd"), apiserver: recorded("apiserver")}
	for name, c := range map[string]struct {
		logs, more files
		code       int
		helps      string
	}{
		"a worker":                  {nil, nil, exitFailure, "Run it on a control-plane node"},
		"k3s":                       {nil, files{process: "/usr/local/bin/k3s server"}, exitFailure, "--journal k3s"},
		"default flags":             {both, files{process: "kube-apiserver\x00--v=1"}, exitOK, "give kube-apiserver an audit log"},
		"blocks":                    {both, files{process: "kube-apiserver\x00--vmodule=trace=2"}, exitOK, "all is in place"},
		"an audit log":              {both, files{process: audited, audit: recorded("audit")}, exitOK, "all is in place"},
		"the same, seen from a pod": {both, files{audit: recorded("audit")}, exitOK, "all is in place"},
		"an audit log elsewhere":    {both, files{process: audited}, exitOK, "Add the audit log"},
		"a policy of level None":    {both, files{process: audited, audit: ""}, exitOK, "level None"},
		"None, seen from a pod":     {both, files{"var/lib/rancher/rke2/server/logs/audit.log": ""}, exitOK, "level None"},
		"None, and no other log":    {nil, files{process: audited, audit: ""}, exitFailure, "level None"},
		"None, to stdout":           {both, files{process: toStdout}, exitOK, "level None"},
		"audit events on stdout":    {both, files{process: toStdout, apiserver: recorded("apiserver") + recorded("audit")}, exitOK, "all is in place"},
		"only fast audit events":    {both, files{process: audited, audit: fastEvent}, exitOK, "all is in place"},
		"a silent apiserver alone":  {files{apiserver: recorded("apiserver")}, nil, exitFailure, "Name etcd's log"},
	} {
		root := t.TempDir()
		for _, set := range []files{c.logs, c.more} {
			for path, text := range set {
				path = filepath.Join(root, path)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
					t.Fatal(path, err)
				}
			}
		}
		receiver := otlptest.Start(t, otlptest.Config{})
		args := append([]string{"doctor", "--root", root}, receiver.Flags()...)
		o := execute(t, nil, args...)
		_, helps, _ := strings.Cut(strings.Join(strings.Fields(o.stdout), " "), "What would help most")
		if o.code != c.code || !strings.Contains(helps, c.helps) || len(receiver.Requests()) != 1 || len(receiver.Spans()) != 0 {
			t.Errorf("%s: exit code %d, and\n%s%s", name, o.code, o.stdout, o.stderr)
		}
		if receiver.Stop(); name == "blocks" && !strings.Contains(execute(t, nil, args...).want(t, exitFailure).stdout, "does not answer") {
			t.Error("a receiver that is down goes unnoticed")
		}
	}
}
