//go:build integration

package converter_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

const corpus = "../../shared/corpus"

func TestCorpusFieldCases(t *testing.T) {
	checkFieldCases(t, corpus+"/field")
	checkFieldCases(t, corpus+"/field2")
}

func TestVersions(t *testing.T) {
	type counts struct{ Traces, Steps, Nested int }
	var expected map[string]counts
	if err := json.Unmarshal(readFile(t, corpus+"/versions/expected.json"), &expected); err != nil || len(expected) == 0 {
		t.Fatalf("%d cases, error %v", len(expected), err)
	}
	for file, want := range expected {
		t.Run(file, func(t *testing.T) {
			log := readFile(t, corpus+"/versions/"+file)
			r := convert(t, log, converter.Config{})
			kinds, slow := map[tree.Kind]int{}, 0
			for _, trace := range r.traces {
				for s := range trace.Root.All() {
					kinds[s.Kind]++
					if s.Field("request") != "" {
						slow++
					}
				}
			}
			if got := (counts{kinds[tree.KindTrace], kinds[tree.KindStep], kinds[tree.KindNested]}); got != want || len(r.problems) > 0 {
				t.Errorf("got %+v and problems %v, want %+v", got, r.problems, want)
			}
			// Each warning is on exactly one span, and each call is one.
			if want := bytes.Count(log, []byte("apply request took too long")) + bytes.Count(log, []byte(") to execute")); slow != want {
				t.Errorf("%d spans carry a slow request, want %d", slow, want)
			}
			if want := bytes.Count(log, []byte("request stats")); kinds[tree.KindRequest] != want {
				t.Errorf("%d calls, want %d", kinds[tree.KindRequest], want)
			}
		})
	}
}
