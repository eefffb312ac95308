package analysis

import (
	"cmp"
	"slices"
	"sort"

	"github.com/log2span/log2span/internal/kube"
)

const (
	// slack allows for two hosts' clocks, and for a queue to drain once it is released.
	slack = 250 * millisecond
	// leaderless is how long a cluster can have been without a leader when it starts
	// an election: twice the election timeout, which OpenShift raises to 2.5 s.
	leaderless = 5 * second
	// webhookThreshold is the duration from which the apiserver prints a webhook call.
	webhookThreshold = 500 * millisecond
	// maxSplits is how many parts of one piece a track can claim.
	maxSplits = 8
)

// contagious lists what one request in etcd can show of another's wait, the most telling first.
var contagious = [...]Cause{WALSync, Defragmentation, LeaderChange, Compaction, FrozenEtcd, Paused, Raft, Backend, EtcdNoSteps}

// A window is what all the logs show to have gone on during a window. Making one
// sets the resolved pieces of the items that are due to be counted.
type window struct {
	events     [eventKinds]timeline
	activities map[*process]*activity
	// etcd has the times at which any member showed each cause.
	etcd [Causes]track
	// largeReads has the collections known to be large, and reading the times at which one was read.
	largeReads map[string]Size
	reading    track
	// frozen has the times at which an etcd stood still.
	frozen track
	canvas canvas
}

// An activity is one process's part in a window, on its own clock.
type activity struct {
	marks    []mark // by time
	shown    [Causes]track
	applying track
	calling  track   // small calls to etcd
	webhooks []piece // those printed as blocks of their own, by start
}

func newWindow(items, due []*item, events []*event, ps *processes) *window {
	s := &window{activities: map[*process]*activity{}, largeReads: map[string]Size{}}
	for _, p := range ps.all {
		s.activities[p] = &activity{}
	}
	s.survey(items, events)
	s.findPauses(items, ps)
	s.findFreezes(items, ps)
	syncs := &s.events[slowSync].events
	*syncs = slices.DeleteFunc(*syncs, s.wasFrozen)

	// Those who know least go last, and learn from the others.
	s.resolve(items, func(p *piece) bool { return p.part.process.etcd && p.place != inOpaque })
	s.resolve(items, func(p *piece) bool { return p.place == inOpaque })
	// Of the apiserver's requests that are not due, only large reads tell of others.
	for _, it := range items {
		if !it.due && s.size(it).Large() {
			due = append(due, it)
		}
	}
	s.resolve(due, func(p *piece) bool { return !p.part.process.etcd })
	return s
}

func (s *window) survey(items []*item, events []*event) {
	for _, e := range events {
		s.events[e.kind].add(e)
		a := s.activities[e.process]
		a.marks = append(a.marks, e.mark())
	}
	for _, it := range items {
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

// wasFrozen reports whether a sync was slow because its process had stopped, and not its disk.
func (s *window) wasFrozen(sync *event) bool {
	return 2*s.activities[sync.process].shown[FrozenEtcd].overlap(sync.interval) > sync.length()
}

// size returns how much it read: by its own account or, for a list, by that of another read of the same collection.
func (s *window) size(it *item) Size {
	if it.list && !it.read.Large() && it.read.Keys == 0 && len(it.parts) == 1 {
		return s.largeReads[it.collection()]
	}
	return it.read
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
			} else if p.part.process.etcd {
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
	case p.cause == WALSync:
		s.canvas.paint(*p)
		return
	case p.part.process.etcd:
		s.blameTrack(p, activity.shown[FrozenEtcd], FrozenEtcd, true)
		s.blameEvents(p)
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
	case inCall, inList, inCache, inStorage, inRequest:
		s.blameTrack(p, s.frozen, FrozenEtcd, true)
		s.blameEvents(p)
		for _, c := range contagious {
			if c != EtcdNoSteps || !read.Large() {
				s.blameTrack(p, s.etcd[c], c, true)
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

// readsData reports whether the time of p grows with the size of the read.
func readsData(it *item, p *piece, read Size) bool {
	switch p.place {
	case inStore: // its first step also waits for the lock
		return p.role != kube.StepIndex || read.Keys >= hugeKeys
	case inList, inOpaque:
		return true
	case inGap, inCompute:
		return it.list || p.part.process.etcd
	}
	return false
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

// blameStall explains a long gap in an API request by a stall that covers nearly all of it.
// A step is printed when it succeeds, so a request that a stall made fail shows only a gap.
func (s *window) blameStall(p *piece, a *activity) {
	for _, stall := range []struct {
		times track
		cause Cause
	}{
		{s.frozen, FrozenEtcd}, {s.etcd[WALSync], WALSync}, {s.etcd[Defragmentation], Defragmentation},
		{s.etcd[LeaderChange], LeaderChange}, {a.calling, EtcdWait},
	} {
		if p.length() >= slack && 10*stall.times.overlap(p.own()) >= 9*p.length() {
			s.blameTrack(p, stall.times, stall.cause, true)
		}
	}
}

// blameEvents looks for what etcd says it was busy with. An event in another
// process's log counts only if the wait ended when the event did.
func (s *window) blameEvents(p *piece) {
	if p.place == inGap || p.place == inCompute {
		return
	}
	wait, self := p.own(), p.part.process
	endsWith := func(e *event) bool { return e.end-slack <= wait.end && wait.end <= e.end+slack }

	for _, e := range s.events[defragmentation].within(wait) {
		if e.process == self || !self.etcd && (endsWith(e) || p.part.failed) {
			s.blame(p, e.interval, Defragmentation, e, e.process != self)
		}
	}
	syncs := s.events[slowSync].within(wait)
	remote := p.place != inStore && p.place != inApply && slices.ContainsFunc(syncs, endsWith)
	for _, e := range syncs {
		if e.process == self || remote {
			s.blame(p, e.interval, WALSync, e, e.process != self)
		}
	}
	if p.place != inStore && p.place != inApply {
		for _, e := range s.events[election].within(wait) {
			if e.process != self && self.etcd { // every member logs an election for itself
				continue
			}
			lost := interval{e.start - leaderless, e.end + slack}
			if p.part.failed { // it went to the old leader, and could only time out
				lost.end = wait.end
			}
			s.blame(p, lost, LeaderChange, e, e.process != self)
		}
	}
	for _, e := range s.events[compaction].within(wait) {
		// A wait that began first, or goes on long after, has another cause.
		if e.process == self && wait.start >= e.start-100*millisecond && 2*e.clip(wait).length() >= wait.length() {
			s.blame(p, e.interval, Compaction, e, true)
		}
	}
}

// blameWebhooks finds the calls that Kubernetes before 1.26 prints apart from their request.
func (s *window) blameWebhooks(it *item, p *piece, a *activity) {
	first := sort.Search(len(a.webhooks), func(i int) bool { return a.webhooks[i].start >= it.start-millisecond })
	for _, call := range a.webhooks[first:] {
		if call.start >= p.end {
			break
		}
		if call.end <= it.end+millisecond {
			q := *p
			q.interval, q.cause, q.webhook, q.inferred = call.clip(p.interval), Webhook, call.webhook, true
			s.canvas.paint(q)
		}
	}
}

// A timeline holds the events of one kind, which must be added in the order of their ends.
type timeline struct {
	events  []*event
	longest int64
}

func (t *timeline) add(e *event) {
	t.events, t.longest = append(t.events, e), max(t.longest, e.length())
}

// within returns the events that touch v.
func (t *timeline) within(v interval) (found []*event) {
	first := sort.Search(len(t.events), func(i int) bool { return t.events[i].end >= v.start })
	for _, e := range t.events[first:] {
		if e.end-t.longest > v.end {
			break
		}
		if e.start <= v.end {
			found = append(found, e)
		}
	}
	return found
}
