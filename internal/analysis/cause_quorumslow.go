package analysis

import "slices"

// Needs: waits on the leader of several members, some of them for four heartbeat intervals, in a time that its log
// covers.
//
// Ruled out by: late heartbeats or a slow store on any member.
var quorumSlow = rule{
	id: "quorum-slow", label: "quorum slow", culprit: true, shared: true,
	subject: func(*item, *piece) string { return "peers" },
}

// quorumWasSlow reports whether the leader waited for its followers around an episode.
func (s *window) quorumWasSlow(episode, around interval) bool {
	leader := s.leader(episode)
	if leader == nil || len(s.members) < 2 || !s.watched(leader, episode) {
		return false
	}
	var local int64
	for _, p := range s.members {
		local += s.activities[p].local.overlap(around)
	}
	// A write can wait for two syncs, and one that takes under two intervals makes no heartbeat late.
	a, all := s.activities[leader], s.waiting.overlap(around)
	long := slices.ContainsFunc(a.raftWaits, func(w interval) bool { return w.length() >= 4*leader.heartbeat && w.clip(around).length() > 0 })
	return long && 10*local < all && 3*a.waiting.overlap(around) >= all
}
