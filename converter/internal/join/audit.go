package join

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// Blocks of one audit-id that are further apart than this are separate requests.
	maxRequestGap = 10 * clock.Second
	// Between one and two times this many audit-ids are remembered.
	auditGeneration = 32 << 10
	// maxLoose bounds the blocks that wait for a handler. An apiserver serves
	// 600 requests at once by default.
	maxLoose = 1024
	// maxNear bounds the traces compared for a block that has no audit-id.
	maxNear = 256
)

// audits remembers which request last had each audit-id, since a client can
// set the id and use it again.
type audits struct {
	current, previous map[uint64]request
}

type request struct {
	start, end int64
	id         tree.TraceID
}

// identify gives t the trace ID of its request.
func (a *audits) identify(t *tree.Trace) {
	auditID := t.Request.AuditID
	if auditID == "" {
		return
	}
	key, start, end := xxh3.HashString(auditID), t.Root.Start.At, t.Root.End.At
	known, seen := a.current[key]
	if !seen {
		known, seen = a.previous[key]
	}
	if seen && start < known.end+maxRequestGap && end > known.start-maxRequestGap {
		t.ID = known.id
		return
	}
	if seen {
		t.ID = format.TraceID(t.Root.ID)
	}
	if a.current == nil || len(a.current) >= auditGeneration {
		a.current, a.previous = map[uint64]request{}, a.current
	}
	a.current[key] = request{start, end, t.ID}
}

// noteLoose remembers a block that a handler may turn out to hold. Handlers
// are prepared later than they come, so the order of the two does not matter.
func (w *Window) noteLoose(e *entry) {
	if !w.cfg.Off && !e.isEtcd && e.t.Root.Kind == tree.KindTrace && !e.t.Root.Role.IsRequest() {
		w.loose = append(w.loose[max(0, len(w.loose)-maxLoose+1):], e)
	}
}

// group puts under a handler's block the blocks that were printed apart from
// it, as storage and webhook traces are up to Kubernetes 1.25.
func (w *Window) group(handler *entry) {
	root := handler.t.Root
	if !root.Role.IsRequest() {
		return
	}
	auditID := handler.t.Request.AuditID
	for len(w.loose) > 0 && (w.loose[0].t == nil || w.loose[0].parent != nil) {
		w.loose = w.loose[1:]
	}
	for _, e := range w.loose {
		if e.end < root.Start.Min || e.t == nil || e.parent != nil || !holds(root, e.t.Root, 0) {
			continue
		}
		switch own := e.t.Request.AuditID; {
		case own != "" && own == auditID:
			attach(e, handler, waitingStep(root, e.t.Root), "audit-id", 0)
		case own == "" && isStorageOf(e, handler) && w.onlyPair(e, handler):
			attach(e, handler, waitingStep(root, e.t.Root), "type+time", 0)
			for i := range e.waits {
				if e.waits[i].key.text == "" {
					e.waits[i].key = keyOfURL(handler.t)
				}
			}
		}
	}
}

// waitingStep returns the path from root to its step that holds inner, or to root.
func waitingStep(root, inner *tree.Span) []*tree.Span {
	for _, s := range root.Children {
		if s.Kind == tree.KindStep && holds(s, inner, 0) {
			return []*tree.Span{root, s}
		}
	}
	return []*tree.Span{root}
}

// isStorageOf reports whether a block of storage or of the watch cache with no audit-id (up to 1.24)
// fits a handler: one process, one kind of object, and the same interval.
func isStorageOf(block, handler *entry) bool {
	const maxStartLag, maxEndLag = 3 * clock.Milli, 2 * clock.Milli
	b, h := block.t.Root, handler.t.Root
	if block.source != handler.source || !b.Role.IsStorage() && b.Role != kube.CacheList || !holds(h, b, 0) ||
		b.Start.At-h.Start.At > maxStartLag {
		return false
	}
	key := keyOfURL(handler.t)
	if b.Role == kube.StorageList || b.Role == kube.StorageGet {
		return key.scope == prefix && strings.Contains(b.Call.Key+"/", key.text+"/")
	}
	kind := strings.ToLower(b.Call.Type)
	kind = strings.TrimSuffix(kind[strings.LastIndexByte(kind, '.')+1:], "y")
	if kind == "" || kind != "unstructured" && !strings.Contains(pathOf(handler.t), "/"+kind) {
		return false
	}
	if b.Role == kube.CacheList { // its handler goes on to write the response
		return h.Role == kube.List
	}
	return key.scope != prefix && h.Role != kube.Get && h.End.At-b.End.At <= maxEndLag
}

// onlyPair reports whether no other block fits the handler, and no other handler the block.
func (w *Window) onlyPair(block, handler *entry) bool {
	const near = 5 * clock.Milli
	// Wide bounds let a handler hold a block whose estimated end is after its own.
	rivals := w.queue[w.firstAfter(min(block.end, handler.end)-near):w.firstAfter(max(block.end, handler.end)+near)]
	return len(rivals) <= maxNear && !slices.ContainsFunc(rivals, func(e *entry) bool {
		switch {
		case e == block || e == handler || e.t == nil || e.isEtcd || e.t.Root.Kind != tree.KindTrace:
			return false
		case e.t.Root.Role.IsRequest():
			return isStorageOf(block, e)
		}
		return isStorageOf(e, handler)
	})
}
