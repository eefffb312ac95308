// Package bounds moves the estimates of spans and keeps their bounds around them.
package bounds

import "github.com/log2span/log2span/converter/tree"

// Exactly returns a time that has no uncertainty.
func Exactly(at int64) tree.Time { return tree.Time{At: at, Min: at, Max: at} }

// MoveTo sets the estimate of t, and widens its bounds if they do not hold it.
func MoveTo(t *tree.Time, at int64) { t.At, t.Min, t.Max = at, min(t.Min, at), max(t.Max, at) }

// Slide moves the estimates of s and its descendants. Unlike Span.Shift it
// leaves the bounds where they are, if they still hold.
func Slide(s *tree.Span, by int64) {
	MoveTo(&s.Start, s.Start.At+by)
	MoveTo(&s.End, s.End.At+by)
	for _, c := range s.Children {
		Slide(c, by)
	}
}

// SlideWithin is Slide, but only as far as the bounds of the start of s allow.
func SlideWithin(s *tree.Span, by int64) {
	if by = min(max(by, s.Start.Min-s.Start.At), s.Start.Max-s.Start.At); by != 0 {
		Slide(s, by)
	}
}

// Overhang returns how far inner sticks out of outer: below 0 at the start,
// above 0 at the end.
func Overhang(inner, outer *tree.Span) int64 {
	return min(0, inner.Start.At-outer.Start.At) + max(0, inner.End.At-outer.End.At)
}

// Widen lets every time of s and its descendants be that much earlier or later.
func Widen(s *tree.Span, earlier, later int64) {
	for span := range s.All() {
		span.Start.Min, span.Start.Max = span.Start.Min-earlier, span.Start.Max+later
		span.End.Min, span.End.Max = span.End.Min-earlier, span.End.Max+later
	}
}
