package model

import (
	"cmp"
	"iter"
	"slices"
)

const (
	// MinStall is the fewest requests that make a stall.
	MinStall = 3
	// Together is how close the ends of its waits are, each to the last.
	Together = 50 * Millisecond
	// MinStandstill is the shortest that a log can prove: an apiserver prints no faster request.
	MinStandstill = 500 * Millisecond
)

// A Held is the time for which one request was held up, and its main wait.
type Held struct {
	Interval
	Wait *Wait
}

// A Stall is waits that ended together, in the order of their ends.
type Stall []Held

// Stalls yields those among some waits, which it sorts. In a busy log some waits end together
// by chance, so they count only if they are at least twice the number that went on waiting.
func Stalls(waits []Held) iter.Seq[Stall] {
	slices.SortStableFunc(waits, func(a, b Held) int { return cmp.Compare(a.End, b.End) })
	begun := make([]int64, len(waits))
	for i, w := range waits {
		begun[i] = w.Start
	}
	slices.Sort(begun)
	return func(yield func(Stall) bool) {
		for rest := waits; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].End-rest[n-1].End <= Together && rest[n].End-rest[0].End <= 2*Slack {
				n++
			}
			before, _ := slices.BinarySearch(begun, rest[0].End-Together)
			left := before - (len(waits) - len(rest) + n)
			if stall := Stall(rest[:n]); n >= 2*left && stall.hasEnoughRequests() && !yield(stall) {
				return
			}
			rest = rest[n:]
		}
	}
}

// hasEnoughRequests counts a request once, though its audit event and its block both waited.
func (s Stall) hasEnoughRequests() bool {
	distinct := make([]*Request, 0, MinStall)
	for _, w := range s {
		if !slices.ContainsFunc(distinct, func(r *Request) bool { return r.ID == w.Wait.Request.ID }) {
			if distinct = append(distinct, w.Wait.Request); len(distinct) == MinStall {
				return true
			}
		}
	}
	return false
}

// Starts returns the interval from the earliest start to the latest.
func (s Stall) Starts() Interval {
	starts := Interval{Forever, -Forever}
	for _, w := range s {
		starts = Interval{min(starts.Start, w.Start), max(starts.End, w.Start)}
	}
	return starts
}

// End returns when the first of them was released.
func (s Stall) End() int64 { return s[0].End }
