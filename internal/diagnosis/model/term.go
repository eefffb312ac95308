package model

import (
	"cmp"
	"slices"
	"sort"

	"github.com/log2span/log2span/internal/kube"
)

// ElectionTime is how long a cluster can have been without a leader when it holds
// an election: twice the election timeout, which OpenShift raises to 2.5 s.
const ElectionTime = 5 * Second

const maxTerms = 400

// A Term is one member's time as the leader, from when a log first shows it.
type Term struct {
	Number, Start    int64
	Leader, Previous *Process
	// Elected is true if Start is the time of its election, and not when a member learned of that.
	// Changed is true if another member led before, too.
	Elected, Changed bool
	// These say how the leader before went, if the logs tell: it handed over, was stuck in a sync, or fell silent.
	Planned, Stuck, Lost bool
	// Event is the line that best tells of it. It is nil if only late heartbeats show who leads.
	Event *Event
}

// elections is what earlier lines have said of the election to come.
type elections struct {
	// lost is the leader that a member last lost sight of.
	lost *Process
	// transferred and campaigned are the times of the last planned transfer, and of the last call for votes.
	transferred, campaigned int64
}

// TermAt returns the term in force at an instant, or an empty one.
func (c *Cluster) TermAt(instant int64) *Term {
	if n := sort.Search(len(c.Terms), func(i int) bool { return c.Terms[i].Start > instant }); n > 0 {
		return c.Terms[n-1]
	}
	return &Term{}
}

// Leader returns the member that led in the middle of v, or nil if the logs do not tell.
func (c *Cluster) Leader(v Interval) *Process { return c.TermAt(v.Start + v.Length()/2).Leader }

// Elections returns the terms whose election a log shows during v. A cut-off member
// calls for votes in vain, and a restarted one only learns who leads: neither is one.
func (c *Cluster) Elections(v Interval) (won []*Term) {
	for _, t := range c.Terms {
		if t.Elected && v.Start <= t.Start && t.Start <= v.End {
			won = append(won, t)
		}
	}
	return won
}

// A Leaderless is a time in which one member knew of no leader. Others may have had one.
type Leaderless struct {
	Interval
	// First is the line with which it began, and Last the latest that shows it.
	First, Last *Event
	// Rejoined is true if it ended when the member heard of a leader whom the others had elected without it.
	Rejoined bool
}

// Shown returns the part of the time that lines show. If none ends it, that is up to the last call for votes.
func (l Leaderless) Shown() Interval {
	if l.End == Forever {
		return Interval{l.Start, l.Last.End}
	}
	return l.Interval
}

// HadLeader reports whether a member's log shows it with a leader for most of v.
func (c *Cluster) HadLeader(p *Process, v Interval) bool {
	var without int64
	for _, l := range p.Leaderless {
		without += max(0, l.Clip(v).Length())
	}
	return c.RanWithLog(p, v) && 2*without < v.Length()
}

func (c *Cluster) noteElection(e *Event, number int64) {
	p := e.Process
	switch e.Kind {
	case kube.MemberStarted:
		p.learning = true
		if l := p.stillLeaderless(); l != nil {
			l.End = l.Last.End
		}
	case kube.MemberStopped:
		p.endLeaderless(e.Start, false)
	case kube.LateHeartbeat: // only the leader prints it
		if len(c.Terms) == 0 {
			c.Terms = append(c.Terms, &Term{Start: e.Start, Leader: p})
		}
	case kube.SlowFdatasync: // printed when it ends, which can be after the election
		for _, t := range c.Elections(e.Interval) {
			t.Stuck = t.Stuck || t.Previous == p
		}
	case kube.LeaderTransfer:
		c.elections.transferred = e.Start
	case kube.ElectionStarted:
		c.elections.campaigned = e.Start
		p.beginLeaderless(e)
	case kube.LeaderLost:
		c.elections.lost = e.Member
		p.beginLeaderless(e)
	case kube.QuorumLost:
		p.beginLeaderless(e)
	case kube.BecameLeader, kube.LeaderElected, kube.LeaderChanged:
		c.noteLeader(e, number)
	}
}

func (c *Cluster) noteLeader(e *Event, number int64) {
	p, at, now := e.Process, e.Start, c.TermAt(Forever)
	learning := p.learning
	p.learning = false
	p.endLeaderless(at, e.Member != p && number == now.Number && at-now.Start > Second)
	if number < now.Number || e.Member == nil {
		return
	}
	if number > now.Number || len(c.Terms) == 0 {
		now = &Term{Number: number, Start: max(at, now.Start), Leader: e.Member, Previous: cmp.Or(now.Leader, c.elections.lost)}
		c.Terms = append(slices.Delete(c.Terms, 0, max(0, len(c.Terms)-maxTerms)), now)
	}
	e.Term, now.Event = now, cmp.Or(now.Event, e)
	replaced := e.Kind == kube.LeaderChanged || now.Previous != nil && now.Previous != e.Member
	// With no term before it, only another leader or a member's own victory proves that the term rose.
	proven := e.Kind == kube.BecameLeader || !learning && (replaced || len(c.Terms) > 1)
	if !proven || now.Elected || at-now.Start >= ElectionTime {
		return
	}
	const firstTerm = 2 // of a new cluster
	now.Elected, now.Changed = true, replaced || now.Previous == nil && !learning && number > firstTerm
	if now.Changed {
		now.Event, now.Planned = e, at-c.elections.transferred < ElectionTime
		now.Stuck = now.Previous != nil && len(c.EventsIn(kube.SlowFdatasync, Interval{at - Second, at}, now.Previous)) > 0
		now.Lost = !now.Planned && at-c.elections.campaigned < ElectionTime
	}
}

// stillLeaderless returns p's time without a leader if that has not ended, and else nil.
func (p *Process) stillLeaderless() *Leaderless {
	if n := len(p.Leaderless); n > 0 && p.Leaderless[n-1].End == Forever {
		return &p.Leaderless[n-1]
	}
	return nil
}

func (p *Process) beginLeaderless(e *Event) {
	if l := p.stillLeaderless(); l != nil {
		l.Last = e
		return
	}
	p.Leaderless = append(p.Leaderless, Leaderless{Interval: Interval{e.Start, Forever}, First: e, Last: e})
}

func (p *Process) endLeaderless(at int64, rejoined bool) {
	if l := p.stillLeaderless(); l != nil {
		l.End, l.Rejoined = at, rejoined
	}
}
