// Package diagnosis says why each request took its time, in three steps of which
// none changes what an earlier one made: package model holds the facts, package
// rules finds conditions in them, and [Conditions.Explain] ranks those that fit each wait.
// Package totals folds the explanations into a report.
//
// A Diagnoser sees each trace twice: as it enters the join, and as it leaves. In
// between, the join's wait brings in what came after it.
package diagnosis

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/tally"
)

// The requests that end in one period are explained together, by what the logs show up to the end of the next.
// Periods are fixed in absolute time and both fit in the join's wait, so an explanation
// depends neither on where reading began nor on how fast it went.
const (
	longestPeriod  = 30 * model.Second
	shortestPeriod = model.Second
	// lateness is the part of the wait that is left for lines that are written late.
	lateness = 5 * model.Second
	// Context is how far before a request lines must be read again, for it to be explained as it was.
	Context = longestPeriod + model.WaitMemory
)

// An Observer is told of what a Diagnoser finds, in about the order of time. It may keep what it is given,
// but must read it only within its own methods, or once the Diagnoser is done.
type Observer interface {
	// Request takes a trace that the filters keep. Its explanation is nil if it is not slow time: see [model.Observation].
	Request(t *tree.Trace, e *Explanation)
	// Event takes an event that the filters keep. If it is of requests that failed at once, why is the condition that explains them, or nil.
	Event(e *model.Event, why *Share)
	// Traffic takes the sums of one apiserver's requests in one step, fast ones too. The cells have those that the filters keep.
	Traffic(s *tally.Slice)
	// Outage takes a stretch of a condition that needs no slow request. A stretch can come twice.
	Outage(c *rules.Condition)
}

// A Config describes a Diagnoser. Its zero value is ready to use.
type Config struct {
	// Rules are those to run. Nil means [Causes].
	Rules []*rules.Rule
	// Wait is how long the join holds a trace, or 0 if it holds none.
	Wait time.Duration
	// Hide, if set, returns a trace as it may be shown. The diagnosis sees no other.
	Hide func(*tree.Trace) *tree.Trace
	// ClocksDisagree, if set, reports whether the logs seem to be in different zones.
	ClocksDisagree func() bool
	// KeepsEvent, if set, reports whether the filters keep an event.
	KeepsEvent func(*tree.Trace) bool
	// Replayed, if set, reports whether the observer must not be told of a trace, since an earlier run has counted it.
	Replayed func(*tree.Trace) bool
	// Observe, if set, returns the cluster's observer.
	Observe func(*model.Cluster) Observer
}

// A Diagnoser explains the requests of one cluster. It is not safe for concurrent use.
type Diagnoser struct {
	cfg      Config
	cluster  *model.Cluster
	observer Observer
	period   int64

	// queue has the traces in the order in which they came. The model has seen the first observed of them.
	queue    []*entry
	observed int
	byTrace  map[*tree.Trace]*entry

	// active is stale until something needs it: see conditions.
	active *Conditions
	stale  bool
	// current is the period that active is for. isShort is true if the logs had not yet reached
	// the end of the next. The rules then run again once untilRedone more traces have left.
	current     model.Interval
	isShort     bool
	untilRedone int

	// These two serve each request in turn, unless an observer may keep them.
	spareRequest     model.Request
	spareExplanation Explanation
}

type entry struct {
	model.Observation
	trace      *tree.Trace
	end        int64
	seen       bool
	left, kept bool
	isCopy     bool
	// traffic has the sums of a batch of requests, those that the filters leave out too.
	traffic *tally.Slice
}

// New returns a Diagnoser.
func New(cfg Config) *Diagnoser {
	d := &Diagnoser{cfg: cfg, cluster: model.New(), byTrace: map[*tree.Trace]*entry{}}
	d.period = longestPeriod
	if cfg.Wait > 0 {
		d.period = min(max((int64(cfg.Wait)-lateness)/2, shortestPeriod), longestPeriod)
	}
	if cfg.Rules == nil {
		cfg.Rules = Causes
	}
	d.active = NewConditions(cfg.Rules)
	if cfg.Observe != nil {
		d.observer = cfg.Observe(d.cluster)
	}
	return d
}

// Add takes a trace as it enters the join. It must later be given to Explain, alone or joined, or to Drop.
func (d *Diagnoser) Add(t *tree.Trace) {
	e := &entry{trace: t, end: t.Root.End.At}
	d.queue, d.byTrace[t] = append(d.queue, e), e
}

// Recall takes an event that an earlier run has dealt with, and that does not go through the join.
func (d *Diagnoser) Recall(t *tree.Trace) {
	d.queue = append(d.queue, &entry{trace: t, end: t.Root.End.At, left: true})
	d.release()
}

// Drop forgets a copy of another trace.
func (d *Diagnoser) Drop(t *tree.Trace) {
	if e := d.byTrace[t]; e != nil {
		delete(d.byTrace, t)
		if e.traffic != nil { // it has only what no other batch had
			e.left, e.kept = true, d.observer != nil
			return
		}
		if t.Source.Member != "" && !e.seen { // it still tells whose log the copy is
			e.left, e.isCopy = true, true
			return
		}
		*e = entry{end: e.end, seen: true, left: true}
	}
}

// Explain takes a request or an event as it leaves the join. shown is the request as it
// may be shown, and is annotated. It is nil if the request gets no span.
func (d *Diagnoser) Explain(read, shown *tree.Trace) {
	defer d.release()
	first, processes := d.byTrace[read], make([]*model.Process, 0, 4)
	observed := d.observer != nil && (d.cfg.Replayed == nil || !d.cfg.Replayed(read))
	if read.Root.Kind != tree.KindEvent { // an event can leave long before its time
		d.focus(first.end)
	}
	for t := range read.All() {
		e := d.byTrace[t]
		delete(d.byTrace, t)
		e.left, e.kept = true, observed && t.Event != nil && (e.traffic != nil || d.cfg.KeepsEvent == nil || d.cfg.KeepsEvent(t))
		if t.Root.Kind != tree.KindEvent {
			d.observe(e) // it can have come too late for its period
		}
		if e.Process == nil && first.Request != nil {
			e.Process = d.cluster.ProcessOf(d.hide(t))
		}
		processes = append(processes, e.Process)
	}
	if shown == nil {
		return
	}
	var explanation *Explanation
	if r := first.Request; r != nil {
		if len(shown.Joined) > 0 || shown.Root.Kind == tree.KindAPI || shown.Aligned != 0 || shown.ID != r.ID || r.Process() != r.Process().Final() {
			if r = &d.spareRequest; observed {
				r = new(model.Request)
			}
			d.cluster.Cut(r, shown, processes) // the join has changed it
		}
		if explanation = &d.spareExplanation; observed {
			explanation = new(Explanation)
		}
		d.conditions().Explain(explanation, r)
		explanation.Annotate(shown)
	}
	if observed {
		d.observer.Request(shown, explanation)
	}
}

func (d *Diagnoser) hide(t *tree.Trace) *tree.Trace {
	if d.cfg.Hide == nil {
		return t
	}
	return d.cfg.Hide(t)
}

func (d *Diagnoser) observe(e *entry) {
	if !e.seen {
		t := e.trace
		e.seen, e.trace = true, nil
		if len(t.Joined) > 0 { // it is leaving already
			alone := *t
			t, alone.Joined = &alone, nil
		}
		switch {
		case e.isCopy:
			d.cluster.ProcessOf(d.hide(t))
		case e.traffic == nil:
			e.Observation = d.cluster.Observe(d.hide(t))
		case e.traffic.First != 0:
			e.Process = d.cluster.ProcessOf(d.hide(t))
			e.Process.AddTraffic(e.traffic)
		}
	}
}

// release lets go of the earliest traces that have left, and tells of their events.
func (d *Diagnoser) release() {
	for len(d.queue) > 0 && d.queue[0].left {
		e := d.queue[0]
		if !e.seen || e.Event != nil || e.traffic != nil {
			d.focus(e.end)
		}
		d.queue[0], d.queue, d.observed = nil, d.queue[1:], max(0, d.observed-1)
		d.observe(e)
		if e.Event != nil && e.kept {
			d.observer.Event(e.Event, d.conditions().explainFailure(e.Event))
		}
		if e.traffic != nil && e.kept {
			d.tellTraffic(e)
		}
	}
}

// conditions returns those of the current period. In most periods of an audit log nothing is slow, and nothing asks.
func (d *Diagnoser) conditions() *Conditions {
	if d.stale {
		d.active.Detect(d.cluster)
		d.stale = false
	}
	return d.active
}

// focus turns to the period of a trace that ends then, unless the one at hand will do.
func (d *Diagnoser) focus(end int64) {
	reported := d.current.End
	d.untilRedone--
	switch {
	case d.current.End != 0 && end < d.current.Start-model.EventMemory: // an older log has begun, or a wrong date is past
		d.cluster.ForgetTimes()
		fallthrough
	case d.current.End == 0, end >= d.current.End:
		start := end - end%d.period
		d.current = model.Interval{Start: start, End: start + d.period}
	case !d.isShort || d.untilRedone > 0 || d.observed == len(d.queue):
		return
	}
	horizon := d.current.End + d.period
	for ; d.observed < len(d.queue) && d.queue[d.observed].end < horizon; d.observed++ {
		d.observe(d.queue[d.observed])
	}
	d.isShort, d.untilRedone = d.observed == len(d.queue), len(d.byTrace)/2

	d.cluster.ClocksDisagree = d.cfg.ClocksDisagree != nil && d.cfg.ClocksDisagree()
	d.cluster.Focus(d.current.Start, horizon)
	d.stale = true
	if d.observer != nil {
		for _, c := range d.conditions().Outages(model.Interval{Start: min(reported, d.current.Start), End: d.current.End}) {
			d.observer.Outage(c)
		}
	}
}
