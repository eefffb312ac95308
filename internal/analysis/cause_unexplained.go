package analysis

// Needs: time that no known step or layer covers.
//
// Ruled out by: any other cause.
var unexplained = rule{
	id: "unexplained", label: "no printed step",
	places: []place{inGap, inUnknown, inStorage, inRequest}, subject: operationOf,
}

// blameStall explains a long gap in an API request by a stall that covers nearly all of it.
// A step is printed when it succeeds, so a request that a stall made fail shows only a gap.
func (s *window) blameStall(p *piece, a *activity) {
	for _, stall := range []struct {
		times track
		cause Cause
	}{
		{s.etcd[FrozenEtcd], FrozenEtcd}, {s.etcd[WALSync], WALSync}, {s.etcd[Defragmentation], Defragmentation},
		{s.etcd[LeaderChange], LeaderChange}, {a.calling, EtcdWait},
	} {
		if p.length() >= slack && 10*stall.times.overlap(p.own()) >= 9*p.length() {
			s.blameTrack(p, stall.times, stall.cause, true)
		}
	}
}
