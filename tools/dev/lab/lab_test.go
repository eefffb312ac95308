//go:build integration

package lab_test

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
)

func TestStalledEtcdMakesTheAPIServerTrace(t *testing.T) {
	ctx := t.Context()
	l, err := lab.Start(ctx, lab.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Stop()

	out, err := exec.Command("kubectl", "--kubeconfig", l.Kubeconfig, "--cache-dir", t.TempDir(), "get", "namespace", "default").CombinedOutput()
	if err != nil {
		t.Errorf("kubectl: %v\n%s", err, out)
	}

	stop, err := l.StartLoad(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if err := l.Etcd().Stall(ctx, 2*time.Second); err != nil {
		t.Error(err)
	}
	if stats := stop(); stats.OK == 0 || stats.Failed != 0 {
		t.Errorf("load: %+v, want only successes", stats)
	}

	l.Stop()
	if l.Etcd().Err() == nil {
		t.Error("etcd still runs after Stop")
	}
	for path, want := range map[string]string{l.APIServerLog: "user-agent:app-operator/1.0", l.EtcdLog: `"level":"info"`} {
		log, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(log, []byte(want)) {
			t.Errorf("%s lacks %q:\n%s", path, want, log)
		}
	}
}
