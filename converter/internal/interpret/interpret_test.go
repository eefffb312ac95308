package interpret

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// span makes a span. Fields are keys and values in turn.
func span(kind tree.Kind, operation string, fields ...string) *tree.Span {
	s := &tree.Span{Kind: kind, Operation: operation}
	for pair := range slices.Chunk(fields, 2) {
		s.Fields = append(s.Fields, tree.Field{Key: pair[0], Value: pair[1]})
	}
	return s
}

func TestRequests(t *testing.T) {
	const controller = "kube-controller-manager/v1.30.0 (linux/amd64) kubernetes/7c48c2b/system:serviceaccount:kube-system:job-controller"
	for name, c := range map[string]struct {
		from tree.Emitter
		root *tree.Span
		want tree.Request
	}{
		"a block": {
			tree.Kubernetes,
			span(tree.KindTrace, "Update", "audit-id", "a1", "client", "10.0.0.7", "url", "/apis/batch/v1/namespaces/shop/jobs/nightly/status",
				"user-agent", controller, "verb", "PUT"),
			tree.Request{
				AuditID: "a1", Verb: "update", Path: "/apis/batch/v1/namespaces/shop/jobs/nightly/status", Address: "10.0.0.7",
				Resource: "jobs", Subresource: "status", Namespace: "shop", Name: "nightly", Client: "kube-controller-manager (job-controller)",
			},
		},
		"a block with the path in its name": {
			tree.Kubernetes, span(tree.KindTrace, "Delete /api/v1/namespaces/shop/pods"),
			tree.Request{Verb: "deletecollection", Path: "/api/v1/namespaces/shop/pods", Resource: "pods", Namespace: "shop"},
		},
		"a stream": {
			tree.Kubernetes, span(tree.KindAPI, "Get", "verb", "GET", "url", "/api/v1/namespaces/shop/pods/web/log", "code", "200", "user", "ann"),
			tree.Request{
				Verb: "get", Path: "/api/v1/namespaces/shop/pods/web/log", Resource: "pods", Subresource: "log", Namespace: "shop", Name: "web",
				User: "ann", Status: 200, Stream: true, Audit: &tree.Audit{},
			},
		},
		"layers": {
			tree.Kubernetes,
			span(tree.KindAPI, "Create", "verb", "POST", "url", "/api/v1/nodes", "name", "n1", "latency.total", "900", "latency.mutating-webhook", "700",
				"mutating-webhooks", "a,b", "failed-open-mutating-webhooks", "b", "latency.apf-queue-wait", "50", "fl_priorityandfairness", "1s",
				"fl_authorization", "2ms"),
			tree.Request{Verb: "create", Path: "/api/v1/nodes", Resource: "nodes", Name: "n1", Audit: &tree.Audit{
				Annotated: true, Mutators: []string{"a", "b"},
				Layers: []tree.Layer{
					{Name: "apf-queue-wait", Duration: 50}, {Name: "authorization", Duration: 2 * time.Millisecond},
					{Name: "mutating-webhook", Duration: 700, Webhook: "b"},
				},
			}},
		},
		"a warning of etcd's": {
			tree.Etcd,
			span(tree.KindRecord, "apply request took too long", "prefix", "read-only range ", "key", "/registry/services/specs/shop/web",
				"response", "range_response_count:3 size:4096"),
			tree.Request{
				Key: "/registry/services/specs/shop/web", Resource: "services", Namespace: "shop", Name: "web", Size: tree.Size{Keys: 3, Bytes: 4096},
			},
		},
		"a call to etcd": {
			tree.Etcd, span(tree.KindRequest, "/etcdserverpb.KV/Range", "remote", "127.0.0.1:49174", "response size", "38", "key", "/registry/minions/n1"),
			tree.Request{Key: "/registry/minions/n1", Resource: "nodes", Name: "n1", Address: "127.0.0.1", Size: tree.Size{Bytes: 38}},
		},
	} {
		trace := &tree.Trace{Emitter: c.from, Root: c.root}
		if Trace(trace); !reflect.DeepEqual(*trace.Request, c.want) {
			t.Errorf("%s: got %+v with %+v, want %+v", name, *trace.Request, trace.Request.Audit, c.want)
		}
	}
}

func TestCalls(t *testing.T) {
	const put = `header:<ID:8128035438587150431 > txn:<compare:<target:MOD key:"/k" mod_revision:41 > success:<request_put:<key:"/k" value_size:206 >> failure:<>>`
	for name, c := range map[string]struct {
		from tree.Emitter
		root *tree.Span
		want tree.Call
	}{
		"a page in etcd": {
			tree.Etcd, span(tree.KindRequest, "/etcdserverpb.KV/Range", "key", "/p/b", "request content", `key:"/p/b" range_end:"/p0" limit:500 revision:77 `),
			tree.Call{Key: "/p/b", RangeEnd: "/p0", HasLimit: true, Limit: 500, Revision: 77},
		},
		"a write that another member served": {
			tree.Etcd, span(tree.KindRecord, "apply request took too long", "key", "/k", "request", put),
			tree.Call{Key: "/k", IsTxn: true, Puts: true, Compared: 41, ValueSize: 206, Elsewhere: true},
		},
		"a page in the apiserver": {
			tree.Kubernetes, span(tree.KindTrace, "List(recursive=true) etcd3", "key", "/pods", "limit", "500", "continue", "eyJydiI6NzcsInN0YXJ0IjoiYiJ9"),
			tree.Call{Key: "/pods", HasLimit: true, Limit: 500, Revision: 77, Continue: "b"},
		},
		"a webhook": {tree.Kubernetes, span(tree.KindTrace, "Call mutating webhook", "webhook", "a.example.com"), tree.Call{Webhook: "a.example.com"}},
	} {
		Trace(&tree.Trace{Emitter: c.from, Root: c.root, Source: tree.Source{Member: "8e9e05c52164694d"}})
		if *c.root.Call != c.want {
			t.Errorf("%s: got %+v, want %+v", name, *c.root.Call, c.want)
		}
	}
}
