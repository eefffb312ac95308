package engine

import (
	"bytes"
	"cmp"
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// An Order is how well a stream's traces are sorted by their ends.
type Order uint8

// The orders.
const (
	Sorted Order = iota
	// NearlySorted is the order of a parser, which emits up to about 300 traces late.
	NearlySorted
	// Unsorted traces come from several logs, and only time tells that none is still to come.
	Unsorted
)

// The traces that nearly sorted streams may queue: each, and all together.
const (
	mostAhead  = 1024
	leastAhead = 32
	allAhead   = 8192
)

// A Stream is one source of traces.
type Stream struct {
	// Watermark is a time on the driver's clock. All that was written before it
	// has been added, so a trace that arrived by then does not wait for this stream.
	Watermark time.Time

	engine *Engine
	order  Order
	// queued counts its traces in the queue, and postponed those of them whose turn is after their end.
	queued, postponed int
}

// Open adds a stream. Traces of the others wait for it until it is closed.
func (e *Engine) Open(order Order) *Stream {
	s := &Stream{engine: e, order: order}
	e.streams = append(e.streams, s)
	return s
}

// Close says that no more is added.
func (s *Stream) Close() {
	s.engine.streams = slices.DeleteFunc(s.engine.streams, func(other *Stream) bool { return other == s })
}

// Add takes a trace that was written, or at least seen, at that time.
func (s *Stream) Add(t *tree.Trace, arrived time.Time) {
	s.queued++
	spans := t.Root.Count()
	s.engine.spans += spans
	if t.Root.Kind == tree.KindEvent {
		s.engine.events++
	}
	q := queued{trace: t, end: due(t), spans: spans, arrived: arrived, stream: s}
	if q.end > t.Root.End.At {
		q.postponed = true
		s.postponed++
	}
	// heap.Push would allocate, to put it in an interface.
	s.engine.queue = append(s.engine.queue, q)
	heap.Fix(&s.engine.queue, len(s.engine.queue)-1)
}

// Queued returns how many of its traces wait for their turn.
func (s *Stream) Queued() int { return s.queued }

// Full reports whether the driver should stop reading this stream for now.
func (s *Stream) Full() bool { return s.queued-s.postponed > 2*s.disorder() }

// disorder returns how many traces must be queued for the first to be in its place.
func (s *Stream) disorder() int {
	switch s.order {
	case Sorted:
		return 0
	case NearlySorted:
		return min(max(allAhead/max(1, len(s.engine.streams)), leastAhead), mostAhead) / 2
	}
	return math.MaxInt / 2
}

// mayBeEarlier reports whether the stream can still add a trace before those that are queued.
// A postponed trace does not show how far the stream has got.
func (s *Stream) mayBeEarlier() bool { return s.queued-s.postponed <= s.disorder() }

var never = time.Unix(1<<60, 0)

// Watermark returns the time before which every stream has added all, but at most now.
func (e *Engine) Watermark(now time.Time) time.Time {
	for _, s := range e.streams {
		now = earlier(now, s.Watermark)
	}
	return now
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Advance joins, in order, the traces before which no stream can have another:
// each has enough later ones queued, or has been read to its end since the trace
// arrived. So a stream that is read faster never runs ahead, and a silent one
// holds nothing up. It reports whether any trace went.
func (e *Engine) Advance() (moved bool) {
	limit := never
	for _, s := range e.streams {
		if s.mayBeEarlier() {
			limit = earlier(limit, s.Watermark)
		}
	}
	for overdue := e.overdue(); len(e.queue) > 0 && (e.queue[0].end <= overdue || !e.queue[0].arrived.After(limit)); moved = true {
		s := e.pass()
		if s.mayBeEarlier() && s.Watermark.Before(limit) && slices.Contains(e.streams, s) {
			limit = s.Watermark
		}
	}
	return moved
}

// overdue returns the latest end among the traces that have waited too long.
// Logs whose clocks disagree must not keep a trace behind newer ones for ever.
func (e *Engine) overdue() int64 {
	latest, watermark := int64(math.MinInt64), e.Watermark(never)
	if watermark.IsZero() {
		return latest
	}
	watermark = watermark.Add(-e.cfg.Overdue)
	for i := range e.queue {
		if q := &e.queue[i]; q.end > latest && !q.arrived.After(watermark) {
			latest = q.end
		}
	}
	return latest
}

// Compare orders traces by their end. Ties are broken by content and then by
// origin, so the order never depends on which trace was read first.
func Compare(a, b *tree.Trace) int {
	if a.Root.End.At != b.Root.End.At {
		return cmp.Compare(a.Root.End.At, b.Root.End.At)
	}
	return cmp.Or(
		cmp.Compare(b.Root.Start.At, a.Root.Start.At), // the inner one ended first
		cmp.Compare(placeOfEvent(a), placeOfEvent(b)),
		bytes.Compare(a.Root.ID[:], b.Root.ID[:]),
		bytes.Compare(a.ID[:], b.ID[:]),
		cmp.Compare(a.Origin.Log, b.Origin.Log),
		cmp.Compare(a.Origin.Start, b.Origin.Start),
	)
}

// placeOfEvent keeps the events of one millisecond in the order of their log.
func placeOfEvent(t *tree.Trace) int64 {
	if t.Event == nil || t.Root.Duration() > 0 {
		return 0
	}
	return t.Origin.Start
}

type queued struct {
	trace     *tree.Trace
	end       int64
	spans     int
	arrived   time.Time
	stream    *Stream
	postponed bool
}

// A queue is a heap of traces, the first by Compare on top.
type queue []queued

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queued)) }

func (q queue) Less(i, j int) bool {
	return q[i].end < q[j].end || q[i].end == q[j].end && Compare(q[i].trace, q[j].trace) < 0
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	(*q)[last], *q = queued{}, (*q)[:last]
	return nil // the caller has read the top
}
