package rules

import (
	"cmp"
	"slices"
	"sort"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// PausedProcess is a process that did not run, by its own log.
var PausedProcess = &Rule{
	ID: "paused-process", Label: "paused process", Culprit: true, Stalls: true, Detect: detectPauses, Refine: nameService,
	Words: Words{
		Phrase: "a pause of the process", Of: "on",
		Title:  "%s stood still, or got the CPU only in turns",
		Detail: "Nothing began or ended in it, and then requests with no wait in common did so together. Whatever step they were in seems slow.",
		Next:   noCPULimit + " " + throttlingMetric + " shows a limit at work; if there was none, look for a paused VM.",
	},
}

const (
	// oneTurn is how close two marks are if one turn on the CPU made both.
	oneTurn = 5 * model.Millisecond
	// Chance is measured this far to either side of a mark.
	chanceOffset = 6 * oneTurn
	// A run of arrivals is judged together: this many, or all if there are at least half as many.
	runLength = 16
	// nearMarks are enough to tell whose the marks of one instant are.
	nearMarks = 32
)

func detectPauses(c *model.Cluster) (found []Condition) {
	requests := make([][]*model.Request, len(c.Processes()))
	for _, r := range c.Requests {
		if n := r.Process().Number; !r.Indirect {
			requests[n] = append(requests[n], r)
		}
	}
	for _, p := range c.Processes() {
		paused := Condition{Subject: Subject{Process: p}, Strength: Correlated, Process: p, Places: model.Anywhere &^ model.InSync}
		switch paused.Times = standstills(p, requests[p.Number]); {
		case !p.Stores():
			paused.Times = model.Union(paused.Times, starvation(requests[p.Number]))
			found = append(found, paused)
		case len(paused.Times) > 0:
			found = append(found, withCallers(paused)...)
		}
	}
	return found
}

// standstills finds where nothing began or ended, and then requests that had no wait in common ended together.
func standstills(p *model.Process, requests []*model.Request) (times model.Track) {
	var held []model.Held
	for _, r := range requests {
		longest := &r.Waits[0]
		for i := range r.Waits {
			if r.Waits[i].Length() > longest.Length() {
				longest = &r.Waits[i]
			}
		}
		if longest.Length() >= model.MinStandstill {
			held = append(held, model.Held{Interval: r.Interval, Wait: longest})
		}
	}
	for stall := range model.Stalls(held) {
		starts := stall.Starts()
		still := model.Interval{Start: starts.End, End: stall.End()}
		in := func(places model.Place) bool {
			return slices.ContainsFunc(stall, func(h model.Held) bool { return h.Wait.Place.In(places) && !h.Wait.Request.Read.Large() })
		}
		unrelated := in(model.InCompute) ||
			still.Length() >= model.Second && starts.Length() <= 2*model.Together && in(model.InCall) && in(model.InWebhook|model.InResponse)
		if !unrelated || still.Length() < model.MinStandstill {
			continue
		}
		if _, marks := p.Marks(model.Interval{Start: still.Start, End: still.End - model.Together}); len(marks) == 0 {
			times.Add(still)
		}
	}
	return times
}

// starvation finds an apiserver that gets the CPU only in turns, each pause too short for a standstill.
// Requests that arrive in a pause are stamped when it ends, as are those that were ready to finish. So
// requests begin in the same instants as other clients' begin and end. If the wait is for anything
// outside the process, they go on arriving at any time.
func starvation(requests []*model.Request) (times model.Track) {
	requests = slices.DeleteFunc(requests, func(r *model.Request) bool { return r.Client == "" || r.Length() < model.MinSlow })
	if len(requests) < runLength/2 || !slices.ContainsFunc(requests, func(r *model.Request) bool { return r.Client != requests[0].Client }) {
		return nil
	}
	marks := make(clientMarks, 0, 2*len(requests))
	for _, r := range requests {
		marks = append(marks, clientMark{r.Start, r.Client}, clientMark{r.End, r.Client})
	}
	slices.SortFunc(marks, func(a, b clientMark) int { return cmp.Compare(a.at, b.at) })
	starved := marks.runs(requests)
	for _, r := range requests {
		if len(starved.Within(r.Interval)) > 0 && (marks.meets(r.Start, r.Client) || marks.meets(r.End, r.Client)) {
			times.Add(r.Interval)
		}
	}
	return times
}

// A clientMark is the start or the end of a client's request.
type clientMark struct {
	at     int64
	client string
}

type clientMarks []clientMark // by time

// has reports whether one of the first marks from start to end is that client's or, if own is false, another's.
func (m clientMarks) has(start, end int64, client string, own bool) bool {
	m = m[sort.Search(len(m), func(i int) bool { return m[i].at >= start }):]
	for i := 0; i < min(len(m), nearMarks) && m[i].at < end; i++ {
		if (m[i].client == client) == own {
			return true
		}
	}
	return false
}

// meets reports whether another client has a mark at that instant.
func (m clientMarks) meets(at int64, client string) bool {
	return m.has(at-oneTurn, at+oneTurn, client, false)
}

// runs returns the times in which two thirds more arrivals meet another client's mark than would by chance.
func (m clientMarks) runs(requests []*model.Request) (found model.Track) {
	var waiting model.Track
	for _, r := range requests {
		waiting.Add(model.Interval{Start: r.Start + model.Together, End: r.End + oneTurn})
	}
	slices.SortStableFunc(requests, func(a, b *model.Request) int { return cmp.Compare(a.Start, b.Start) })
	var arrivals []*model.Request
	scores := []int{0} // running sums, in halves
	for _, r := range requests {
		// A client's next request, or another of its batch, is no arrival of its own.
		if waiting.Overlap(model.Interval{Start: r.Start, End: r.Start + 1}) == 0 || m.has(r.Start-4*oneTurn, r.Start, r.Client, true) {
			continue
		}
		score := scores[len(arrivals)]
		for _, probe := range [...]struct{ offset, weight int64 }{{0, 2}, {-chanceOffset, -1}, {chanceOffset, -1}} {
			if m.meets(r.Start+probe.offset, r.Client) {
				score += int(probe.weight)
			}
		}
		arrivals, scores = append(arrivals, r), append(scores, score)
	}
	n := min(runLength, len(arrivals))
	for i := 0; 2*n >= runLength && i+n <= len(arrivals); i++ {
		if 3*(scores[i+n]-scores[i]) >= 4*n {
			found.Add(arrivals[i].Hull(arrivals[i+n-1].Interval).Widened(model.Second))
		}
	}
	return found
}
