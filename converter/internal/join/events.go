package join

import (
	"cmp"
	"slices"
	"sort"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Events are joined to nothing, and are held only to be emitted in order of time
// with the traces. They have queues of their own, so that a flood of them cannot
// push traces out of the window. A full queue emits its oldest event early.
const (
	maxRuns = 8192
	// maxOrdered bounds the events whose order matters, which a flood of the others must not send ahead.
	maxOrdered = 1024
	// idGeneration is how many IDs of events are remembered at least.
	idGeneration = 64 << 10
)

// A turn is a place in the order in which traces and events leave.
type turn struct{ end, arrival int64 }

func (a turn) before(b turn) bool {
	return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.arrival, b.arrival)) < 0
}

type heldEvent struct {
	turn
	t *tree.Trace
}

// An eventQueue is sorted by turn.
type eventQueue []heldEvent

func (q *eventQueue) insert(e heldEvent) {
	*q = slices.Insert(*q, sort.Search(len(*q), func(i int) bool { return e.before((*q)[i].turn) }), e)
}

func (q *eventQueue) pop() *tree.Trace {
	t := (*q)[0].t
	(*q)[0], *q = heldEvent{}, (*q)[1:]
	if len(*q) == 0 {
		*q = nil
	}
	return t
}

// holdEvent takes an event, without moving the logs' time on.
func (w *Window) holdEvent(t *tree.Trace) {
	if !w.eventIDs.dropCopies(t, w.cfg.Length) {
		w.cfg.Duplicate(t)
		return
	}
	w.sources.of(t) // a member that is slow in nothing counts too
	q, limit := &w.ordered, maxOrdered
	if t.Event != nil && kube.Folds(t.Event.Kind) {
		q, limit = &w.runs, maxRuns
	}
	w.arrivals++
	q.insert(heldEvent{turn{t.Root.End.At, w.arrivals}, t})
	if len(*q) > limit {
		w.cfg.Emit(q.pop())
	}
}

// FlushEvents takes events ahead of their turn, and emits all whose order does not matter.
func (w *Window) FlushEvents(ahead []*tree.Trace) {
	for _, t := range ahead {
		w.holdEvent(t)
	}
	for len(w.runs) > 0 {
		w.cfg.Emit(w.runs.pop())
	}
}

// emitEvents emits the events whose turn is before that one.
func (w *Window) emitEvents(until turn) {
	for {
		q := &w.runs
		if len(w.runs) == 0 || len(w.ordered) > 0 && w.ordered[0].before(w.runs[0].turn) {
			q = &w.ordered
		}
		if len(*q) == 0 || !(*q)[0].before(until) {
			return
		}
		w.cfg.Emit(q.pop())
	}
}

// eventIDs remembers each occurrence of the latest events, in two generations.
// Two copies of a log can begin or end within a run, so runs cannot be compared whole.
type eventIDs struct {
	current, previous idSet
	since             int64 // the time of the first in current
}

// dropCopies takes from t's count the occurrences that are known, and reports whether any is left.
func (s *eventIDs) dropCopies(t *tree.Trace, length int64) bool {
	age := clock.Abs(t.Root.End.At - s.since)
	if age > length || s.current.size >= idGeneration && age > clock.Second {
		s.current, s.previous, s.since = s.previous, s.current, t.Root.End.At
		s.current.reset()
	}
	fresh := s.note(t.Root.ID)
	for _, id := range t.Repeated {
		fresh += s.note(id)
	}
	if fresh > 0 && len(t.Repeated) > 0 {
		t.Event.Repeats, t.Repeated = fresh-1, nil
	}
	return fresh > 0
}

// note returns 1 if the ID is new, and else 0.
func (s *eventIDs) note(id tree.SpanID) int {
	if s.previous.has(id) || !s.current.add(id) {
		return 0
	}
	return 1
}
