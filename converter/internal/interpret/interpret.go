// Package interpret turns what a trace was printed as, its names and the text of its
// fields, into typed facts: the role of each span, the request, and any event.
// The formats call it, so that no later stage has to read that text.
package interpret

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Trace sets the roles that t's spans lack, and replaces its request and its calls.
func Trace(t *tree.Trace) {
	if t.Root.Role == kube.Unset {
		Roles(t.Root)
		if t.Event == nil && (t.Emitter == tree.Etcd || t.Root.Kind == tree.KindEvent) {
			t.Event = eventOf(t.Main())
		}
	}
	if t.Root.Kind != tree.KindEvent || t.Event != nil && t.Event.Kind == kube.RequestFailed {
		setRequest(t)
	}
}
