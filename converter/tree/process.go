package tree

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// A Process is one program on one node of one cluster, through its restarts. It
// can be compared, and is the same in every stage. An apiserver's own log and
// its audit log are of one process.
type Process struct {
	// Source has no Member: a log can tell that long after its first trace. Host is
	// the [Trace.Node], so an etcd member and the apiserver beside it have the same.
	// An apiserver has no pod here, since its audit log names none.
	Source
	// Log tells apart the processes that Source does not. For an apiserver it is the [Trace.Server].
	Log string
}

// Process returns the process that logged t.
func (t *Trace) Process() Process {
	p := Process{Source: t.Source}
	p.Member, p.Service, p.Host = "", t.Service(), t.Node()
	switch {
	case p.Service == kube.APIServer:
		p.Namespace, p.Pod, p.Container, p.Log = "", "", "", t.Server()
	case p.Pod == "" && (t.Source.Host == "" || t.Emitter == Etcd):
		p.Log = cmp.Or(t.Origin.SameAs, kube.ParseLogName(t.Origin.Log).AnyRun)
	}
	return p
}

// Service returns the name of the program that logged t, also for a trace made by hand.
func (t *Trace) Service() string {
	if t.Emitter == Etcd {
		return cmp.Or(t.Source.Service, kube.Etcd)
	}
	return cmp.Or(t.Source.Service, kube.APIServer)
}

// Node returns the node that logged t: by the other logs, by its wrapper, or else by a part of its path that is named like one.
func (t *Trace) Node() string {
	if t.Origin.Node != "" || t.Origin.SameAs != "" || t.Source.Host != "" || t.Source.Pod != "" {
		return cmp.Or(t.Origin.Node, t.Source.Host)
	}
	return kube.ParseLogName(t.Origin.Log).Node
}

// Server returns a name that the logs of one kube-apiserver share, or "" for any other program. Unless
// the other logs have told, that is its node, or else its pod, or else its path without the kind of log.
func (t *Trace) Server() string {
	switch {
	case t.Service() != kube.APIServer:
		return ""
	case t.Origin.SameAs != "":
		return t.Origin.SameAs
	}
	node, pod, container := t.Node(), t.Source.Pod, t.Source.Container
	// A node has one static pod, which is named for it, but it can host any number of others.
	host, _, _ := strings.Cut(node, ".")
	podsHost, _, _ := strings.Cut(strings.TrimPrefix(pod, kube.APIServer+"-"), ".")
	switch {
	case node != "" && (pod == "" || podsHost == host):
		return node
	case pod != "":
		return pod
	case container != "" && container != kube.APIServer:
		return kube.ParseLogName(t.Origin.Log).Place + ":" + container
	}
	return kube.ParseLogName(t.Origin.Log).Place
}
