//go:build integration

package test

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"
)

// A span is one span of OTLP/JSON, with its resource. It is decoded without any
// of our own code, so that a fault in that cannot hide itself.
type span struct {
	TraceID      string
	SpanID       string
	ParentSpanID string
	Name         string
	Kind         int
	Start        int64 `json:"startTimeUnixNano,string"`
	End          int64 `json:"endTimeUnixNano,string"`
	Status       struct {
		Code    int
		Message string
	}
	Links      []struct{ TraceID, SpanID string }
	Attributes attributes
	Resource   attributes `json:"-"`
}

func (s span) key() string { return s.TraceID + "/" + s.SpanID }

// attributes gives each value as text: a string or an integer as it is, and
// anything else as its JSON.
type attributes map[string]string

func (a *attributes) UnmarshalJSON(data []byte) error {
	var list []struct {
		Key   string
		Value map[string]any // one member, named for the type
	}
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	*a = attributes{}
	for _, kv := range list {
		for _, value := range kv.Value {
			text, isText := value.(string)
			if !isText {
				encoded, err := json.Marshal(value)
				if err != nil {
					return err
				}
				text = string(encoded)
			}
			(*a)[kv.Key] = text
		}
	}
	return nil
}

// readSpans decodes any number of OTLP/JSON requests, one after another.
func readSpans(t testing.TB, data []byte) (spans []span) {
	t.Helper()
	for requests := json.NewDecoder(bytes.NewReader(data)); requests.More(); {
		var request struct {
			ResourceSpans []struct {
				Resource   struct{ Attributes attributes }
				ScopeSpans []struct{ Spans []span }
			}
		}
		if err := requests.Decode(&request); err != nil {
			t.Fatalf("read OTLP/JSON: %v", err)
		}
		for _, resource := range request.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, s := range scope.Spans {
					s.Resource = resource.Resource.Attributes
					if len(s.Links) == 0 {
						s.Links = nil // writers differ on whether an empty list is written
					}
					spans = append(spans, s)
				}
			}
		}
	}
	return spans
}

// traceIDs returns the traces that spans belong to, sorted.
func traceIDs(spans []span) []string {
	ids := map[string]bool{}
	for _, s := range spans {
		ids[s.TraceID] = true
	}
	return slices.Sorted(maps.Keys(ids))
}

// sameSpans fails the test unless got holds each span of want once, equal in
// every field, and no other. It shows the first few differences.
func sameSpans(t testing.TB, got, want []span) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("there are no spans to compare with")
	}
	differences := 0
	differ := func(format string, args ...any) {
		t.Helper()
		differences++
		if differences <= 5 {
			t.Errorf(format, args...)
		}
	}
	missing := map[string]span{}
	for _, s := range want {
		missing[s.key()] = s
	}
	for _, s := range got {
		w, ok := missing[s.key()]
		delete(missing, s.key())
		if !ok {
			differ("unexpected or repeated span %+v", s)
		} else if !reflect.DeepEqual(s, w) {
			differ("span differs:\n got %+v\nwant %+v", s, w)
		}
	}
	for _, s := range missing {
		differ("missing span %+v", s)
	}
	if differences > 0 || len(got) != len(want) {
		t.Errorf("got %d spans, want %d; %d differences", len(got), len(want), differences)
	}
}
