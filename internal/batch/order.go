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

// slack is disorder that the joiner does not notice.
const slack = time.Second

// traceBytes is about the room that a trace takes. A batch of requests can take that of ten.
const traceBytes = 1500

// An orderer puts the traces of one log in order. It begins by holding them
// and sorting them into the spool, which is right for any log. If the log has
// a feed and its start is in order, it goes on to stream them through a small
// buffer instead, so that the later stages need not wait for its end.
type orderer struct {
	run *run
	out *outlet[*tree.Trace] // nil if the log may not stream
	// lookahead is how many traces are held at once.
	lookahead int
	// patience is how many bytes are spooled before it streams. A pipe has
	// some, since it is often several logs one after another.
	patience int
	// goesBack looks for disorder in the part that has not been read.
	goesBack func() bool

	held      []*tree.Trace // sorted, once it streams
	weight    int           // of those, in traces, until it streams
	runs      []spool.Run
	streaming bool
	awaited   bool // the roster

	// Until then: peaks[n%len] is the latest end among the first n+1 traces.
	peaks      []int64
	seen       int
	disordered bool

	// Afterwards: the latest end sent, and the first trace that came far too late.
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
	if o.awaited || len(o.held)+len(o.runs) == 0 {
		return
	}
	o.awaited = true
	if o.run.awaitRoster(o.out) {
		o.run.fixZones(o.held)
		o.runs = o.run.respool(o.runs)
	}
}

func (o *orderer) startStreaming() {
	o.awaitRoster()
	o.streaming, o.peak, o.peaks = true, math.MinInt64, nil
	if len(o.runs) == 0 {
		slices.SortFunc(o.held, engine.Compare)
		return
	}
	o.spill()
	o.run.unspool(o.runs, o.stream)
	o.runs = nil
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
