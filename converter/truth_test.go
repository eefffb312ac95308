package converter_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A truth is what instruments other than the log recorded of one printed trace.
type truth struct {
	Source       string          `json:"source"`
	ID           string          `json:"id"`
	Start        int64           `json:"start_ns"`
	End          int64           `json:"end_ns"`
	Steps        []trueStep      `json:"steps"`
	NoTruth      json.RawMessage `json:"no_truth"`
	Key          string          `json:"key"`
	CausedBy     *string         `json:"caused_by"`
	CausePrinted bool            `json:"cause_printed"`
	CauseID      string          `json:"cause_id"`
}

type trueStep struct {
	Name    string   `json:"name"`
	Start   int64    `json:"start_ns"`
	End     int64    `json:"end_ns"`
	Path    []string `json:"path"`
	Nested  bool     `json:"nested"`
	Omitted bool     `json:"omitted"`
}

// A recording is the logs of an apiserver and its etcd, with ground truth.
type recording struct {
	name  string
	dir   string
	truth map[string]truth // by source and number
}

func recordings(t *testing.T) []recording {
	t.Helper()
	dirs, _ := filepath.Glob("../testdata/truth/k8s-*")
	if len(dirs) < 2 {
		t.Fatal("the recordings are missing")
	}
	var all []recording
	for _, dir := range dirs {
		r := recording{name: filepath.Base(dir), dir: dir, truth: map[string]truth{}}
		for line := range bytes.Lines(readFile(t, dir+"/truth.jsonl.gz")) {
			var v truth
			if err := json.Unmarshal(line, &v); err != nil {
				t.Fatal(err)
			}
			r.truth[v.Source+v.ID] = v
		}
		all = append(all, r)
	}
	return all
}

// traces converts the log of "apiserver" or "etcd" afresh.
func (r recording) traces(t *testing.T, source string) []*tree.Trace {
	t.Helper()
	paths, _ := filepath.Glob(r.dir + "/" + source + ".log*")
	if len(paths) != 1 {
		t.Fatalf("%s has no log of %s", r.dir, source)
	}
	got := convert(t, readFile(t, paths[0]), converter.Config{File: source})
	if len(got.problems) > 0 {
		t.Fatalf("problems in a sound log: %v", got.problems)
	}
	return got.traces
}

func (r recording) truthOf(trace *tree.Trace) (truth, bool) {
	source := "apiserver"
	if trace.Emitter == tree.Etcd {
		source = "etcd"
	}
	v, ok := r.truth[source+trace.Main().Number]
	return v, ok && v.NoTruth == nil
}
