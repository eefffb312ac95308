// Package model holds what the logs of one cluster show: its processes and what
// their logs cover, who led and who was away, and the latest events and waits.
// It states facts and judges nothing. Its memory does not grow with the logs.
package model

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// How long before the requests that are being explained each thing is remembered, and how many at most.
const (
	// RequestMemory outlasts the 15 s over which members are compared.
	RequestMemory = 30 * Second
	maxRequests   = 8192
	// WaitMemory outlasts the apiserver's timeout of a minute.
	WaitMemory = 90 * Second
	maxWaits   = 4096 // of one process and place
	// EventMemory lets a disk that stalls every few minutes be known for one.
	EventMemory = 10 * Minute
	maxEvents   = 1024 // of one kind
)

// A Cluster takes traces in about the order of their ends. It is not safe for concurrent use.
type Cluster struct {
	// Window is the time that rules look at.
	Window Interval
	// ClocksDisagree is true if the logs seem to be in different zones, so that one's silence says nothing of another.
	ClocksDisagree bool
	// Requests are the latest, each of one trace: an etcd call is not yet under the request that made it.
	Requests []*Request
	Terms    []*Term
	Absences []*Absence
	// Reading has the times at which a process read something large. Those count as no wait in any place.
	Reading Track

	all, apiservers, members []*Process
	byKey                    map[tree.Process]*Process
	byID                     map[string]*Process
	// voters are the members as raft last listed them, or nil.
	voters []string
	// peerNames has the names of members by the address that their peers call.
	peerNames map[string]string
	// fileNames counts the processes whose first log has each name.
	fileNames map[string]int

	events map[string][]*Event
	// large has the collections that a line has shown to be large, with when it last did.
	large     map[collection]int64
	elections elections
	cutter    cutter
	surpluses map[failureKey]surplus
	datastore string
}

// New returns an empty Cluster.
func New() *Cluster {
	return &Cluster{
		Window: Always, events: map[string][]*Event{}, large: map[collection]int64{}, surpluses: map[failureKey]surplus{},
		byKey: map[tree.Process]*Process{}, byID: map[string]*Process{}, peerNames: map[string]string{}, fileNames: map[string]int{},
	}
}

// An Observation is what one trace showed. Each field can be nil; all are for a stream or a symptom.
type Observation struct {
	Process *Process
	Event   *Event
	Request *Request
}

// Observe learns from one trace, which has none joined to it yet.
func (c *Cluster) Observe(t *tree.Trace) (o Observation) {
	if t.Root.Kind != tree.KindEvent && (t.IsStream() || IsSymptom(t)) {
		return o
	}
	p, kind := c.ProcessOf(t), kindOf(t)
	o.Process = p
	p.noteLine(t, kind)
	switch {
	case t.Event == nil, t.Coverage != nil:
	case kube.Describes(t.Event.Kind):
		c.describe(p, t)
	default:
		o.Event = newEvent(t, p)
		c.note(o.Event, t.Event.Term)
	}
	p.noteRun(t, o.Event)
	if kind == background {
		p.marks = append(p.marks, Mark{At: t.Root.End.At})
		return o
	}
	if isFast(t) {
		return o
	}
	o.Request = new(Request)
	c.Cut(o.Request, t, []*Process{p})
	c.Requests = append(c.Requests, o.Request)
	p.noteRequest(o.Request, t.Main().Role)
	if r := o.Request; r.Read.Large() && r.Resource != "" && (r.IsList() || p.IsEtcd()) && len(c.large) < maxEvents {
		c.large[collection{own(r.Resource), own(r.Namespace)}] = r.End
	}
	return o
}

// isFast reports whether t is an API request that was answered before it could be slow. It has
// a trace only if the user asks for spans of such requests, and that must change no explanation.
func isFast(t *tree.Trace) bool {
	return t.Root.Kind == tree.KindAPI && int64(t.Root.Duration()) < MinSlow && Describe(t).Failure == ""
}

type collection struct{ resource, namespace string }

// IsLarge reports whether a line has lately shown the collection of a request to be large.
func (c *Cluster) IsLarge(d *Description) bool {
	_, large := c.large[collection{d.Resource, d.Namespace}]
	return large
}

func (c *Cluster) note(e *Event, term int64) {
	earlier := c.events[e.Kind]
	c.events[e.Kind] = append(earlier, e)
	if e.Process.IsEtcd() && kube.NamesMember(e.Kind) {
		e.Member = c.member(e.Subject)
	}
	switch e.Kind {
	case kube.Compaction, kube.Defragmentation:
		e.Redundant = len(earlier) > 0 && earlier[len(earlier)-1].Widened(Second).Touches(e.Interval) &&
			(e.Kind == kube.Compaction || earlier[len(earlier)-1].Process == e.Process) // all members compact at once
	case kube.APIServerStarted:
		e.Process.Version = cmp.Or(e.Detail, e.Process.Version)
	}
	if e.Request != nil {
		c.countOnce(e)
	}
	c.noteDatastore(e)
	c.noteAbsence(e)
	c.noteElection(e, term)
}

// Focus prepares for explaining the requests that end from then on, and forgets what is too old for that.
func (c *Cluster) Focus(from, horizon int64) {
	c.Window = Interval{from - WaitMemory, horizon}
	c.Requests = since(c.Requests, from-RequestMemory, maxRequests, func(r *Request) int64 { return r.End })
	for kind, events := range c.events {
		c.events[kind] = since(events, from-EventMemory, maxEvents, func(e *Event) int64 { return e.End })
	}
	c.Absences = since(c.Absences, from-EventMemory, maxEvents, func(a *Absence) int64 { return a.End })
	c.Reading.forget(from)
	maps.DeleteFunc(c.large, func(_ collection, at int64) bool { return at < from-EventMemory })
	maps.DeleteFunc(c.surpluses, func(_ failureKey, s surplus) bool { return s.at < from })
	for _, p := range c.all {
		p.Leaderless = since(p.Leaderless, from-EventMemory, maxEvents, func(l Leaderless) int64 { return l.End })
		p.forget(from)
	}
	c.members = nil
	c.members = c.Members()
}

// ForgetTimes forgets all that happened, and keeps only who is who.
func (c *Cluster) ForgetTimes() {
	c.Requests, c.Terms, c.Absences, c.Reading, c.elections = nil, nil, nil, nil, elections{}
	clear(c.events)
	clear(c.large)
	clear(c.surpluses)
	for _, p := range c.all {
		p.activity, p.Leaderless = activity{}, nil
	}
}

// since drops the elements that end before an instant, and the earliest beyond a number.
func since[T any](s []T, from int64, most int, end func(T) int64) []T {
	s = slices.DeleteFunc(s, func(x T) bool { return end(x) < from })
	return slices.Delete(s, 0, max(0, len(s)-most))
}

// Events returns the remembered events of a kind, in about the order of time.
func (c *Cluster) Events(kind string) []*Event { return c.events[kind] }

// EventsIn returns the events of a kind that touch v. Unless p is nil, they are those that it logged.
func (c *Cluster) EventsIn(kind string, v Interval, p *Process) (found []*Event) {
	for _, e := range c.events[kind] {
		if e.Touches(v) && (p == nil || e.Process == p) {
			found = append(found, e)
		}
	}
	return found
}

// A Mark is an instant at which a process is known to have been running.
type Mark struct {
	At int64
	// Arrival is true if a client's request began, and Trouble if the mark belongs to something slow.
	Arrival, Trouble bool
}

// An activity is what a process has lately been doing, on its own clock.
type activity struct {
	// waiting has the times of its waits, by [Place.Index].
	waiting [Places]Track
	// Traffic has all requests of the window, and samples from before it, in the order of time.
	Traffic []*TrafficStep
	marks   []Mark
	sorted  int // how many of the marks are
	run     Run
}

func (p *Process) noteRequest(r *Request, main tree.Role) {
	p.marks = append(p.marks, Mark{r.Start, !r.Indirect, true}, Mark{r.End, false, true})
	p.PrintsReads, p.PrintsWrites = p.PrintsReads || !r.Indirect, p.PrintsWrites || main.IsTxn()
	// Every member applies a write, but only the one that was called has a trace of it.
	p.Serves = p.Serves || !r.Indirect && main != kube.SlowApply && main != kube.FailedApply
	for i := range r.Waits {
		switch w := &r.Waits[i]; {
		case w.IsLargeRead():
			p.cluster.Reading.Add(w.Interval)
		case w.Length() >= Millisecond:
			p.waiting[w.Place.Index()].Add(w.Interval)
		}
	}
}

// Waiting returns the times at which some request of the process waited in one of those places.
func (a *activity) Waiting(places Place) Track { return a.WaitingIn(places, Always) }

// WaitingIn is Waiting for the waits that overlap v.
func (a *activity) WaitingIn(places Place, v Interval) (all Track) {
	for i, t := range &a.waiting {
		if len(t) > 0 && places.In(1<<i) {
			all = merge(all, t.Within(v))
		}
	}
	return all
}

// Marks returns the marks before v, and those strictly inside it.
func (a *activity) Marks(v Interval) (before, inside []Mark) {
	if a.sorted != len(a.marks) {
		slices.SortStableFunc(a.marks, func(x, y Mark) int { return cmp.Compare(x.At, y.At) })
		a.sorted = len(a.marks)
	}
	from := sort.Search(len(a.marks), func(i int) bool { return a.marks[i].At > v.Start })
	to := max(from, sort.Search(len(a.marks), func(i int) bool { return a.marks[i].At >= v.End }))
	return a.marks[:from], a.marks[from:to]
}

func (t *Track) forget(from int64) {
	*t = since(*t, from-WaitMemory, maxWaits, func(v Interval) int64 { return v.End })
}

func (a *activity) forget(from int64) {
	a.forgetTraffic(from - WaitMemory)
	for i := range a.waiting {
		a.waiting[i].forget(from)
	}
	// The last mark before a silence stays, however old it is.
	keepFrom := int64(-Forever)
	for _, m := range a.marks {
		if m.At < from-WaitMemory {
			keepFrom = max(keepFrom, m.At)
		}
	}
	a.marks, a.sorted = since(a.marks, keepFrom, 2*maxRequests, func(m Mark) int64 { return m.At }), 0
}
