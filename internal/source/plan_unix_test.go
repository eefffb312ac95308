//go:build unix

package source

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestSymbolicLinks(t *testing.T) {
	inFolder(t, "d/pods/0.log", "2\n", "d/pods/0.log.20240101-000000", "1\n", "elsewhere/x.log", "x\n")
	for link, target := range map[string]string{
		"d/a.log": "pods/0.log", "d/pods/loop": "..", "d/self": "self", "d/broken": "gone", "d/out": "../elsewhere",
	} {
		check(os.Symlink(target, link))
	}
	for _, path := range []string{"d", "d/**"} {
		r := readAll(defaultLimits, nil, path)
		r.expect(t, logs{"d/pods/0.log.20240101-000000": "1\n2\n", "d/out/x.log": "x\n"})
		if len(r.passedOver) != 2 {
			t.Errorf("%s: passed over %q, want the two links that lead nowhere", path, r.passedOver)
		}
	}
	readAll(defaultLimits, nil, "d/broken").expect(t, logs{}, "d/broken: no such file")
	paths := readAll(defaultLimits, nil, "d/a.log").logs[0].Paths
	if !strings.HasSuffix(paths[0], "/d/pods/0.log") || !strings.HasSuffix(paths[1], "/d/a.log") {
		t.Errorf("paths = %q, want the file's and the link's", paths)
	}
}

func TestFIFO(t *testing.T) {
	inFolder(t)
	check(syscall.Mkfifo("fifo", 0o600))
	if r := readAll(defaultLimits, nil, "."); !slices.Equal(r.passedOver, []string{"fifo: not a regular file"}) {
		t.Errorf("passed over %q, want the FIFO in the folder", r.passedOver)
	}
	go func() { check(os.WriteFile("fifo", []byte(gz(lines)), 0o600)) }()
	readAll(defaultLimits, nil, "fifo").expect(t, logs{"fifo": lines})
}
