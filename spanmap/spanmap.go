// Package spanmap turns traces into OpenTelemetry SDK spans, which any SDK
// exporter can send. It does no I/O and reads no environment variable. For the
// requests of package pipeline, the spans are exactly those that the log2span
// command exports. docs/spans.md in the repository lists them.
//
// Hand the spans to an exporter's ExportSpans method, a few hundred at a time.
// The SDK's batch processor drops spans when its queue is full, and a converter
// outruns any backend.
package spanmap

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
)

// Options vary the spans. The zero value gives what the command gives by default.
type Options struct {
	// Resource is the base of every span's resource. What the log shows
	// replaces an attribute with the same key; service.name always does.
	Resource []attribute.KeyValue
	// Origin adds the file and line that each trace was read from. The same
	// log read from another path then no longer gives identical spans.
	Origin bool
}

// Spans returns the spans of t and of the traces joined to it, each parent
// before its children. It does not change t, and is safe for concurrent use.
func Spans(t *tree.Trace, opts Options) []sdktrace.ReadOnlySpan {
	m := mapping.New(mapping.Options{Origin: opts.Origin})
	var (
		spans []sdktrace.ReadOnlySpan
		res   *resource.Resource
		last  tree.Source
	)
	if t.Root.Kind == tree.KindEvent {
		return nil
	}
	for part := range t.All() {
		if src := mapping.Source(part); src != last {
			// Of equal keys the last wins. No schema URL is declared, so
			// that the resource merges with any other.
			res, last = resource.NewSchemaless(slices.Concat(opts.Resource, attributes(m.Resource(src)))...), src
		}
		m.Spans(part, func(s *mapping.Span) { spans = append(spans, snapshot(s, res)) })
	}
	return spans
}

// snapshot goes through SpanStub because ReadOnlySpan is sealed, and a tracer
// would apply the environment's sampler and limits.
func snapshot(s *mapping.Span, res *resource.Resource) sdktrace.ReadOnlySpan {
	stub := tracetest.SpanStub{
		Name:                 s.Name,
		SpanContext:          spanContext(s.Trace, s.ID),
		SpanKind:             trace.SpanKind(s.Kind),
		StartTime:            time.Unix(0, s.Start).UTC(),
		EndTime:              time.Unix(0, s.End).UTC(),
		Attributes:           attributes(s.Attrs),
		DroppedAttributes:    s.DroppedAttrs,
		DroppedLinks:         s.DroppedLinks,
		Resource:             res,
		InstrumentationScope: instrumentation.Scope{Name: mapping.Scope},
	}
	if s.Parent != (tree.SpanID{}) {
		stub.Parent = spanContext(s.Trace, s.Parent)
	}
	if s.Error != "" {
		stub.Status = sdktrace.Status{Code: codes.Error, Description: s.Error}
	}
	for _, e := range s.Events {
		stub.Events = append(stub.Events, sdktrace.Event{
			Name: e.Kind, Time: time.Unix(0, e.Time).UTC(), Attributes: []attribute.KeyValue{attribute.String(mapping.EventSubject, e.Subject)},
		})
	}
	for _, l := range s.Links {
		stub.Links = append(stub.Links, sdktrace.Link{
			SpanContext: spanContext(l.Trace, l.Span),
			Attributes:  []attribute.KeyValue{attribute.String(mapping.LinkReason, l.Reason)},
		})
	}
	return stub.Snapshot()
}

func spanContext(traceID tree.TraceID, spanID tree.SpanID) trace.SpanContext {
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID(traceID),
		SpanID:  trace.SpanID(spanID),
		// The SDK's span processors discard what is not sampled.
		TraceFlags: trace.FlagsSampled,
	})
}

func attributes(attrs []mapping.Attr) []attribute.KeyValue {
	out := make([]attribute.KeyValue, len(attrs))
	for i, a := range attrs {
		switch a.Type {
		case mapping.String:
			out[i] = attribute.String(a.Key, a.Str)
		case mapping.Int:
			out[i] = attribute.Int64(a.Key, a.Int)
		case mapping.Bool:
			out[i] = attribute.Bool(a.Key, a.Int != 0)
		}
	}
	return out
}
