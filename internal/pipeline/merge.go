package pipeline

import (
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/spool"
)

// silentIntervals is how many quiet intervals the other logs wait for a pipe
// that has sent nothing yet, or that trickles without a trace. It may be a
// slow start, or a grep of an old log whose next trace comes before theirs.
const silentIntervals = 5

// A feed is a stream of traces in order, as the merger sees it.
type feed struct {
	ch    <-chan batch
	pipe  *input // nil for files
	batch batch  // what is left of the last one
	done  bool
	heard time.Time // when a pipe last gave a trace
}

func newFeed(ch <-chan batch, first *input) *feed {
	f := &feed{ch: ch, heard: time.Now()}
	if first.Pipe {
		f.pipe = first
	}
	return f
}

// poll takes the next traces if they are ready, and reports whether the pipe said it had paused.
func (f *feed) poll() (paused bool) {
	for len(f.batch.traces) == 0 && !f.done {
		select {
		case b, ok := <-f.ch:
			f.batch, f.done = b, !ok
			if paused = paused || b.then != flowing; f.pipe != nil && len(b.traces) > 0 {
				f.heard = time.Now()
			}
		default:
			return paused
		}
	}
	return paused
}

// resting reports whether the other feeds should go on without this empty one.
func (f *feed) resting(patience time.Duration) bool {
	if f.pipe == nil || f.batch.then == quiet {
		return f.pipe != nil
	}
	read, _ := f.pipe.Progress()
	return (f.batch.then == trickling || read == 0) && time.Since(f.heard) > patience
}

// A merger takes the earliest trace of all feeds, again and again, to the joiner.
type merger struct {
	run    *run
	feeds  []*feed
	wake   chan struct{}
	joiner *converter.Joiner
	outlet *outlet
	out    <-chan batch

	// paused is true if a pipe has paused, and added if a trace has been
	// added, since the later stages were last told to send what they hold.
	paused, added bool
	// last is the end of the latest trace, and lastAt about when it was added.
	last, lastAt time.Time

	// zoneAssumed is the first log whose clock was read as UTC.
	zoneAssumed string
}

func newMerger(r *run) *merger {
	m := &merger{run: r, wake: make(chan struct{}, 1), outlet: newOutlet(r.ctx, nil)}
	m.out, m.joiner = m.outlet.ch, converter.NewJoiner(r.Join, m.outlet.add)
	return m
}

func (m *merger) merge() {
	defer m.outlet.close()
	ticker := time.NewTicker(m.run.Quiet)
	defer ticker.Stop()
	for {
		var first *feed
		open, blocked, trickles := false, false, false
		for _, f := range m.feeds {
			m.paused = f.poll() || m.paused
			if next := f.batch.traces; len(next) > 0 {
				if first == nil || spool.Compare(next[0], first.batch.traces[0]) < 0 {
					first = f
				}
			} else if !f.done {
				open, trickles = true, trickles || f.batch.then == trickling
				blocked = blocked || !f.resting(silentIntervals*m.run.Quiet)
			}
		}
		switch {
		case first != nil && !blocked:
			m.add(first.batch.traces[0])
			first.batch.traces = first.batch.traces[1:]
			continue
		case m.run.ctx.Err() != nil:
			return
		case !open:
			m.joiner.Flush()
			return
		}
		m.idle(!blocked && !trickles)
		select {
		case <-m.wake:
		case <-ticker.C:
		case <-m.run.ctx.Done():
		}
	}
}

func (m *merger) add(t *tree.Trace) {
	if t.ZoneAssumed && m.zoneAssumed == "" {
		m.zoneAssumed = t.Origin.Log
	}
	m.last, m.lastAt, m.added = t.Root.End.UTC(), time.Time{}, true
	m.joiner.Add(t)
}

// idle runs before each wait for more traces.
func (m *merger) idle(allQuiet bool) {
	if m.lastAt.IsZero() {
		m.lastAt = time.Now()
	}
	switch {
	case allQuiet && (m.paused || m.added):
		m.joiner.Flush()
		m.outlet.flush(quiet)
		m.added = false
	case m.paused:
		// A live log's time passes at least as fast as ours.
		if !m.last.IsZero() {
			m.joiner.Advance(m.last.Add(time.Since(m.lastAt)))
		}
		m.outlet.flush(trickling)
	}
	m.paused = false
}
