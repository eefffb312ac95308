package analysis

import (
	"cmp"
	"slices"
)

// Needs: waits that begin as a member goes away or comes back, up to 30 s after; or any wait while too few are left
// for a quorum.
//
// Ruled out by: as much waiting in the 30 s before.
var memberDown = rule{id: "member-down", label: "member down", culprit: true, shared: true}

const (
	// A rush of requests begins within onset of a member's going or coming, pauses for no longer, and lasts at most rush.
	onset = 5 * second
	rush  = 30 * second
)

// findAbsences gives verdicts on the times around each absence. waiting has those in which any request waited for etcd.
func (s *window) findAbsences(waiting track) {
	absences := s.timeline.away(s.span.widened(rush))
	slices.SortStableFunc(absences, func(a, b *absence) int { return cmp.Compare(b.witnesses(), a.witnesses()) })
	bursts := slices.Clone(waiting).bridged(onset)
	for _, a := range absences {
		give := func(v interval, cited *entry) {
			s.give(verdict{interval: v, cause: MemberDown, culprit: a.member.final(), cited: cited})
		}
		if a.length() > 0 {
			give(rushAfter(a.start, waiting, bursts), a.first)
		}
		give(rushAfter(a.end, waiting, bursts), cmp.Or(a.back, a.first))
		for _, other := range absences {
			if other.member.final() != a.member.final() && len(s.members) <= 4 {
				give(a.clip(other.interval), a.first) // two of at most four leave no quorum
			}
		}
	}
}

// rushAfter returns the time in which requests waited because of what happened at an instant. It can be empty.
func rushAfter(at int64, waiting, bursts track) interval {
	found := bursts.within(interval{at, at + onset})
	if len(found) == 0 {
		return interval{}
	}
	// Peers take some seconds to notice a cut link, and requests hang from before that.
	v := interval{at - second, min(found[len(found)-1].end, at+rush)}
	if hanging := waiting.within(interval{at, at + 1}); len(hanging) > 0 {
		v.start = max(min(v.start, hanging[0].start), at-2*onset)
	}
	if 4*waiting.overlap(interval{v.start - rush, v.start}) > waiting.overlap(v) {
		return interval{}
	}
	return v
}
