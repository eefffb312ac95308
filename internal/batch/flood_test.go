package batch

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/tools/dev/logtest"
)

func TestAFloodInOverlappingFilesIsReportedOnce(t *testing.T) {
	start, dir := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), t.TempDir()
	var lines []string
	for i := range 1000 {
		at := start.Add(time.Duration(i) * 10 * time.Millisecond)
		lines = append(lines, at.Format(time.RFC3339Nano)+" stderr F "+logtest.WebhookFailure("policy.example.org", at))
	}
	logtest.Append(t, filepath.Join(dir, "early.log"), strings.Join(lines[:570], ""))
	logtest.Append(t, filepath.Join(dir, "late.log"), strings.Join(lines[330:], ""))

	spooled := defaultBudget
	spooled.feeds = 0
	for _, b := range []budget{defaultBudget, spooled} {
		var a *totals.Builder
		cfg := Config{Paths: []string{dir}, Stderr: io.Discard}
		cfg.Observe = func(_ string, c *model.Cluster) diagnosis.Observer {
			a = totals.New(c, nil)
			return a
		}
		if _, err := runWithin(t.Context(), cfg, b, func(*tree.Trace) error { return nil }); err != nil {
			t.Fatal(err)
		}
		got := a.Finish(time.Time{}, time.Time{}).Timeline
		if len(got) != 1 || got[0].Count != 1000 || !got[0].Time.Equal(start) || got[0].End.Sub(start) != 9990*time.Millisecond {
			t.Errorf("with %d feeds, the timeline is %+v", b.feeds, got)
		}
	}
}
