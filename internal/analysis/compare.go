package analysis

import (
	"cmp"
	"slices"
	"sort"
)

// This file compares the members. Where etcd's lines say only that it waited, a
// verdict can put a whole stretch of time down to one of them, or to the quorum.

const (
	// An episode is waits with no pause of episodeGap. It is judged with those within context of it.
	episodeGap = second
	context    = 15 * second
)

// A verdict says why requests waited for etcd during some time.
type verdict struct {
	interval
	cause   Cause
	culprit *process
	// led is true if the culprit was the leader, and followed if it is known not to have been.
	led, followed bool
	cited         *entry
	// evidence is a late heartbeat, if there is one.
	evidence *event
}

// undecided are the causes that a verdict replaces.
var undecided = [...]Cause{Raft, Backend, EtcdNoSteps}

func (s *window) compareMembers(items []*item) {
	s.members = s.processes.members()
	for _, e := range s.events[lateHeartbeat].events {
		a := s.activities[e.process]
		a.late = append(a.late, e.interval)
	}
	for _, a := range s.activities {
		for _, c := range undecided {
			a.waiting = append(a.waiting, a.shown[c]...)
		}
		a.waiting, a.late = a.waiting.merged(), a.late.merged()
		a.local = slices.Concat(a.late, a.shown[Backend]).merged()
		s.waiting = append(s.waiting, a.waiting...)
	}
	s.waiting = s.waiting.merged()

	hanging := slices.Clone(s.waiting)
	for _, it := range items {
		for _, p := range it.resolved {
			if p.cause == EtcdWait {
				hanging = append(hanging, p.own())
			}
		}
	}
	s.findAbsences(hanging.merged())
	for _, episode := range slices.Clone(s.waiting).bridged(episodeGap) {
		s.judge(episode)
	}
}

func (s *window) judge(episode interval) {
	around := episode.widened(context)
	if 3*s.reading.overlap(episode) >= s.waiting.overlap(episode) || s.etcd[WALSync].overlap(around) > s.waiting.overlap(around) {
		return // what is left beside a known cause needs no second one
	}
	v := verdict{interval: episode, cause: MemberSlow}
	switch {
	case len(s.processes.voters) == 1 && len(s.members) == 1:
		v.culprit = s.members[0]
	case s.waiting.overlap(around) < minStill: // too little to compare
		return
	case s.waiting.overlap(episode) >= minStill:
		v.culprit = s.slowMember(episode)
	}
	if v.culprit = cmp.Or(v.culprit, s.slowMember(around), s.slowFollower(episode, around)); v.culprit != nil {
		leader := s.leader(episode)
		v.led, v.followed = leader == v.culprit, leader != nil && leader != v.culprit
		for _, e := range s.events[lateHeartbeat].within(episode) {
			if e.process == v.culprit && (v.evidence == nil || e.length() > v.evidence.length()) {
				v.evidence, v.led, v.followed = e, true, false
			}
		}
		// A follower's trouble is its own.
		if !v.followed || 2*s.activities[v.culprit].waiting.overlap(episode) >= s.waiting.overlap(episode) {
			s.give(v)
		}
	} else if s.quorumWasSlow(episode, around) {
		s.give(verdict{interval: episode, cause: QuorumSlow})
	}
}

// give adds a verdict, for the time that has none yet.
func (s *window) give(v verdict) {
	if v.length() <= 0 {
		return
	}
	free := canvas{free: track{v.interval}}
	for _, earlier := range s.verdictsWithin(v.interval) {
		free.paint(piece{interval: earlier.interval})
	}
	for _, v.interval = range free.free {
		at, _ := slices.BinarySearchFunc(s.verdicts, v.start, func(other *verdict, start int64) int { return cmp.Compare(other.start, start) })
		s.verdicts = slices.Insert(s.verdicts, at, new(v))
	}
}

func (s *window) verdictsWithin(v interval) []*verdict {
	rest := s.verdicts[sort.Search(len(s.verdicts), func(i int) bool { return s.verdicts[i].end > v.start }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].start >= v.end })]
}

// applyVerdicts gives each undecided piece the verdict that covers most of it.
func (s *window) applyVerdicts(it *item) {
	for i := range it.resolved {
		p := &it.resolved[i]
		for _, v := range s.verdictsWithin(p.own()) {
			open := slices.Contains(undecided[:], p.cause) || p.cause == EtcdWait && v.cause == MemberDown
			if open && 2*v.clip(p.own()).length() >= p.length() {
				p.cause, p.culprit, p.verdict, p.event = v.cause, v.culprit, v, v.evidence
			}
		}
	}
}

// leader returns the member that led during v, or nil if the logs do not tell.
func (s *window) leader(v interval) *process {
	return s.timeline.leaders.at(v.start + v.length()/2).leader.final()
}

// watched reports whether a member was running during v, with a log that would show a wait.
func (s *window) watched(p *process, v interval) bool {
	return p.covers(v) && !slices.ContainsFunc(s.timeline.away(v), func(a *absence) bool { return a.member.final() == p })
}
