//go:build unix

package follow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

func redactingRig(t *testing.T) (r *rig, keyPath string) {
	r = newRig(t, unjoined)
	r.cfg.Redact = true
	r.log("etcd").Write(reads(0, 3, time.Second))
	return r, filepath.Join(r.cfg.StateDir, "redact-key")
}

// wantHashedWith checks that the spans are those that convert gives with the key in that file.
func (r *rig) wantHashedWith(keyPath string) {
	r.Helper()
	key, err := os.ReadFile(keyPath)
	r.must(err)
	r.cfg.RedactKey = strings.TrimSpace(string(key))
	r.wantConverted()
	if r.saidCount(r.cfg.RedactKey) > 0 {
		r.Error("the key is empty, or was printed")
	}
	r.cfg.RedactKey = ""
}

func TestRandomKeyOutlastsRestartsAndDamage(t *testing.T) {
	r, keyPath := redactingRig(t)
	r.start()
	if info, err := os.Stat(keyPath); err != nil || info.Mode() != 0o600 {
		t.Fatalf("before the first span, the key is not stored for its owner alone: %v, %v", info, err)
	}
	r.pass(time.Second)
	r.wantHashedWith(keyPath)
	first := r.receiver.Spans()

	r.crash()
	r.must(os.WriteFile(filepath.Join(r.cfg.StateDir, "state.json"), []byte("damaged"), 0o600))
	r.receiver = otlptest.Start(t, otlptest.Config{})
	r.start()
	r.pass(time.Second)
	otlptest.Same(t, r.receiver.Spans(), first)

	other, _ := redactingRig(t)
	other.start()
	if other.RedactKey == r.RedactKey {
		t.Error("two state folders have one key")
	}
}

func TestGivenKeyIsUsedAndNotStored(t *testing.T) {
	r, keyPath := redactingRig(t)
	r.cfg.RedactKey = "given"
	r.start()
	r.pass(time.Second)
	r.wantConverted()
	if _, err := os.Stat(keyPath); !os.IsNotExist(err) {
		t.Errorf("a key was stored: %v", err)
	}
}

func TestKeyIsStoredOnceTheDiskHasRoom(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	r, keyPath := redactingRig(t)
	r.must(os.Mkdir(r.cfg.StateDir, 0o700))
	r.must(os.Symlink("/dev/full", keyPath+".tmp"))
	r.start()
	r.pass(time.Second)
	r.wantSpans(6)
	r.must(os.Remove(keyPath + ".tmp"))
	r.pass(time.Second)
	r.wantHashedWith(keyPath)
}
