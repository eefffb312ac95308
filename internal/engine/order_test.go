package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

func TestAPostponedRequestWaitsForTheRestOfItsStream(t *testing.T) {
	var passed []*tree.Trace
	e := New(Config{Emit: func(Request) {}, Warn: func(p converter.Problem) { t.Error(p) }, ClusterOf: func(t *tree.Trace) string {
		passed = append(passed, t)
		return ""
	}})
	hung, _ := request(t, 1, "a", noon, time.Second)
	hung.Root.Kind, hung.Root.Incomplete = tree.KindAPI, true
	hung.Request.Audit = &tree.Audit{Silence: tree.Silence{From: hung.Root.Start.At, Until: noon.Add(time.Minute).UnixNano()}}
	during, _ := request(t, 2, "b", noon.Add(time.Second), time.Second)
	after, _ := request(t, 3, "c", noon.Add(time.Hour), time.Second)

	s := e.Open(Sorted)
	s.Add(hung, noon)
	if s.Full() || e.Advance() {
		t.Fatal("the stream was taken to have reached the end of the silence")
	}
	for _, next := range []*tree.Trace{during, after} {
		s.Add(next, noon)
		e.Advance()
	}
	if !slices.Equal(passed, []*tree.Trace{during, hung, after}) {
		t.Errorf("%d traces passed, or not in their turns", len(passed))
	}
}
