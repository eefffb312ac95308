package klog

import (
	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// ends estimates where nested traces end, which a block never prints: the
// count on a nested trace's line runs until the block was printed.
type ends struct {
	everyStep bool // -v=4: nested traces print however short they are
	cut       bool // later lines of the block are missing
}

// place ends the nested traces below parent, whose own times are settled, and
// puts every item inside its trace.
func (e ends) place(parent *tree.Span) {
	var previous *tree.Span
	for i, s := range parent.Children {
		if s.Kind == tree.KindNested {
			s.End = e.estimate(s, parent.Children[i+1:], parent)
		}
		// Rounding alone must not make a step overlap the item before it.
		if previous != nil && s.Start.At < previous.End.At && previous.End.At <= min(s.Start.Max, s.Start.At+ms) {
			s.Start.At = previous.End.At
		}
		confine(s, parent)
		e.place(s)
		previous = s
	}
}

// reached returns the last time at which s is known to have been running.
func (e ends) reached(s *tree.Span) tree.Time {
	if s.Kind == tree.KindStep {
		return s.End
	}
	last := s.Start
	if !e.everyStep {
		last.Min += threshold(s)
		last.At += threshold(s)
	}
	for _, c := range s.Children {
		t := e.reached(c)
		last.At, last.Min = max(last.At, t.At), max(last.Min, t.Min)
	}
	return last
}

func (e ends) estimate(s *tree.Span, later []*tree.Span, parent *tree.Span) tree.Time {
	reached := e.reached(s)
	limit, stored := firstAfter(s, later, parent, reached)
	if reached.Min > limit.Max { // not the thresholds and the order known here
		reached, limit = ends{everyStep: true}.reached(s), parent.End
	}
	end := tree.Time{At: max(limit.At, reached.At), Min: min(reached.Min, limit.Max), Max: limit.Max}
	// After the step that finishes the work only decoding is left. But a
	// handler's step that waited for s beyond that shows a retry.
	mayGoOn := stored || (e.cut && s.Role.IsUpdate() && len(later) == 0)
	if n := len(s.Children); n > 0 && s.Children[n-1].Role.Finishes() && !mayGoOn {
		end.At = reached.At
	}
	bounds.MoveTo(&end, min(end.At, max(end.Max, reached.At)))
	return end
}

// firstAfter returns the earliest time that the log shows to be after the end
// of s. stored is true if that is the end of the handler's step around s.
func firstAfter(s *tree.Span, later []*tree.Span, parent *tree.Span, reached tree.Time) (limit tree.Time, stored bool) {
	const maxSiblings = 64 // keeps a block of many parallel webhooks from taking quadratic time
	for _, next := range later[:min(len(later), maxSiblings)] {
		switch {
		case runsDuring(s, next):
		case next.Kind == tree.KindNested:
			if threshold(s) > 0 && threshold(next) > 0 {
				return next.Start, false
			}
		case s.Role.IsUpdate() && next.Role == kube.StepStore:
			return next.End, true
		case overlaps(s) && next.Role != kube.StepRespond:
			// The step begins where the item before it ended, which may be an
			// unprinted one that ran during s.
			if next.Start.Max < reached.Min {
				return next.End, false
			}
			return tree.Time{At: next.Start.At, Min: next.Start.Min, Max: next.End.Max}, false
		default:
			return next.Start, false
		}
	}
	return parent.End, false
}

// threshold returns how long the apiserver's nested trace must last to be
// printed, or 0 if that is not known.
func threshold(s *tree.Span) int64 {
	switch role := s.Role; {
	case role == kube.Serialize:
		return 5 * clock.Second
	case role.IsStorage(), role.IsCache(), role == kube.MutatingWebhook, role == kube.ValidatingWebhook:
		return 500 * ms
	}
	return 0
}

// overlaps reports whether later siblings of that nested trace can end before it does.
func overlaps(s *tree.Span) bool {
	return s.Role.IsUpdate() || s.Role == kube.ValidatingWebhook || threshold(s) == 0
}

// runsDuring reports whether next is recorded on the parent while its sibling s
// is still running. An update calls back into its handler, which applies the
// patch and calls admission; validating webhooks run in parallel.
func runsDuring(s, next *tree.Span) bool {
	switch next.Role {
	case kube.StepPatch, kube.StepPatched, kube.MutatingWebhook:
		return s.Role.IsUpdate()
	case kube.ValidatingWebhook:
		return s.Role.IsUpdate() || s.Role == next.Role
	}
	return false
}
