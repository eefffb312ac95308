package format

import (
	"encoding/binary"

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
	instant := tree.Time{At: when, Min: when - PrintAllowance, Max: when + clock.Micro}
	e.free, e.event = false, *event
	e.root = tree.Span{Kind: tree.KindEvent, Role: kube.Unknown, Operation: event.Kind, Start: instant, End: instant}
	Identify(&e.root, 0, 0, event.Kind, event.Subject, event.Reason, event.Caller)
	s.lastRepeats = Repeats{seed: binary.BigEndian.Uint64(e.root.ID[:]) + uint64(when)}
	e.root.ID = s.lastRepeats.id()
	e.trace = tree.Trace{ID: TraceID(e.root.ID), Root: &e.root, Event: &e.event, Source: at.Writer.Source, Origin: s.Origin(at.Place, at.Writer)}
	return &e.trace
}

// Reuse says that nothing refers to an emitted trace any more.
func (s *Stream) Reuse(t *tree.Trace) {
	if s.lastEvent != nil && t == &s.lastEvent.trace {
		s.lastEvent.free = true
	}
}

// Repeats counts the repeats of an event in the run that took it. Its zero value counts none.
type Repeats struct {
	stream *Stream
	run    *run
	// start and end are the event's, in its zone and year.
	start, end tree.Time
	seed       uint64
}

// id returns the ID of the event. A repeat has the one that it would have as an event of its own.
func (r *Repeats) id() (id tree.SpanID) {
	state := r.seed
	binary.BigEndian.PutUint64(id[:], next(&state))
	return id
}

// Fold gives an emitted trace to a Folder, and reports whether that only counted it.
func (s *Stream) Fold(f *Folder, t *tree.Trace) (counted bool) {
	if t.Root.Kind == tree.KindEvent && t.Request == nil && isRoundedTo(clock.Second, t.Root.End) {
		// Within one second, other nodes print the same line, and one node prints several errors.
		Identify(t.Root, 0, 0, string(t.Root.ID[:]), t.Source.Host, t.Event.Detail)
		t.ID = TraceID(t.Root.ID)
	}
	into, counted := f.add(t)
	if s.lastEvent != nil && t == &s.lastEvent.trace {
		r := &s.lastRepeats
		r.stream, r.run, r.start, r.end = s, into, t.Root.Start, t.Root.End
	}
	return counted
}

// LastRepeats returns the counter for the event that NewEvent last made. It counts none if that still waits for a year or a zone.
func (s *Stream) LastRepeats() Repeats { return s.lastRepeats }

// Later returns the counter of a repeat that came so much later.
func (r *Repeats) Later(later int64) Repeats {
	shift := func(t tree.Time) tree.Time {
		return tree.Time{At: t.At + later, Min: t.Min + later, Max: t.Max + later}
	}
	return Repeats{stream: r.stream, run: r.run, start: shift(r.start), end: shift(r.end), seed: r.seed + uint64(later)}
}

// Add counts a repeat in the same second. It reports false if there is no open run for it.
func (r *Repeats) Add(later int64, at Place) bool {
	if r.run == nil || r.run.closed {
		return false
	}
	repeat := r.Later(later)
	r.run.count(repeat.id(), repeat.start, repeat.end, at.Start, at.End)
	r.stream.Reached = repeat.end.At
	return true
}
