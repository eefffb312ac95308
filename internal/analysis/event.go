package analysis

import (
	"sort"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/mapping"
)

// A role says how a trace counts.
type role uint8

const (
	// request is work that a client waited for.
	request role = iota
	// witness is no request, but proves that requests had to wait, though the
	// log may show none of them. It counts as slow time only where none is shown.
	witness
	// background is not slow time, but may explain some.
	background
)

type eventKind uint8

const (
	otherEvent eventKind = iota // shows only that the process was running
	slowSync
	election
	defragmentation
	compaction
	lateHeartbeat
	eventKinds
)

var eventNames = [eventKinds]string{
	slowSync: "slow fdatasync", election: "election", defragmentation: "defragmentation",
	compaction: "compaction", lateHeartbeat: "late heartbeat",
}

// An event is something that etcd did or suffered outside any request.
type event struct {
	interval
	kind    eventKind
	process *process
	cite    Evidence
	// occasion is what it counts as in the report's events, or nil if it is filtered out.
	occasion *occasion
	// blamed is true once time has been put down to it.
	blamed bool
}

// An occasion is one thing that happened. An election takes several lines on each member.
type occasion struct {
	end    int64
	blamed bool
}

// note counts e in the report. Of the lines of an election, only the one that proves it counts.
func (a *Analyzer) note(e *event, elected bool) {
	count, last := &a.seen[e.kind], a.occasions[e.kind]
	if e.kind == election && !elected {
		e.occasion = last
		return
	}
	count.Longest = max(count.Longest, e.cite.Duration)
	within := [eventKinds]int64{defragmentation: second, compaction: second}[e.kind]
	if last == nil || within == 0 || e.clip(interval{last.end, last.end}).length() < -within {
		last = &occasion{}
		count.Count++
	}
	last.end, e.occasion, a.occasions[e.kind] = e.end, last, last
}

func (e *event) mark() mark {
	return mark{at: e.end, trouble: e.kind == slowSync || e.kind == lateHeartbeat}
}

func roleOf(t *tree.Trace) role {
	if t.Root.Kind == tree.KindEvent {
		return background
	}
	if t.Emitter != tree.Etcd {
		return request
	}
	s := t.Main()
	switch kindOf(t) {
	case slowSync, lateHeartbeat:
		return witness
	case election, defragmentation, compaction:
		return background
	}
	switch {
	case s.Role == kube.EtcdReadLoop, s.Role == kube.ReadIndexWait, s.Role == kube.SlowEntries:
		return witness
	case s.Kind != tree.KindRecord, s.Role == kube.SlowRead, s.Role == kube.SlowApply, s.Role == kube.FailedApply:
		return request
	}
	return background
}

func kindOf(t *tree.Trace) eventKind {
	switch {
	case t.Event == nil:
		return otherEvent
	case kube.IsElection(t.Event.Kind):
		return election
	}
	return kindsByName[t.Event.Kind]
}

var kindsByName = map[string]eventKind{
	kube.SlowFdatasync: slowSync, kube.LateHeartbeat: lateHeartbeat, kube.Defragmentation: defragmentation, kube.Compaction: compaction,
}

// eventOf returns the event that t is, or nil.
func eventOf(t *tree.Trace, r role, p *process) *event {
	if r == request {
		return nil
	}
	s := t.Main()
	e := &event{interval: interval{s.Start.At, s.End.At}, kind: kindOf(t), process: p}
	cited := Cited{Name: keep(mapping.Name(s)), Took: s.Duration()}
	switch {
	case e.kind == otherEvent && r == witness:
		return nil
	case e.kind == election:
		e.end = s.End.Max // raft's old logger prints whole seconds
		cited.Member, cited.Leader, cited.Term = keep(s.Field("member")), keep(s.Field("leader")), keep(s.Field("term"))
	case e.kind == compaction && len(s.Children) > 0 && s.Children[0].Role == kube.StepCommit:
		e.start = s.Children[0].End.At // until then it only waited, like any write
	}
	e.cite = Evidence{
		Kind: OfEvent, File: keepPath(t.Origin.File), Line: t.Origin.Line, TraceID: t.ID.String(),
		Start: s.Start.UTC(), Duration: s.Duration(), Cited: cited,
	}
	return e
}

// An eventList holds the events of one kind, which must be added in the order of their ends.
type eventList struct {
	events  []*event
	longest int64
}

func (t *eventList) add(e *event) {
	t.events, t.longest = append(t.events, e), max(t.longest, e.length())
}

// within returns the events that touch v.
func (t *eventList) within(v interval) (found []*event) {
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
