package etcd

import (
	"cmp"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
)

// merge makes one tree of a chain of lines. A warning is the same work as its
// trace, so it only adds fields; a trace is the child of its call.
func merge(top *event) {
	trace := top
	if top.kind == statsLine {
		trace = top.child
	}
	if trace == nil {
		return
	}
	if trace.kind == traceLine {
		if warning := trace.child; warning != nil {
			absorb(trace.span, warning.span)
		}
		key := cmp.Or(trace.knownKey(), top.key)
		if trace.operation == "transaction" && key != "" && !format.HasField(trace.span.Fields, "key") {
			trace.span.Fields = append(trace.span.Fields, tree.Field{Key: "key", Value: key})
		}
	}
	if top != trace {
		enclose(top.span, trace.span)
		top.span.Error = cmp.Or(top.span.Error, trace.span.Error)
	}
}

func absorb(trace, warning *tree.Span) {
	for _, f := range warning.Fields {
		if (f.Key == "request" || f.Key == "response" || f.Key == "error") && !format.HasField(trace.Fields, f.Key) {
			trace.Fields = append(trace.Fields, f)
		}
	}
	trace.Error = cmp.Or(warning.Error, trace.Error)
}

// enclose makes child the child of call. Both durations are exact, but where
// the printed times are coarse one of the two has to move within its bounds.
func enclose(call, child *tree.Span) {
	bounds.SlideWithin(call, bounds.Overhang(child, call))
	if child.Kind == tree.KindRecord {
		bounds.SlideWithin(child, -bounds.Overhang(child, call))
	}
	bounds.Slide(call, bounds.Overhang(child, call))
	call.Children = []*tree.Span{child}
}
