package klog

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/emitter"
	"github.com/log2span/log2span/converter/tree"
)

// unknownService is OpenTelemetry's name for a program that nothing names.
const unknownService = "unknown_service"

// serviceOf names the program that printed a trace. The trace's own name counts
// for more than a unit's, since k3s and its like run all in one process.
func serviceOf(root *tree.Span, from tree.Source) string {
	named := cmp.Or(emitter.Component(from.Container), emitter.Component(from.Service), emitter.Component(from.Pod))
	inOwnNamespace := from.Namespace != "" && from.Namespace != "kube-system"
	switch {
	case strings.HasPrefix(root.Operation, "Scheduling"):
		return "kube-scheduler"
	case !ofAPIServer(root):
		return cmp.Or(named, from.Container, from.Service, unknownService)
	case strings.HasSuffix(named, "server"):
		return named
	case strings.HasSuffix(from.Container, "-apiserver"), inOwnNamespace && from.Container != "":
		return from.Container // an extension server, which prints the same traces
	}
	return "kube-apiserver"
}

// ofAPIServer reports whether a trace shows work that only an API server does.
func ofAPIServer(root *tree.Span) bool {
	first, _, _ := strings.Cut(root.Operation, " ")
	switch first {
	case "Get", "List", "Create", "Update", "Patch", "Delete", "WatchList", "SerializeObject", "WatchServer.HandleHTTP":
		return true
	case "Reflector": // any user of client-go, but only the watch cache's has this name
		return strings.HasPrefix(root.Field("name"), "storage/cacher.go:")
	case "Call":
		return strings.HasSuffix(root.Operation, "webhook")
	case "allocate":
		return strings.Contains(root.Operation, "ClusterIP")
	}
	return root.Field("audit-id") != "" || strings.Contains(root.Operation, "etcd") || strings.HasPrefix(first, "cacher")
}
