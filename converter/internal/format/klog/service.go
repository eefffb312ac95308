package klog

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// serviceOf names the program that printed a trace. The trace's own name counts
// for more than a unit's, since k3s and its like run all in one process.
func serviceOf(t *tree.Trace) string {
	from := t.Source
	switch {
	case t.Root.Role == kube.Scheduling:
		return kube.Scheduler
	case ofAPIServer(t):
		return format.ServerOf(from)
	}
	return cmp.Or(format.ComponentOf(from), from.Container, from.Service, kube.UnknownService)
}

// ofAPIServer reports whether a trace shows work that only an API server does.
func ofAPIServer(t *tree.Trace) bool {
	// Any user of client-go has reflectors, but only the watch cache's have this name.
	return t.Root.Role.OfAPIServer() || t.Request.AuditID != "" || strings.HasPrefix(t.Request.Name, "storage/cacher.go:")
}
