//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/jaeger"
	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

const keptLogs = "/var/log/kept"

// repeat calls step with a pause after each call, until the test ends.
func repeat(t *testing.T, pause time.Duration, step func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() {
		for lab.Sleep(t.Context(), pause) == nil {
			step(t.Context())
		}
	})
	t.Cleanup(running.Wait)
}

// keepLogs gives every log file of etcd and the apiserver a second name under
// keptLogs, so that convert later sees even what the kubelet has deleted.
func keepLogs(t *testing.T) {
	repeat(t, 200*time.Millisecond, func(context.Context) {
		etcd, _ := filepath.Glob("/var/log/pods/*/etcd/*.log")
		apiserver, _ := filepath.Glob("/var/log/pods/*/kube-apiserver/*.log")
		for _, live := range append(etcd, apiserver...) {
			kept := keptLogs + strings.TrimPrefix(live, "/var/log")
			liveInfo, liveErr := os.Stat(live)
			keptInfo, keptErr := os.Stat(kept)
			if liveErr != nil || keptErr == nil && os.SameFile(liveInfo, keptInfo) {
				continue
			}
			err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o755),
				os.Rename(kept, kept+time.Now().Format(".20060102-150405")), os.Link(live, kept))
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				t.Error(err)
			}
		}
	})
}

func count(pattern string) int {
	found, _ := filepath.Glob(pattern)
	return len(found)
}

// sameAsConvert waits until Jaeger has exactly the spans that convert finds
// in the logs, of those that begin before now.
func sameAsConvert(t *testing.T, server *jaeger.Server, convertArgs ...string) {
	t.Helper()
	now := time.Now()
	eventually(t, "Jaeger has what convert finds", func() error {
		time.Sleep(3 * time.Second)
		out := run(t, built+"/log2span", append([]string{"convert", "--output", "-"}, convertArgs...)...)
		want := describe(otlptest.ParseJSON(t, []byte(out)), now)
		services, err := server.Services(t.Context())
		must(t, err)
		var spans []otlptest.Span
		for _, service := range services {
			traces, err := server.Search(t.Context(), service, now.Add(-time.Hour), time.Now(), 1_000_000)
			must(t, err)
			spans = append(spans, otlptest.ParseJSON(t, traces)...)
		}
		return sameSpans(t, describe(spans, now), want)
	})
}

// sameSpans compares two results of describe.
func sameSpans(t *testing.T, got, want []string) error {
	missing, extra := without(want, got), without(got, want)
	if len(want) == 0 || len(missing)+len(extra) > 0 {
		return fmt.Errorf("of %d spans, %d are missing:\n%.4000s\nand %d are extra:\n%.4000s",
			len(want), len(missing), strings.Join(missing, "\n"), len(extra), strings.Join(extra, "\n"))
	}
	t.Logf("%d spans are the same", len(want))
	return nil
}

// describe returns a line for each span that begins before a time, in order.
func describe(spans []otlptest.Span, before time.Time) (lines []string) {
	for _, s := range spans {
		if start := time.Unix(0, int64(s.GetStartTimeUnixNano())); start.Before(before) {
			length := max(1, s.GetEndTimeUnixNano()-s.GetStartTimeUnixNano()) // Jaeger gives a span 1 ns at least
			lines = append(lines, fmt.Sprintf("%s %v %s %q, span %s of trace %s, parent %s", start.Format("15:04:05.000000000"),
				time.Duration(length), s.Attr("service.name"), s.GetName(), s.ID(), s.Trace(), s.Parent()))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func without(lines, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sorted, line)
		return found
	})
}
