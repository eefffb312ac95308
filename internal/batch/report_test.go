package batch

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	binary    = "\x7fELF\x02\x01\x01\x00\x03\x00\x3e\x00\x01"
	quietLog  = "I0512 10:00:00.000001       1 server.go:147] Version: v1.33.4\n"
	auditLine = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1"}` + "\n"
)

func TestMessages(t *testing.T) {
	archive := tarGz("a.log", etcdLine(1), "b.log", quietLog)
	inFolder(t, "good.log", etcdLine(1), "quiet.log", quietLog, "empty.log", "", "bin", binary, "system.journal", "LPKSHHRH",
		"none/a.log", quietLog, "none/b.log", quietLog, "none/audit.log", auditLine, "none/bin", binary,
		"some/a.log", quietLog, "some/b.log", etcdLine(1), "some/bin", binary, "some/README", "no newline",
		"notes/a.txt", "{\n  \"a\": \"too long\",\n  \"c\" oops\n}\n",
		"cut.tgz", archive[:len(archive)-4], "odd.tgz", tarGz("\x1b[2J.log", quietLog))
	check(os.Mkdir("hollow", 0o700))
	for _, c := range []struct {
		paths                         string
		files, passedOver, unreadable int
		stderr                        []string
	}{
		{"good.log gone", 1, 0, 1, []string{"gone: "}},
		{"quiet.log good.log", 2, 0, 0, []string{"quiet.log: no traces: it seems to be the log of Kubernetes 1.31 or later"}},
		{"empty.log", 0, 1, 0, []string{"empty.log: no traces: it is empty"}},
		{"hollow", 0, 0, 0, []string{"hollow: no traces: it is empty"}},
		{"bin", 0, 0, 1, []string{"bin: cannot be read: it is binary data"}},
		{"bin good.log", 1, 1, 0, []string{"bin: passed over: it is binary data"}},
		{"system.journal good.log", 1, 0, 1, []string{"system.journal: cannot be read: it is a binary systemd journal"}},
		{"some", 2, 2, 0, nil},
		{"notes", 0, 1, 0, []string{"passed over 1 file with text that could not be parsed", "notes: no traces: it holds 0 logs and 1 other file"}},
		{"none", 3, 1, 0, []string{
			"none: no traces: it holds 3 logs and 1 other file",
			"  none/audit.log: it seems to be a Kubernetes audit log",
			"  none/a.log (and 1 more like it): it seems to be the log of Kubernetes 1.31",
		}},
		{"cut.tgz", 2, 0, 1, []string{"cut.tgz: truncated"}},
		{"odd.tgz", 1, 0, 0, []string{"odd.tgz: no traces", `  odd.tgz!\x1b[2J.log: it seems`}},
	} {
		t.Run(c.paths, func(t *testing.T) {
			got := convert(t, defaultBudget, paths(strings.Fields(c.paths)...))
			got.says(t, c.stderr...)
			if got.Files != c.files || got.PassedOver != c.passedOver || got.Unreadable != c.unreadable {
				t.Errorf("result = %+v", got.Result)
			}
		})
	}
}

func TestWarningsAreCappedAndInOrder(t *testing.T) {
	damaged := func(n int) string {
		return strings.Replace(etcdLine(n), `"start":"2026`, `"start":"soon`, 1)[:260] + "\n"
	}
	inFolder(t, "b.log", etcdLine(0)+damaged(1), "a.log", etcdLine(2)+logOf(damaged, 3, 28, 1))
	got := convert(t, defaultBudget, paths("b.log", "a.log"))
	got.says(t, append(slices.Repeat([]string{"a.log:"}, maxWarnings), "a.log: 15 more warnings not shown", "b.log:2: ")...)
	if got.Damaged != 26 {
		t.Errorf("Damaged = %d, want 26", got.Damaged)
	}
}

func TestUTCIsSaidOnce(t *testing.T) {
	inFolder(t, "a.log", logOf(apiBlock, 0, 5, 1), "b.log", logOf(apiBlock, 5, 9, 1))
	convert(t, defaultBudget, Config{Paths: []string{"."}}).says(t, "a.log: the log names no time zone, so UTC was assumed")
}

func TestZoneHintNamesTheZoneToUse(t *testing.T) {
	inFolder(t, "api.log", logOf(apiBlock, 0, 200, 1), "etcd.log", logOf(etcdLine, 0, 200, 1))
	cfg := paths(".")
	cfg.Location = time.FixedZone("", -(3*60+30)*60)
	convert(t, defaultBudget, cfg).says(t, "the apiserver and etcd logs miss each other by 03:30, which looks like a time zone; try --timezone +00:00")
}
