package join

import (
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// This file relates what has one audit-id: an audit event, its httplog line, its
// block, and the same request in an extension server. That is no inference, but
// a client can use an ID again, so the times must fit too.

// maxSharing bounds the traces of one audit-id that are compared.
const maxSharing = 64

// auditKey returns a trace's audit-id as far as a block prints it.
func auditKey(e *entry) string {
	if e.isEtcd {
		return ""
	}
	id := e.t.Request.AuditID
	return id[:min(len(id), 64)]
}

func (w *Window) noteAuditID(e *entry) {
	e.auditID = auditKey(e)
	if e.auditID != "" {
		sharing := w.byAuditID[e.auditID]
		w.byAuditID[e.auditID] = append(sharing[max(0, len(sharing)-maxSharing+1):], e)
	}
}

func (w *Window) forgetAuditID(e *entry) {
	if e.auditID == "" {
		return
	}
	if rest := slices.DeleteFunc(w.byAuditID[e.auditID], func(other *entry) bool { return other == e }); len(rest) > 0 {
		w.byAuditID[e.auditID] = rest
	} else {
		delete(w.byAuditID, e.auditID)
	}
}

func (e *entry) isAPI() bool { return e.t != nil && e.t.Root.Kind == tree.KindAPI }

// fromAuditLog reports whether an API request's times are its own, and not those of a line about it.
func (e *entry) fromAuditLog() bool { return e.t.Root.Start.Min == e.t.Root.Start.At }

// mergeTwins makes one span of an audit event and the httplog line of the same
// request: the event's, with the line's further fields.
func (w *Window) mergeTwins(e *entry) {
	const maxLag = clock.Second // a starved server prints late
	var twin *entry
	lag := maxLag
	for _, other := range w.byAuditID[e.auditID] {
		if !other.isAPI() || other.merged || other.fromAuditLog() == e.fromAuditLog() ||
			other.t.Source.Service != e.t.Source.Service || pathOf(other.t) != pathOf(e.t) {
			continue
		}
		if d := clock.Abs(other.t.Root.Start.At - e.t.Root.Start.At); d < lag {
			twin, lag = other, d
		}
	}
	if twin == nil || e.merged {
		return
	}
	event, line := e, twin
	if twin.fromAuditLog() {
		event, line = twin, e
	}
	if line.parent != nil || len(line.children) > 0 {
		return // it has been prepared long before, as when the client timed out
	}
	root := event.t.Root
	for _, f := range line.t.Root.Fields {
		if root.Field(f.Key) == "" {
			root.Fields = append(root.Fields, f)
		}
	}
	if root.Error == "" {
		root.Error = line.t.Root.Error // only the line shows the client's 504
	}
	interpret.Trace(event.t)
	dropped := line.t
	w.forget(line)
	event.merged, line.t, line.forgotten = true, nil, true
	dropped.Root.ID = root.ID
	w.cfg.Duplicate(dropped)
}

// nest puts under an API request the traces of its audit-id that it holds.
func (w *Window) nest(request *entry) {
	sharing := w.byAuditID[request.auditID]
	for _, e := range sharing {
		if e != request && e.t != nil && e.parent == nil && innermost(sharing, e) == request {
			// An extension server has a clock of its own, so its times are not moved.
			if e.isAPI() {
				link(e, request, request.t.Root, "audit-id")
			} else if e.t.Root.Role.IsRequest() || !slices.ContainsFunc(sharing, isHandlerBlock) {
				attach(e, request, []*tree.Span{request.t.Root}, "audit-id", 0)
			}
		}
	}
}

func isHandlerBlock(e *entry) bool { return e.t != nil && !e.isAPI() && e.t.Root.Role.IsRequest() }

// innermost returns the API request that e is a part of, or nil.
func innermost(sharing []*entry, e *entry) *entry {
	var best *entry
	for _, request := range sharing {
		if request != e && request.isAPI() && isPartOf(e, request) && (best == nil || fitsBetter(e, request, best)) {
			best = request
		}
	}
	return best
}

func isPartOf(e, request *entry) bool {
	outer, inner := request.t.Root, e.t.Root
	if path := pathOf(e.t); path != "" && path != pathOf(request.t) {
		return false
	}
	if !e.isAPI() && e.t.Source.Service == request.t.Source.Service {
		return holds(outer, inner, 0)
	}
	// The aggregator has passed the request on. Two events of one server are two requests.
	if request.t.Source.Service != kube.APIServer || e.t.Source.Service == kube.APIServer {
		return false
	}
	return inner.Duration() <= outer.Duration() && clock.Abs(inner.End.At-outer.End.At) < maxSkew
}

func fitsBetter(e, a, b *entry) bool {
	service := e.t.Source.Service
	if own := a.t.Source.Service == service; own != (b.t.Source.Service == service) {
		return own
	}
	return clock.Abs(a.end-e.end) < clock.Abs(b.end-e.end)
}

// waitsOfRequest returns where an API request without a block may have waited
// for etcd, which is anywhere: for any reads, and for one write that is its last.
func waitsOfRequest(e *entry) []wait {
	root := e.t.Root
	if root.Incomplete || e.t.IsStream() || len(e.children) > 0 {
		return nil
	}
	f, k := waitFinder{entry: e}, keyOfURL(e.t)
	if k.text == "" {
		return nil // a health check's read is shared among the probes, and discovery makes none
	}
	if name := e.t.Request.Name; k.scope == unnamed && name != "" {
		k = key{text: k.text + "/" + name}
	}
	all, whole := callsOf(root).ops, wait{span: root, start: root.Start, end: root.End, key: k}
	switch {
	case root.Role == kube.Create && e.t.Request.Subresource == "":
		all = opCreate | opLease
	case root.Role == kube.Patch:
		all &^= opDelete
	}
	f.add(whole, calls{ops: all & (opRead | opLease), single: root.Role == kube.Get})
	// A collection is deleted object by object.
	whole.outcome = stored
	f.add(whole, calls{ops: all & opWrite, single: k.scope != prefix})
	if root.Role == kube.Patch || root.Role == kube.Update || root.Role == kube.Delete {
		whole.outcome = notStored
		f.add(whole, calls{ops: opUpdate})
	}
	return f.waits
}
