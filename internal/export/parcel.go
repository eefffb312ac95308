package export

import (
	"slices"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/log2span/log2span/converter/tree"
)

// A parcel is the spans of one request, as the OTLP clients take them.
type parcel struct {
	resources []*tracepb.ResourceSpans
	spans     int
	decoded   bool
	// confirmed counts how often in a row the receiver has failed on it and then taken the control.
	confirmed int
}

// parcelOf wraps r's bytes without decoding them. Protobuf copies a message's
// unknown fields to the wire as they are, so the receiver sees an ordinary request.
func parcelOf(r *request) *parcel {
	p := &parcel{resources: make([]*tracepb.ResourceSpans, len(r.ends)), spans: r.spans}
	start := 0
	for i, end := range r.ends {
		p.resources[i] = new(tracepb.ResourceSpans)
		p.resources[i].ProtoReflect().SetUnknown(r.body[start:end])
		start = end
	}
	return p
}

// all returns the spans. The first call decodes them, which only a failure makes worth while.
func (p *parcel) all() []*tracepb.Span {
	var spans []*tracepb.Span
	for _, r := range p.resources {
		if !p.decoded {
			_ = proto.Unmarshal(r.ProtoReflect().GetUnknown(), r) // protoEncoding wrote it
		}
		for _, scope := range r.GetScopeSpans() {
			spans = append(spans, scope.GetSpans()...)
		}
	}
	p.decoded = true
	return spans
}

// traces returns the IDs of the traces, in order.
func (p *parcel) traces() []tree.TraceID {
	var ids []tree.TraceID
	for _, s := range p.all() {
		ids = append(ids, tree.TraceID(s.GetTraceId()))
	}
	slices.SortFunc(ids, func(a, b tree.TraceID) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

// only returns the spans that pick picks. It needs a call of all before it.
func (p *parcel) only(pick func(*tracepb.Span) bool) *parcel {
	part := &parcel{decoded: true}
	for _, r := range p.resources {
		for _, scope := range r.GetScopeSpans() {
			picked := slices.DeleteFunc(slices.Clone(scope.GetSpans()), func(s *tracepb.Span) bool { return !pick(s) })
			if len(picked) > 0 {
				part.spans += len(picked)
				part.resources = append(part.resources, &tracepb.ResourceSpans{
					Resource: r.GetResource(), ScopeSpans: []*tracepb.ScopeSpans{{Scope: scope.GetScope(), Spans: picked}},
				})
			}
		}
	}
	return part
}

func (p *parcel) firstSpan() *parcel {
	first := p.all()[0]
	return p.only(func(s *tracepb.Span) bool { return s == first })
}

// halves splits p between traces or, if it is one trace and withinTrace is
// true, between spans. It returns p alone if that cannot be split.
func (p *parcel) halves(withinTrace bool) []*parcel {
	var inFirst func(*tracepb.Span) bool
	if ids := p.traces(); len(ids) > 1 {
		inFirst = func(s *tracepb.Span) bool { return slices.Compare(s.GetTraceId(), ids[len(ids)/2][:]) < 0 }
	} else if all := p.all(); withinTrace && len(all) > 1 {
		inFirst = func(s *tracepb.Span) bool { return slices.Contains(all[:len(all)/2], s) }
	} else {
		return []*parcel{p}
	}
	return []*parcel{p.only(inFirst), p.only(func(s *tracepb.Span) bool { return !inFirst(s) })}
}
