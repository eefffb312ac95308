package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/analysis/topn"
)

const (
	maxEvidence = 5
	maxSubjects = 5
	// A cause gets a finding from minShare of the slow time or, if it names a culprit, from minCulprit.
	minShare   = 0.02
	minCulprit = 500 * time.Millisecond
)

// A tally adds up one cause.
type tally struct {
	span                       interval
	time, inferred, besideRead time.Duration
	requests, failed, timedOut int
	longest                    time.Duration
	read                       Size
	stalls, released           int
	worst                      stall
	subjects, steps            totals
	examples, events           *topn.List[example]
}

// An example is a piece of evidence, worded only if it makes the report.
type example struct {
	weight time.Duration
	item   *item
	piece  piece
	cite   Evidence // of an event; of a request, only Trace
}

func heavier(a, b example) bool { return a.weight > b.weight }

func newTally() *tally {
	return &tally{
		span:     interval{math.MaxInt64, math.MinInt64},
		examples: topn.New(maxEvidence, heavier), events: topn.New(maxEvidence-2, heavier),
	}
}

// count adds a decided item to every figure.
func (a *Analyzer) count(it *item, m *meter, s *window, st *stall) {
	var own, shared ByCause
	for _, p := range it.resolved {
		part := m.part(p.interval)
		own[p.cause], shared[p.cause] = own[p.cause]+time.Duration(p.length()), shared[p.cause]+part
		a.tables.addPiece(it, &p, part)
		if e := p.event; e != nil && !e.blamed {
			e.blamed = true
			a.tallies[p.cause].events.Add(example{weight: e.cite.Duration, cite: e.cite})
			if o := e.occasion; o != nil && !o.blamed {
				o.blamed = true
				a.seen[e.kind].Blamed++
			}
		}
	}
	for c := range Causes {
		if own[c] > 0 {
			a.tallies[c].add(it, m, s, st, c)
		}
	}
	if own[EtcdWait]+own[FrozenEtcd] > 0 {
		a.unfrozen.add(it, m, s, st, EtcdWait, FrozenEtcd)
	}
	a.start, a.end = min(a.start, it.start), max(a.end, it.end)
	a.incidents.add(it, &shared, st)
	if it.role != request {
		return
	}
	a.report.Requests++
	if it.Failure != "" {
		a.report.Failed++
	}
	a.tables.addRequest(it, m.part(it.interval))
	if a.cfg.Observe != nil {
		a.cfg.Observe(&Request{it.trace, it.Description, own})
	}
}

// add counts those pieces of it that have one of the causes.
func (t *tally) add(it *item, m *meter, s *window, st *stall, causes ...Cause) {
	var own, shared time.Duration
	var longest piece
	for _, p := range it.resolved {
		if !slices.Contains(causes, p.cause) {
			continue
		}
		part := m.part(p.interval)
		own, shared = own+time.Duration(p.length()), shared+part
		if p.inferred {
			t.inferred += part
		}
		if p.length() > longest.length() {
			longest = p
		}
		t.besideRead += time.Duration(float64(part) * float64(s.reading.overlap(p.own())) / float64(p.length()))
		t.subjects.add(subject(it, &p), it, part)
		if p.place != inRaft && p.place != inOpaque && p.part.process.etcd {
			t.steps.add(p.step, it, part)
		}
	}
	t.time += shared
	if st != nil && slices.Contains(causes, st.cause) {
		t.stalls, t.released = t.stalls+1, t.released+st.requests
		if st.length() > t.worst.length() {
			t.worst = *st
		}
	}
	// A sliver does not make a request one of those that the cause held up.
	if 10*int64(own) < it.length() && own < 100*time.Millisecond {
		return
	}
	t.span = interval{min(t.span.start, longest.start), max(t.span.end, longest.end)}
	t.longest = max(t.longest, own)
	if it.role != request {
		if longest.event == nil { // shown only for want of a request
			t.examples.Add(example{weight: own - math.MaxInt64/2, item: it, piece: longest})
		}
		return
	}
	t.requests++
	if it.Failure != "" {
		t.failed++
	}
	if it.timedOut {
		t.timedOut++
	}
	t.read = t.read.max(s.size(it))
	t.examples.Add(example{weight: own, item: it, piece: longest, cite: Evidence{Trace: it.trace}})
}

// subject returns who or what to look at for a piece.
func subject(it *item, p *piece) string {
	switch p.cause {
	case Webhook:
		return p.webhook
	case LargeRead, SlowList, Response:
		what := cmp.Or(it.collection(), it.prefix, it.Name)
		if it.Client == "" {
			return what
		}
		return what + " by " + it.Client
	case APIServer:
		return p.step
	case APFQueue:
		return it.Client
	case Unexplained, Component, WatchCache:
		return it.Name
	case Paused:
		return p.part.process.service + " (" + p.part.process.name + ")"
	}
	if p.event != nil {
		return p.event.process.name
	}
	if p.part.process.etcd || p.cause == EtcdWait {
		return p.part.process.name
	}
	return ""
}

func (e example) evidence() Evidence {
	if e.item == nil {
		return e.cite
	}
	it, p := e.item, e.piece
	kind := OfRequest
	if it.role != request {
		kind = OfEvent
	}
	return Evidence{
		Kind: kind, File: p.part.file, Line: p.part.line, TraceID: it.id.String(),
		Start: utc(it.start), Duration: time.Duration(it.length()), Trace: e.cite.Trace,
		Cited: Cited{Name: it.Name, Step: p.step, Webhook: p.webhook, StepTime: time.Duration(p.length()), Read: it.read, Failure: it.Failure},
	}
}

func (t *tally) particulars(r *Report) Particulars {
	p := Particulars{
		Longest: t.longest, TimedOut: t.timedOut, Read: t.read, Released: t.released, BesideRead: t.besideRead,
		WorstStall: Stall{utc(t.worst.end), time.Duration(t.worst.length()), t.worst.requests},
	}
	if worst := t.examples.Values(); len(worst) > 0 {
		p.LargeList = worst[0].item.list && worst[0].item.read.Large()
	}
	if steps := t.steps.top(r, 1); len(steps) > 0 {
		p.Step = steps[0].Name
	}
	return p
}

// findings returns the findings, largest first, and the time of the causes that got none.
func (a *Analyzer) findings() (findings []Finding, other time.Duration) {
	r := &a.report
	findings = []Finding{}
	for c := range Causes {
		t := a.tallies[c]
		portion := r.portion(t.time)
		cited := append(slices.Clone(t.events.Values()), t.examples.Values()...)
		if t.longest == 0 || len(cited) == 0 || portion.Share < minShare && (!c.namesCulprit() || t.time < minCulprit) {
			other += t.time
			continue
		}
		f := Finding{
			Cause: c, Portion: portion, Inferred: 4*t.inferred > 3*t.time,
			Requests: t.requests, Failed: t.failed, Stalls: t.stalls,
			Start: utc(t.span.start), End: utc(t.span.end), Subjects: t.subjects.top(r, maxSubjects),
		}
		for _, e := range cited[:min(len(cited), maxEvidence)] {
			f.Evidence = append(f.Evidence, e.evidence())
		}
		f.Particulars = t.particulars(r)
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(x, y Finding) int { return cmp.Compare(y.Time, x.Time) })
	return findings, other
}
