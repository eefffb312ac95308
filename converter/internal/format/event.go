package format

import (
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// An eventTrace is all the memory of one event, in one piece.
type eventTrace struct {
	trace tree.Trace
	root  tree.Span
	event tree.Event
	// free is true once nothing refers to it.
	free bool
}

// NewEvent returns the trace of an event that a line tells of at that time, for the caller
// to complete and emit. In a flood it allocates only for the first event of each run.
func (s *Stream) NewEvent(event *tree.Event, when int64, at *Context) *tree.Trace {
	if s.lastEvent == nil || !s.lastEvent.free {
		s.lastEvent = new(eventTrace)
	}
	e := s.lastEvent
	instant := tree.Time{At: when, Min: when - PrintAllowance, Max: when + clock.Milli}
	e.free, e.event = false, *event
	e.root = tree.Span{Kind: tree.KindEvent, Role: kube.Unknown, Operation: event.Kind, Start: instant, End: instant}
	Identify(&e.root, when, 0, event.Kind, event.Subject, event.Reason, event.Caller)
	e.trace = tree.Trace{ID: TraceID(e.root.ID), Root: &e.root, Event: &e.event, Source: at.Writer.Source, Origin: s.Origin(at.Place, at.Writer)}
	return &e.trace
}

// Reuse says that nothing refers to an emitted trace any more.
func (s *Stream) Reuse(t *tree.Trace) {
	if s.lastEvent != nil && t == &s.lastEvent.trace {
		s.lastEvent.free = true
	}
}
