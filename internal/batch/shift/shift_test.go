package shift

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
)

func sample(t *testing.T, name string) []byte {
	t.Helper()
	log, err := os.ReadFile(filepath.Join("../../../testdata/samples", name))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func lower(t *testing.T, limit *int) {
	old := *limit
	*limit = 5
	t.Cleanup(func() { *limit = old })
}

func reading(cfg batch.Config) Read {
	return func(ctx context.Context, sink func(*tree.Trace) error) (batch.Result, error) {
		return batch.Run(ctx, cfg, sink)
	}
}

func TestLargeFileIsReadTwiceAndWhatItGainedIsLeftOut(t *testing.T) {
	log, path := sample(t, "etcd-2026-05-12.log"), filepath.Join(t.TempDir(), "etcd.log")
	cfg := batch.Config{Paths: []string{path}, Stderr: io.Discard}
	convert := func(grown []byte) (ids []tree.TraceID, filtered int) {
		if err := os.WriteFile(path, log, 0o600); err != nil {
			t.Fatal(err)
		}
		plan, err := Measure(t.Context(), reading(cfg), false)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, slices.Concat(log, []byte("\n"), grown), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := plan.Again(reading(cfg))(t.Context(), func(t *tree.Trace) error { ids = append(ids, t.ID); return nil })
		if err != nil {
			t.Fatal(err)
		}
		return ids, result.Filtered
	}
	held, _ := convert(nil)
	lower(t, &maxHeldFile)
	reread, filtered := convert(sample(t, "etcd-2026-10-26.log"))
	if len(held) == 0 || !slices.Equal(reread, held) || filtered == 0 {
		t.Errorf("%d traces held; %d read again and %d left out", len(held), len(reread), filtered)
	}
}

func TestLargePipeIsRefused(t *testing.T) {
	lower(t, &maxHeldPipe)
	_, err := Measure(t.Context(), reading(batch.Config{Paths: []string{"-"}, Stdin: bytes.NewReader(sample(t, "etcd-2026-05-12.log"))}), true)
	if err == nil || !strings.Contains(err.Error(), "save it to a file") {
		t.Errorf("got %v", err)
	}
}

func TestShiftNeverReachesTheFuture(t *testing.T) {
	now := time.Unix(1000, 0)
	for latest, want := range map[int64]time.Duration{997.5e9: 2 * time.Second, 1000e9: 0, 1002.5e9: -3 * time.Second} {
		if got := (&Plan{spans: 1, latest: latest}).Shift(now); got != want {
			t.Errorf("a log that ends at %d moves by %v, want %v", latest, got, want)
		}
	}
}
