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
