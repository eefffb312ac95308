package analysis

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

// A meter gives a waiting request its part of the slow time: of each instant,
// one over the number that were waiting. The parts add up to the time on the wall.
type meter struct {
	at    []int64
	total []float64 // a request's part, had it waited from at[0] to at[i]
	rate  []float64 // from at[i] on
}

// newMeter shares out the instants of waits that are not in taken.
func newMeter(waits, taken track) *meter {
	type edge struct {
		at             int64
		waiting, taken int
	}
	edges := make([]edge, 0, 2*(len(waits)+len(taken)))
	for _, v := range waits {
		edges = append(edges, edge{v.start, 1, 0}, edge{v.end, -1, 0})
	}
	for _, v := range taken {
		edges = append(edges, edge{v.start, 0, 1}, edge{v.end, 0, -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	m := &meter{}
	var now edge
	for _, e := range edges {
		now.waiting, now.taken = now.waiting+e.waiting, now.taken+e.taken
		rate := 0.0
		if now.waiting > 0 && now.taken == 0 {
			rate = 1 / float64(now.waiting)
		}
		total := m.read(e.at)
		m.at, m.total, m.rate = append(m.at, e.at), append(m.total, total), append(m.rate, rate)
	}
	return m
}

func (m *meter) read(at int64) float64 {
	i := sort.Search(len(m.at), func(i int) bool { return m.at[i] > at }) - 1
	if i < 0 {
		return 0
	}
	return m.total[i] + m.rate[i]*float64(at-m.at[i])
}

// part returns the slow time that falls to one request for waiting during v.
func (m *meter) part(v interval) time.Duration {
	return time.Duration(math.Round(m.read(v.end) - m.read(v.start)))
}

// measure returns the meters of a batch's requests and witnesses. Time that an
// earlier batch was given is not given again, and witnesses get only what is left.
func (a *Analyzer) measure(batch []*item) (meters [background]*meter) {
	var waits [background]track
	for _, it := range batch {
		waits[it.role] = append(waits[it.role], it.interval)
	}
	for r, w := range waits {
		meters[r] = newMeter(w, a.counted)
		w = w.merged()
		for _, v := range w {
			a.report.SlowTime += time.Duration(v.length() - a.counted.overlap(v))
		}
		a.counted = append(a.counted, w...).merged()
	}
	a.counted = slices.Delete(a.counted, 0, max(0, len(a.counted)-maxHeld))
	return meters
}
