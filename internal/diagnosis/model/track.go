package model

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Times are Unix nanoseconds, and lengths are nanoseconds.
const (
	Millisecond = int64(time.Millisecond)
	Second      = int64(time.Second)
	Minute      = int64(time.Minute)
	// Forever is an end that has not come. It leaves room for arithmetic.
	Forever = math.MaxInt64 / 2
	// Slack allows for two hosts' clocks, and for a queue to drain once it is released.
	Slack = 250 * Millisecond
)

// An Interval is the time from Start up to, but not including, End.
type Interval struct{ Start, End int64 }

// Always is all time.
var Always = Interval{-Forever, Forever}

// Length is negative for an interval that is the overlap of two that do not meet.
func (v Interval) Length() int64 { return v.End - v.Start }

// Duration is Length, for people to read.
func (v Interval) Duration() time.Duration { return time.Duration(v.Length()) }

// Moved returns v that much later.
func (v Interval) Moved(by int64) Interval { return Interval{v.Start + by, v.End + by} }

// Widened returns v with that much more at each end.
func (v Interval) Widened(by int64) Interval { return Interval{v.Start - by, v.End + by} }

// Clip returns the part of v inside w.
func (v Interval) Clip(w Interval) Interval {
	return Interval{max(v.Start, w.Start), min(v.End, w.End)}
}

// Touches reports whether v and w overlap, or one ends as the other starts.
func (v Interval) Touches(w Interval) bool { return v.Clip(w).Length() >= 0 }

// Hull returns the least interval that holds both. The zero Interval holds nothing.
func (v Interval) Hull(w Interval) Interval {
	if v == (Interval{}) {
		return w
	}
	return Interval{min(v.Start, w.Start), max(v.End, w.End)}
}

// EndsWith reports whether v and w end at about the same instant.
func (v Interval) EndsWith(w Interval) bool { return v.End-Slack <= w.End && w.End <= v.End+Slack }

// A Track is a set of instants, as sorted intervals that do not touch.
type Track []Interval

// Add puts v in the track.
func (t *Track) Add(v Interval) {
	switch n := len(*t); {
	case v.Length() <= 0:
	case n == 0 || v.Start >= (*t)[n-1].Start: // as most do
		*t = t.extended(v, 0)
	default:
		from, to := t.bounds(v.Widened(1))
		if from < to {
			v = v.Hull((*t)[from]).Hull((*t)[to-1])
		}
		*t = slices.Replace(*t, from, to, v)
	}
}

// Take removes v from the track, and calls taken with each part of v that was in it.
func (t *Track) Take(v Interval, taken func(Interval)) {
	from, to := t.bounds(v)
	if from == to || v.Length() <= 0 {
		return
	}
	for _, w := range (*t)[from:to] {
		taken(w.Clip(v))
	}
	left := make([]Interval, 0, 2)
	for _, w := range [...]Interval{{(*t)[from].Start, v.Start}, {v.End, (*t)[to-1].End}} {
		if w.Length() > 0 {
			left = append(left, w)
		}
	}
	*t = slices.Replace(*t, from, to, left...)
}

// bounds returns the range of the intervals that overlap v.
func (t Track) bounds(v Interval) (from, to int) {
	from = sort.Search(len(t), func(i int) bool { return t[i].End > v.Start })
	return from, from + sort.Search(len(t)-from, func(i int) bool { return t[from+i].Start >= v.End })
}

// Within returns the intervals that overlap v, whole. They are not a copy.
func (t Track) Within(v Interval) Track {
	from, to := t.bounds(v)
	return t[from:to:to]
}

// Overlap returns how much of v is in the track.
func (t Track) Overlap(v Interval) (sum int64) {
	for i := sort.Search(len(t), func(i int) bool { return t[i].End > v.Start }); i < len(t) && t[i].Start < v.End; i++ {
		sum += t[i].Clip(v).Length()
	}
	return sum
}

// Union returns the instants that are in any of the tracks.
func Union(tracks ...Track) (all Track) {
	for _, t := range tracks {
		all = merge(all, t)
	}
	return all
}

// merge returns the instants of two tracks. The result can be a, but shares no memory with b.
func merge(a, b Track) Track {
	if len(b) == 0 {
		return a
	}
	both := make(Track, 0, len(a)+len(b))
	for len(a)+len(b) > 0 {
		if len(b) == 0 || len(a) > 0 && a[0].Start < b[0].Start {
			a, b = b, a
		}
		both, b = both.extended(b[0], 0), b[1:]
	}
	return both
}

// Length returns the sum of the intervals.
func (t Track) Length() int64 { return t.Overlap(Always) }

// Hull returns the time from the first start to the last end.
func (t Track) Hull() Interval {
	if len(t) == 0 {
		return Interval{}
	}
	return Interval{t[0].Start, t[len(t)-1].End}
}

// Bridged returns the track with every gap of at most that length filled.
func (t Track) Bridged(gap int64) (bridged Track) {
	for _, v := range t {
		bridged = bridged.extended(v, gap)
	}
	return bridged
}

// extended appends an interval that starts no earlier than the last.
func (t Track) extended(v Interval, gap int64) Track {
	if last := len(t) - 1; last >= 0 && v.Start <= t[last].End+gap {
		t[last].End = max(t[last].End, v.End)
		return t
	}
	return append(t, v)
}

// And returns the instants that are in both tracks.
func (t Track) And(other Track) (both Track) {
	for _, v := range t {
		for _, w := range other.Within(v) {
			both = append(both, w.Clip(v))
		}
	}
	return both
}

// Without returns the instants that are not in the other track.
func (t Track) Without(other Track) Track {
	rest := slices.Clone(t)
	for _, v := range other {
		rest.Take(v, func(Interval) {})
	}
	return rest
}
