package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// flapping is how long a link goes up and down as a member comes back.
	flapping = 2 * second
	// forever is an end that has not come. It leaves room for arithmetic.
	forever = math.MaxInt64 / 2
)

// An absence is a time in which a member was stopped, or its peers could not reach it.
// A log that begins with a restart gives one of no length.
type absence struct {
	interval
	member *process
	// first is the line that tells of it. gone and back are what the peers saw.
	first, gone, back *entry
}

func (a *absence) witnesses() int {
	if a.first != a.gone {
		return maxMembers // its own log says so
	}
	return len(a.gone.seenBy)
}

func (tl *timeline) lastAbsence(member *process) *absence {
	for _, a := range slices.Backward(tl.absences) {
		if a.member.final() == member {
			return a
		}
	}
	return &absence{}
}

func (tl *timeline) noteMember(t *tree.Trace, p *process, ps *processes) {
	kind, at, member := t.Event.Kind, t.Root.End.At, p
	if kind == kube.MemberUnreachable || kind == kube.MemberReachable {
		if member = ps.member(t.Event.Subject); member == nil {
			return
		}
	}
	a := tl.lastAbsence(member)
	add := func() *entry { return tl.add(kind, member.token(), t, p) }
	begin := func(first *entry) {
		if a.end != forever {
			a = &absence{interval: interval{at, forever}, member: member, first: first}
			tl.absences = append(last(tl.absences, maxEntries), a)
		}
	}
	switch kind {
	case kube.MemberStopped:
		begin(add())
	case kube.MemberStarted:
		if !slices.Contains(tl.leaders.learning, p) {
			tl.leaders.learning = append(tl.leaders.learning, p)
		}
		if e := add(); t.Root.Field("restart") == "true" {
			e.Restart = true
			begin(e)
			a.end = at
		}
	case kube.MemberUnreachable:
		switch {
		case a.end == forever && a.gone != nil:
			a.gone.see(p, a.gone.end)
		case a.end != forever && at-a.end < flapping, a.back != nil && at-a.back.start < flapping, a.gone != nil && a.back == nil:
		default:
			e := add()
			begin(e)
			a.gone = e
		}
	case kube.MemberReachable:
		if a.gone != nil && a.back == nil {
			a.end, a.back = at, add()
			a.back.Longest = time.Duration(at - a.gone.start)
		}
	}
}

// cutOff reports whether an absence is only what a member saw that was itself cut off from the others.
func (tl *timeline) cutOff(a *absence) bool {
	return a.witnesses() == 1 && slices.ContainsFunc(tl.absences, func(own *absence) bool {
		return own.member.final() == a.gone.seenBy[0] && own.gone != nil && len(own.gone.seenBy) > 1 && own.clip(a.interval).length() > 0
	})
}

func (tl *timeline) dropCutOff() {
	for _, a := range tl.absences {
		if tl.cutOff(a) {
			a.gone.dropped = true
			cmp.Or(a.back, a.gone).dropped = true
		}
	}
}

// away returns the absences that overlap v.
func (tl *timeline) away(v interval) (found []*absence) {
	for _, a := range tl.absences {
		if a.clip(v).length() >= 0 && !tl.cutOff(a) {
			found = append(found, a)
		}
	}
	return found
}
