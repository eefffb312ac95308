package analysis

import "slices"

// Needs: a slow fdatasync during the wait: on its own member, or on another if both ended together.
//
// Ruled out by: a freeze of the member, which also makes its sync slow.
var walSync = rule{id: "wal-sync", label: "slow WAL sync", culprit: true, shared: true}

// wasFrozen reports whether a sync was slow because its process had stopped, and not its disk.
func (s *window) wasFrozen(sync *event) bool {
	return 2*s.activities[sync.process].shown[FrozenEtcd].overlap(sync.interval) > sync.length()
}

func (s *window) blameSyncs(p *piece) {
	syncs := s.events[slowSync].within(p.own())
	remote := !p.place.inStore() && slices.ContainsFunc(syncs, p.endsWith)
	for _, e := range syncs {
		if e.process == p.part.process || remote {
			s.blameEvent(p, e.interval, WALSync, e)
		}
	}
}
