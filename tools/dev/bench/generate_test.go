package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// The figures mean nothing unless the copies are sound, new and as sparse as they claim.
func TestGeneratedLogs(t *testing.T) {
	g, err := newGenerator("../../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []shape{{bytes: 3 * mb}, {bytes: 3 * mb, cri: true}, {bytes: 8 * mb, noise: 99}} {
		s.apiserver, s.oneFile = true, true
		w, err := g.write(filepath.Join(t.TempDir(), "log"), s)
		if err != nil {
			t.Fatal(err)
		}
		log, err := os.ReadFile(w.paths[0])
		if err != nil {
			t.Fatal(err)
		}
		ids := map[tree.TraceID]bool{}
		cfg := converter.Config{Warn: func(p converter.Problem) { t.Errorf("%+v: %v", s, p) }}
		for trace, err := range converter.Read(bytes.NewReader(log), cfg) {
			if err != nil || ids[trace.ID] {
				t.Fatalf("%+v: error %v, or a second trace %v", s, err, trace)
			}
			ids[trace.ID] = true
		}
		traceLines := 0
		for line := range bytes.Lines(log) {
			if bytes.Contains(line, []byte("race[")) || bytes.Contains(line, []byte("request stats")) || bytes.Contains(line, []byte("too long")) {
				traceLines++
			}
		}
		if share := float64(traceLines*(1+s.noise)) / float64(w.lines); len(ids) < 100 || share < 0.95 || share > 1.05 {
			t.Errorf("%+v: %d traces in %d of %d lines", s, len(ids), traceLines, w.lines)
		}
	}
}
