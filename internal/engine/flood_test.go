package engine

import (
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// event returns the nth of some events that are all unlike.
func event(kind string, n int, at time.Time) *tree.Trace {
	instant := tree.Time{At: at.UnixNano(), Min: at.UnixNano(), Max: at.UnixNano()}
	root := &tree.Span{Kind: tree.KindEvent, Role: kube.Unknown, Operation: kind, Start: instant, End: instant}
	binary.BigEndian.PutUint64(root.ID[:], uint64(n+1))
	return &tree.Trace{Root: root, Emitter: tree.Kubernetes, Request: &tree.Request{}, Event: &tree.Event{Kind: kind, Subject: fmt.Sprint(n)}}
}

func TestEventsPushNoTraceOut(t *testing.T) {
	const events, limit = 30_000, 500
	for _, kind := range []string{kube.RequestFailed, kube.MemberUnreachable} {
		for _, sheds := range []bool{false, true} {
			e, out := collect(t, Options{})
			s := e.Open(Sorted)
			block, call := request(t, 1, "a", noon, time.Second)
			s.Add(call, noon)
			for i := range events {
				s.Add(event(kind, i, call.Root.End.UTC().Add(time.Duration(i))), noon)
				if !sheds {
					e.Advance()
				} else if i%100 == 0 { // as the connector does, while all waits in the queue
					e.Shed(limit)
				}
			}
			if held := e.Events(); held > events/3 {
				t.Errorf("%s, sheds %v: %d events are held", kind, sheds, held)
			}
			s.Add(block, noon)
			e.Flush()
			if r := e.Report(); r.Joined != 1 || r.Early != 0 || len(*out) != events+1 || e.Spans() != 0 {
				t.Errorf("%s, sheds %v: %d joined, %d early, %d out, %d held", kind, sheds, r.Joined, r.Early, len(*out), e.Spans())
			}
		}
	}
}

func TestLateEventsDoNotEmptyTheWindow(t *testing.T) {
	e, _ := collect(t, Options{})
	s := e.Open(Sorted)
	block, call := request(t, 1, "a", noon, time.Second)
	s.Add(call, noon)
	e.Advance()
	for i := range 200 {
		s.Add(event(kube.WebhookFailed, i, noon.Add(-time.Hour)), noon)
	}
	s.Add(block, noon)
	e.Flush()
	if joined := e.Report().Joined; joined != 1 {
		t.Errorf("%d traces were joined", joined)
	}
}
