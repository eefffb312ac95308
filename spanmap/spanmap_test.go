package spanmap

import (
	"testing"

	"go.opentelemetry.io/otel/attribute"

	"github.com/log2span/log2span/converter/tree"
)

// The spans themselves are compared with the command's in package export.
func TestResourcesOfAJoinedTrace(t *testing.T) {
	etcd := &tree.Trace{ID: tree.TraceID{1}, Emitter: tree.Etcd, Parent: tree.SpanID{1}, Root: &tree.Span{ID: tree.SpanID{2}}}
	api := &tree.Trace{ID: tree.TraceID{1}, Source: tree.Source{Host: "cp1"}, Root: &tree.Span{ID: tree.SpanID{1}}, Joined: []*tree.Trace{etcd}}
	spans := Spans(api, Options{Resource: []attribute.KeyValue{
		attribute.String("service.name", "mine"), attribute.String("host.name", "base"), attribute.Int("shard", 3),
	}})
	if len(spans) != 2 || spans[0].Parent().IsValid() || !spans[1].Parent().Equal(spans[0].SpanContext()) || !spans[1].SpanContext().IsSampled() {
		t.Fatalf("want a root and its sampled child, got %v", spans)
	}
	for i, want := range []string{"host.name=cp1,service.name=kube-apiserver,shard=3", "host.name=base,service.name=etcd,shard=3"} {
		if got := spans[i].Resource().String(); got != want {
			t.Errorf("span %d has the resource %s, want %s", i, got, want)
		}
	}
}
