package redact

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// expand replaces each «name» in want with its hash.
func expand(r *Redactor, want string) string {
	return regexp.MustCompile(`«[^»]*»`).ReplaceAllStringFunc(want, func(s string) string { return r.name(s[len("«") : len(s)-len("»")]) })
}

// bare removes the marks, which gives the text before redaction.
func bare(want string) string { return regexp.MustCompile(`[«»]`).ReplaceAllString(want, "") }

func TestFields(t *testing.T) {
	r := New("")
	for from, cases := range map[tree.Emitter][][2]string{
		tree.Kubernetes: {
			{"url", "/api/v1/namespaces/«shop»/pods/«web-1»/status"},
			{"url", "/apis/example.com/v1beta1/widgets/«pods»"},
			{"url", "/api/v1/namespaces/«shop»"},
			{"url", "/api/v1/nodes/«n1»/proxy/«logs»/«alice»"},
			{"url", "/api/v1/nodes/«n1»/«alice»"},
			{"url", "/«users»/«alice»"},
			{"url", "/debug/pprof/«profile»"}, {"hijacked", "true"}, {"mutating-webhooks", "«a.example.com»,«b.example.com»"},
			{"subresource", "status"}, {"subresource", "«acme_orders»"},
			{"version", "v1.30.1"}, {"version", "v1.31.0-rc.1"}, {"version", "v1.30.1+k3s1"}, {"version", "«acme»"},
			{"key", "/pods/«shop»/«web-1»"},
			{"key", "/services/specs/«shop»/«web»"},
			{"key", "/example.com/widgets/«shop»/«w»"},
			{"key", "/masterleases/«10.0.0.1»"},
			{"name", "«1234»"}, {"namespace", "«shop»"}, {"namespace", ""}, {"ID", "«shop»/«web-1»"},
			{"client", "«::1»"}, {"client", "«10.0.0.1»"},
			{"continue", "«eyJ2IjoibWV0YSJ9»"},
			{"audit-id", "12def774-6021-487f-a574-4ebb23d2f5db"}, {"audit-id", "«alice-1»"},
			{"user-agent", "kubelet/v1.28.13 (linux/amd64) kubernetes/024ab2a"},
			{"user-agent", "kube-controller-manager/v1.28.13 (linux/amd64) kubernetes/024ab2a/«system:serviceaccount:shop:deployer»"},
			{"user-agent", "«shop-operator»/v0.1.0 (linux/amd64)"},
			{"user-agent", "«Alice's script»"},
			{"accept", "application/json;as=Table;v=v1;g=meta.k8s.io,application/json, */*"},
			{"accept", "«application/json,name:alice»"},
			{"resource", "/v1, Resource=pods"}, {"resource", "leases.coordination.k8s.io"}, {"type", "*core.Pod"}, {"verb", "PUT"},
			{"verb", "«PUT,user:alice»"},
			{"webhook", "«policy.example.com»"},
			{"len", "851"}, {"err", "<nil>"},
			{"err", `Operation cannot be fulfilled on leases.coordination.k8s.io "«lock»": the object has been modified; please try again`},
			{"err", `failed calling webhook "«policy.example.com»": dial tcp «10.0.0.7»:443: connect: connection refused`},
			{"err", `StorageError: invalid object, Code: 4, Key: /registry/pods/«shop»/«web-1», «alice» is forbidden`},
			{"err", `secrets "«key»" not found`},
			{"tenant", "«alice»"}, {"tenant", "«1000»"},
		},
		tree.Etcd: {
			{"key", "/registry/pods/«shop»/«web-1»"},
			{"key", "/«acme»/secrets/«shop»/«token»"},
			{"key", "/«customers»/«alice»"},
			{"key", "«alice»"},
			{"key", "compact_rev_key"},
			{"range_begin", "/registry/pods/«shop»/«web-1»\x00"},
			{"range_begin", "/registry/pods/"},
			{"range_end", "/registry/pods/«shop»0"},
			{"range_end", "/registry/pods0"},
			{"remote", "«127.0.0.1»:4000"},
			{"response type", "/etcdserverpb.KV/Txn"},
			{"request content", `compare:<target:MOD key:"/registry/leases/«shop»/«lock»" mod_revision:7 > success:<request_put:<key:"/registry/leases/«shop»/«lock»" value_size:9 >> failure:<>`},
			{"request", `key:"/registry/pods/«shop»/«web-1»\x00" range_end:"/registry/pods/«shop»0" limit:500 `},
			{"request", `header:<ID:1 username:"«alice»" > auth_user_add:<name:«ADMIN»>`},
			{"response", "range_response_count:1 size:768"}, {"response", "error:context canceled"},
			{"prefix", "read-only range "}, {"expected-duration", "100ms"}, {"current-db-size", "10 MB"}, {"leader", "8e9e05c52164694d"},
			{"path", "«/var/lib/etcd-acme/member»"},
		},
	} {
		for _, c := range cases {
			if got, want := r.field(tree.Field{Key: c[0], Value: bare(c[1])}, from), expand(r, c[1]); got != want {
				t.Errorf("%s: %q\n got %q\nwant %q", c[0], c[1], got, want)
			}
		}
	}
}

func TestOperations(t *testing.T) {
	r := New("")
	for _, c := range []string{
		"GuaranteedUpdate etcd3", "List(recursive=true) etcd3", "range keys from in-memory index tree", "marshal mvccpb.KeyValue",
		"GuaranteedUpdate etcd3: *core.Pod", "cacher *core.Pod: List", "Listed 12 items from cache",
		"Get /api/v1/namespaces/«shop»/pods/«web: 1»",
		"List etcd3: key=/pods/«shop», resourceVersion=, limit: 500, continue: «eyJ2»",
		"Scheduling «shop»/«web»",
		`Reconcile "«alice»" on «10.0.0.1»`,
	} {
		if got, want := r.operation(bare(c)), expand(r, c); got != want {
			t.Errorf("%q\n got %q\nwant %q", c, got, want)
		}
	}
}

func TestTraceIsCopied(t *testing.T) {
	step := &tree.Span{Kind: tree.KindStep, Error: `"web" not found`, Fields: []tree.Field{{Key: "web-1.shop", Value: "x"}}}
	joined := &tree.Trace{Root: &tree.Span{Children: []*tree.Span{step}}, Origin: tree.Origin{Log: "acme/etcd", File: "acme/etcd.log", Line: 3, Node: "cp1", SameAs: "acme/other"},
		Source: tree.Source{Service: "etcd", Host: "cp1", Namespace: "shop", Pod: "etcd-cp1", Container: "acme"}}
	r := New("")
	got := r.Trace(&tree.Trace{Root: &tree.Span{}, Joined: []*tree.Trace{joined}}).Joined[0]

	if want := (tree.Source{Service: "etcd", Host: r.name("cp1"), Namespace: r.name("shop"), Pod: r.name("etcd-cp1"), Container: r.name("acme")}); got.Source != want {
		t.Errorf("source %+v", got.Source)
	}
	if want := (tree.Origin{Log: r.name("acme/etcd"), File: r.name("acme/etcd.log"), Line: 3, Node: r.name("cp1"), SameAs: r.name("acme/other")}); got.Origin != want {
		t.Errorf("origin %+v", got.Origin)
	}
	if s := got.Root.Children[0]; s.Error != expand(r, `"«web»" not found`) || s.Fields[0].Key != r.name("web-1.shop") {
		t.Errorf("step %+v", s)
	}
	if step.Error != `"web" not found` || step.Fields[0].Value != "x" || joined.Source.Host != "cp1" {
		t.Error("the original was changed")
	}
}

func TestHashes(t *testing.T) {
	plain := New("").name("shop")
	if plain != New("").name("shop") || plain == New("secret").name("shop") || plain == New("").name("shoq") || len(plain) != 13 {
		t.Errorf("the hash %q must depend on the name and the key, and on nothing else", plain)
	}
}

func TestTypedFactsAreHidden(t *testing.T) {
	trace := &tree.Trace{Emitter: tree.Kubernetes, Root: &tree.Span{
		Kind: tree.KindAPI, Operation: "Update",
		Fields: []tree.Field{
			{Key: "verb", Value: "PUT"}, {Key: "url", Value: "/api/v1/namespaces/secret-ns/pods/secret-pod"}, {Key: "code", Value: "504"},
			{Key: "user", Value: "secret-user"}, {Key: "user-agent", Value: "secret-tool/v1"}, {Key: "client", Value: "secret-host"},
			{Key: "mutating-webhooks", Value: "secret-hook"}, {Key: "latency.mutating-webhook", Value: "700"},
		},
		Children: []*tree.Span{{Kind: tree.KindNested, Operation: "GuaranteedUpdate etcd3", Fields: []tree.Field{{Key: "key", Value: "/pods/secret-ns/secret-pod"}}}},
	}}
	converter.Interpret(trace)
	r := New("key")
	hidden := r.Trace(trace)
	got := hidden.Request
	if all := fmt.Sprint(*got, *got.Audit, *hidden.Root.Children[0].Call); strings.Contains(all, "secret") {
		t.Errorf("a name is left in %s", all)
	}
	if got.Verb != "update" || got.Resource != "pods" || got.Status != 504 || got.Namespace != r.Name("secret-ns") || got.Audit.Layers[0].Webhook != r.Name("secret-hook") {
		t.Errorf("facts were lost: %+v with %+v", got, got.Audit)
	}
	if trace.Request.User != "secret-user" {
		t.Errorf("the original was changed: %+v", trace.Request)
	}
}
