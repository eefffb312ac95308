package model

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A kind says how a trace counts.
type kind uint8

const (
	request    kind = iota
	indirect        // see Request.Indirect
	background      // no slow time, though it may explain some
)

func kindOf(t *tree.Trace) kind {
	switch s := t.Main(); {
	case t.Root.Kind == tree.KindEvent:
		return background
	case t.Emitter != tree.Etcd:
		return request
	case t.Event != nil && eventPlaces[t.Event.Kind] == 0:
		return background
	case t.Event != nil, s.Role == kube.EtcdReadLoop, s.Role == kube.ReadIndexWait, s.Role == kube.SlowEntries:
		return indirect
	case s.Kind != tree.KindRecord, s.Role == kube.SlowRead, s.Role == kube.SlowApply, s.Role == kube.FailedApply:
		return request
	}
	return background
}

// An Event is something that a process did or suffered outside any request. Its kinds are in package kube.
type Event struct {
	Interval
	Line
	Kind    string
	Process *Process
	// Subject is what the line is about, if not its own process: an address, a webhook, an alarm or a member's ID.
	// Member is the member with that ID.
	Subject string
	Member  *Process
	// Detail is the Detail of tree.Event, or else its Reason. The rest are as there.
	Detail                          string
	Reason, Party, Resource, Caller string
	// Waited is the longest wait that the lines report, and Expired is when a certificate ran out. Either may be 0.
	Waited, Expired int64
	Bytes           int64
	Count           int
	// Trace and Span are zero unless the line became a span.
	Trace tree.TraceID
	Span  tree.SpanID
	// Local is true for an address on the process's own node, and Restart for a member that had run before.
	Local, Restart bool
	// Untimed is true if its line has no time, so that it has that of the line before.
	Untimed bool
	// Redundant is true if an earlier line reported the same thing, as a call to defragment and its result do.
	Redundant bool
	// Term and Absence are set if the line is part of one.
	Term    *Term
	Absence *Absence
	// Previous is the run before a start, if the logs show one.
	Previous *Run
	// Request is the first of those that failed at once, unless they were health checks.
	Request *Request
	// Quoted are its lines, if those were asked for.
	Quoted []tree.Line
}

func newEvent(t *tree.Trace, p *Process) *Event {
	s, logged := t.Main(), t.Event
	e := &Event{
		Interval: Interval{s.Start.At, s.End.At}, Line: lineOf(t), Kind: t.Event.Kind, Process: p, Count: 1 + t.Event.Repeats,
		Subject: own(logged.Subject), Detail: own(cmp.Or(logged.Detail, logged.Reason, s.Error)),
		Reason: logged.Reason, Party: logged.Party, Resource: own(logged.Resource), Caller: own(logged.Caller),
		Waited: int64(logged.Waited), Expired: logged.Expired, Bytes: logged.Bytes, Local: logged.Local, Restart: logged.Restart,
	}
	e.Name, e.Quoted, e.Untimed = strings.Clone(e.Name), t.Lines, s.End.Max-s.End.At > MaxQuiet
	if t.Root.Kind == tree.KindEvent {
		e.Took = 0 // its interval is that of its repeats
	} else {
		e.Trace, e.Span = t.ID, s.ID
	}
	switch {
	case kube.IsElection(e.Kind):
		e.End = s.End.Max // raft's old logger prints whole seconds
	case e.Kind == kube.Compaction && len(s.Children) > 0 && s.Children[0].Role == kube.StepCommit:
		e.Start = s.Children[0].End.At // until then it only waited, like any write
	case e.Kind == kube.RequestFailed && IsProbe(t.Request.Path):
		e.Kind, e.Detail = kube.ProbeFailed, ""
	case e.Kind == kube.RequestFailed && t.Request.Status == http.StatusTooManyRequests:
		e.Kind, e.Detail = kube.RequestRejected, own(t.Client())
	}
	if (e.Kind == kube.RequestFailed || e.Kind == kube.RequestRejected) && t.Request != nil {
		e.Request = failedAtOnce(t, e)
		e.Reason = e.Request.Reason
	}
	return e
}

// IsStart reports whether e is the first line of a member or an apiserver. Like IsStop and IsExit, it is false for nil.
func (e *Event) IsStart() bool { return e.is(kube.MemberStarted, kube.APIServerStarted) }

// IsStop reports whether e says that one of those was told to stop.
func (e *Event) IsStop() bool { return e.is(kube.MemberStopped, kube.APIServerStopped) }

// IsExit reports whether e says that a process failed.
func (e *Event) IsExit() bool { return e.is(kube.FatalExit, kube.ProcessExited) }

func (e *Event) is(kinds ...string) bool { return e != nil && slices.Contains(kinds, e.Kind) }

// own is Clean for a text that is kept for long, and so must not hold on to its line.
func own(s string) string { return strings.Clone(Clean(s)) }

// IsProbe reports whether a request is a health check, which fails at every start.
func IsProbe(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first == "readyz" || first == "livez" || first == "healthz"
}

// Longest returns the one of some events that took longest.
func Longest(events []*Event) *Event {
	return slices.MaxFunc(events, func(a, b *Event) int { return cmp.Compare(a.Length(), b.Length()) })
}

// Times returns when any of the events went on.
func Times(events []*Event) (times Track) {
	for _, e := range events {
		times.Add(e.Interval)
	}
	return times
}
