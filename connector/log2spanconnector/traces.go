package log2spanconnector

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/mapping"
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

// tracesOf maps the parts of a request to the Collector's types.
func tracesOf(parts []part, warn func(converter.Problem)) ptrace.Traces {
	type resourceKey struct {
		from   *origin
		source tree.Source
	}
	traces, groups, mapper := ptrace.NewTraces(), map[resourceKey]ptrace.SpanSlice{}, mapping.New(mapping.Options{})
	for _, p := range parts {
		engine.Try(p.trace, warn, func() {
			key := resourceKey{p.from, mapping.Source(p.trace)}
			group, ok := groups[key]
			if !ok {
				group = newGroup(traces.ResourceSpans().AppendEmpty(), p.from, mapper.Resource(key.source))
				groups[key] = group
			}
			mapper.Spans(p.trace, func(s *mapping.Span) { copySpan(group.AppendEmpty(), s) })
		})
	}
	return traces
}

// newGroup keeps the log's resource and adds what the log's text shows. Only
// service.name is replaced: one name would make etcd and the apiserver one service.
func newGroup(group ptrace.ResourceSpans, from *origin, shown []mapping.Attr) ptrace.SpanSlice {
	from.resource.CopyTo(group.Resource())
	group.SetSchemaUrl(from.schemaURL)
	attrs := group.Resource().Attributes()
	for _, a := range shown {
		if _, has := attrs.Get(a.Key); !has || a.Key == mapping.ServiceName {
			attrs.PutStr(a.Key, a.Str)
		}
	}
	scope := group.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(mapping.Scope)
	return scope.Spans()
}

func copySpan(to ptrace.Span, s *mapping.Span) {
	to.SetTraceID(pcommon.TraceID(s.Trace))
	to.SetSpanID(pcommon.SpanID(s.ID))
	to.SetParentSpanID(pcommon.SpanID(s.Parent))
	to.SetFlags(mapping.Flags)
	to.SetName(s.Name)
	to.SetKind(ptrace.SpanKind(s.Kind)) // both are numbered as in OTLP
	to.SetStartTimestamp(pcommon.Timestamp(s.Start))
	to.SetEndTimestamp(pcommon.Timestamp(s.End))
	to.SetDroppedAttributesCount(uint32(s.DroppedAttrs))
	to.SetDroppedLinksCount(uint32(s.DroppedLinks))
	attrs := to.Attributes()
	attrs.EnsureCapacity(len(s.Attrs))
	for _, a := range s.Attrs {
		switch a.Type {
		case mapping.String:
			attrs.PutStr(a.Key, a.Str)
		case mapping.Int:
			attrs.PutInt(a.Key, a.Int)
		case mapping.Bool:
			attrs.PutBool(a.Key, a.Int != 0)
		}
	}
	if s.Error != "" {
		to.Status().SetCode(ptrace.StatusCodeError)
		to.Status().SetMessage(s.Error)
	}
	for _, e := range s.Events {
		event := to.Events().AppendEmpty()
		event.SetName(e.Kind)
		event.SetTimestamp(pcommon.Timestamp(e.Time))
		event.Attributes().PutStr(mapping.EventSubject, e.Subject)
	}
	for _, l := range s.Links {
		link := to.Links().AppendEmpty()
		link.SetTraceID(pcommon.TraceID(l.Trace))
		link.SetSpanID(pcommon.SpanID(l.Span))
		link.SetFlags(mapping.Flags)
		link.Attributes().PutStr(mapping.LinkReason, l.Reason)
	}
}
