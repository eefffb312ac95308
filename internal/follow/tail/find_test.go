//go:build unix

package tail

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"github.com/log2span/log2span/internal/source"

	"github.com/log2span/log2span/tools/dev/logtest"
)

func TestScan(t *testing.T) {
	dir := source.Resolve(t.TempDir())
	at := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{
		"pods/etcd/0.log.20260101-000000.gz", "pods/etcd/1.log", "pods/etcd/1.log.20260101-000001.tmp",
		"odd[1]/a.log", "state/state.json",
	} {
		logtest.New(t, at(name))
	}
	if err := errors.Join(os.Symlink(at("pods/etcd/1.log"), at("link.log")), os.Symlink(at("nowhere"), at("dangling.log")),
		os.Symlink(dir, at("pods/loop")), syscall.Mkfifo(at("pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	etcd := []Found{{Path: at("pods/etcd/0.log"), Superseded: true}, {Path: at("pods/etcd/1.log")}}
	for pattern, want := range map[string][]Found{
		"pods/etcd/*.log":  etcd,
		"pods/etcd/*.log*": etcd,
		"pods":             etcd,
		"*.log":            {{Path: at("pods/etcd/1.log"), Via: at("link.log")}},
		"odd[1]/a.log":     {{Path: at("odd[1]/a.log")}},
		"**/*.log":         append([]Found{{Path: at("odd[1]/a.log")}}, etcd...),
		"state/*":          nil,
		"later/*.log":      nil,
		"pipe":             nil,
	} {
		finder, err := NewFinder([]string{at(pattern)}, at("state"))
		if err != nil {
			t.Fatal(err)
		}
		scan := finder.Scan()
		if !reflect.DeepEqual(scan.Logs, want) || (len(scan.Unmatched) == 1) != (want == nil) || (len(scan.Faults) == 1) != (pattern == "pipe") {
			t.Errorf("%s: got %+v, want %+v", pattern, scan, want)
		}
	}
	if _, err := NewFinder([]string{at("[")}, at("state")); err == nil {
		t.Error("a broken pattern was taken")
	}
}
