package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/pipeline"
)

const recording = "../testdata/faults/leader-killed"

// read returns the IDs of the requests, the last error and the messages.
func read(ctx context.Context, opts pipeline.Options, paths ...string) (ids []tree.TraceID, messages string, last error) {
	var said strings.Builder
	opts.Messages = &said
	for request, err := range pipeline.Requests(ctx, paths, opts) {
		if last = err; err == nil {
			ids = append(ids, request.ID)
		}
	}
	return ids, said.String(), last
}

func TestReadersGiveWhatTheirFilesGive(t *testing.T) {
	files, _ := filepath.Glob(recording + "/*.gz")
	readers := map[string]io.Reader{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		readers[file] = bytes.NewReader(data)
	}
	want, _, _ := read(t.Context(), pipeline.Options{}, files...)
	if got, _, err := read(t.Context(), pipeline.Options{Readers: readers}); err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%d requests, want %d (%v)", len(got), len(want), err)
	}
}

func TestAMissingPathIsAnErrorAfterTheRest(t *testing.T) {
	ids, messages, err := read(t.Context(), pipeline.Options{}, "missing.log", recording)
	if len(ids) == 0 || !errors.Is(err, pipeline.ErrUnreadable) || !strings.Contains(messages, "missing.log: ") {
		t.Errorf("%d requests, %v, and %q", len(ids), err, messages)
	}
}

func TestOptionsChooseRequests(t *testing.T) {
	count := func(opts pipeline.Options) int {
		ids, _, err := read(t.Context(), opts, recording)
		if err != nil {
			t.Fatal(err)
		}
		return len(ids)
	}
	patches := map[string][]string{"verb": {"patch"}}
	usual, only, others := count(pipeline.Options{}), count(pipeline.Options{Filter: pipeline.Filter{Include: patches}}), count(pipeline.Options{Filter: pipeline.Filter{Exclude: patches}})
	if only == 0 || others == 0 || only+others != usual {
		t.Errorf("%d patches and %d others, of %d", only, others, usual)
	}
	if all := count(pipeline.Options{APIMinDuration: -1}); all < 10*usual || count(pipeline.Options{APIMinDuration: 500 * time.Millisecond}) != usual {
		t.Errorf("%d requests with the fast ones, and %d without", all, usual)
	}
}

func TestABadFilterIsRefused(t *testing.T) {
	for key, want := range map[string]string{"colour": "resource-type", "status": "429"} {
		ids, _, err := read(t.Context(), pipeline.Options{Filter: pipeline.Filter{Include: map[string][]string{key: {"red"}}}}, recording)
		if len(ids) > 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %d requests, %v", key, len(ids), err)
		}
	}
}

func TestTheCallerCanStop(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := read(ended, pipeline.Options{}, recording); !errors.Is(err, context.Canceled) {
		t.Errorf("after its context has ended: %v", err)
	}
	requests := pipeline.Requests(t.Context(), []string{recording}, pipeline.Options{Messages: io.Discard})
	for range requests {
		break // the runtime panics if it yields again
	}
	defer func() {
		if got := recover(); got != "the caller's own" {
			t.Errorf("a panic in the loop came out as %v", got)
		}
	}()
	for range requests {
		panic("the caller's own")
	}
}
