package totals

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

// maxHeld bounds the requests that wait to learn how many others overlapped them.
const maxHeld = 4096

// An item is an explained request with its part of the slow time.
type item struct {
	*diagnosis.Explanation
	// parts has the slow time of each share, and slowTime their sum.
	parts    []time.Duration
	slowTime time.Duration
	// stall is set on the first request that one released.
	stall *stall
	trace *tree.Trace
	shown *Request
}

// A meter gives a waiting request its part of the slow time: of each instant,
// one over the number that were waiting. So the parts add up to the time in which any was waiting.
type meter struct {
	capacity int
	count    func(*item)

	held []*item
	// counted is the latest of the time that has been given out, and slowTime the length of all of it.
	counted  model.Track
	slowTime time.Duration
}

func (m *meter) add(it *item) {
	if m.held = append(m.held, it); len(m.held) >= m.capacity {
		m.sort()
		m.countFirst(m.quietPoint())
	}
}

// settle counts the requests that ended before an instant.
func (m *meter) settle(before int64) {
	m.sort()
	m.countFirst(sort.Search(len(m.held), func(i int) bool { return m.held[i].Request.End >= before }))
}

func (m *meter) sort() {
	slices.SortStableFunc(m.held, func(a, b *item) int { return cmp.Compare(a.Request.End, b.Request.End) })
}

// quietPoint returns how many requests to count: from a half to three quarters,
// up to the longest pause, so that a stall is seldom cut in two.
func (m *meter) quietPoint() int {
	n := len(m.held)
	best, longest, nextStart := n, int64(math.MinInt64), int64(math.MaxInt64)
	for i := n - 1; i >= max(1, n/2); i-- {
		nextStart = min(nextStart, m.held[i].Request.Start)
		if pause := nextStart - m.held[i-1].Request.End; i <= n*3/4 && pause > longest {
			best, longest = i, pause
		}
	}
	return best
}

// countFirst counts that many. Time that earlier ones were given is not given again, and indirect ones get only what is left.
func (m *meter) countFirst(n int) {
	batch := m.held[:n]
	findStalls(batch)
	slices.SortStableFunc(batch, func(a, b *item) int { return cmp.Compare(a.Request.Start, b.Request.Start) })
	for _, indirect := range [...]bool{false, true} {
		m.measure(slices.DeleteFunc(slices.Clone(batch), func(it *item) bool { return it.Request.Indirect != indirect }))
	}
	for _, it := range batch {
		m.count(it)
	}
	m.held, m.counted = slices.Delete(m.held, 0, n), slices.Delete(m.counted, 0, max(0, len(m.counted)-2*m.capacity))
}

func (m *meter) measure(items []*item) {
	if len(items) == 0 {
		return
	}
	var waiting model.Track
	edges := make([]edge, 0, 2*len(items))
	for _, it := range items {
		waiting.Add(it.Request.Interval)
		edges = append(edges, edge{at: it.Request.Start, waiting: 1}, edge{at: it.Request.End, waiting: -1})
	}
	m.slowTime += time.Duration(waiting.Length())
	for _, v := range waiting.And(m.counted) {
		edges = append(edges, edge{at: v.Start, counted: 1}, edge{at: v.End, counted: -1})
		m.slowTime -= v.Duration()
	}
	m.counted = model.Union(m.counted, waiting)

	curve := newCurve(edges)
	for _, it := range items {
		it.parts = make([]time.Duration, len(it.Shares))
		for i, s := range it.Shares {
			it.parts[i] = time.Duration(math.Round(curve.at(s.End) - curve.at(s.Start)))
			it.slowTime += it.parts[i]
		}
	}
}

// An edge is an instant at which the number of waiting requests changes, or time that was counted before begins or ends.
type edge struct {
	at               int64
	waiting, counted int32
	// total is the part of a request that had waited all along, and rate how it grows from here on.
	total, rate float64
}

// A curve gives the slow time that a request would have had by an instant, had it waited from the start.
type curve []edge

func newCurve(edges []edge) curve {
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	var last edge
	for i := range edges {
		e := &edges[i]
		e.waiting, e.counted, e.total = last.waiting+e.waiting, last.counted+e.counted, last.total+last.rate*float64(e.at-last.at)
		if e.waiting > 0 && e.counted == 0 {
			e.rate = 1 / float64(e.waiting)
		}
		last = *e
	}
	return edges
}

func (c curve) at(instant int64) float64 {
	e := &c[max(0, sort.Search(len(c), func(i int) bool { return c[i].at > instant })-1)]
	return e.total + e.rate*float64(instant-e.at)
}

// A stall is many requests released at one instant.
type stall struct {
	model.Interval
	requests int
	cause    *rules.Rule
}

func findStalls(batch []*item) {
	var waits []model.Held
	items := map[*model.Request]*item{}
	for _, it := range batch {
		var held model.Held
		for _, s := range it.Shares {
			if s.Condition.Rule.Stalls && s.Length() >= model.Millisecond {
				held = model.Held{Interval: held.Hull(s.Interval), Wait: s.Wait}
			}
		}
		if !it.Request.Indirect && held.Length() >= model.Together {
			waits, items[it.Request] = append(waits, held), it
		}
	}
	for released := range model.Stalls(waits) {
		s := &stall{Interval: model.Interval{Start: released.Starts().Start, End: released.End()}, requests: len(released)}
		times := map[*rules.Rule]int64{}
		for _, w := range released {
			for _, b := range items[w.Wait.Request].Causes {
				if times[b.Cause()] += b.Time; b.Cause().Stalls && times[b.Cause()] > times[s.cause] {
					s.cause = b.Cause()
				}
			}
		}
		items[released[0].Wait.Request].stall = s
	}
}
