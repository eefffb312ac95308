// Package facts states, and answers, what a trace is: the role of each span, the
// event that it may be, the request behind it and the process that logged it.
package facts

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// RoleOf returns the role of a span as far as its name tells, if none has been stated.
func RoleOf(s *tree.Span) kube.Role {
	if s.Role != kube.Unset || s.Kind == tree.KindStep {
		return s.Role
	}
	return kube.TraceRole(s.Operation)
}

// CountSpans counts s and its descendants.
func CountSpans(s *tree.Span) int {
	n := 1
	for _, c := range s.Children {
		n += CountSpans(c)
	}
	return n
}

// Path returns the URL path of an API request, or "" for any other span.
func Path(s *tree.Span) string {
	if !RoleOf(s).IsRequest() {
		return ""
	}
	if _, path, inName := strings.Cut(s.Operation, " "); inName { // up to Kubernetes 1.15
		return path
	}
	return s.Field("url")
}

// AuditID returns the ID of the API request that s is part of, or "".
func AuditID(s *tree.Span) string { return s.Field("audit-id") }

// Key returns the etcd key that a span of either program shows, or "".
func Key(s *tree.Span) string { return cmp.Or(s.Field("key"), s.Field("range_begin")) }

// IsStream reports whether t lasts for as long as its client likes, as a watch,
// "kubectl logs -f", any upgraded connection or a profile does.
func IsStream(t *tree.Trace) bool {
	s := t.Root
	if t.Emitter != tree.Kubernetes {
		return false
	}
	if verb := s.Field("verb"); verb == "WATCH" || verb == "CONNECT" || RoleOf(s) == kube.WatchStream {
		return true
	}
	return s.Field("code") == "101" || s.Field("hijacked") == "true" || kube.IsLongRunning(cmp.Or(Path(s), s.Field("url")))
}

// A Process is one program on one node of one cluster, through its restarts. It
// can be compared, and is the same in every stage. An apiserver's own log and
// its audit log are of one process.
type Process struct {
	// Source has no Member: a log can tell that long after its first trace. Host is
	// the [Node], so an etcd member and the apiserver beside it have the same.
	// An apiserver has no pod here, since its audit log names none.
	tree.Source
	// Log tells apart the processes that Source does not. For an apiserver it is the [Server].
	Log string
}

// ProcessOf returns the process that logged t.
func ProcessOf(t *tree.Trace) Process {
	p := Process{Source: t.Source}
	p.Member, p.Service, p.Host = "", Service(t), Node(t)
	switch {
	case p.Service == kube.APIServer:
		p.Namespace, p.Pod, p.Container, p.Log = "", "", "", Server(t)
	case p.Pod == "" && (t.Source.Host == "" || t.Emitter == tree.Etcd):
		p.Log = cmp.Or(t.Origin.SameAs, namesOf(t.Origin.Log).anyRun)
	}
	return p
}

// Service returns the name of the program that logged t, also for a trace made by hand.
func Service(t *tree.Trace) string {
	if t.Emitter == tree.Etcd {
		return cmp.Or(t.Source.Service, kube.Etcd)
	}
	return cmp.Or(t.Source.Service, kube.APIServer)
}
