package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/tally"
)

func get(m *Metrics, path string) (int, string) {
	w := httptest.NewRecorder()
	m.Server().Handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w.Code, w.Body.String()
}

func TestHealthAndReadiness(t *testing.T) {
	m := New("test", func() export.Stats { return export.Stats{} })
	want := func(when string, health, ready int) {
		t.Helper()
		gotHealth, _ := get(m, "/healthz")
		if gotReady, _ := get(m, "/readyz"); gotHealth != health || gotReady != ready {
			t.Errorf("%s: health %d and readiness %d, want %d and %d", when, gotHealth, gotReady, health, ready)
		}
	}
	want("starting", 200, 503)
	m.Update(Status{})
	want("running", 200, 200)
	m.Update(Status{NotReady: "the receiver is down"})
	want("stalled", 200, 503)
	m.Update(Status{})
	m.updated = m.updated.Add(-stuck - time.Second)
	want("hung", 503, 503)
}

func TestLabelsFromALogStayTextAndFew(t *testing.T) {
	m := New("test", func() export.Stats { return export.Stats{Delivered: 7} })
	observe := func(service, operation string) {
		m.Observe(&tree.Trace{Source: tree.Source{Service: service}, Root: &tree.Span{Kind: tree.KindTrace, Operation: operation, End: tree.Time{At: 3e8}}})
	}
	observe("a\"}\nforged 1\xff", "b\xff\\")
	for i := range 2 * maxSeries {
		observe("etcd", fmt.Sprint("op", i))
	}
	_, text := get(m, "/metrics")
	for _, line := range []string{
		"log2span_spans_delivered_total 7\n",
		`log2span_traces_total{service="etcd"} 400`,
		`log2span_trace_duration_seconds_bucket{operation="op0",service="etcd",le="0.25"} 0`,
		`log2span_trace_duration_seconds_bucket{operation="op0",service="etcd",le="0.5"} 1`,
		`log2span_trace_duration_seconds_count{operation="other",service="etcd"} 201`,
	} {
		if !strings.Contains(text, line) {
			t.Errorf("no %s", line)
		}
	}
	if strings.Contains(text, "\nforged") {
		t.Error("a label broke out of its line")
	}
}

func TestManualNamesEveryMetricAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	m := New("test", func() export.Stats { return export.Stats{} })
	m.Observe(&tree.Trace{Root: &tree.Span{Operation: "Get"}})
	read := tally.Cell{Class: &tally.Class{Client: "a\"}\nforged 1\xff", Verb: "get"}}
	read.Add(http.StatusOK, time.Second)
	m.CountRequests(&tally.Slice{Cells: []tally.Cell{read}})
	_, served := get(m, "/metrics")
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`log2span_[a-z_]+`).FindAllString(
			strings.NewReplacer("_seconds_bucket", "_seconds", "_seconds_sum", "_seconds", "_seconds_count", "_seconds").Replace(text), -1))))
	}
	if got, want := names(string(manual)), names(served); !slices.Equal(got, want) {
		t.Errorf("the manual has\n%q, and /metrics\n%q", got, want)
	}
}
