package log2spanconnector

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/spanmap"
)

// A part is one trace of a request, with the resource of the log it came from.
type part struct {
	trace *tree.Trace // as it is shown, once its request is finished
	from  *origin
	// entry is where it begins in the write-ahead log.
	entry uint64
	// ids are those of its root and its main span. They differ for an etcd call, which has a line of its own.
	ids [2]tree.SpanID
}

func requestOf(parts []part, warn func(converter.Problem)) request {
	traces := tracesOf(parts, warn)
	otlp, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if err != nil {
		warn(converter.Problem{File: parts[0].trace.Origin.File, Line: parts[0].trace.Origin.Line, Cause: "this trace was skipped, because " + err.Error()})
		return request{}
	}
	return request{otlp: otlp, spans: traces.SpanCount()}
}

// tracesOf copies the spans of package spanmap into the Collector's types.
func tracesOf(parts []part, warn func(converter.Problem)) ptrace.Traces {
	type resourceKey struct {
		from    *origin
		source  tree.Source
		emitter tree.Emitter
	}
	traces, groups := ptrace.NewTraces(), map[resourceKey]ptrace.SpanSlice{}
	for _, p := range parts {
		var spans []sdktrace.ReadOnlySpan
		engine.Try(p.trace, warn, func() { spans = spanmap.Spans(p.trace, spanmap.Options{}) })
		if len(spans) == 0 {
			continue
		}
		key := resourceKey{p.from, p.trace.Source, p.trace.Emitter}
		group, ok := groups[key]
		if !ok {
			group = newGroup(traces.ResourceSpans().AppendEmpty(), p.from, spans[0])
			groups[key] = group
		}
		for _, s := range spans {
			copySpan(group.AppendEmpty(), s)
		}
	}
	return traces
}

// newGroup keeps the log's resource and adds what the log's text shows. Only
// service.name is replaced: one name would make etcd and the apiserver one service.
func newGroup(group ptrace.ResourceSpans, from *origin, first sdktrace.ReadOnlySpan) ptrace.SpanSlice {
	from.resource.CopyTo(group.Resource())
	group.SetSchemaUrl(from.schemaURL)
	attrs := group.Resource().Attributes()
	for _, a := range first.Resource().Attributes() {
		if _, has := attrs.Get(string(a.Key)); !has || a.Key == "service.name" {
			putAttributes(attrs, a)
		}
	}
	scope := group.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(first.InstrumentationScope().Name)
	return scope.Spans()
}

func copySpan(to ptrace.Span, s sdktrace.ReadOnlySpan) {
	to.SetTraceID(pcommon.TraceID(s.SpanContext().TraceID()))
	to.SetSpanID(pcommon.SpanID(s.SpanContext().SpanID()))
	to.SetParentSpanID(pcommon.SpanID(s.Parent().SpanID()))
	to.SetFlags(mapping.Flags)
	to.SetName(s.Name())
	to.SetKind(ptrace.SpanKind(s.SpanKind())) // both are numbered as in OTLP
	to.SetStartTimestamp(pcommon.NewTimestampFromTime(s.StartTime()))
	to.SetEndTimestamp(pcommon.NewTimestampFromTime(s.EndTime()))
	putAttributes(to.Attributes(), s.Attributes()...)
	to.SetDroppedAttributesCount(uint32(s.DroppedAttributes()))
	to.SetDroppedLinksCount(uint32(s.DroppedLinks()))
	if status := s.Status(); status.Code == codes.Error {
		to.Status().SetCode(ptrace.StatusCodeError)
		to.Status().SetMessage(status.Description)
	}
	for _, e := range s.Events() {
		event := to.Events().AppendEmpty()
		event.SetName(e.Name)
		event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
		putAttributes(event.Attributes(), e.Attributes...)
	}
	for _, l := range s.Links() {
		link := to.Links().AppendEmpty()
		link.SetTraceID(pcommon.TraceID(l.SpanContext.TraceID()))
		link.SetSpanID(pcommon.SpanID(l.SpanContext.SpanID()))
		link.SetFlags(mapping.Flags)
		putAttributes(link.Attributes(), l.Attributes...)
	}
}

func putAttributes(to pcommon.Map, attrs ...attribute.KeyValue) {
	to.EnsureCapacity(to.Len() + len(attrs))
	for _, a := range attrs {
		switch key := string(a.Key); a.Value.Type() {
		case attribute.INT64:
			to.PutInt(key, a.Value.AsInt64())
		case attribute.BOOL:
			to.PutBool(key, a.Value.AsBool())
		default: // spanmap has no other type but the string
			to.PutStr(key, a.Value.AsString())
		}
	}
}
