package analysis

import "slices"

// Needs: calls that began at different times and ended together, in a time that a member's log covers and has none of
// them.
//
// Ruled out by: a member that logged a request meanwhile, and logs in different time zones.
var frozenEtcd = rule{id: "frozen-etcd", label: "frozen etcd", culprit: true, shared: true}

// findFreezes finds where an apiserver kept calling etcd, got all its answers at
// one instant, and etcd's log knows nothing of it. An etcd that was running would
// have timed those calls from their arrival, and printed them.
func (s *window) findFreezes(items []*item, ps *processes) {
	waits := map[*process][]wait{}
	for _, it := range items {
		for i := range it.pieces {
			p := &it.pieces[i]
			// A write that times out leaves no trace in any case.
			if (p.place == inCall || p.place == inStorage || readsEtcd(p)) && p.length() >= minStill && it.Failure == "" {
				waits[p.part.process] = append(waits[p.part.process], wait{p.interval, it, p})
			}
		}
	}
	missing := ps.membersMissing()
	for _, apiserver := range ps.all {
		for group := range releases(waits[apiserver]) {
			// Calls that began after the first show that the apiserver itself was running.
			if first, last := starts(group); last-first <= together || s.served(interval{first, group[0].end}, ps) {
				continue
			}
			for _, member := range ps.all {
				// With a member's log missing, the calls may have gone there.
				if !member.etcd || missing && !member.serves {
					continue
				}
				if still, ok := s.silence(member, group, missing); ok {
					own := &s.activities[member].shown[FrozenEtcd]
					*own, s.etcd[FrozenEtcd] = append(*own, still), append(s.etcd[FrozenEtcd], still)
				}
			}
		}
	}
	s.etcd[FrozenEtcd] = s.etcd[FrozenEtcd].merged()
	for _, a := range s.activities {
		a.shown[FrozenEtcd] = a.shown[FrozenEtcd].merged()
	}
}

// silence returns the time before a release in which a member should have printed the group's calls, and did not.
func (s *window) silence(member *process, group []wait, membersMissing bool) (still interval, ok bool) {
	a := s.activities[member]
	first, _ := starts(group)
	still = interval{first, group[0].end}
	_, n := a.between(interval{still.end - slack, still.end})
	if n == 0 {
		return still, false // its log begins later
	}
	last := a.marks[n-1]
	// A log with nothing after the stall may be quiet, or may have been cut. It is
	// taken for quiet only if it was not in the middle of trouble, nor quiet for too long.
	if n == len(a.marks) && (last.trouble || still.end-last.at > maxQuiet) {
		return still, false
	}
	still.start = max(still.start, last.at)

	// A sync is slow too if its process is paused meanwhile, but a log that holds
	// nothing else may have been filtered down to that line.
	if !member.tracesReads && len(s.events[slowSync].within(still)) > 0 {
		return still, false
	}

	missed := 0
	for _, w := range group {
		if w.start > last.at+together && (member.tracesWrites || readsEtcd(w.piece)) {
			missed++
		}
	}
	// An apiserver can spread its calls over several members. If there are others, or
	// this one saw the stall begin, a few calls can have passed it by chance.
	enough := 1
	if membersMissing || last.request && last.at > first-slack {
		enough = 5
	}
	return still, missed >= enough && still.length() >= minStill
}

// served reports whether any member logged a slow request that began during v.
func (s *window) served(v interval, ps *processes) bool {
	return slices.ContainsFunc(ps.all, func(p *process) bool {
		marks, _ := s.activities[p].between(interval{v.start + together, v.end - slack})
		return p.etcd && slices.ContainsFunc(marks, func(m mark) bool { return m.request })
	})
}
