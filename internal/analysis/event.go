package analysis

import (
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

// note counts e in the report.
func (a *Analyzer) note(e *event) {
	count, last := &a.seen[e.kind], a.occasions[e.kind]
	count.Longest = max(count.Longest, e.cite.Duration)
	within := [eventKinds]int64{election: leaderless, defragmentation: second, compaction: second}[e.kind]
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
func (a *Analyzer) eventOf(t *tree.Trace, r role) *event {
	if r == request {
		return nil
	}
	s := t.Main()
	e := &event{interval: interval{s.Start.At, s.End.At}, kind: kindOf(t), process: a.processes.of(t)}
	cited := Cited{Name: keep(mapping.Name(s))}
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
