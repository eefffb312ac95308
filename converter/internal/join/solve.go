package join

import (
	"cmp"
	"math"
	"slices"
)

// A solver shares out slots among works: a call has one cause, and most slots
// have one call. Its slices are reused.
type solver struct {
	works []*work
	edges []*edge
	found []edge
}

// solve gives each work its likeliest slot: the best odds first, and then any
// exchange that makes the whole likelier.
func (s *solver) solve(works []*work) {
	s.works = works
	for _, w := range works {
		for i := range w.edges {
			e := &w.edges[i]
			s.edges, e.slot.rivals = append(s.edges, e), append(e.slot.rivals, e)
		}
	}
	slices.SortStableFunc(s.edges, func(a, b *edge) int { return cmp.Compare(b.odds, a.odds) })
	for _, e := range s.edges {
		if e.odds > 0 && e.work.chosen == nil && e.slot.holder == nil {
			e.choose()
		}
	}
	const maxRounds = 4
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		for _, e := range s.edges {
			if gain, fallback := e.gain(); e != e.work.chosen && gain > 1e-9 {
				displaced := e.slot.holder
				e.work.unchoose()
				displaced.unchoose()
				e.choose()
				fallback.choose()
				changed = true
			}
		}
	}
	for _, w := range works {
		w.sure = w.chosen != nil && w.chosen.probability() >= confident
	}
}

func (s *solver) reset() {
	for _, e := range s.edges {
		e.slot.holder, e.slot.rivals, e.work.chosen, e.work.sure = nil, nil, nil, false
	}
	clear(s.edges)
	clear(s.works)
	s.edges = s.edges[:0]
}

func (e *edge) choose() {
	if e == nil {
		return
	}
	if e.work.chosen = e; e.slot.single {
		e.slot.holder = e.work
	}
}

func (w *work) unchoose() {
	if w != nil && w.chosen != nil {
		w.chosen.slot.holder, w.chosen = nil, nil
	}
}

func (w *work) odds() float64 {
	if w == nil || w.chosen == nil {
		return 0
	}
	return w.chosen.odds
}

// gain returns how the log odds of the whole change if e is chosen, and where
// the work that holds its slot then goes, if anywhere.
func (e *edge) gain() (gain float64, fallback *edge) {
	displaced := e.slot.holder
	gain = e.odds - e.work.odds() - displaced.odds()
	if displaced == nil {
		return gain, nil
	}
	for i := range displaced.edges {
		other := &displaced.edges[i]
		free := other.slot.holder == nil || other.slot.holder == e.work
		if other.slot != e.slot && free && other.odds > 0 {
			return gain + other.odds, other // the edges are sorted
		}
	}
	return gain, nil
}

// probability returns the chance that a chosen edge is right. Against it stand
// no slot at all, each other slot of its work, and each other work for its slot.
func (e *edge) probability() float64 {
	against := math.Exp(-e.odds)
	for i := range e.work.edges {
		if other := &e.work.edges[i]; other != e {
			gain, _ := other.gain()
			against += math.Exp(gain)
		}
	}
	if e.slot.single {
		for _, rival := range e.slot.rivals {
			// An exchange of the two has been counted above.
			gain, fallback := rival.gain()
			exchange := fallback != nil && rival.work.chosen != nil && fallback.slot == rival.work.chosen.slot
			if rival != e && !exchange {
				against += math.Exp(gain)
			}
		}
	}
	return 1 / (1 + against)
}
