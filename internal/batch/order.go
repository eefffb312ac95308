package batch

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch/spool"
	"github.com/log2span/log2span/internal/engine"
)

// slack is how far out of order traces can be without harm to the join.
const slack = time.Second

// traceBytes is about the room that a trace takes. A batch of requests can take that of ten.
const traceBytes = 1500

// An orderer sorts traces for one stream of the engine, which only merges streams. A file can
// be in any order, so it writes sorted runs to the spool, and merges those when the log has
// been read. If the log has a feed to itself and its start is in order, the orderer streams
// it through a small buffer instead, so that the later stages need not wait for its end.
type orderer struct {
	run *run
	out *outlet[*tree.Trace] // nil if the log may not stream
	// lookahead is how many traces are held at once.
	lookahead int
	// patience is how many more bytes are spooled before it may stream. It is 0 except for
	// a pipe, which cannot be sampled and is often several logs one after another.
	patience int
	// goesBack looks for disorder in the part that has not been read.
	goesBack func() bool

	held      []*tree.Trace // sorted, once it streams
	weight    int           // of those, in traces, until it streams
	runs      []spool.Run
	streaming bool
	hasRoster bool // it has waited for the roster to be settled

	// Before it streams: peaks[n%len] is the latest end among the first n+1 traces.
	peaks      []int64
	seen       int
	disordered bool

	// While it streams: the latest end sent, and the first trace that came far too late.
	peak int64
	late *tree.Origin
}

func (o *orderer) add(t *tree.Trace) {
	o.run.catalog.note(t)
	if o.streaming {
		o.stream(t)
		return
	}
	o.observe(t.Root.End.At)
	o.held = append(o.held, t)
	if o.weight += 1 + len(t.Tally)/traceBytes; o.weight < o.lookahead {
		return
	}
	if o.out != nil && !o.disordered && o.patience <= 0 {
		if o.disordered = o.goesBack(); !o.disordered {
			o.startStreaming()
			return
		}
	}
	o.spill()
}

// observe notes whether the buffer would be too small to sort the log.
func (o *orderer) observe(end int64) {
	if o.out == nil || o.disordered {
		return
	}
	size, peak := o.run.budget.reorder, end
	if o.seen > 0 {
		peak = max(peak, o.peaks[(o.seen-1)%size])
	}
	if o.seen < size {
		o.peaks = append(o.peaks, peak)
	} else {
		o.disordered = end < o.peaks[o.seen%size]-int64(slack)
		o.peaks[o.seen%size] = peak
	}
	o.seen++
}

func (o *orderer) spill() {
	if len(o.held) == 0 {
		return
	}
	slices.SortFunc(o.held, engine.Compare)
	run, err := o.run.store.Write(o.held)
	if err != nil {
		o.run.fail(err)
	}
	o.runs, o.patience = append(o.runs, run), o.patience-run.Size
	clear(o.held)
	o.held, o.weight = o.held[:0], 0
}

// awaitRoster must be called before any trace is sent.
func (o *orderer) awaitRoster() {
	if o.hasRoster || len(o.held)+len(o.runs) == 0 {
		return
	}
	o.hasRoster = true
	if o.run.awaitRoster(o.out) {
		o.fixZones()
	}
}

// fixZones moves the traces to the zones that the roster has found, and sorts them again.
func (o *orderer) fixZones() {
	roster, fixed := o.run.catalog.roster, orderer{run: o.run}
	o.unspool(func(t *tree.Trace) {
		roster.FixZone(t)
		fixed.held = append(fixed.held, t)
		if len(fixed.held) >= o.run.budget.run {
			fixed.spill()
		}
	})
	fixed.spill()
	o.runs = fixed.runs
	for _, t := range o.held {
		roster.FixZone(t)
	}
	slices.SortFunc(o.held, engine.Compare)
}

// unspool takes the traces out of the runs, in order.
func (o *orderer) unspool(take func(*tree.Trace)) {
	err := o.run.store.Merge(o.run.ctx, o.runs, func(t *tree.Trace) error {
		take(t)
		return nil
	})
	if err != nil {
		o.run.fail(err)
	}
	o.runs = nil
}

// sendSpooled sends the runs of logs that have been read to their end.
func (o *orderer) sendSpooled() {
	if o.run.awaitRoster(o.out) {
		o.fixZones()
	}
	o.unspool(func(t *tree.Trace) {
		if o.run.pairing.keeps(t) {
			o.out.add(t)
		}
	})
}

func (o *orderer) startStreaming() {
	o.awaitRoster()
	o.streaming, o.peak, o.peaks = true, math.MinInt64, nil
	if len(o.runs) == 0 {
		slices.SortFunc(o.held, engine.Compare)
		return
	}
	o.spill()
	o.unspool(o.stream)
}

func (o *orderer) stream(t *tree.Trace) {
	at := len(o.held)
	if at > 0 && engine.Compare(o.held[at-1], t) > 0 {
		at = sort.Search(at, func(i int) bool { return engine.Compare(o.held[i], t) > 0 })
	}
	o.held = slices.Insert(o.held, at, t)
	if extra := len(o.held) - o.run.budget.reorder; extra >= batchSize {
		o.send(extra)
	}
}

// send passes on the n earliest traces.
func (o *orderer) send(n int) {
	o.awaitRoster()
	wait := int64(cmp.Or(o.run.Join.Wait, converter.DefaultWait))
	for _, t := range o.held[:n] {
		end := t.Root.End.At
		if o.late == nil && end+wait < o.peak {
			origin := t.Origin
			o.late = &origin
		}
		o.peak = max(o.peak, end)
		o.out.add(t)
	}
	o.held = slices.Delete(o.held, 0, n)
}

// release sends all that is held, for a pipe that has paused.
func (o *orderer) release() {
	if !o.streaming {
		o.startStreaming()
	}
	o.send(len(o.held))
}

// close leaves in runs whatever it has not sent.
func (o *orderer) close() {
	if o.streaming || o.out != nil && len(o.runs) == 0 {
		o.release()
	} else {
		o.spill()
	}
}
