package batch

import (
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// silentIntervals is how many quiet intervals the other logs wait for a pipe
// that has sent nothing yet, or that trickles without a trace. It may be a
// slow start, or a grep of an old log whose next trace comes before theirs.
const silentIntervals = 5

// A feed is the traces of one or more inputs, in order.
type feed struct {
	from   *outlet[*tree.Trace]
	stream *engine.Stream // nil once it has ended
	first  *input         // a pipe is the only input of its feed
	pace   pace
	heard  time.Time // when it last gave a trace
}

// resting reports whether this is a pipe that the other feeds should not wait for.
func (f *feed) resting(patience time.Duration) bool {
	read, _ := f.first.Progress()
	slow := (f.pace == trickling || read == 0) && time.Since(f.heard) > patience
	return f.first.Pipe && (f.pace == quiet || slow)
}

// A merger passes the traces of all feeds to the engine, which merges them. It has a goroutine of its own.
type merger struct {
	run    *run
	feeds  []*feed
	wake   chan struct{}
	engine *engine.Engine
	out    *outlet[engine.Request]
	// paused is true if a pipe has paused, and added if a trace has been
	// added, since the later stages were last told to send what they hold.
	paused, added bool
	// last is the end of the latest trace.
	last time.Time
	// zoneAssumed is the first log whose clock was read as UTC.
	zoneAssumed string
}

func newMerger(r *run, inputs []*input) *merger {
	m := &merger{run: r, wake: make(chan struct{}, 1), out: newOutlet[engine.Request](r.ctx, nil)}
	m.engine = engine.New(engine.Config{Options: r.Options, Emit: m.out.add, Warn: r.warn, ClusterOf: m.clusterOf})
	m.feeds = r.startFeeds(inputs, m.wake)
	for _, f := range m.feeds {
		f.stream = m.engine.Open(engine.Sorted)
	}
	return m
}

// clusterOf sees every trace in the order of the output.
func (m *merger) clusterOf(t *tree.Trace) string {
	if t.ZoneAssumed && m.zoneAssumed == "" && (t.Root.Kind != tree.KindEvent || t.Tally != "" && m.run.Count != nil) {
		m.zoneAssumed = t.Origin.Log
	}
	m.last, m.added = t.Root.End.UTC(), true
	return m.run.catalog.roster.Place(t)
}

// settleIfReady settles the roster once every feed is waiting for that, or is a resting pipe.
func (m *merger) settleIfReady() {
	ready := func(f *feed) bool { return f.from.ready.Load() }
	busy := func(f *feed) bool { return !ready(f) && !f.resting(silentIntervals*m.run.Quiet) }
	if !m.run.catalog.settled.Load() && slices.ContainsFunc(m.feeds, ready) && !slices.ContainsFunc(m.feeds, busy) {
		m.run.catalog.settle()
	}
}

func (m *merger) merge() {
	defer m.out.close()
	ticker := time.NewTicker(m.run.Quiet)
	defer ticker.Stop()
	for m.run.ctx.Err() == nil {
		open, allQuiet := false, true
		for _, f := range m.feeds {
			m.poll(f)
			if f.stream != nil {
				open = true
				allQuiet = allQuiet && !f.stream.Watermark.IsZero() && f.pace != trickling
			}
		}
		m.settleIfReady()
		if !open {
			m.engine.Flush()
			return
		}
		if m.engine.Advance() {
			continue
		}
		m.idle(allQuiet)
		select {
		case <-m.wake:
		case <-ticker.C:
		case <-m.run.ctx.Done():
		}
	}
}

// poll gives the engine the feed's next traces, if it needs them and they are ready.
func (m *merger) poll(f *feed) {
	for f.stream != nil && !f.stream.Full() {
		select {
		case b, ok := <-f.from.ch:
			m.take(f, b)
			if !ok {
				f.stream.Close()
				f.stream = nil
			}
		default:
			if f.resting(silentIntervals * m.run.Quiet) {
				f.stream.Watermark = time.Now()
			}
			return
		}
	}
}

func (m *merger) take(f *feed, b batch[*tree.Trace]) {
	f.pace, f.stream.Watermark = b.then, time.Time{}
	m.paused = m.paused || b.then != flowing
	if len(b.items) > 0 {
		f.heard = time.Now()
	}
	for _, t := range b.items {
		f.stream.Add(t, f.heard)
	}
}

// idle runs before each wait for more traces.
func (m *merger) idle(allQuiet bool) {
	switch {
	case allQuiet && (m.paused || m.added):
		m.engine.Flush()
		m.out.flush(quiet)
		m.added = false
	case m.paused:
		m.engine.Age(time.Now()) // a live log's time passes at least as fast as ours
		m.out.flush(trickling)
	}
	m.paused = false
}
