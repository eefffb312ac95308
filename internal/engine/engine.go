// Package engine makes one stream of requests from many streams of traces, each of which
// is about in order of time. It is the only place that merges streams, joins, filters, redacts
// and explains. It does no I/O and reads no clock: batch, follow and the connector feed it,
// and tell it the time. A file that is far out of order is sorted by batch beforehand.
//
//	stream -+
//	stream -+-> queue -> a joiner for each cluster -> filter -> redact -> explain -> Emit
package engine

import (
	"cmp"
	"container/heap"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/guard"
	"github.com/log2span/log2span/internal/redact"
	"github.com/log2span/log2span/internal/tally"
)

// Options are what the user chooses, alike in every driver.
type Options struct {
	Join   converter.JoinConfig
	Filter Filter
	// APIMinDuration is the length from which an API request that is no parent gets a span.
	APIMinDuration time.Duration
	// Redact hashes names, with RedactKey.
	Redact    bool
	RedactKey string
	// Cluster names the cluster of the traces that name none.
	Cluster string
	Hooks
}

// Hooks are how a command looks into the engine.
type Hooks struct {
	// OnDay, if set, is called with the time of the first request, and returns the filter's Since and Until for that day.
	OnDay func(first time.Time) (since, until time.Time)
	// Only, if set, picks the requests that were asked for. The others do not count as filtered.
	Only func(*tree.Trace) bool
	// Observe, if set, returns the observer of each cluster's diagnosis, given the name that is shown.
	Observe func(name string, c *model.Cluster) diagnosis.Observer
	// Count, if set, takes each request of audit events and httplog lines that the filter keeps, fast ones too,
	// once and as it may be shown. It must not keep the request or its two names.
	Count func(*tally.Request)
	// OnlyCount says that nothing else is wanted. Traces are then neither joined nor explained, and none is kept.
	OnlyCount bool
}

// DefaultAPIMinDuration is the length from which the apiserver prints a block, too.
const DefaultAPIMinDuration = 500 * time.Millisecond

// Parser returns cfg, set to emit all that an Engine with these options can use.
func (o *Options) Parser(cfg converter.Config) converter.Config {
	const shortestParent = 100 * time.Millisecond // etcd prints nothing shorter
	cfg.Events, cfg.Tally, cfg.APIMinDuration = true, true, cmp.Or(min(o.APIMinDuration, shortestParent), -1)
	return cfg
}

// A Config describes an Engine. Its functions run within calls to the Engine.
type Config struct {
	Options
	// Overdue is how long a trace waits, beyond the watermark, for a stream that keeps adding earlier ones.
	Overdue time.Duration
	// ClusterOf, if set, tells the cluster of a trace as it leaves the queue.
	ClusterOf func(*tree.Trace) string
	// Replayed, if set, reports whether an earlier run has dealt with a trace. Observers are not told of it again.
	Replayed func(*tree.Trace) bool
	// Memory is what [Engine.Memory] returned in an earlier run.
	Memory []Remembered
	// Totals, if set, is told of each cluster's events, requests and slow time. It takes the place of Observe.
	Totals totals.Counter
	// Emit takes each request. Every trace that was added comes out once: here or, as a copy, in Join.Duplicate.
	Emit func(Request)
	// Warn is told of each trace that a bug has kept from being converted whole.
	Warn func(converter.Problem)
}

// A Request is an outermost trace and those joined to it.
type Request struct {
	// Read has the traces that were added, and Shown what may be shown of them: the same, unless they are
	// redacted. Shown is nil if the filter leaves the request out, or if it gets no span, as an event does not.
	Read, Shown *tree.Trace
}

// maxSpans bounds what the joiners of all clusters hold together. One alone stays well below it.
const maxSpans = 100_000

// An Engine is not safe for concurrent use.
type Engine struct {
	cfg      Config
	filter   filter
	redactor *redact.Redactor
	streams  []*Stream
	audit    *converter.AuditLogs
	tallier  *tallier
	memory   memory
	queue    queue
	// spans are in the queue and the joiners, and events counts those of them that are events.
	spans, events int

	clusters []*cluster
	byName   map[string]*cluster
	totals   []*totals.Live
	// newest is the latest trace that went to a joiner. Its trace is nil once the joiner has let it go.
	newest queued
	// previous is the last trace and its cluster. A copy of it from another folder would come next.
	previous struct {
		id tree.SpanID
		in *cluster
	}
	passed, early, filtered int
}

type cluster struct {
	name   string
	joiner *converter.Joiner
	// spans and traces are what its joiner holds, apart from events.
	spans, traces int
	diagnoser     *diagnosis.Diagnoser
	restarts      restarts
}

// New returns an Engine.
func New(cfg Config) *Engine {
	cfg.Join.Wait = cmp.Or(cfg.Join.Wait, converter.DefaultWait)
	e := &Engine{cfg: cfg, filter: filter{Filter: cfg.Filter, onDay: cfg.OnDay}, audit: converter.NewLiveAuditLogs(), byName: map[string]*cluster{}}
	if cfg.Redact {
		e.redactor = redact.New(cfg.RedactKey)
	}
	if cfg.Totals != nil {
		e.cfg.Observe = e.keepTotals
	}
	e.tallier, e.memory.unrecalled = newTallier(e), slices.Clone(cfg.Memory)
	return e
}

// AuditLogs returns what the parsers of live streams share, to pair a request's stages across their logs.
func (e *Engine) AuditLogs() *converter.AuditLogs { return e.audit }

// pass moves the earliest trace to its cluster's joiner, and returns its stream.
func (e *Engine) pass() *Stream {
	q := e.queue[0]
	heap.Pop(&e.queue)
	if len(e.queue) == 0 && cap(e.queue) > allAhead {
		e.queue = nil // frees the memory that a burst took
	}
	q.stream.queued--
	if q.postponed {
		q.stream.postponed--
	}
	// A trace with a wrong date in the future counts as the newest only while a joiner holds it.
	if e.newest.trace == nil || q.end > e.newest.end {
		e.newest = q
	}
	c := e.clusterOf(q.trace)
	if q.trace.Root.Kind != tree.KindEvent {
		c.spans, c.traces = c.spans+q.spans, c.traces+1
	}
	if e.cfg.OnlyCount {
		e.tallier.add(c, q.trace)
		e.release(c, q.trace)
		e.cfg.Emit(Request{Read: q.trace})
	} else {
		e.enter(c, q.trace)
		c.joiner.Add(q.trace)
	}
	if e.newest.trace == nil {
		e.newest.end, e.newest.arrived = q.end, q.arrived
	}

	const every = 256 // traces
	e.passed++
	if len(e.clusters) > 1 && e.passed%every == 0 {
		e.advanceJoiners(q.end)
		if e.events > maxSpans/4 {
			e.flushEvents()
		}
		e.limitJoiners(maxSpans)
	}
	return q.stream
}

// enter takes a trace on its way to its cluster's joiner.
func (e *Engine) enter(c *cluster, t *tree.Trace) {
	e.remember(t)
	if t.Tally != "" {
		e.tallier.add(c, t)
		return
	}
	c.restarts.apply(t)
	c.diagnoser.Add(t)
}

func (e *Engine) clusterOf(t *tree.Trace) *cluster {
	if e.cfg.ClusterOf != nil {
		t.Source.Cluster = e.cfg.ClusterOf(t)
	}
	c := e.byName[t.Source.Cluster]
	if e.previous.id == t.Root.ID && e.previous.in != nil {
		// Two folders that share a trace are of one cluster after all.
		c = e.previous.in
		e.byName[t.Source.Cluster] = c
	} else if c == nil {
		c = e.newCluster(t.Source.Cluster)
	}
	t.Source.Cluster = c.name
	e.previous.id, e.previous.in = t.Root.ID, c
	return c
}

func (e *Engine) newCluster(name string) *cluster {
	c, cfg := &cluster{name: name}, e.cfg.Join
	cfg.Warn = e.cfg.Warn
	cfg.Duplicate = func(t *tree.Trace) {
		e.release(c, t)
		c.diagnoser.Drop(t)
		if e.cfg.Join.Duplicate != nil {
			e.cfg.Join.Duplicate(t)
		}
	}
	c.joiner = converter.NewJoiner(cfg, func(request *tree.Trace) {
		for t := range request.All() {
			e.release(c, t)
		}
		e.cfg.Emit(e.finish(c, request))
	})
	c.diagnoser = e.newDiagnoser(c)
	e.clusters, e.byName[name] = append(e.clusters, c), c
	return c
}

// release accounts for a trace that leaves a joiner.
func (e *Engine) release(c *cluster, t *tree.Trace) {
	n := t.Root.Count()
	e.spans -= n
	if t.Root.Kind == tree.KindEvent {
		e.events--
	} else {
		c.spans, c.traces = c.spans-n, c.traces-1
	}
	if t == e.newest.trace {
		e.newest.trace = nil
	}
}

func (e *Engine) newDiagnoser(c *cluster) *diagnosis.Diagnoser {
	cfg := diagnosis.Config{
		KeepsEvent: e.filter.keepsEvent, Replayed: e.cfg.Replayed,
		ClocksDisagree: func() bool { return c.joiner.Report().ZoneShift != 0 },
	}
	if !e.cfg.Join.Off {
		cfg.Wait = e.cfg.Join.Wait
	}
	if e.redactor != nil {
		cfg.Hide = e.redactor.Trace
	}
	if e.cfg.Observe != nil {
		cfg.Observe = func(m *model.Cluster) diagnosis.Observer { return e.cfg.Observe(e.shownName(c), m) }
	}
	return diagnosis.New(cfg)
}

func (e *Engine) shownName(c *cluster) string {
	if e.redactor != nil && c.name != "" {
		return e.redactor.Name(c.name)
	}
	return cmp.Or(c.name, e.cfg.Cluster)
}

// finish filters, redacts and explains a request.
func (e *Engine) finish(c *cluster, t *tree.Trace) Request {
	r := Request{Read: t}
	Try(t, e.cfg.Warn, func() {
		if t.Root.Kind == tree.KindEvent {
			e.filter.learn(t)
		}
		if !e.getsSpan(t) || e.cfg.Only != nil && !e.cfg.Only(t) {
			return
		}
		if !e.filter.keeps(t) {
			e.filtered++
			return
		}
		shown := t
		if e.redactor != nil {
			shown = e.redactor.Trace(t)
		}
		for part := range shown.All() {
			part.Source.Cluster = cmp.Or(part.Source.Cluster, e.cfg.Cluster)
		}
		r.Shown = shown
	})
	if bug := guard.Try(func() { c.diagnoser.Explain(t, r.Shown) }); bug != nil {
		e.cfg.Warn(converter.Problem{File: t.Origin.File, Line: t.Origin.Line, Cause: "this trace was not explained, because " + bug.Error()})
	}
	return r
}

func (e *Engine) getsSpan(t *tree.Trace) bool {
	if t.Root.Kind == tree.KindAPI {
		// A request that a kill cut off keeps its span.
		mayBeLong := t.Root.Incomplete && t.Root.End.Max-t.Root.Start.At >= int64(e.cfg.APIMinDuration)
		return t.Root.Duration() >= e.cfg.APIMinDuration || len(t.Joined) > 0 || mayBeLong
	}
	return t.Root.Kind != tree.KindEvent
}

// Try does some work on t. If that panics, t is reported as skipped.
func Try(t *tree.Trace, warn func(converter.Problem), work func()) {
	if bug := guard.Try(work); bug != nil {
		warn(converter.Problem{File: t.Origin.File, Line: t.Origin.Line, Cause: "this trace was skipped, because " + bug.Error()})
	}
}

// LogTime returns how far the logs' own clock is known to have got, if they have
// been silent until that time on the driver's: the end of the newest trace, plus
// the silence. It owes nothing to today's date, so an old log can be replayed.
func (e *Engine) LogTime(silentUntil time.Time) int64 {
	at := e.newest.end + int64(max(0, silentUntil.Sub(e.newest.arrived)))
	switch {
	case len(e.queue) > 0 && (e.passed == 0 || e.queue[0].end < at):
		return e.queue[0].end
	case e.passed == 0:
		return 0
	}
	return at
}

// Age emits what has waited long enough for its partners, by [Engine.LogTime].
func (e *Engine) Age(silentUntil time.Time) { e.advanceJoiners(e.LogTime(silentUntil)) }

func (e *Engine) advanceJoiners(logTime int64) {
	for _, c := range e.clusters {
		if c.joiner.Held() > 0 {
			c.joiner.Advance(time.Unix(0, logTime))
		}
	}
}

// keepTotals returns the observer that tells Config.Totals of one cluster.
func (e *Engine) keepTotals(_ string, c *model.Cluster) diagnosis.Observer {
	live := totals.NewLive(c, e.cfg.Totals)
	e.totals = append(e.totals, live)
	return live
}

// AgeTotals tells Config.Totals of the slow time that no later request is likely to overlap.
func (e *Engine) AgeTotals(now time.Time) {
	for _, live := range e.totals {
		live.Age(now)
	}
}

// FlushTotals tells Config.Totals of all slow time, at the end of a run.
func (e *Engine) FlushTotals() {
	for _, live := range e.totals {
		live.Flush()
	}
}

// FlushJoined emits what has left the queue, without waiting for partners.
func (e *Engine) FlushJoined() {
	for _, c := range e.clusters {
		c.joiner.Flush()
	}
}

// Flush emits all that is held.
func (e *Engine) Flush() {
	for len(e.queue) > 0 {
		e.pass()
	}
	e.tallier.countOverdue(math.MaxInt64)
	e.FlushJoined()
}

// Shed lets traces go early until at most that many spans are held. Events go first.
// The few that must stay, since their order matters, do not count against the limit.
func (e *Engine) Shed(spans int) {
	if e.spans > spans && e.events > 0 {
		e.passEvents()
		e.flushEvents()
	}
	early := e.early
	for e.spans-e.events > spans && len(e.queue) > 0 {
		e.pass()
		early++
	}
	e.limitJoiners(spans)
	e.early = max(e.early, early) // they may be the same traces
}

// passEvents moves the events in the queue to their joiners, ahead of the traces.
func (e *Engine) passEvents() {
	var events []*tree.Trace
	e.queue = slices.DeleteFunc(e.queue, func(q queued) bool {
		if q.trace.Root.Kind != tree.KindEvent {
			return false
		}
		q.stream.queued--
		events = append(events, q.trace)
		return true
	})
	heap.Init(&e.queue)
	slices.SortFunc(events, Compare)
	for _, t := range events {
		c := e.clusterOf(t)
		e.enter(c, t)
		c.joiner.FlushEvents(t)
	}
}

func (e *Engine) flushEvents() {
	for _, c := range e.clusters {
		c.joiner.FlushEvents()
	}
}

// limitJoiners empties the fullest joiners, so that a storm in one cluster costs the others no join.
func (e *Engine) limitJoiners(spans int) {
	for {
		held := 0
		for _, c := range e.clusters {
			held += c.spans
		}
		if held <= spans {
			return
		}
		fullest := slices.MaxFunc(e.clusters, func(a, b *cluster) int { return cmp.Compare(a.spans, b.spans) })
		e.early += fullest.traces
		fullest.joiner.Flush()
	}
}

// Spans returns how many spans are held. An event takes as much room, and counts as one.
func (e *Engine) Spans() int { return e.spans }

// Events returns how many events are held.
func (e *Engine) Events() int { return e.events }

// A Report is what an Engine has done so far, over all clusters.
type Report struct {
	converter.JoinReport
	Filtered int
	// Clusters has a report for each, by the name that is shown.
	Clusters map[string]converter.JoinReport
}

// Report returns the totals so far.
func (e *Engine) Report() Report {
	r := Report{Filtered: e.filtered, Clusters: map[string]converter.JoinReport{}}
	r.Early = e.early
	for _, c := range e.clusters {
		one := c.joiner.Report()
		r.Clusters[e.shownName(c)] = one
		r.Joined, r.Ambiguous, r.Duplicates = r.Joined+one.Joined, r.Ambiguous+one.Ambiguous, r.Duplicates+one.Duplicates
		r.Late, r.Early = r.Late+one.Late, r.Early+one.Early
		r.Offsets, r.ZoneShift = append(r.Offsets, one.Offsets...), cmp.Or(r.ZoneShift, one.ZoneShift)
		if one.ShortestWait > 0 {
			r.ShortestWait = min(cmp.Or(r.ShortestWait, one.ShortestWait), one.ShortestWait)
		}
	}
	return r
}

// Shed says what was let go to bound memory.
func (r Report) Shed() string {
	said := fmt.Sprintf("the join's window was full, so %d traces left it early", r.Early)
	if r.ShortestWait == 0 {
		return said + ", and may not have been joined"
	}
	return fmt.Sprintf("%s, some after only %v; an etcd call that ended that long before its request was not joined to it",
		said, r.ShortestWait.Round(time.Millisecond))
}
