package analysis

// Needs: a defragmentation during the wait: on its own member or, for an apiserver's call, one that it ended with or
// failed in.
//
// Ruled out by: nothing.
var defragmenting = rule{id: "defragmentation", label: "defragmentation", culprit: true, shared: true}

func (s *window) blameDefragmentation(p *piece) {
	self := p.part.process
	for _, e := range s.events[defragmentation].within(p.own()) {
		if e.process == self || !self.etcd && (p.endsWith(e) || p.part.failure != "") {
			s.blameEvent(p, e.interval, Defragmentation, e)
		}
	}
}
