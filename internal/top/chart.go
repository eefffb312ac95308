package top

import "time"

// columns is the most that a chart has. It has at least half as many, unless the logs are shorter than that in seconds.
const columns = 16

// A chart counts requests over time. It is a ring, so that the logs can go on in either direction.
type chart [columns]uint32

// An axis is the time that all charts cover. Its columns double in length as the logs go on.
type axis struct {
	// first and last are numbers of columns, counted from 1970.
	first, last int64
	doublings   int
	used        bool
}

func (a axis) column() time.Duration { return time.Second << a.doublings }

func (a axis) numberOf(at int64) int64 { return at / int64(time.Second) >> a.doublings }

func (a axis) columnOf(at int64) int64 { return a.numberOf(at) & (columns - 1) }

// reach extends the axis to a time. If that makes its columns longer, it calls widened.
func (a *axis) reach(at int64, widened func(before axis)) {
	n, before := a.numberOf(at), *a
	if !a.used {
		a.first, a.last, a.used = n, n, true
	}
	a.first, a.last = min(a.first, n), max(a.last, n)
	for a.last-a.first >= columns {
		a.first, a.last, a.doublings = a.first>>1, a.last>>1, a.doublings+1
	}
	if a.doublings > before.doublings {
		widened(before)
	}
}

// redraw moves the counts from the columns of one axis to those of a wider one.
func (c *chart) redraw(before, now axis) {
	var wider chart
	for n := before.first; n <= before.last; n++ {
		wider[(n>>(now.doublings-before.doublings))&(columns-1)] += c[n&(columns-1)]
	}
	*c = wider
}

func (c *chart) inOrder(a axis) (counts []int) {
	for n := a.first; n <= a.last; n++ {
		counts = append(counts, int(c[n&(columns-1)]))
	}
	return counts
}
