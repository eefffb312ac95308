package otlptest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"testing"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// A Span is a span with its resource's attributes and its scope's name.
type Span struct {
	*tracepb.Span
	Resource []*commonpb.KeyValue
	Scope    string
}

// Trace returns the trace ID in hex.
func (s Span) Trace() string { return hex.EncodeToString(s.GetTraceId()) }

// ID returns the span ID in hex.
func (s Span) ID() string { return hex.EncodeToString(s.GetSpanId()) }

// Parent returns the parent's span ID in hex, or "".
func (s Span) Parent() string { return hex.EncodeToString(s.GetParentSpanId()) }

// Attr returns an attribute of the span, or else of its resource, as text; "" if there is none.
func (s Span) Attr(key string) string {
	for _, kv := range slices.Concat(s.GetAttributes(), s.Resource) {
		if kv.GetKey() != key {
			continue
		}
		switch v := kv.GetValue().GetValue().(type) {
		case *commonpb.AnyValue_IntValue:
			return strconv.FormatInt(v.IntValue, 10)
		case *commonpb.AnyValue_BoolValue:
			return strconv.FormatBool(v.BoolValue)
		}
		return kv.GetValue().GetStringValue()
	}
	return ""
}

func flatten(req *coltracepb.ExportTraceServiceRequest) []Span {
	var spans []Span
	for _, rs := range req.GetResourceSpans() {
		for _, ss := range rs.GetScopeSpans() {
			for _, s := range ss.GetSpans() {
				spans = append(spans, Span{Span: s, Resource: rs.GetResource().GetAttributes(), Scope: ss.GetScope().GetName()})
			}
		}
	}
	return spans
}

// jsonID cannot match inside a string, where quotes are escaped.
var jsonID = regexp.MustCompile(`"(traceId|spanId|parentSpanId)":"([^"]*)"`)

// ParseJSON returns the spans of an OTLP/JSON file. It fails the test on an
// unknown key, an ID that is not hex or a line that is not one whole request.
func ParseJSON(tb testing.TB, file []byte) []Span {
	tb.Helper()
	var spans []Span
	for line := range bytes.Lines(file) {
		// IDs are the one thing that OTLP/JSON spells differently from protojson.
		line = jsonID.ReplaceAllFunc(line, func(pair []byte) []byte {
			parts := jsonID.FindSubmatch(pair)
			id, err := hex.DecodeString(string(parts[2]))
			if err != nil {
				tb.Fatalf("%s: %v", pair, err)
			}
			return []byte(`"` + string(parts[1]) + `":"` + base64.StdEncoding.EncodeToString(id) + `"`)
		})
		var req coltracepb.ExportTraceServiceRequest
		if err := protojson.Unmarshal(line, &req); err != nil {
			tb.Fatalf("not OTLP/JSON: %v\n%.300s", err, line)
		}
		spans = append(spans, flatten(&req)...)
	}
	return spans
}

// Same fails the test unless got and want hold the same spans, in any order.
// It disregards what carries no information: an unset status and the
// order of a resource's attributes.
func Same(tb testing.TB, got, want []Span) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("got %d spans, want %d", len(got), len(want))
	}
	byID := func(a, b Span) int {
		return cmp.Or(bytes.Compare(a.GetSpanId(), b.GetSpanId()), bytes.Compare(a.GetTraceId(), b.GetTraceId()))
	}
	got, want = slices.SortedFunc(slices.Values(got), byID), slices.SortedFunc(slices.Values(want), byID)
	sameAttr := func(a, b *commonpb.KeyValue) bool { return proto.Equal(a, b) }
	for i := range got {
		g, w := got[i].canonical(), want[i].canonical()
		if !proto.Equal(g.Span, w.Span) || g.Scope != w.Scope || !slices.EqualFunc(g.Resource, w.Resource, sameAttr) {
			tb.Fatalf("spans differ:\n got %v %s %v\nwant %v %s %v", g.Span, g.Scope, g.Resource, w.Span, w.Scope, w.Resource)
		}
	}
}

func (s Span) canonical() Span {
	s.Span = proto.CloneOf(s.Span)
	if proto.Size(s.GetStatus()) == 0 {
		s.Status = nil
	}
	s.Resource = slices.SortedFunc(slices.Values(s.Resource), func(a, b *commonpb.KeyValue) int { return cmp.Compare(a.GetKey(), b.GetKey()) })
	return s
}
