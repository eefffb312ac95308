package engine

import (
	"container/heap"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/roster"
)

// Introduce tells a live roster of a trace that is about to be added, and puts
// the trace in its zone. It may be the one that shows the zone of traces that
// are queued already: those are moved too, and returned.
func (e *Engine) Introduce(r *roster.Roster, t *tree.Trace) (moved []*tree.Trace) {
	r.Note(t)
	if r.Stale() {
		r.Settle()
		for i := 0; r.Shifts() && i < len(e.queue); i++ {
			if q := &e.queue[i]; r.FixZone(q.trace) {
				q.end, moved = q.trace.Root.End.At, append(moved, q.trace)
			}
		}
		if len(moved) > 0 {
			heap.Init(&e.queue)
		}
	}
	r.FixZone(t)
	return moved
}
