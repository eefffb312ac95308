package diagnosis

import "github.com/log2span/log2span/internal/diagnosis/model"

// shortlistMargin is how far to each side of a wait the next ones are likely to lie.
const shortlistMargin = model.Second

// A shortlist has the candidates of one place. Each member can bring its own, so
// comparing every wait with all of them would take the square of the cluster's size.
// Waits come in about the order of time, and those that are close share one search.
type shortlist struct {
	all []candidate
	// recent has those of all that went on at some time in searched.
	recent   []candidate
	searched model.Interval
}

func (s *shortlist) add(c candidate) { s.all = append(s.all, c) }

func (s *shortlist) reset() { *s = shortlist{all: s.all[:0], recent: s.recent[:0]} }

// near returns, in their order, at least the candidates that went on during v.
func (s *shortlist) near(v model.Interval) []candidate {
	if v.Clip(s.searched) == v {
		return s.recent
	}
	s.recent, s.searched = s.recent[:0], v.Widened(shortlistMargin)
	for _, c := range s.all {
		if c.Times.Hull().Touches(s.searched) && len(c.Times.Within(s.searched)) > 0 {
			s.recent = append(s.recent, c)
		}
	}
	return s.recent
}
