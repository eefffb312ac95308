package analysis

import (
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
	entries                    []*entry
	outages                    []Outage
	// harmed counts the requests that failed mostly of this cause, and mainly all that it is the main cause of.
	harmed, mainly int
	// held is the sum of all requests' waits. led and followed are the slow time in which the culprit did.
	held, led, followed time.Duration
	// reads has what the subjects read.
	reads totals
}

// An example is a piece of evidence, worded only if it makes the report.
type example struct {
	weight   time.Duration
	item     *item
	piece    piece
	cite     Evidence // of an event
	observed *Request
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
		if a.counter != nil {
			a.counter.CountSlowTime(p.cause, part)
			continue
		}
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
	if a.counter != nil {
		return
	}
	if a.cfg.Observe != nil && it.role == request {
		it.observed = observed(it, m, own)
	}
	main := a.tallies[own.Main()]
	main.mainly++
	if it.harmed() && it.role == request {
		main.harmed++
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
		a.cfg.Observe(it.observed)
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
		t.reads.add(it.collection(), it, part)
		if v := p.verdict; v != nil {
			t.cite(v.cited)
			if v.led {
				t.led += part
			} else if v.followed {
				t.followed += part
			}
		}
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
	if !holdsUp(own, it) {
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
	t.requests, t.held = t.requests+1, t.held+own
	if it.Failure != "" {
		t.failed++
	}
	if it.timedOut {
		t.timedOut++
	}
	t.read = t.read.max(s.size(it))
	t.examples.Add(example{weight: own, item: it, piece: longest, observed: it.observed})
}

// holdsUp reports whether that much time makes a request one of those that a cause held up. A sliver does not.
func holdsUp(own time.Duration, it *item) bool {
	return 10*int64(own) >= it.length() || own >= 100*time.Millisecond
}

// subject returns who or what to look at for a piece.
func subject(it *item, p *piece) string {
	if of := rules[p.cause].subject; of != nil {
		return of(it, p)
	}
	return memberOf(it, p)
}

// cite adds an entry of the timeline to the evidence.
func (t *tally) cite(e *entry) {
	if e != nil && len(t.entries) < 2 && !slices.Contains(t.entries, e) {
		t.entries = append(t.entries, e)
	}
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
		Start: utc(it.start), Duration: time.Duration(it.length()), Observed: e.observed,
		Cited: Cited{
			Request: it.Name, Name: p.part.name, Took: p.part.took, Joined: p.part != it.parts[0],
			Step: p.step, Webhook: p.webhook, StepTime: time.Duration(p.printed), Read: it.read, Failure: p.part.failure,
		},
	}
}

func (t *tally) particulars(r *Report) Particulars {
	p := Particulars{
		Longest: t.longest, TimedOut: t.timedOut, Read: t.read, Released: t.released, BesideRead: t.besideRead,
		WorstStall: Stall{utc(t.worst.end), time.Duration(t.worst.length()), t.worst.requests},
		Outages:    t.outages, Led: 2*t.led > t.time, Followed: 2*t.followed > t.time,
	}
	if reads := t.reads.top(r, 1); len(reads) > 0 && 2*reads[0].Time > t.time {
		p.Collection = reads[0].Name
	}
	if worst := t.examples.Values(); len(worst) > 0 {
		p.LargeList = worst[0].item.list && worst[0].item.read.Large()
	}
	if steps := t.steps.top(r, 1); len(steps) > 0 {
		p.Step = steps[0].Name
	}
	return p
}
