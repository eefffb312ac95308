package etcd

import (
	"time"

	"github.com/log2span/log2span/converter/internal/emitter"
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
		key := trace.key
		if warning := trace.child; warning != nil {
			absorb(&trace.span, &warning.span)
			if key == "" {
				key = warning.key
			}
		}
		if key == "" {
			key = top.key
		}
		if trace.operation == "transaction" && key != "" && !emitter.HasField(trace.span.Fields, "key") {
			trace.span.Fields = append(trace.span.Fields, tree.Field{Key: "key", Value: key})
		}
	}
	if top != trace {
		enclose(&top.span, &trace.span)
		if top.span.Error == "" {
			top.span.Error = trace.span.Error
		}
	}
}

func absorb(trace, warning *tree.Span) {
	for _, f := range warning.Fields {
		if (f.Key == "request" || f.Key == "response" || f.Key == "error") && !emitter.HasField(trace.Fields, f.Key) {
			trace.Fields = append(trace.Fields, f)
		}
	}
	if warning.Error != "" {
		trace.Error = warning.Error
	}
}

// enclose makes child the child of call. Both durations are exact, but where
// the printed times are coarse one of the two has to move within its bounds.
func enclose(call, child *tree.Span) {
	outside := func() int64 { return min(0, child.Start.At-call.Start.At) + max(0, child.End.At-call.End.At) }
	moveWithin := func(s *tree.Span, by int64) int64 {
		return min(max(by, s.Start.Min-s.Start.At), s.Start.Max-s.Start.At)
	}
	slide(call, moveWithin(call, outside()))
	if child.Kind == tree.KindRecord {
		slide(child, moveWithin(child, -outside()))
	}
	slide(call, outside())
	call.Children = []*tree.Span{child}
}

// slide moves the estimates of a span that has no children, and keeps them in bounds.
func slide(s *tree.Span, by int64) {
	for _, t := range [...]*tree.Time{&s.Start, &s.End} {
		t.At = t.Add(time.Duration(by)).At
		t.Min, t.Max = min(t.Min, t.At), max(t.Max, t.At)
	}
}
