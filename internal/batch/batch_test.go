package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

func TestEveryPackagingGivesTheSameRequests(t *testing.T) {
	const n = 600
	api, etcd := logOf(apiBlock, 0, n, 1), logOf(etcdLine, 0, n, 1)
	cut := strings.Index(api, "Trace[300]: ---") // inside a block
	files := []string{
		"api.log", api, "etcd.log", etcd, "both.log", etcd + api, "reversed.log", logOf(etcdLine, n-1, -1, -1),
		"both.tgz", tarGz("api", api, "etcd", etcd),
		"rotated/api.log", api[cut:], "rotated/api.log.1", api[:cut],
		"rotated.tgz", tarGz("0.log", api[cut:], "etcd", etcd, "0.log.20260512-100500", api[:cut]),
	}
	for i := range 150 {
		files = append(files, fmt.Sprintf("many/%d.log", i), logOf(etcdLine, i, n, 150))
	}
	inFolder(t, files...)

	want := convert(t, defaultBudget, paths("api.log", "etcd.log"))
	if len(want.shape()) != 2*n || want.Joined != n || want.Files != 2 || want.Bytes != int64(len(api+etcd)) {
		t.Fatalf("got %d traces and %+v; want %d joined pairs", len(want.shape()), want.Result, n)
	}
	for name, cfg := range map[string]func() Config{
		"other order":    func() Config { return paths("etcd.log", "api.log") },
		"sections":       func() Config { return paths("both.log") },
		"newest first":   func() Config { return paths("api.log", "reversed.log") },
		"archive":        func() Config { return paths("both.tgz") },
		"rotated":        func() Config { return paths("rotated", "etcd.log") },
		"rotated in tar": func() Config { return paths("rotated.tgz") },
		"many files":     func() Config { return paths("api.log", "many") },
		"copies":         func() Config { return paths("api.log", "etcd.log", "both.tgz") },
		"pipe and file":  func() Config { return piped(api, "etcd.log") },
		"piped archive":  func() Config { return piped(tarGz("api", api, "etcd", etcd)) },
	} {
		for _, b := range []budget{defaultBudget, tight} {
			t.Run(name, func(t *testing.T) {
				got := convert(t, b, cfg())
				got.says(t)
				if !slices.Equal(got.shape(), want.shape()) {
					t.Errorf("budget %v: %d traces, %+v; they differ from those of the plain files", b, len(got.shape()), got.Result)
				}
			})
		}
	}
	t.Run("piped sections", func(t *testing.T) {
		patient := tight
		patient.spool = 1 << 20
		if got := convert(t, patient, piped(etcd+api)); !slices.Equal(got.shape(), want.shape()) {
			t.Errorf("got %+v; the traces differ from those of the plain files", got.Result)
		}
	})
	t.Run("piped sections, too late", func(t *testing.T) {
		got := convert(t, tight, piped(etcd+api))
		got.says(t, fmt.Sprintf("stdin:%d: the log jumps back in time", n+1), fmt.Sprintf("%d traces came too far out of order", got.Late))
		if len(got.shape()) != 2*n {
			t.Errorf("got %d traces, want all %d", len(got.shape()), 2*n)
		}
	})
	t.Run("one core", func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		if got := convert(t, tight, paths("many", "api.log")); !slices.Equal(got.shape(), want.shape()) {
			t.Error("the traces differ from those made on every core")
		}
	})
}

func TestTheSameCopyIsKeptWhateverTheOrder(t *testing.T) {
	inFolder(t, "a.log", etcdLine(1), "b.log", "more\n"+etcdLine(1))
	for _, cfg := range []Config{paths("a.log", "b.log"), paths("b.log", "a.log")} {
		if got := convert(t, tight, cfg); len(got.traces) != 1 || got.traces[0].Origin.File != "a.log" || got.Duplicates != 1 {
			t.Errorf("%v: %d traces, %+v; want that of a.log", cfg.Paths, len(got.traces), got.Result)
		}
	}
}

func TestFiltersTakeWholeRequests(t *testing.T) {
	inFolder(t, "api.log", logOf(apiBlock, 0, 10, 1), "etcd.log", logOf(etcdLine, 0, 12, 1))
	for _, c := range []struct {
		since, until   time.Time
		min            time.Duration
		traces, others int
	}{
		{since: at(3).Add(991 * time.Millisecond), until: at(5).Add(500 * time.Millisecond), traces: 6, others: 9},
		{since: at(10), traces: 2, others: 10},
		{until: at(1), traces: 2, others: 11},
		{min: 782 * time.Millisecond, traces: 20, others: 2},
	} {
		cfg := paths(".")
		cfg.Filter.Since, cfg.Filter.Until, cfg.Filter.MinDuration = c.since, c.until, c.min
		if got := convert(t, defaultBudget, cfg); len(got.shape()) != c.traces || got.Filtered != c.others {
			t.Errorf("%+v: kept %d traces and left out %d requests", c, len(got.shape()), got.Filtered)
		}
	}
}

func TestSourceComesFromThePath(t *testing.T) {
	const path = "var/log/pods/kube-system_etcd-node1_0123456789abcdef0123456789abcdef/etcd/0.log.20260512-100500"
	inFolder(t, path, etcdLine(1))
	for _, cfg := range []Config{paths("var"), piped(tarGz(path, etcdLine(1)))} {
		if s := convert(t, defaultBudget, cfg).traces[0].Source; s.Pod != "etcd-node1" || s.Namespace != "kube-system" {
			t.Errorf("%v: source = %+v", cfg.Paths, s)
		}
	}
}

func TestAnErrorEndsTheRun(t *testing.T) {
	inFolder(t, "a.log", logOf(etcdLine, 0, 3000, 1), "b.tgz", tarGz("b", logOf(apiBlock, 0, 300, 1)))
	full := errors.New("full")
	calls := 0
	_, err := runWithin(t.Context(), paths("."), tight, func(*tree.Trace) error {
		calls++
		return full
	})
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("after %d calls: %v; want the sink's error after one", calls, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := runWithin(ctx, paths("."), tight, func(*tree.Trace) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}

	t.Setenv("TMPDIR", "missing")
	t.Setenv("TMP", "missing")
	if _, err := runWithin(t.Context(), paths("."), tight, func(*tree.Trace) error { return nil }); err == nil || !strings.Contains(err.Error(), "temporary file") {
		t.Errorf("with no temporary folder: %v", err)
	}
	// A log that is in order needs none.
	if got := convert(t, tight, paths("a.log")); len(got.traces) != 3000 {
		t.Errorf("got %d traces, want 3000", len(got.traces))
	}
}
