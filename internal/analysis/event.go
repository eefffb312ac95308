package analysis

import (
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/termtext"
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

// IsStream reports whether t lasts for as long as its client likes, as a watch or "kubectl logs -f" does.
func IsStream(t *tree.Trace) bool {
	s := t.Root
	if t.Emitter == tree.Etcd {
		return false
	}
	if verb := s.Field("verb"); verb == "WATCH" || verb == "CONNECT" || s.Operation == "WatchServer.HandleHTTP" {
		return true
	}
	path, _ := mapping.ParseAPIPath(urlOf(s))
	switch path.Subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return true
	}
	return strings.HasSuffix(path.Prefix, "/watch")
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
	case s.Operation == "linearizableReadLoop", waitsForReadIndex(s), s.Operation == "apply entries took too long":
		return witness
	case s.Kind != tree.KindRecord, s.Operation == "apply request took too long", s.Operation == "failed to apply request":
		return request
	}
	return background
}

func waitsForReadIndex(s *tree.Span) bool {
	return strings.HasPrefix(s.Operation, "waiting for ReadIndex") || strings.HasPrefix(s.Operation, "timed out waiting for read index")
}

func kindOf(t *tree.Trace) eventKind {
	switch s := t.Main(); s.Operation {
	case "slow fdatasync":
		return slowSync
	case "starting a new election", "became leader", "elected leader", "changed leader", "lost leader":
		return election
	case "finished defragmenting directory", "/etcdserverpb.Maintenance/Defragment":
		return defragmentation
	case "finished scheduled compaction", "compact", "/etcdserverpb.KV/Compact":
		return compaction
	case "leader failed to send out heartbeat on time":
		return lateHeartbeat
	case "apply request took too long":
		if strings.Contains(s.Field("request"), "> compaction:") {
			return compaction
		}
	}
	return otherEvent
}

// eventOf returns the event that t is, or nil.
func (a *Analyzer) eventOf(t *tree.Trace, r role) *event {
	if r == request {
		return nil
	}
	s := t.Main()
	e := &event{interval: interval{s.Start.At, s.End.At}, kind: kindOf(t), process: a.processes.of(t)}
	text := mapping.Name(s) + " took " + termtext.Duration(s.Duration())
	switch {
	case e.kind == otherEvent && r == witness:
		return nil
	case e.kind == election:
		e.end = s.End.Max // raft's old logger prints whole seconds
		text = strings.Join(strings.Fields(s.Field("member")+" "+s.Operation+" "+s.Field("leader")), " ") + " at term " + s.Field("term")
	case e.kind == compaction && len(s.Children) > 0 && s.Children[0].Operation == stepRaft:
		e.start = s.Children[0].End.At // until then it only waited, like any write
	}
	e.cite = Evidence{
		Kind: OfEvent, File: keepPath(t.Origin.File), Line: t.Origin.Line, TraceID: t.ID.String(),
		Start: s.Start.UTC(), Duration: s.Duration(), Text: keep(text),
	}
	return e
}
