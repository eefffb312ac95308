package format

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// ComponentOf returns the Kubernetes program that a line's envelope or path names, or "".
func ComponentOf(from tree.Source) string {
	return cmp.Or(kube.Component(from.Container), kube.Component(from.Service), kube.Component(from.Pod))
}

// ServerOf names the API server behind a line that only an API server prints.
func ServerOf(from tree.Source) string {
	inOwnNamespace := from.Namespace != "" && from.Namespace != "kube-system"
	switch named := ComponentOf(from); {
	case strings.HasSuffix(named, "server"):
		return named
	case strings.HasSuffix(from.Container, "-apiserver"), inOwnNamespace && from.Container != "":
		return from.Container // an extension server, which prints the same lines
	}
	return kube.APIServer
}
