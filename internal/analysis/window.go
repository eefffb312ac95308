package analysis

import (
	"cmp"
	"slices"
)

const (
	// slack allows for two hosts' clocks, and for a queue to drain once it is released.
	slack = 250 * millisecond
	// maxSplits is how many parts of one piece a track can claim.
	maxSplits = 8
)

// contagious lists what one request in etcd can show of another's wait, the most telling first.
var contagious = [...]Cause{SlowSQL, WALSync, Defragmentation, LeaderChange, Compaction, FrozenEtcd, Paused, Raft, Backend, EtcdNoSteps}

// A window is what all the logs show to have gone on during a window. Making one
// sets the resolved pieces of the items that are due to be counted.
type window struct {
	timeline   *timeline
	processes  *processes
	span       interval
	events     [eventKinds]eventList
	activities map[*process]*activity
	// etcd has the times at which any member showed each cause.
	etcd [Causes]track
	// largeReads has the collections known to be large, and reading the times at which one was read.
	largeReads map[string]Size
	reading    track
	// outages are those in which an apiserver could reach no member.
	outages []*outage
	canvas  canvas

	// What compare.go works with.
	members  []*process
	waiting  track      // for etcd, on any member
	verdicts []*verdict // by time
}

// An activity is one process's part in a window, on its own clock.
type activity struct {
	marks     []mark // by time
	shown     [Causes]track
	applying  track
	calling   track   // small calls to etcd
	webhooks  []piece // those printed as blocks of their own, by start
	raftWaits []interval

	// For a member: the times of its undecided waits, of its late heartbeats, and of all that shows a fault of its own.
	waiting, late, local track
}

func newWindow(items, due []*item, events []*event, ps *processes, tl *timeline) *window {
	ps.members() // so that all have an activity
	s := &window{timeline: tl, processes: ps, span: items[0].interval, activities: map[*process]*activity{}, largeReads: map[string]Size{}}
	for _, p := range ps.all {
		s.activities[p] = &activity{}
	}
	s.survey(items, events)
	s.findPauses(items, ps)
	s.findStarving(items)
	s.findFreezes(items, ps)
	for _, o := range tl.outages {
		if o.lasting().clip(s.span).length() > 0 && o.total(ps) {
			s.outages = append(s.outages, o)
		}
	}
	syncs := &s.events[slowSync].events
	*syncs = slices.DeleteFunc(*syncs, s.wasFrozen)

	// Those who know least go last, and learn from the others.
	s.resolve(items, func(p *piece) bool { return p.part.process.stores() && p.place != inOpaque })
	s.resolve(items, func(p *piece) bool { return p.place == inOpaque })
	// Of the apiserver's requests that are not due, only large reads tell of others.
	for _, it := range items {
		if !it.due && s.size(it).Large() {
			due = append(due, it)
		}
	}
	s.resolve(due, func(p *piece) bool { return !p.part.process.stores() })
	s.compareMembers(items)
	for _, it := range due {
		s.applyVerdicts(it)
	}
	return s
}

func (s *window) survey(items []*item, events []*event) {
	for _, e := range events {
		s.events[e.kind].add(e)
		a := s.activities[e.process]
		a.marks = append(a.marks, e.mark())
	}
	for _, it := range items {
		s.span = s.span.hull(it.interval)
		if it.read.Large() && it.resource != "" && (it.list || it.parts[0].process.etcd) {
			s.largeReads[it.collection()] = s.largeReads[it.collection()].max(it.read)
		}
		for _, p := range it.parts {
			a := s.activities[p.process]
			a.marks = append(a.marks, mark{p.start, it.role == request, true}, mark{p.end, false, true})
		}
		for _, p := range it.pieces {
			switch a := s.activities[p.part.process]; {
			case p.place == inApply:
				a.applying = append(a.applying, p.own())
			case p.place == inRaft:
				a.raftWaits = append(a.raftWaits, p.own())
			case p.place == inCall:
				a.calling = append(a.calling, p.own())
			case p.place == inWebhook && it.webhookCall:
				a.webhooks = append(a.webhooks, p)
			}
		}
	}
	for p, a := range s.activities {
		if p.past {
			a.marks = append(a.marks, p.before)
		}
		slices.SortStableFunc(a.marks, func(x, y mark) int { return cmp.Compare(x.at, y.at) })
		slices.SortStableFunc(a.webhooks, func(x, y piece) int { return cmp.Compare(x.start, y.start) })
		a.applying, a.calling = a.applying.merged(), a.calling.merged()
	}
}

// resolve decides the pieces that pick picks, and adds what they show to the window.
func (s *window) resolve(items []*item, pick func(*piece) bool) {
	type finding struct {
		interval
		process *process
		cause   Cause
	}
	var shown []finding
	for _, it := range items {
		s.canvas.pieces = s.canvas.pieces[:0]
		for i := range it.pieces {
			if p := &it.pieces[i]; pick(p) {
				s.decide(it, p)
			}
		}
		for _, p := range s.canvas.pieces {
			if p.cause == LargeRead {
				s.reading = append(s.reading, p.own())
			} else if p.part.process.stores() {
				shown = append(shown, finding{p.own(), p.part.process, p.cause})
			}
		}
		it.resolved = append(it.resolved, s.canvas.pieces...)
	}
	for _, p := range shown {
		own := &s.activities[p.process].shown[p.cause]
		*own, s.etcd[p.cause] = append(*own, p.interval), append(s.etcd[p.cause], p.interval)
	}
	s.reading = s.reading.merged()
	for _, c := range contagious {
		s.etcd[c] = s.etcd[c].merged()
		for _, a := range s.activities {
			a.shown[c] = a.shown[c].merged()
		}
	}
}

// decide paints one piece, the best evidence first.
func (s *window) decide(it *item, p *piece) {
	s.canvas.reset(p.interval)
	activity, read := s.activities[p.part.process], s.size(it)
	switch {
	case p.cause == WALSync && s.wasFrozen(p.event):
		s.blame(p, p.interval, FrozenEtcd, nil, true)
		return
	case p.cause == WALSync, p.cause == SlowSQL:
		s.canvas.paint(*p)
		return
	case p.part.process.etcd:
		s.blameTrack(p, activity.shown[FrozenEtcd], FrozenEtcd, true)
		s.blameEvents(p)
	}
	if !p.part.process.etcd && (p.place.callsEtcd() || p.place == inGap) {
		s.blameOutage(p)
	}
	s.blameTrack(p, activity.shown[Paused], Paused, true)
	if p.place == inStorage || p.place == inAdmission {
		s.blameWebhooks(it, p, activity)
	}

	rest := *p
	switch p.place {
	case inRaft:
		// Entries are applied one at a time, so nothing commits past a write that is stuck in the store.
		s.blameTrack(p, activity.applying, Backend, false)
	case inOpaque:
		for _, c := range contagious[:len(contagious)-1] {
			s.blameTrack(p, activity.shown[c], c, true)
		}
	case inCall, inList, inCache, inStorage, inRequest, inQueue:
		s.blameShown(p, FrozenEtcd)
		s.blameEvents(p)
		for _, c := range contagious {
			if c != EtcdNoSteps || !read.Large() {
				s.blameShown(p, c)
			}
		}
		if p.place == inStorage || p.place == inList && !read.Large() {
			s.blameTrack(p, activity.calling, EtcdWait, true) // small calls were stuck too
		}
		if p.place == inStorage && p.length() >= webhookThreshold {
			rest.cause, rest.inferred = EtcdWait, true // a webhook as slow would have been printed
		}
	case inGap:
		if !p.part.process.etcd && !read.Large() {
			s.blameStall(p, activity)
		}
	}
	if read.Large() && readsData(it, p, read) {
		rest.cause, rest.inferred = LargeRead, !it.read.Large()
	}
	s.canvas.paint(rest)
}

// blameShown puts down to c the time in which any member showed it.
func (s *window) blameShown(p *piece, c Cause) {
	q, most := *p, int64(0)
	if len(s.etcd[c].within(p.own())) == 0 {
		return
	}
	for _, other := range s.processes.all {
		if shown := s.activities[other].shown[c].overlap(p.own()); shown > most && other.stores() && (c == Paused || c == SlowSQL || c == FrozenEtcd) {
			q.culprit, most = other, shown
		}
	}
	s.blameTrack(&q, s.etcd[c], c, true)
}

// blameEvents looks for what etcd says it was busy with.
func (s *window) blameEvents(p *piece) {
	if p.place != inGap && p.place != inCompute {
		s.blameDefragmentation(p)
		s.blameSyncs(p)
		s.blameElection(p)
		s.blameCompaction(p)
	}
}

// blameEvent is blame for an event, which is an inference if another process logged it.
func (s *window) blameEvent(p *piece, v interval, c Cause, e *event) {
	s.blame(p, v, c, e, e.process != p.part.process)
}

// endsWith reports whether a wait ended when an event did.
func (p *piece) endsWith(e *event) bool {
	return e.end-slack <= p.own().end && p.own().end <= e.end+slack
}

// blame puts the part of p inside v, which is on p's own clock, down to a cause.
func (s *window) blame(p *piece, v interval, c Cause, e *event, inferred bool) {
	q := *p
	q.interval, q.cause, q.event, q.inferred = v.moved(p.part.skew).clip(p.interval), c, e, inferred
	s.canvas.paint(q)
}

func (s *window) blameTrack(p *piece, t track, c Cause, inferred bool) {
	// A long wait can meet thousands of intervals. Neighbours are then pushed
	// together, which keeps their sum and bounds the number of pieces.
	wait := p.own()
	t = t.within(wait)
	for group := range slices.Chunk(t, len(t)/maxSplits+1) {
		start := max(group[0].start, wait.start)
		s.blame(p, interval{start, start + group.overlap(wait)}, c, nil, inferred)
	}
}
