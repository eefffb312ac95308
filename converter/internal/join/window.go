// Package join relates the traces of several logs: it drops copies, groups the
// blocks of one request, puts etcd's traces under the steps that waited for
// them, and links reads to their read loops.
//
// A trace goes through three stages as the logs' time moves on. Shortly after its
// end it is prepared: a block is grouped, and its waits, the intervals in which it
// may have called etcd, are indexed. After Config.Length, an etcd trace is decided:
// it gets its parent. A little later, once its children have been decided, it is emitted.
package join

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/guard"
)

const (
	// maxSkew is the largest difference between two hosts' clocks that is found.
	maxSkew = 5 * clock.Second
	// maxHeldSpans bounds memory, to about 25 MB. A trace weighs as much again
	// as traceWeight of its spans.
	maxHeldSpans = 60_000
	traceWeight  = 2
	// After this many late traces in a row, an older log has begun.
	maxLateRun = 64
	// A jump forward that no more than this many traces have followed may be a wrong date.
	maxMisdated = 16
)

// A Config describes a Window.
type Config struct {
	Length           int64 // how long a trace is held for its partners
	Off, AlignClocks bool
	Emit, Duplicate  func(*tree.Trace)
	// Failed is told of a trace on which the join panicked. It is emitted all the same.
	Failed func(*tree.Trace, error)
}

// Counts are a Window's running totals.
type Counts struct {
	Joined, Ambiguous, Duplicates, Late, Early int
	// Shortest is the least time within which a request had to end after its call.
	Shortest int64
}

// A Window holds the traces that may yet be joined.
type Window struct {
	Counts
	cfg  Config
	skew int64
	// now is the logs' time. Its last jump forward began at jumpedFrom, sinceJump traces ago.
	now, jumpedFrom int64
	sinceJump       int

	// queue[head:] is sorted by end. Entries before prepared have been
	// prepared, and those before decided have been decided.
	queue                   []*entry
	head, decided, prepared int
	byAuditID               map[string][]*entry
	byID                    map[tree.SpanID]*entry
	spans                   int
	lateRun                 int

	runs, ordered eventQueue
	eventIDs      eventIDs
	arrivals      int64

	sources sources
	audits  audits
	loose   []*entry // blocks that are not a handler's
	waits   waitIndex
	links   links
	zones   zoneSamples
	solver  solver

	// found is the room for each search, which in a storm would else be a third of all that is allocated.
	found []edge
}

// An entry is a trace in the window. Once it is emitted the trace is the
// caller's, and t is nil.
type entry struct {
	t *tree.Trace
	turn
	ids      [2]tree.SpanID // of its root and its main span
	spans    int
	source   *source
	parent   *entry
	children []*entry
	isEtcd   bool
	prepared bool
	decided  bool
	auditID  string
	// merged is true for an audit event that has taken in its httplog line, and forgotten for that line.
	merged, forgotten bool

	waits []wait // of a block
	call  *call  // of an etcd trace, once there are waits to match it with
}

// New returns an empty Window.
func New(cfg Config) *Window {
	return &Window{cfg: cfg, skew: min(maxSkew, cfg.Length/4), byID: map[tree.SpanID]*entry{}, byAuditID: map[string][]*entry{}}
}

// Add takes a trace.
func (w *Window) Add(t *tree.Trace) {
	if t.Request == nil { // it is an event, or was made by hand
		interpret.Trace(t)
	}
	if t.Root.Kind == tree.KindEvent {
		w.addEvent(t)
		return
	}
	w.arrivals++
	e := &entry{t: t, turn: turn{t.Root.End.At, w.arrivals}, ids: [2]tree.SpanID{t.Root.ID, t.Main().ID}, spans: t.Root.Count(), isEtcd: t.Emitter == tree.Etcd}
	if w.isCopy(e) {
		return
	}
	// An unfinished request is known only minutes after its end, and says nothing of the logs' time.
	if !t.Unfinished() {
		w.checkTime(e.end)
	}
	e.source = w.sources.of(t)
	w.insert(e)
	w.noteLoose(e)
	w.Advance(e.end)
	for w.spans > maxHeldSpans {
		w.shed()
	}
}

// addEvent takes an event. One that is late leaves at once: it is no sign that an older log has begun.
func (w *Window) addEvent(t *tree.Trace) {
	end := t.Root.End.At
	if end >= w.now-w.cfg.Length {
		w.checkTime(end)
	}
	w.holdEvent(t)
	w.Advance(end)
}

// shed emits the oldest quarter of a full window. The stages keep their order, so
// that a call still meets the request that ended just after it.
func (w *Window) shed() {
	held := w.traces()
	quarter := func(n int) int64 { return w.queue[w.head+(held-1)*n/4].end + 1 }
	m := marks{emit: quarter(1), decide: quarter(2), prepare: quarter(3)}
	m.epochEnd = m.decide
	w.Shortest = min(cmp.Or(w.Shortest, w.cfg.Length), max(1, m.prepare-m.decide))
	w.process(m)
	w.Early += held - w.traces()
}

// checkTime flushes the window and resets its time if that has run ahead: one line had a wrong date, or an older log has begun.
func (w *Window) checkTime(end int64) {
	w.sinceJump++
	if end > w.now+w.cfg.Length && w.now != 0 {
		w.jumpedFrom, w.sinceJump = w.now, 0
	}
	if end >= w.now-w.cfg.Length {
		w.lateRun = 0
		return
	}
	misdated := w.jumpedFrom != 0 && w.sinceJump <= maxMisdated && clock.Abs(end-w.jumpedFrom) <= w.cfg.Length
	if !misdated && w.traces() > 0 && w.lateRun < maxLateRun {
		w.Late++
		w.lateRun++
		return
	}
	w.Flush()
	if !misdated {
		w.audits = audits{} // those of another time say nothing of this one
	}
	w.now, w.jumpedFrom, w.lateRun = 0, 0, 0
}

// isCopy drops e, or the copy of it that is held, whichever has less.
func (w *Window) isCopy(e *entry) bool {
	held := cmp.Or(w.byID[e.ids[1]], w.byID[e.ids[0]])
	if held == nil {
		return false
	}
	dropped := e.t
	if held.t != nil && !held.prepared && held.parent == nil && (e.spans > held.spans || (held.t.Root.Incomplete && !e.t.Root.Incomplete)) {
		w.forget(held)
		dropped, held.t, held.ids, held.spans, held.source = held.t, e.t, e.ids, e.spans, w.sources.of(e.t)
		w.remember(held)
	}
	w.Duplicates++
	w.cfg.Duplicate(dropped)
	return true
}

func (w *Window) remember(e *entry) {
	w.byID[e.ids[0]] = e
	w.byID[e.ids[1]] = e
	w.spans += e.spans + traceWeight
	w.noteAuditID(e)
}

func (w *Window) forget(e *entry) {
	if e.forgotten {
		return
	}
	w.forgetAuditID(e)
	delete(w.byID, e.ids[0])
	delete(w.byID, e.ids[1])
	w.spans -= e.spans + traceWeight
}

func (w *Window) insert(e *entry) {
	if w.head > len(w.queue)/2 {
		w.queue = slices.Delete(w.queue, 0, w.head)
		w.head, w.decided, w.prepared = 0, w.decided-w.head, w.prepared-w.head
	}
	i := len(w.queue)
	if i > w.head && w.queue[i-1].end > e.end {
		i = w.firstAfter(e.end)
	}
	w.queue = slices.Insert(w.queue, i, e)
	w.decided, w.prepared = min(w.decided, i), min(w.prepared, i)
	w.remember(e)
}

// firstAfter returns the index of the first held entry that ends after t.
func (w *Window) firstAfter(t int64) int {
	return w.head + sort.Search(len(w.queue)-w.head, func(i int) bool { return w.queue[w.head+i].end > t })
}

// Advance moves the logs' time on.
func (w *Window) Advance(now int64) {
	w.now = max(w.now, now)
	w.process(w.marksAt(w.now))
}

// Flush emits all that is held.
func (w *Window) Flush() { w.process(w.marksAt(math.MaxInt64)) }

// Held returns how many traces and events are held.
func (w *Window) Held() int { return w.traces() + len(w.runs) + len(w.ordered) }

func (w *Window) traces() int { return len(w.queue) - w.head }

// marks are the times before which a trace must have ended to go through each stage.
type marks struct {
	prepare, decide, emit int64
	// epochEnd is the time at which an epoch that has begun is cut short.
	epochEnd int64
}

func (w *Window) marksAt(now int64) marks {
	return marks{prepare: now - w.skew, decide: now - w.cfg.Length, emit: now - w.cfg.Length - w.skew, epochEnd: math.MaxInt64}
}

func (w *Window) process(m marks) {
	for ; w.prepared < len(w.queue) && w.queue[w.prepared].end < m.prepare; w.prepared++ {
		// With a very short wait, a block can have left already, with its handler.
		if e := w.queue[w.prepared]; !e.prepared && e.t != nil {
			w.try(e, func() { w.prepare(e) })
		}
	}
	for w.decided < w.prepared && w.queue[w.decided].end < m.decide {
		// Epochs are fixed in absolute time, so that a decision does not
		// depend on where reading began.
		epoch := max(1, min(clock.Second, w.skew))
		until := min((w.queue[w.decided].end/epoch+1)*epoch, m.epochEnd)
		last := min(w.firstAfter(until-1), w.prepared)
		if !w.cfg.Off {
			w.tryDecide(w.queue[w.decided:last], w.queue[last:min(w.firstAfter(until+epoch), w.prepared)])
		}
		w.decided = last
	}
	for ; w.head < w.decided && w.queue[w.head].end < m.emit; w.head++ {
		e := w.queue[w.head]
		w.emitEvents(e.turn)
		w.queue[w.head] = nil
		w.forget(e)
		if e.parent == nil && e.t != nil {
			w.emit(e)
		}
	}
	w.emitEvents(turn{end: m.emit})
	if w.traces() == 0 {
		w.waits, w.loose = waitIndex{}, nil
	}
}

// try runs one stage of the join for e. If that panics, e is reported and left unjoined, and the other traces go on.
func (w *Window) try(e *entry, call func()) {
	if err := guard.Try(call); err != nil && e.t != nil {
		w.cfg.Failed(e.t, err)
	}
}

// tryDecide is decide, but after a panic it takes the traces one by one, to
// find that which causes it.
func (w *Window) tryDecide(epoch, next []*entry) {
	if guard.Try(func() { w.decide(epoch, next) }) == nil {
		return
	}
	for i, e := range epoch {
		w.solver.reset()
		w.try(e, func() { w.decide(epoch[i:i+1], nil) })
		e.decided = true
	}
	w.solver.reset()
}

func (w *Window) prepare(e *entry) {
	e.prepared = true
	if e.isEtcd {
		if !w.cfg.Off {
			w.links.noteLoop(e, w.cfg.Length)
			w.zones.noteCall(e)
		}
		return
	}
	if e.t.Root.Kind == tree.KindRecord {
		return
	}
	if e.isAPI() {
		w.mergeTwins(e)
	} else {
		w.audits.identify(e.t)
	}
	if w.cfg.Off || e.t == nil {
		return
	}
	if e.isAPI() {
		w.nest(e)
		e.waits = waitsOfRequest(e)
	} else {
		w.group(e)
		// By its estimate, a block can end after the request that holds it.
		if request := innermost(w.byAuditID[e.auditID], e); request != nil && request.prepared {
			w.nest(request)
			request.closeWaits()
		}
		e.waits = waitsOf(e)
	}
	w.waits.add(e, e.end-w.cfg.Length-2*w.skew)
	for i := range e.waits {
		if s := &e.waits[i]; (s.certain || e.isAPI()) && s.single && s.key.text != "" {
			w.vote(s)
			w.zones.noteWait(s)
		}
	}
}

// emit hands over a request.
func (w *Window) emit(e *entry) {
	t := e.t
	if !w.cfg.Off {
		w.try(e, func() { w.finish(e) })
		w.gather(e, t)
	}
	e.t, e.waits, e.call, e.children = nil, nil, nil, nil
	w.cfg.Emit(t)
}

// gather lists the descendants of e in the outermost trace, and gives them its ID.
func (w *Window) gather(e *entry, outermost *tree.Trace) {
	for _, c := range e.children {
		c.t.ID = outermost.ID
		outermost.Joined = append(outermost.Joined, c.t)
		w.try(c, func() { w.finish(c) })
		w.gather(c, outermost)
		c.t, c.waits, c.call, c.children = nil, nil, nil, nil
	}
}

// finish adds what depends on the decisions about other traces.
func (w *Window) finish(e *entry) {
	if !e.isEtcd {
		return
	}
	w.links.linkOrigin(e)
	if w.cfg.AlignClocks {
		align(e)
	}
}

// closeWaits keeps any call from being put straight under e.
func (e *entry) closeWaits() {
	for i := range e.waits {
		e.waits[i].ops = 0
	}
}

// outermost returns the entry whose trace ID e has.
func (e *entry) outermost() *entry {
	for e.parent != nil {
		e = e.parent
	}
	return e
}
