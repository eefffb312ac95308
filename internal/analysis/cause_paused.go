package analysis

import (
	"cmp"
	"slices"
	"sort"
)

// Needs: a standstill in one process's log; or, in an apiserver, unrelated requests that begin and end only in short
// bursts.
//
// Ruled out by: a request that began during the standstill, and waits that etcd logged.
var pausedProcess = rule{
	id: "paused-process", label: "paused process", culprit: true, shared: true,
	subject: func(_ *item, p *piece) string { return cmp.Or(p.culprit, p.part.process).token() },
}

// findPauses finds where a process's own log shows that it did not run: nothing
// began or ended, and then requests that had no wait in common ended together.
func (s *window) findPauses(items []*item, ps *processes) {
	waits := map[*process][]wait{}
	for _, it := range items {
		for i, part := range it.parts {
			var longest *piece
			for j := range it.pieces {
				if p := &it.pieces[j]; (i == 0 || p.part == part) && (longest == nil || p.length() > longest.length()) {
					longest = p
				}
			}
			if it.role == request && (i == 0 || part.process.etcd) && longest != nil && longest.length() >= minStill {
				waits[part.process] = append(waits[part.process], wait{part.interval, it, longest})
			}
		}
	}
	for _, process := range ps.all {
		a := s.activities[process]
		for group := range releases(waits[process]) {
			first, last := starts(group)
			still := interval{last, group[0].end}
			if marks, _ := a.between(interval{still.start, still.end - together}); len(marks) > 0 || still.length() < minStill {
				continue
			}
			in := func(places ...place) bool {
				return slices.ContainsFunc(group, func(w wait) bool {
					return w.piece.part.process == process && slices.Contains(places, w.piece.place) && !s.size(w.item).Large()
				})
			}
			if in(inCompute) || still.length() >= second && last-first <= 2*together && in(inCall) && in(inWebhook, inResponse) {
				a.shown[Paused] = append(a.shown[Paused], still)
			}
		}
		a.shown[Paused] = a.shown[Paused].merged()
	}
}

const (
	// burst is how close two marks are if one turn on the CPU made both.
	burst = 5 * millisecond
	// A run of arrivals is judged together: this many, or all if there are at least half as many.
	runLength = 16
)

// A clientMark is the start or the end of a client's request.
type clientMark struct {
	at     int64
	client string
	start  bool
}

// findStarving finds an apiserver that gets the CPU only in turns, each pause too short for findPauses.
// Requests that arrive in a pause are stamped when it ends, as are those that were ready to finish. So
// requests begin in the same instants as other clients' begin and end. If the wait is for anything
// outside the process, they go on arriving at any time.
func (s *window) findStarving(items []*item) {
	byProcess := map[*process][]*item{}
	for _, it := range items {
		if p := it.parts[0].process; !p.etcd && it.Client != "" && it.length() >= 100*millisecond {
			byProcess[p] = append(byProcess[p], it)
		}
	}
	for p, requests := range byProcess {
		marks := marksOf(requests)
		starved := marks.runs(requests)
		a := s.activities[p]
		for _, it := range requests {
			if starved.overlap(it.interval) > 0 && (marks.meets(it.start, it.Client) || marks.meets(it.end, it.Client)) {
				a.shown[Paused] = append(a.shown[Paused], it.interval)
			}
		}
		a.shown[Paused] = a.shown[Paused].merged()
	}
}

type clientMarks []clientMark // by time

func marksOf(requests []*item) (marks clientMarks) {
	for _, it := range requests {
		marks = append(marks, clientMark{it.start, it.Client, true}, clientMark{it.end, it.Client, false})
	}
	slices.SortStableFunc(marks, func(a, b clientMark) int { return cmp.Compare(a.at, b.at) })
	return marks
}

// within returns the first of the marks in v, enough to tell whose they are.
func (m clientMarks) within(v interval) clientMarks {
	m = m[sort.Search(len(m), func(i int) bool { return m[i].at >= v.start }):]
	return m[:sort.Search(min(len(m), 32), func(i int) bool { return m[i].at >= v.end })]
}

// meets reports whether another client has a mark at that instant.
func (m clientMarks) meets(at int64, client string) bool {
	return slices.ContainsFunc(m.within(interval{at, at}.widened(burst)), func(other clientMark) bool { return other.client != client })
}

// runs returns the times in which far more arrivals meet another client's mark than would by chance.
func (m clientMarks) runs(requests []*item) (found track) {
	slices.SortStableFunc(requests, func(a, b *item) int { return cmp.Compare(a.start, b.start) })
	var arrivals []*item
	var scores []float64
	var waiting track
	for _, it := range requests {
		waiting = append(waiting, interval{it.start + together, it.end + burst})
	}
	waiting = waiting.merged()
	for _, it := range requests {
		// A client's next request, or another of its batch, is no arrival of its own.
		follows := slices.ContainsFunc(m.within(interval{it.start - 4*burst, it.start}), func(other clientMark) bool { return other.client == it.Client })
		if follows || waiting.overlap(interval{it.start, it.start + 1}) == 0 {
			continue
		}
		score := 0.0
		for offset, weight := range map[int64]float64{0: 1, -6 * burst: -0.5, 6 * burst: -0.5} { // the others measure chance
			if m.meets(it.start+offset, it.Client) {
				score += weight
			}
		}
		arrivals, scores = append(arrivals, it), append(scores, score)
	}
	n := min(runLength, len(scores))
	for i := 0; 2*n >= runLength && i+n <= len(scores); i++ {
		sum := 0.0
		for _, score := range scores[i : i+n] {
			sum += score
		}
		if 3*sum >= 2*float64(n) {
			found = append(found, arrivals[i].hull(arrivals[i+n-1].interval).widened(second))
		}
	}
	return found.merged()
}
