package analysis

import "slices"

// Needs: waits in a cluster of one member; or late heartbeats or a slow store on one member, and not on another whose
// log covers the time; or waits on one follower while the logs of all others cover the time and are silent.
//
// Ruled out by: a large read meanwhile; and, for silence, a sole apiserver that may call no other member.
var memberSlow = rule{id: "member-slow", label: "one member slow", culprit: true, shared: true}

// slowMember returns the member whose own lines show that it held up the waits during v, or nil.
func (s *window) slowMember(v interval) *process {
	var suspect *process
	var most, rest int64
	for _, p := range s.members {
		own := s.activities[p].local.overlap(v)
		if own > most {
			suspect, most, own = p, own, most
		}
		rest += own
	}
	if 3*most < s.waiting.overlap(v) || 4*rest > most || suspect == nil {
		return nil
	}
	// Only the leader prints late heartbeats, and only for its own sake. A follower holds up no other member.
	if 2*s.activities[suspect].late.overlap(v) >= most {
		return suspect
	}
	compared := slices.ContainsFunc(s.members, func(p *process) bool { return p != suspect && s.watched(p, v) })
	if compared && (s.leader(v) == suspect || s.soleWaiter(v) == suspect) {
		return suspect
	}
	return nil
}

// soleWaiter returns the member that has nearly all the waits during v, or nil.
func (s *window) soleWaiter(v interval) *process {
	var sum int64
	for _, p := range s.members {
		sum += s.activities[p].waiting.overlap(v)
	}
	for _, p := range s.members {
		if 10*s.activities[p].waiting.overlap(v) > 9*sum {
			return p
		}
	}
	return nil
}

// slowFollower returns the follower that alone waited around an episode, or nil. A member that
// no client calls is silent whatever happens, so that counts only if some client can have called one.
func (s *window) slowFollower(episode, around interval) *process {
	suspect, leader := s.soleWaiter(around), s.leader(episode)
	if suspect == nil || leader == nil || leader == suspect || len(s.members) < 2 {
		return nil
	}
	called := len(s.processes.apiservers()) != 1
	for _, p := range s.members {
		if p != suspect && !s.watched(p, episode) {
			return nil
		}
		called = called || p != suspect && p.serves
	}
	if !called {
		return nil
	}
	return suspect
}
