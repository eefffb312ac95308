package klog

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

// serviceOf names the program that printed a trace. The trace's own name counts
// for more than a unit's, since k3s and its like run all in one process.
func serviceOf(root *tree.Span, from tree.Source) string {
	switch {
	case root.Role == kube.Scheduling:
		return kube.Scheduler
	case ofAPIServer(root):
		return format.ServerOf(from)
	}
	return cmp.Or(format.ComponentOf(from), from.Container, from.Service, kube.UnknownService)
}

// ofAPIServer reports whether a trace shows work that only an API server does.
func ofAPIServer(root *tree.Span) bool {
	// Any user of client-go has reflectors, but only the watch cache's have this name.
	return root.Role.OfAPIServer() || facts.AuditID(root) != "" || strings.HasPrefix(root.Field("name"), "storage/cacher.go:")
}
