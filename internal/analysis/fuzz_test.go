package analysis

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

// Whatever a log says of its times, the report can be encoded and its shares are shares.
func FuzzReport(f *testing.F) {
	paths, err := filepath.Glob("../../testdata/samples/*.log")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no samples: %v", err)
	}
	for _, path := range paths {
		log, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(log[len(log)-4000:])
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		a := New(Config{})
		a.capacity = 4
		for tr, err := range converter.Read(bytes.NewReader(log), converter.Config{Warn: func(converter.Problem) {}}) {
			if err == nil {
				a.Add(tr, true)
			}
		}
		r := a.Finish(0, time.Time{}, time.Time{})
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		for _, finding := range r.Findings {
			if finding.Share <= 0 || finding.Share > 1 || finding.End.Before(finding.Start) || len(finding.Evidence) == 0 {
				t.Errorf("%+v", finding)
			}
		}
	})
}
