package etcd

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// slack allows for the wall clock and the monotonic one being read apart.
	slack = 20 * clock.Micro
	// A call begins microseconds before its trace and ends just after it. A
	// stall can widen one of the two gaps, but not both, beyond this.
	maxLag = 100 * clock.Milli
	// maxPairs bounds the candidates kept for one line in a flood.
	maxPairs = 16
)

// A matcher finds the lines that belong to one request. Its slices are reused.
type matcher struct {
	calls, traces, warnings []*event
	pairs                   []pair
}

// A pair is two lines that may be of one request. The lower the cost, the better they fit.
type pair struct {
	outer, inner *event
	cost         int64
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
func (m *matcher) assign(outers, inners []*event, cost func(outer, inner *event) (int64, bool)) {
	clear(m.pairs)
	m.pairs = m.pairs[:0]
	byCost := func(a, b pair) int { return cmp.Compare(a.cost, b.cost) }
	for _, inner := range inners {
		if inner.parent != nil {
			continue
		}
		first := len(m.pairs)
		for _, outer := range outers {
			if inner.span.End.Min > outer.span.End.Max+slack || inner.span.Start.Max < outer.span.Start.Min-slack ||
				outer.child != nil || outer.operation != inner.operation {
				continue
			}
			if c, ok := cost(outer, inner); ok {
				m.pairs = append(m.pairs, pair{outer, inner, c})
			}
		}
		if own := m.pairs[first:]; len(own) > maxPairs {
			slices.SortStableFunc(own, byCost)
			clear(own[maxPairs:])
			m.pairs = m.pairs[:first+maxPairs]
		}
	}
	slices.SortStableFunc(m.pairs, byCost)
	for _, p := range m.pairs {
		if p.outer.child == nil && p.inner.parent == nil {
			p.outer.child, p.inner.parent = p.inner, p.outer
		}
	}
}

// knownKey returns the key of a line's request, if it or its warning shows one.
func (e *event) knownKey() string {
	if e.key == "" && e.child != nil {
		return e.child.key
	}
	return e.key
}

// sameKey reports whether two keys can be the same. A trace's detail loses invalid UTF-8.
func sameKey(a, b string) bool {
	return a == b || a == "" || b == "" || !utf8.ValidString(a) || !utf8.ValidString(b)
}

// warningCost fits a "took too long" line to a trace. For a range the two time
// the same work. An applied entry begins where the trace's raft step ends, and
// a read-only transaction's where agreement does.
func warningCost(trace, warning *event) (int64, bool) {
	t, w := &trace.span, &warning.span
	readOnly := trace.operation == "range" || t.Field("read_only") == "true"
	if w.Duration() > t.Duration() || readOnly == warning.applied {
		return 0, false
	}
	begins := t.Start.At
	if trace.operation == "range" {
		if !sameKey(trace.key, warning.key) {
			return 0, false
		}
	} else if len(t.Children) > 0 && (t.Children[0].Operation == raftStep || t.Children[0].Operation == agreeStep) {
		begins = t.Children[0].End.At
		if int64(w.Duration()) > t.End.At-begins+clock.Milli {
			return 0, false
		}
	}
	off := clock.Abs(w.Start.At - begins)
	return off + clock.Abs(t.End.At-w.End.At)/4, off < maxLag || t.End.At-w.End.At < buildDelay
}

// callCost fits a trace, or a warning that has none, to a gRPC call.
func callCost(call, inner *event) (int64, bool) {
	c, s := &call.span, &inner.span
	startLag, endLag := clock.Abs(s.Start.At-c.Start.At), clock.Abs(c.End.At-s.End.At)
	key := inner.knownKey()
	switch {
	case s.Duration() > c.Duration(), inner.puts && !call.puts:
		return 0, false
	case !sameKey(call.key, key) && (inner.operation == "range" || inner.key == ""):
		// A transaction's step may show another key than its first, so only
		// a warning's key, or a range's, rules a call out.
		return 0, false
	case inner.kind == slowLine && (call.key != key || inner.applied && endLag > maxLag):
		return 0, false
	case min(startLag, endLag) > maxLag:
		return 0, false
	}
	// Exact durations tell calls apart where times have milliseconds only.
	cost := int64(c.Duration()-s.Duration())/8 + max(0, startLag-call.precision)
	if key == "" || key != call.key {
		cost += clock.Micro
	}
	return cost, true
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
		now, _ := callCost(chosen, trace)
		swapped := p.cost
		if rival := p.outer.child; rival != nil {
			theirs, _ := callCost(p.outer, rival)
			instead, possible := callCost(chosen, rival)
			if !possible {
				continue
			}
			now, swapped = now+theirs, swapped+instead
		}
		if swapped < now+now/2+slack && trace.span.Kind == tree.KindTrace {
			trace.span.Ambiguous = true
		}
	}
}
