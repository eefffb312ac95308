// Package converttest has what the tests of package converter share with those of its parts.
package converttest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// Convert converts a whole log and checks that every trace is valid.
func Convert[T string | []byte](t testing.TB, log T, cfg converter.Config) (traces []*tree.Trace, problems []converter.Problem) {
	t.Helper()
	cfg.File = cmp.Or(cfg.File, "test.log")
	cfg.Warn = func(p converter.Problem) { problems = append(problems, p) }
	p := converter.NewParser(cfg, func(trace *tree.Trace) { traces = append(traces, trace) })
	if _, err := p.ReadFrom(bytes.NewReader([]byte(log))); err != nil {
		t.Fatal(err)
	}
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	for _, trace := range traces {
		CheckTrace(t, trace)
	}
	return traces, problems
}

// ReadFile returns the content of a log, unpacked if it is gzipped.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(path, ".gz") {
		return data
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return data
}

// One converts a log that must hold one trace and no damage.
func One(t testing.TB, log string) *tree.Trace {
	t.Helper()
	traces, problems := Convert(t, log+"\n", converter.Config{})
	if len(traces) != 1 || len(problems) != 0 {
		t.Fatalf("got %d traces and problems %v, want one trace and none", len(traces), problems)
	}
	return traces[0]
}

// CheckTrace checks what must hold of any trace, whatever the input.
func CheckTrace(t testing.TB, trace *tree.Trace) {
	t.Helper()
	if trace.ID == (tree.TraceID{}) || trace.Source.Service == "" || trace.Origin.Line < 1 || trace.Origin.End <= trace.Origin.Start {
		t.Fatalf("trace lacks an ID, a service or an origin: %+v", trace)
	}
	seen := map[tree.SpanID]bool{{}: true}
	for s := range trace.Root.All() {
		if seen[s.ID] {
			t.Fatalf("span ID %v of %q is zero or used twice", s.ID, s.Operation)
		}
		seen[s.ID] = true
		for _, at := range []tree.Time{s.Start, s.End} {
			if at.Min > at.At || at.At > at.Max || at.Min <= 0 {
				t.Fatalf("%q: time %+v is outside its own bounds or before 1970", s.Operation, at)
			}
		}
		if s.End.At < s.Start.At {
			t.Fatalf("%q ends before it starts", s.Operation)
		}
		for _, c := range s.Children {
			CheckInside(t, c, s)
		}
		keys := map[string]bool{}
		for _, f := range s.Fields {
			if keys[f.Key] {
				t.Fatalf("%q has the field %q twice", s.Operation, f.Key)
			}
			keys[f.Key] = true
		}
	}
}

// CheckInside checks that a span lies within its parent.
func CheckInside(t testing.TB, child, parent *tree.Span) {
	t.Helper()
	if child.Start.At < parent.Start.At || child.End.At > parent.End.At {
		t.Fatalf("%q [%d, %d] is outside its parent %q [%d, %d]",
			child.Operation, child.Start.At, child.End.At, parent.Operation, parent.Start.At, parent.End.At)
	}
}

// Describe returns the IDs, times, names and fields of traces, one trace a
// string, in an order that does not depend on theirs.
func Describe(traces []*tree.Trace) []string {
	var all []string
	for _, trace := range traces {
		var b strings.Builder
		fmt.Fprintf(&b, "%v %s", trace.ID, trace.Source.Service)
		for s := range trace.Root.All() {
			fmt.Fprintf(&b, "\n  %v %v %q %v %v %q %q %v %d", s.ID, s.Kind, s.Operation, s.Start, s.End, s.Fields, s.Error, s.Incomplete, len(s.Children))
		}
		all = append(all, b.String())
	}
	slices.Sort(all)
	return all
}

// Difference returns a trace that only one of two descriptions has, or "".
func Difference(got, want []string) string {
	for _, w := range want {
		if _, found := slices.BinarySearch(got, w); !found {
			i := slices.IndexFunc(got, func(g string) bool { return g[:32] == w[:32] })
			if i >= 0 {
				return "got  " + got[i] + "\nwant " + w
			}
			return "missing " + w
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("got %d traces, want %d", len(got), len(want))
	}
	return ""
}

// JoinAll gives traces to a Joiner in order of their ends.
func JoinAll(cfg converter.JoinConfig, logs ...[]*tree.Trace) ([]*tree.Trace, converter.JoinReport) {
	all := slices.Concat(logs...)
	slices.SortStableFunc(all, func(a, b *tree.Trace) int { return cmp.Compare(a.Root.End.At, b.Root.End.At) })
	var requests []*tree.Trace
	j := converter.NewJoiner(cfg, func(t *tree.Trace) { requests = append(requests, t) })
	for _, t := range all {
		j.Add(t)
	}
	j.Flush()
	return requests, j.Report()
}

// SpanByID finds a span of a request.
func SpanByID(request *tree.Trace, id tree.SpanID) *tree.Span {
	for t := range request.All() {
		for s := range t.Root.All() {
			if s.ID == id {
				return s
			}
		}
	}
	return nil
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	b, _ := json.Marshal(s)
	return string(b)
}
