package etcd

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
)

const (
	// slack allows for the wall clock and the monotonic one being read apart.
	slack = 20 * clock.Micro
	// maxApart is how many records can lie between two lines of one request. etcd
	// logs about 100 of each kind a second at most, unless it is told otherwise.
	maxApart = 320
	// maxPairs bounds the candidates kept for one line in a flood.
	maxPairs = 16
	// alone is the cost of leaving two lines unpaired.
	alone = 100
	// doubtful is the difference in cost under which either of two pairings may
	// be right: odds of under about ten to one.
	doubtful = 2.3
)

// A matcher finds the lines that belong to one request. Its slices are reused.
type matcher struct {
	calls, traces, warnings []*event
	pairs                   []pair
}

// A costFunc returns how badly two lines fit, as the negative logarithm of a
// likelihood, and false if they cannot be of one request.
type costFunc func(outer, inner *event) (float64, bool)

// A pair is two lines that may be of one request.
type pair struct {
	outer, inner *event
	cost         float64
}

// match chains the events by parent and child: call, trace, warning.
func (m *matcher) match(events []*event) {
	m.calls, m.traces, m.warnings = m.calls[:0], m.traces[:0], m.warnings[:0]
	for _, e := range events {
		e.parent, e.child, e.span.Ambiguous = nil, nil, false
		switch e.kind {
		case statsLine:
			m.calls = append(m.calls, e)
		case traceLine:
			m.traces = append(m.traces, e)
		case slowLine:
			m.warnings = append(m.warnings, e)
		default:
		}
	}
	m.assign(m.traces, m.warnings, warningCost)
	m.assign(m.calls, m.traces, callCost)
	m.markAmbiguous()
	m.assign(m.calls, m.warnings, callCost)
	// The slices must not keep emitted traces alive.
	clear(m.calls)
	clear(m.traces)
	clear(m.warnings)
}

// assign pairs free lines of two kinds, the best fits first.
func (m *matcher) assign(outers, inners []*event, cost costFunc) {
	clear(m.pairs)
	m.pairs = m.pairs[:0]
	for _, inner := range inners {
		if inner.parent != nil {
			continue
		}
		for len(outers) > 0 && outers[0].seen < inner.seen-maxApart {
			outers = outers[1:]
		}
		first, ties := len(m.pairs), 0
		for _, outer := range outers {
			if outer.seen > inner.seen+maxApart || ties > maxPairs {
				break
			}
			if !contains(outer, inner) || outer.child != nil || outer.operation != inner.operation {
				continue
			}
			if c, ok := cost(outer, inner); ok {
				// Past that many that fit exactly as well as the best, nothing tells the lines apart.
				if len(m.pairs) > first && c == m.pairs[first].cost {
					ties++
				}
				m.keepBest(first, pair{outer, inner, c})
			}
		}
	}
	slices.SortStableFunc(m.pairs, func(a, b pair) int { return cmp.Compare(a.cost, b.cost) })
	for _, p := range m.pairs {
		if p.outer.child == nil && p.inner.parent == nil {
			link(p.outer, p.inner)
		}
	}
	// The best fit of one line can be the only fit of another.
	for round, changed := 0, true; changed && round < 2; round++ {
		changed = false
		for _, p := range m.pairs {
			if taken := p.inner.parent; taken == p.outer || taken != nil && alike(taken, p.outer) {
				continue
			}
			if extra, rest := p.exchange(cost); extra < 0 {
				outer, inner := p.inner.parent, p.outer.child
				changed = true
				link(outer, nil)
				link(nil, inner)
				link(p.outer, p.inner)
				if rest {
					link(outer, inner)
				}
			}
		}
	}
}

// keepBest adds p to the pairs from first on, which are the best of one line, by cost.
func (m *matcher) keepBest(first int, p pair) {
	at := len(m.pairs)
	for at > first && p.cost < m.pairs[at-1].cost {
		at--
	}
	if at == first+maxPairs {
		return
	}
	if len(m.pairs) == first+maxPairs {
		m.pairs = m.pairs[:len(m.pairs)-1]
	}
	m.pairs = slices.Insert(m.pairs, at, p)
}

// alike reports whether two lines fit every other line equally well, so that to exchange them changes nothing.
func alike(a, b *event) bool {
	return a.span.Start == b.span.Start && a.span.End == b.span.End && a.key == b.key && a.puts == b.puts && a.shortAnswer == b.shortAnswer
}

func contains(outer, inner *event) bool {
	return inner.span.End.Min <= outer.span.End.Max+slack && inner.span.Start.Max >= outer.span.Start.Min-slack
}

func link(outer, inner *event) {
	if outer != nil {
		outer.child = inner
	}
	if inner != nil {
		inner.parent = outer
	}
}

// exchange returns what it would cost to take p instead of the pairs that its
// lines are in, and whether their partners can then be paired with each other.
func (p pair) exchange(cost costFunc) (extra float64, rest bool) {
	costOf := func(outer, inner *event) (float64, bool) {
		if outer != nil && inner != nil && contains(outer, inner) {
			if c, ok := cost(outer, inner); ok {
				return c, true
			}
		}
		return alone, false
	}
	ofInner, _ := costOf(p.inner.parent, p.inner)
	ofOuter, _ := costOf(p.outer, p.outer.child)
	ofRest, rest := costOf(p.inner.parent, p.outer.child)
	return p.cost + ofRest - ofInner - ofOuter, rest
}

// markAmbiguous marks the writes whose key comes from a call that another
// call, with another key, could replace at about the same cost. It reads the
// pairs of the last assignment.
func (m *matcher) markAmbiguous() {
	for _, p := range m.pairs {
		trace, chosen := p.inner, p.inner.parent
		if chosen == nil || chosen == p.outer || trace.knownKey() != "" || chosen.key == p.outer.key {
			continue
		}
		if extra, _ := p.exchange(callCost); extra < doubtful {
			trace.span.Ambiguous = true
		}
	}
}
