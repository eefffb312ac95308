package analysis

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"
)

const (
	// MinStall is the fewest waits that make a stall, each ending within together of the last, all within 2*slack.
	MinStall = 3
	together = 50 * millisecond
	// minStill is the shortest standstill that a log can prove.
	minStill = 500 * millisecond
	// maxQuiet is how long a sound etcd stays silent: Kubernetes has it compact every five minutes.
	maxQuiet = int64(6 * time.Minute)
)

// A wait is the interval for which one request was held up.
type wait struct {
	interval
	item  *item
	piece *piece
}

// releases yields the groups of waits that ended together. In a busy log some do so by
// chance, so a group counts only if it is at least twice the number that went on waiting.
func releases(waits []wait) iter.Seq[[]wait] {
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(a.end, b.end) })
	begun := make([]int64, len(waits))
	for i, w := range waits {
		begun[i] = w.start
	}
	slices.Sort(begun)
	return func(yield func([]wait) bool) {
		for rest := waits; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].end-rest[n-1].end <= together && rest[n].end-rest[0].end <= 2*slack {
				n++
			}
			before, _ := slices.BinarySearch(begun, rest[0].end-together)
			left := before - (len(waits) - len(rest) + n)
			if n >= MinStall && n >= 2*left && !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// starts returns the earliest and the latest start.
func starts(group []wait) (first, last int64) {
	first, last = group[0].start, group[0].start
	for _, w := range group {
		first, last = min(first, w.start), max(last, w.start)
	}
	return first, last
}

// A stall is many requests released at one instant.
type stall struct {
	interval
	requests int
	cause    Cause
}

// findStalls returns the stalls of a batch, each under the first request that it released.
func findStalls(batch []*item) map[*item]*stall {
	var waits []wait
	for _, it := range batch {
		held := interval{it.end, it.start}
		for _, p := range it.resolved {
			if p.cause.Shared() && p.length() >= millisecond {
				held = interval{min(held.start, p.start), max(held.end, p.end)}
			}
		}
		if it.role == request && held.length() >= together {
			waits = append(waits, wait{interval: held, item: it})
		}
	}
	stalls := map[*item]*stall{}
	for group := range releases(waits) {
		var times ByCause
		for _, w := range group {
			for _, p := range w.item.resolved {
				if p.cause.Shared() {
					times[p.cause] += time.Duration(p.length())
				}
			}
		}
		first, _ := starts(group)
		stalls[group[0].item] = &stall{interval{first, group[0].end}, len(group), times.Main()}
	}
	return stalls
}

// between returns the marks strictly inside v, and the number of those before it.
func (a *activity) between(v interval) (marks []mark, earlier int) {
	from := sort.Search(len(a.marks), func(i int) bool { return a.marks[i].at > v.start })
	to := sort.Search(len(a.marks), func(i int) bool { return a.marks[i].at >= v.end })
	return a.marks[from:max(from, to)], from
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

// findFreezes finds where an apiserver kept calling etcd, got all its answers at
// one instant, and etcd's log knows nothing of it. An etcd that was running would
// have timed those calls from their arrival, and printed them.
func (s *window) findFreezes(items []*item, ps *processes) {
	waits := map[*process][]wait{}
	for _, it := range items {
		for i := range it.pieces {
			p := &it.pieces[i]
			// A write that times out leaves no trace in any case.
			if (p.place == inCall || p.place == inStorage || readsEtcd(p)) && p.length() >= minStill && it.Failure == "" {
				waits[p.part.process] = append(waits[p.part.process], wait{p.interval, it, p})
			}
		}
	}
	missing := ps.membersMissing()
	for _, apiserver := range ps.all {
		for group := range releases(waits[apiserver]) {
			// Calls that began after the first show that the apiserver itself was running.
			if first, last := starts(group); last-first <= together || s.served(interval{first, group[0].end}, ps) {
				continue
			}
			for _, member := range ps.all {
				// With a member's log missing, the calls may have gone there.
				if !member.etcd || missing && !member.serves {
					continue
				}
				if still, ok := s.silence(member, group, missing); ok {
					own := &s.activities[member].shown[FrozenEtcd]
					*own, s.frozen = append(*own, still), append(s.frozen, still)
				}
			}
		}
	}
	s.frozen = s.frozen.merged()
	for _, a := range s.activities {
		a.shown[FrozenEtcd] = a.shown[FrozenEtcd].merged()
	}
}

// silence returns the time before a release in which a member should have printed the group's calls, and did not.
func (s *window) silence(member *process, group []wait, membersMissing bool) (still interval, ok bool) {
	a := s.activities[member]
	first, _ := starts(group)
	still = interval{first, group[0].end}
	_, n := a.between(interval{still.end - slack, still.end})
	if n == 0 {
		return still, false // its log begins later
	}
	last := a.marks[n-1]
	// A log with nothing after the stall may be quiet, or may have been cut. It is
	// taken for quiet only if it was not in the middle of trouble, nor quiet for too long.
	if n == len(a.marks) && (last.trouble || still.end-last.at > maxQuiet) {
		return still, false
	}
	still.start = max(still.start, last.at)

	// A sync is slow too if its process is paused meanwhile, but a log that holds
	// nothing else may have been filtered down to that line.
	if !member.tracesReads && len(s.events[slowSync].within(still)) > 0 {
		return still, false
	}

	missed := 0
	for _, w := range group {
		if w.start > last.at+together && (member.tracesWrites || readsEtcd(w.piece)) {
			missed++
		}
	}
	// An apiserver can spread its calls over several members. If there are others, or
	// this one saw the stall begin, a few calls can have passed it by chance.
	enough := 1
	if membersMissing || last.request && last.at > first-slack {
		enough = 5
	}
	return still, missed >= enough && still.length() >= minStill
}

// served reports whether any member logged a slow request that began during v.
func (s *window) served(v interval, ps *processes) bool {
	return slices.ContainsFunc(ps.all, func(p *process) bool {
		marks, _ := s.activities[p].between(interval{v.start + together, v.end - slack})
		return p.etcd && slices.ContainsFunc(marks, func(m mark) bool { return m.request })
	})
}
