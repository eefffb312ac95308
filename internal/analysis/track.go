package analysis

import (
	"cmp"
	"slices"
	"sort"
)

// An interval is [start, end) in Unix nanoseconds.
type interval struct{ start, end int64 }

func (v interval) length() int64 { return v.end - v.start }

func (v interval) moved(by int64) interval { return interval{v.start + by, v.end + by} }

// clip returns the part of v inside w. Its length is not positive if there is none.
func (v interval) clip(w interval) interval {
	return interval{max(v.start, w.start), min(v.end, w.end)}
}

// hull returns the least interval that holds both.
func (v interval) hull(w interval) interval {
	return interval{min(v.start, w.start), max(v.end, w.end)}
}

func (v interval) widened(by int64) interval { return interval{v.start - by, v.end + by} }

// A track is a set of instants. Its methods need it merged.
type track []interval

// merged returns t sorted, with its overlapping intervals joined.
func (t track) merged() track { return t.bridged(0) }

// bridged is merged, but also joins the intervals that are at most a gap apart.
func (t track) bridged(gap int64) track {
	slices.SortFunc(t, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	out := t[:0]
	for _, v := range t {
		if n := len(out); n > 0 && v.start <= out[n-1].end+gap {
			out[n-1].end = max(out[n-1].end, v.end)
		} else if v.length() > 0 {
			out = append(out, v)
		}
	}
	return out
}

// bounds returns the range of t's intervals that overlap v.
func (t track) bounds(v interval) (from, to int) {
	from = sort.Search(len(t), func(i int) bool { return t[i].end > v.start })
	return from, max(from, sort.Search(len(t), func(i int) bool { return t[i].start >= v.end }))
}

// within returns the intervals that overlap v.
func (t track) within(v interval) track {
	from, to := t.bounds(v)
	return t[from:to]
}

// overlap returns how much of v is in t.
func (t track) overlap(v interval) (sum int64) {
	for _, w := range t.within(v) {
		sum += w.clip(v).length()
	}
	return sum
}

// A canvas hands out each instant of an interval once, to the first who asks for it.
type canvas struct {
	free   track
	pieces []piece
}

func (c *canvas) reset(v interval) { c.free = append(c.free[:0], v) }

// paint gives p those instants of its interval that are still free.
func (c *canvas) paint(p piece) {
	from, to := c.free.bounds(p.interval)
	if from == to || p.length() <= 0 {
		return
	}
	want := p.interval
	for _, v := range c.free[from:to] {
		p.interval = v.clip(want)
		c.pieces = append(c.pieces, p)
	}
	left := make([]interval, 0, 2)
	for _, v := range [...]interval{{c.free[from].start, want.start}, {want.end, c.free[to-1].end}} {
		if v.length() > 0 {
			left = append(left, v)
		}
	}
	c.free = slices.Replace(c.free, from, to, left...)
}
