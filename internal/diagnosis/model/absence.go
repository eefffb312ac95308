package model

import (
	"slices"

	"github.com/log2span/log2span/internal/kube"
)

// flapping is how long a link goes up and down as a member comes back.
const flapping = 2 * Second

// An Absence is a time in which a member was stopped, or its peers could not reach it.
// A log that begins with a restart gives one of no length.
type Absence struct {
	Interval
	Member *Process
	// First is the line that tells of it. Gone and Back are what the peers saw, and can be nil.
	First, Gone, Back *Event
	// Events are those, and its own start.
	Events []*Event
	// MissedBy are the peers that lost contact.
	MissedBy []*Process
}

func (c *Cluster) noteAbsence(e *Event) {
	member, at := e.Process, e.End
	switch e.Kind {
	case kube.MemberUnreachable, kube.MemberReachable:
		member = e.Member
	case kube.MemberStopped, kube.MemberStarted:
	default:
		return
	}
	// A member that has been told to stop loses contact with all its peers, through no fault of theirs.
	if member == nil || member != e.Process && e.Process.run.Last.is(kube.MemberStopped) {
		return
	}
	a := &Absence{}
	for _, earlier := range c.Absences {
		if earlier.Member == member {
			a = earlier
		}
	}
	begin := func() {
		if a.End != Forever {
			a = &Absence{Interval: Interval{at, Forever}, Member: member, First: e}
			c.Absences = append(c.Absences, a)
		}
	}
	isNews := a.Gone == nil && (a.End == Forever || at-a.End >= flapping) || a.Back != nil && at-max(a.End, a.Back.End) >= flapping
	switch {
	case e.Kind == kube.MemberStopped:
		begin()
	case e.Kind == kube.MemberStarted && e.Restart:
		begin()
		a.End = at
	case e.Kind == kube.MemberUnreachable && isNews:
		begin()
		a.Gone, a.MissedBy = e, []*Process{e.Process}
	case e.Kind == kube.MemberUnreachable && a.End == Forever && !slices.Contains(a.MissedBy, e.Process):
		a.MissedBy = append(a.MissedBy, e.Process)
	case e.Kind == kube.MemberReachable && a.Gone != nil && a.Back == nil:
		a.Back, a.End = e, min(a.End, at)
	}
	if a.End >= at-flapping && a.Member != nil || e == a.Back {
		e.Absence = a
		if len(a.Events) < maxMembers && (e == a.First || e == a.Gone || e == a.Back || e.Kind == kube.MemberStarted) {
			a.Events = append(a.Events, e)
		}
	}
}

// Confirmed reports whether an absence is more than what a member saw that was itself cut off from the others.
func (c *Cluster) Confirmed(a *Absence) bool {
	return a.First != a.Gone || len(a.MissedBy) > 1 || !slices.ContainsFunc(c.Absences, func(own *Absence) bool {
		return own.Member == a.MissedBy[0] && len(own.MissedBy) > 1 && own.Clip(a.Interval).Length() > 0
	})
}

// Away returns the confirmed absences that touch v.
func (c *Cluster) Away(v Interval) (found []*Absence) {
	for _, a := range c.Absences {
		if a.Touches(v) && c.Confirmed(a) {
			found = append(found, a)
		}
	}
	return found
}

// RanWithLog reports whether a member was running during v, with a log that would show a wait.
func (c *Cluster) RanWithLog(p *Process, v Interval) bool {
	return p.Covers(v) && !slices.ContainsFunc(c.Away(v), func(a *Absence) bool { return a.Member == p })
}
