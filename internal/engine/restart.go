package engine

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// An audit log cannot tell a request that hung from one whose server was
// killed. The server's own log can: no request outlives the next start.

const maxRestarts = 256

// restarts has the latest starts of a cluster's API servers, in the order of time.
type restarts []*tree.Trace

// due returns the time at which a trace takes its turn, which is its end. An unfinished
// request whose log was silent then waits for the silence to end, as a start may lie in it.
func due(t *tree.Trace) int64 {
	if t.Unfinished() {
		if silence := t.Request.Audit.Silence; silence.Holds(t.Root.End.At) {
			return silence.Until
		}
	}
	return t.Root.End.At
}

// apply takes each trace in its turn. It notes a start, and ends an unfinished request before the next one.
func (r *restarts) apply(t *tree.Trace) {
	switch {
	case t.Event != nil && t.Event.Kind == kube.APIServerStarted:
		start := &tree.Trace{Root: &tree.Span{End: t.Root.End}, Source: t.Source, Origin: t.Origin}
		*r = append((*r)[max(0, len(*r)-maxRestarts):], start)
	case t.Unfinished():
		r.bound(t)
	}
}

func (r restarts) bound(request *tree.Trace) {
	end, silence := &request.Root.End, request.Request.Audit.Silence
	for _, start := range r {
		at := start.Root.End
		if at.Min <= request.Root.Start.At || !sameServer(start, request, silence.Holds(at.At)) {
			continue
		}
		end.At, end.Max = min(end.At, at.At), min(end.Max, at.Max)
		if silence.Holds(at.At) {
			end.At = min(end.At, silence.From) // the last event before the server died
		}
		return
	}
}

// sameServer reports whether a start is that of the request's server. Where
// no name tells, the audit log must have been silent during the start.
func sameServer(start, request *tree.Trace, silent bool) bool {
	startNode, requestNode := start.Node(), request.Node()
	switch {
	case start.Source.Service != request.Source.Service:
		return false
	case start.Server() != "" && start.Server() == request.Server():
		return true
	case start.Source.Pod != "" && request.Source.Pod != "":
		return start.Source.Pod == request.Source.Pod && (startNode == requestNode || startNode == "" || requestNode == "")
	case startNode != "" && requestNode != "":
		return startNode == requestNode
	}
	return silent
}
