package join

import (
	"cmp"
	"math"
	"slices"
)

// A solver shares out waits among calls: a call has one cause, and most waits
// have one call.
type solver struct{ edges []*edge }

// solve gives each call its likeliest wait: the best odds first, and then any
// exchange that makes the whole likelier.
func (s *solver) solve(calls []*call) {
	for _, w := range calls {
		for i := range w.edges {
			e := &w.edges[i]
			s.edges, e.wait.rivals = append(s.edges, e), append(e.wait.rivals, e)
		}
	}
	slices.SortStableFunc(s.edges, func(a, b *edge) int { return cmp.Compare(b.odds, a.odds) })
	for _, e := range s.edges {
		if e.odds > 0 && e.call.chosen == nil && e.wait.holder == nil {
			e.choose()
		}
	}
	const maxRounds = 4
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		for _, e := range s.edges {
			if gain, fallback := e.gain(); e != e.call.chosen && gain > 1e-9 {
				displaced := e.wait.holder
				e.call.unchoose()
				displaced.unchoose()
				e.choose()
				fallback.choose()
				changed = true
			}
		}
	}
	for _, w := range calls {
		w.sure = w.chosen != nil && w.chosen.probability() >= confident
	}
}

func (s *solver) reset() {
	for _, e := range s.edges {
		e.wait.holder, e.wait.rivals, e.call.chosen, e.call.sure = nil, nil, nil, false
	}
	s.edges = nil
}

func (e *edge) choose() {
	if e == nil {
		return
	}
	e.call.chosen = e
	if e.wait.single {
		e.wait.holder = e.call
	}
}

func (w *call) unchoose() {
	if w != nil && w.chosen != nil {
		w.chosen.wait.holder, w.chosen = nil, nil
	}
}

func (w *call) odds() float64 {
	if w == nil || w.chosen == nil {
		return 0
	}
	return w.chosen.odds
}

// gain returns how the log odds of the whole change if e is chosen, and where
// the call that holds its wait then goes, if anywhere.
func (e *edge) gain() (gain float64, fallback *edge) {
	displaced := e.wait.holder
	gain = e.odds - e.call.odds() - displaced.odds()
	if displaced == nil {
		return gain, nil
	}
	for i := range displaced.edges {
		other := &displaced.edges[i]
		free := other.wait.holder == nil || other.wait.holder == e.call
		if other.wait != e.wait && free && other.odds > 0 {
			return gain + other.odds, other // the edges are sorted
		}
	}
	return gain, nil
}

// probability returns the chance that a chosen edge is right. Against it stand
// no wait at all, each other wait of its call, and each other call for its wait.
func (e *edge) probability() float64 {
	against := math.Exp(-e.odds)
	for i := range e.call.edges {
		if other := &e.call.edges[i]; other != e {
			gain, _ := other.gain()
			against += math.Exp(gain)
		}
	}
	if e.wait.single {
		for _, rival := range e.wait.rivals {
			// An exchange of the two has been counted above.
			gain, fallback := rival.gain()
			exchange := fallback != nil && rival.call.chosen != nil && fallback.wait == rival.call.chosen.wait
			if rival != e && !exchange {
				against += math.Exp(gain)
			}
		}
	}
	return 1 / (1 + against)
}
