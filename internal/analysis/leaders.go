package analysis

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A term is one member's time as the leader, from when a log first shows it.
type term struct {
	number, start    int64
	leader, previous *process
	// elected is true if start is the time of its election, and not when a member learned of that.
	elected bool
	entry   *entry
}

// leaders follows who leads etcd.
type leaders struct {
	terms []*term
	// lost is the leader that a member last lost sight of.
	lost *process
	// transferred and campaigned are the times of the last planned transfer, and of the last call for votes.
	transferred, campaigned int64
	// learning has the members that have started and not yet heard of a leader.
	learning []*process
}

// at returns the term in force at an instant, or an empty one.
func (l *leaders) at(instant int64) *term {
	if n := sort.Search(len(l.terms), func(i int) bool { return l.terms[i].start > instant }); n > 0 {
		return l.terms[n-1]
	}
	return &term{}
}

// electionOf returns the election that a line at that instant is part of, or nil.
// A cut-off member calls for votes in vain, and a restarted one only learns who leads.
func (l *leaders) electionOf(instant int64) *term {
	const longest = 60 * second
	from := sort.Search(len(l.terms), func(i int) bool { return l.terms[i].start >= instant-leaderless })
	for _, t := range l.terms[from:] {
		if t.elected && t.start <= instant+longest {
			return t
		}
	}
	return nil
}

// noteHeartbeat learns from a line that only the leader prints.
func (l *leaders) noteHeartbeat(at int64, p *process) {
	if len(l.terms) == 0 {
		l.terms = append(l.terms, &term{start: at, leader: p})
	}
}

func (tl *timeline) noteElection(t *tree.Trace, p *process, ps *processes) (elected bool) {
	l, at, number := &tl.leaders, t.Root.End.At, t.Event.Term
	switch t.Event.Kind {
	case kube.LeaderTransfer:
		l.transferred = at
		return false
	case kube.ElectionStarted:
		l.campaigned = at
		return false
	case kube.LeaderLost:
		l.lost = ps.member(t.Event.Subject)
		return false
	case kube.BecameLeader, kube.LeaderElected, kube.LeaderChanged:
	default:
		return false
	}
	leader, learning := ps.member(t.Event.Subject), slices.Contains(l.learning, p)
	l.learning = slices.DeleteFunc(l.learning, func(other *process) bool { return other == p })

	now := l.at(math.MaxInt64)
	if number < now.number || leader == nil {
		return false
	}
	if number > now.number || len(l.terms) == 0 {
		now = &term{number: number, start: at, leader: leader, previous: cmp.Or(now.leader, l.lost)}
		l.terms = append(last(l.terms, maxEntries), now)
	}
	first := len(l.terms) == 1
	replaced := t.Event.Kind == kube.LeaderChanged || now.previous != nil && now.previous.final() != leader
	// With no term before it, only another leader or a member's own victory proves that the term rose.
	witnessed := t.Event.Kind == kube.BecameLeader || !learning && (replaced || !first)
	elected = witnessed && !now.elected && at-now.start < leaderless
	now.elected = now.elected || elected
	switch {
	case elected && (replaced || now.previous == nil && !learning && number > 2):
		if now.entry != nil {
			now.entry.dropped = true
		}
		now.entry = tl.add(kube.LeaderChanged, leader.token(), t, p)
		now.entry.Planned = at-l.transferred < leaderless
		now.entry.Lost = !now.entry.Planned && at-l.campaigned < leaderless
	case now.entry == nil:
		now.entry = tl.add(kube.LeaderKnown, leader.token(), t, p)
	}
	now.entry.Term, now.entry.Other = number, now.previous.token()
	return elected
}
