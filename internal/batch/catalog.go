package batch

import (
	"sync"
	"sync/atomic"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/roster"
)

// A catalog shares the run's roster among the feeds. Each feed notes its traces
// until it is ready to send the first, and then waits. The roster is settled once
// all of them wait, so the result does not depend on timing.
type catalog struct {
	mu     sync.Mutex
	roster *roster.Roster
	// settled is true, and done is closed, once the roster no longer changes.
	settled atomic.Bool
	done    chan struct{}
}

func newCatalog(cluster string) *catalog {
	return &catalog{roster: roster.New(cluster), done: make(chan struct{})}
}

// note takes a trace as it is parsed. After the settlement, it puts the trace in its zone.
func (c *catalog) note(t *tree.Trace) {
	if !c.settled.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
	if c.settled.Load() {
		c.roster.FixZone(t)
	} else {
		c.roster.Note(t)
	}
}

func (c *catalog) settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roster.Settle()
	c.settled.Store(true)
	close(c.done)
}

// awaitRoster says that a feed is ready to send, and waits until the roster is settled.
// It reports whether the traces that were parsed before may be in the wrong zone.
func (r *run) awaitRoster(out *outlet[*tree.Trace]) (shifts bool) {
	out.ready.Store(true)
	out.signal()
	select {
	case <-r.catalog.done:
		return r.catalog.roster.Shifts()
	case <-r.ctx.Done():
		return false
	}
}
