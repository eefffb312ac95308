// Package analysis says why the requests in a log were slow, in memory that
// does not grow with the log.
//
// Each request is cut into pieces by its innermost spans (cut.go, steps.go).
// Requests are held in a window, where a piece can take its cause from what else
// went on at that instant (window.go, compare.go, and a rule in each cause_*.go). Each
// instant of slow time is then split among the requests that were waiting (meter.go), and added up
// (tally.go, incident.go, tables.go). Events make the timeline (timeline.go).
package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
)

// The bounds of the window.
const (
	maxHeld   = 8192    // requests, and separately events
	maxPieces = 1 << 17 // pieces and steps of those requests
)

const (
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
)

// Config varies an analysis.
type Config struct {
	// Observe, if set, is told of each request once its causes are decided.
	// The window then holds whole traces, and so takes more memory.
	Observe func(*Request)
}

// An Analyzer takes requests in about the order of their ends.
type Analyzer struct {
	cfg Config
	// counter, if set, is told of slow time instead of a report being made.
	counter   Counter
	capacity  int // of the window
	processes processes
	timeline  timeline
	period    interval
	symptoms  latencies
	// noticed is true once an API request has been slow.
	noticed bool
	held    []*item
	pieces  int
	events  []*event
	counted track // the latest of the slow time that has been handed out

	report    Report
	start     int64
	end       int64
	tallies   [Causes]*tally
	unfrozen  *tally // EtcdWait and FrozenEtcd as one, should the clocks turn out to disagree
	seen      [eventKinds]EventCount
	occasions [eventKinds]*occasion // the latest
	incidents incidents
	tables    tables

	// Room that cut uses again.
	canvas canvas
	claims []claim
}

// New returns an Analyzer.
func New(cfg Config) *Analyzer {
	a := &Analyzer{
		cfg: cfg, capacity: maxHeld, start: math.MaxInt64, end: math.MinInt64,
		unfrozen: newTally(), incidents: newIncidents(), tables: newTables(),
		processes: newProcesses(), timeline: newTimeline(nil), symptoms: latencies{}, period: interval{0, forever},
	}
	for c := range a.tallies {
		a.tallies[c] = newTally()
	}
	return a
}

// Add takes one outermost trace. One that is not kept only serves as evidence.
func (a *Analyzer) Add(t *tree.Trace, kept bool) {
	for part := range t.All() {
		facts.State(part)
	}
	switch {
	case t.Root.Kind == tree.KindEvent:
	case facts.IsStream(t):
		if kept {
			a.report.Streams++
		}
		return
	case facts.IsSymptom(t):
		if kept && a.counter == nil {
			a.symptoms.row(keep(facts.Service(t)), nameOf(t.Root)).add(int64(t.Root.Duration()))
		}
		return
	}
	p, role, elected := a.processes.of(t), roleOf(t), false
	if t.Event != nil {
		elected = a.timeline.note(t, p, &a.processes)
	}
	var e *event
	if p.etcd { // any line shows that it was running
		e = eventOf(t, role, p)
	}
	if e != nil {
		if kept {
			a.note(e, elected)
		}
		a.events = append(a.events, e)
	}
	if role != background {
		it := a.cut(t, role, e)
		it.done = !kept
		a.held, a.pieces = append(a.held, it), a.pieces+it.size()
		a.noticed = a.noticed || !p.etcd && it.length() >= minStill
		a.timeline.noteHang(it.interval, p)
	}
	if len(a.held) >= a.capacity || len(a.events) >= a.capacity || a.pieces >= maxPieces {
		a.advance()
	}
}

// advance counts the older part of the window, and frees at least a quarter of whatever is full.
func (a *Analyzer) advance() {
	a.sort()
	n := a.quietPoint()
	if len(a.events) >= a.capacity {
		// The older half of the events is about to go, so what it may explain is decided now.
		for last := a.events[len(a.events)/2].end; n < len(a.held) && a.held[n].start <= last; {
			n++
		}
	}
	a.countOldest(n)

	// The last of the decided stay as evidence for those that follow.
	events := 0
	if len(a.events) >= a.capacity {
		events = len(a.events) / 2
	}
	a.forget(n-min(n/4, a.capacity/8), events)
}

// forget drops that many of the oldest items and events.
func (a *Analyzer) forget(items, events int) {
	for _, it := range a.held[:items] {
		a.pieces -= it.size()
		for _, p := range it.parts {
			p.process.forget(mark{at: p.end, trouble: true})
		}
	}
	for _, e := range a.events[:events] {
		e.process.forget(e.mark())
	}
	a.held, a.events = slices.Delete(a.held, 0, items), slices.Delete(a.events, 0, events)
}

func (a *Analyzer) sort() {
	slices.SortStableFunc(a.held, func(x, y *item) int { return cmp.Compare(x.end, y.end) })
	slices.SortStableFunc(a.events, func(x, y *event) int { return cmp.Compare(x.end, y.end) })
}

// quietPoint returns how many items to count: from a half to three quarters,
// up to the longest pause, so that a stall is seldom cut in two.
func (a *Analyzer) quietPoint() int {
	n := len(a.held)
	best, longest, nextStart := n, int64(math.MinInt64), int64(math.MaxInt64)
	for i := n - 1; i >= max(1, n/2); i-- {
		nextStart = min(nextStart, a.held[i].start)
		if pause := nextStart - a.held[i-1].end; i <= n*3/4 && pause > longest {
			best, longest = i, pause
		}
	}
	return best
}

// countOldest decides and counts the first n items.
func (a *Analyzer) countOldest(n int) {
	batch := slices.DeleteFunc(slices.Clone(a.held[:n]), func(it *item) bool { return it.done })
	if len(batch) == 0 {
		return
	}
	for _, it := range batch {
		it.due = true
	}
	window := newWindow(a.held, slices.Clip(batch), a.events, &a.processes, &a.timeline)
	slices.SortStableFunc(batch, func(x, y *item) int { return cmp.Compare(x.start, y.start) })
	meters := a.measure(batch)
	stalls := findStalls(batch)
	for _, it := range batch {
		a.count(it, meters[it.role], window, stalls[it])
		it.done, it.due, it.trace, it.observed = true, false, nil, nil
	}
	for _, it := range a.held {
		it.resolved = nil
	}
}

// Finish returns the report. zoneShift is that of the join's report. since and until, where not zero, bound the timeline.
func (a *Analyzer) Finish(zoneShift time.Duration, since, until time.Time) *Report {
	if !since.IsZero() {
		a.period.start = since.UnixNano()
	}
	if !until.IsZero() {
		a.period.end = until.UnixNano()
	}
	a.sort()
	a.countOldest(len(a.held))
	r := &a.report
	if a.start <= a.end {
		r.Start, r.End = utc(a.start), utc(a.end)
	}
	r.ClocksDisagree = zoneShift != 0
	if r.ClocksDisagree {
		a.tallies[EtcdWait], a.tallies[FrozenEtcd] = a.unfrozen, newTally()
	}
	a.processes.finish(r)
	a.timeline.finish(r, &a.processes, a.period)
	a.lanes()
	a.countOutages()
	r.Findings, r.OtherTime = a.findings()
	r.Symptoms = a.symptoms.sorted(r)
	slices.SortStableFunc(r.Symptoms, func(x, y Latency) int { return cmp.Compare(y.Max, x.Max) })
	r.Events = []EventCount{}
	for kind, count := range a.seen {
		count.Name = eventNames[kind]
		if count.Count > 0 && count.Name != "" {
			r.Events = append(r.Events, count)
		}
	}
	a.incidents.finish(r, &a.processes)
	a.tables.finish(r)
	return r
}

func (r *Report) portion(d time.Duration) Portion {
	if r.SlowTime == 0 {
		return Portion{}
	}
	return Portion{Time: d, Share: math.Round(min(1, float64(d)/float64(r.SlowTime))*1e6) / 1e6}
}
