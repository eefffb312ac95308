package analysis

// Needs: a wait that began during a compaction on its member.
//
// Ruled out by: a wait that began first, or lies mostly after it.
var compacting = rule{id: "compaction", label: "compaction", culprit: true, shared: true}

func (s *window) blameCompaction(p *piece) {
	wait := p.own()
	for _, e := range s.events[compaction].within(wait) {
		if e.process == p.part.process && wait.start >= e.start-100*millisecond && 2*e.clip(wait).length() >= wait.length() {
			s.blame(p, e.interval, Compaction, e, true)
		}
	}
}
