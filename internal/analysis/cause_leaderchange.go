package analysis

// Needs: a wait for raft that spans an election.
//
// Ruled out by: a term that did not rise.
var leaderChange = rule{
	id: "leader-change", label: "leader change", culprit: true, shared: true,
	subject: func(_ *item, p *piece) string { return p.culprit.token() },
}

// leaderless is how long a cluster can have been without a leader when it starts
// an election: twice the election timeout, which OpenShift raises to 2.5 s.
const leaderless = 5 * second

func (s *window) blameElection(p *piece) {
	wait, self := p.own(), p.part.process
	for _, e := range s.events[election].within(wait) {
		won := s.timeline.leaders.electionOf(e.start)
		if won == nil || p.place.inStore() || e.process != self && self.etcd { // every member logs an election for itself
			continue
		}
		lost := interval{e.start - leaderless, e.end + slack}
		if p.part.failure != "" { // it went to the old leader, and could only time out
			lost.end = wait.end
		}
		q := *p
		q.culprit, q.verdict = won.previous, &verdict{cited: won.entry}
		s.blameEvent(&q, lost, LeaderChange, e)
	}
}
