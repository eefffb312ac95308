package mapping

import (
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/log2span/log2span/converter/tree"
)

// ServiceName is the one resource attribute that [Options] cannot set: a
// single name would merge etcd and the apiserver into one service.
const ServiceName = string(semconv.ServiceNameKey)

// Source returns the process that wrote t, with its service always named.
// Traces with equal sources share a resource.
func Source(t *tree.Trace) tree.Source {
	src := t.Source
	src.Service = t.Service()
	return src
}

// Resource returns the resource attributes for a result of [Source]. All are strings.
func (m *Mapper) Resource(src tree.Source) []Attr {
	attrs := []Attr{{Key: ServiceName, Str: clean(src.Service, MaxValue)}}
	shown := []Attr{
		{Key: string(semconv.K8SClusterNameKey), Str: src.Cluster},
		{Key: string(semconv.HostNameKey), Str: src.Host},
		{Key: string(semconv.K8SNamespaceNameKey), Str: src.Namespace},
		{Key: string(semconv.K8SPodNameKey), Str: src.Pod},
		{Key: string(semconv.K8SContainerNameKey), Str: src.Container},
		{Key: "etcd.member.id", Str: src.Member},
	}
	for _, layer := range [][]Attr{m.opts.Defaults, shown, m.opts.Overrides} {
		for _, a := range layer {
			if a.Str == "" || a.Key == ServiceName {
				continue
			}
			a = Attr{Key: clean(a.Key, maxKey), Str: clean(a.Str, MaxValue)}
			if i := indexOf(attrs, a.Key); i >= 0 {
				attrs[i] = a
			} else {
				attrs = append(attrs, a)
			}
		}
	}
	return attrs
}
