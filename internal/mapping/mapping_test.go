package mapping

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/log2span/log2span/converter/tree"
)

func fields(pairs ...string) []tree.Field {
	var out []tree.Field
	for pair := range slices.Chunk(pairs, 2) {
		out = append(out, tree.Field{Key: pair[0], Value: pair[1]})
	}
	return out
}

func exact(ns int64) tree.Time { return tree.Time{At: ns, Min: ns, Max: ns} }

func spans(t *tree.Trace, opts Options) []Span {
	var out []Span
	New(opts).Spans(t, func(s *Span) {
		kept := *s
		kept.Attrs, kept.Links = slices.Clone(s.Attrs), slices.Clone(s.Links)
		out = append(out, kept)
	})
	return out
}

// describe spells attributes so that their types show.
func describe(attrs []Attr) string {
	var parts []string
	for _, a := range attrs {
		switch a.Type {
		case String:
			parts = append(parts, fmt.Sprintf("%s=%q", a.Key, a.Str))
		case Int:
			parts = append(parts, fmt.Sprintf("%s=%d", a.Key, a.Int))
		case Bool:
			parts = append(parts, fmt.Sprintf("%s=%t", a.Key, a.Int != 0))
		}
	}
	return strings.ReplaceAll(strings.Join(parts, " "), "log2span.", ".")
}

func TestName(t *testing.T) {
	for _, c := range []struct{ operation, url, want string }{
		{"Get", "/api/v1/namespaces/shop/pods/web-1", "Get pods"},
		{"Patch", "/apis/apps/v1/namespaces/shop/deployments/web/status", "Patch deployments/status"},
		{"List", "/api/v1/nodes", "List nodes"},
		{"Get", "/api/v1/namespaces/shop", "Get namespaces"},
		{"Update", "/api/v1/namespaces/shop/finalize", "Update namespaces/finalize"},
		{"List", "/api/v1/watch/namespaces/shop/pods", "List pods"},
		{"Get", "/api/v1/nodes/a/proxy/logs/x", "Get nodes/proxy"},
		{"Get", "/healthz", "Get"},
		{"Get", "", "Get"},
		{"SerializeObject", "/api/v1/pods", "SerializeObject"},
		{"List(recursive=true) etcd3", "", "List(recursive=true) etcd3"},
		{"Create /api/v1/namespaces/shop/events", "", "Create events"},
		{"GuaranteedUpdate etcd3: *core.Pod", "", "GuaranteedUpdate etcd3"},
		{"List etcd3: key=/pods/shop, resourceVersion=, limit: 500, continue: abc", "", "List etcd3"},
		{"cacher *core.Pod: List", "", "cacher List"},
		{"Scheduling shop/web-1", "", "Scheduling"},
		{"Reflector k8s.io/client-go/informers/factory.go:133 ListAndWatch", "", "Reflector ListAndWatch"},
		{"Listed 12 items from cache", "", "Listed N items from cache"},
		{"Writing http response done (3000 items)", "", "Writing http response done (N items)"},
		{"get key's previous created_revision and leaseID", "", "get key's previous created_revision and leaseID"},
		{"", "", "unnamed"},
		{"bad \xff", "", `bad \xff`},
	} {
		if got := Name(&tree.Span{Kind: tree.KindTrace, Operation: c.operation, Fields: fields("url", c.url)}); got != c.want {
			t.Errorf("%q with url %q is named %q, want %q", c.operation, c.url, got, c.want)
		}
	}
}

func apiRequest() *tree.Trace {
	step := &tree.Span{ID: tree.SpanID{3}, Kind: tree.KindStep, Operation: "Txn call failed", Start: exact(20), End: exact(50),
		Error: "context deadline exceeded", Fields: fields("len", "12", "firstWrite", "false", "size", "big")}
	nested := &tree.Span{ID: tree.SpanID{2}, Kind: tree.KindNested, Operation: "Create etcd3", Start: exact(10),
		End: tree.Time{At: 60, Min: 55, Max: 90}, Children: []*tree.Span{step}}
	return &tree.Trace{ID: tree.TraceID{1}, Emitter: tree.Kubernetes, ZoneAssumed: true, Evidence: "audit-id", Parent: tree.SpanID{9},
		Origin: tree.Origin{File: "api.log", Line: 7},
		Root: &tree.Span{ID: tree.SpanID{1}, Kind: tree.KindTrace, Operation: "List", Number: "42", End: exact(100), Incomplete: true,
			Children: []*tree.Span{nested},
			Fields:   fields("name", "1", "url", "/api/v1/pods", "protocol", "HTTP/2.0", "verb", "LIST", "client", "::1")}}
}

func etcdRequest() *tree.Trace {
	step := &tree.Span{Kind: tree.KindStep, Operation: "compare", End: exact(5)}
	main := &tree.Span{Kind: tree.KindTrace, Operation: "range", Number: "7", End: exact(8), Ambiguous: true,
		Fields: fields("range_begin", "/a\x00", "response_count", "2", "read_only", "true"), Children: []*tree.Span{step}}
	return &tree.Trace{Emitter: tree.Etcd, Evidence: "key+time", Aligned: -3, Root: &tree.Span{Kind: tree.KindRequest,
		Operation: "/etcdserverpb.KV/Range", End: exact(9), Fields: fields("remote", "[::1]:4000"), Children: []*tree.Span{main}}}
}

func TestSpans(t *testing.T) {
	got := append(spans(apiRequest(), Options{}), spans(etcdRequest(), Options{})...)
	want := []struct {
		name   string
		kind   Kind
		parent byte
		attrs  string
	}{
		{"List pods", Server, 9, `.kind="trace" .operation="List" .id="42" .uncertainty_ns=0 .unaccounted_ns=50 .incomplete=true .zone_assumed=true ` +
			`url.path="/api/v1/pods" client.address="::1" network.protocol.version="2" http.request.method="GET" ` +
			`name="1" url="/api/v1/pods" protocol="HTTP/2.0" verb="LIST" client="::1"`},
		{"Create etcd3", Client, 1, `.kind="nested" .operation="Create etcd3" .uncertainty_ns=30 .unaccounted_ns=20 .end_estimated=true db.system.name="etcd"`},
		{"Txn call failed", Internal, 2, `.kind="step" .operation="Txn call failed" .uncertainty_ns=0 error.type="timeout" len=12 firstWrite=false size="big"`},
		{"etcdserverpb.KV/Range", Server, 0, `.kind="request" .operation="/etcdserverpb.KV/Range" .uncertainty_ns=0 .join="key+time" .aligned_ns=-3 ` +
			`rpc.system.name="grpc" rpc.method="etcdserverpb.KV/Range" client.port=4000 client.address="::1" remote="[::1]:4000"`},
		{"range", Internal, 0, `.kind="trace" .operation="range" .id="7" .uncertainty_ns=0 .unaccounted_ns=3 .ambiguous=true .join="key+time" .aligned_ns=-3 ` +
			`range_begin="/a\\x00" response_count=2 read_only=true`},
		{"compare", Internal, 0, `.kind="step" .operation="compare" .uncertainty_ns=0`},
	}
	if len(got) != len(want) {
		t.Fatalf("got %d spans, want %d", len(got), len(want))
	}
	for i, w := range want {
		if g := got[i]; g.Name != w.name || g.Kind != w.kind || g.Parent[0] != w.parent || describe(g.Attrs) != w.attrs {
			t.Errorf("got  %s %d %d %s\nwant %s %d %d %s", g.Name, g.Kind, g.Parent[0], describe(g.Attrs), w.name, w.kind, w.parent, w.attrs)
		}
		if failed := got[i].Error != ""; failed != (w.name == "Txn call failed") {
			t.Errorf("%s has the error %q", w.name, got[i].Error)
		}
	}
}

func TestShiftAndOrigin(t *testing.T) {
	trace := apiRequest()
	trace.Root.Links = []tree.Link{{Trace: trace.ID, Reason: "origin"}}
	root := spans(trace, Options{Shift: time.Hour, Origin: true})[0]
	if root.Start != int64(time.Hour) || root.End != int64(time.Hour)+100 {
		t.Errorf("shifted to [%d, %d]", root.Start, root.End)
	}
	for _, want := range []string{`.original_start="1970-01-01T00:00:00Z"`, `log.file.path="api.log" .line=7`} {
		if got := describe(root.Attrs); !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if root.Trace == trace.ID || root.Trace == spans(trace, Options{Shift: time.Hour + time.Second})[0].Trace {
		t.Error("copies with different shifts share a trace ID")
	}
	if root.Links[0].Trace != root.Trace {
		t.Error("a link points to the trace that was not shifted")
	}
}

func TestKeysAreUniqueAndBounded(t *testing.T) {
	root := &tree.Span{Kind: tree.KindStep, Links: make([]tree.Link, MaxLinks+2),
		Fields: fields("log2span.join", "forged", "", "empty", "a\x00", "1", `a\x00`, "2", "field.", "3")}
	for i := range 200 {
		root.Fields = append(root.Fields, tree.Field{Key: fmt.Sprint("k", i)})
	}
	s := spans(&tree.Trace{Root: root}, Options{})[0]
	seen := map[string]bool{}
	for _, a := range s.Attrs {
		if seen[a.Key] || a.Key == "" || a.Key == "log2span.join" {
			t.Errorf("bad key %q", a.Key)
		}
		seen[a.Key] = true
	}
	if len(s.Attrs) != MaxAttrs || s.DroppedAttrs != 3+205-MaxAttrs || len(s.Links) != MaxLinks || s.DroppedLinks != 2 {
		t.Errorf("%d attributes and %d dropped, %d links and %d dropped", len(s.Attrs), s.DroppedAttrs, len(s.Links), s.DroppedLinks)
	}
}

func TestClean(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "abcdefgh", "\x7f", "µ", "世", "😀", "\ufffd", "\x00", "\xff"}
	spell := strings.NewReplacer("\x00", `\x00`, "\xff", `\xff`)
	for range 5000 {
		var in string
		for range random.IntN(10) {
			in += pieces[random.IntN(len(pieces))]
		}
		const limit = 24
		got, whole := clean(in, limit), spell.Replace(in)
		head, cut := strings.CutSuffix(got, ellipsis)
		if !utf8.ValidString(got) || len(got) > limit || cut != (len(whole) > limit) || !strings.HasPrefix(whole, head) || !cut && got != whole {
			t.Fatalf("clean(%q) = %q", in, got)
		}
	}
}

func TestResource(t *testing.T) {
	m := New(Options{
		Defaults:  []Attr{{Key: "host.name", Str: "laptop"}, {Key: "env", Str: "prod"}, {Key: ServiceName, Str: "all"}},
		Overrides: []Attr{{Key: "k8s.pod.name", Str: "mine"}, {Key: ServiceName, Str: "all"}},
	})
	got := describe(m.Resource(Source(&tree.Trace{Emitter: tree.Etcd, Source: tree.Source{Host: "cp1", Pod: "etcd-cp1", Member: "8e9e"}})))
	if want := `service.name="etcd" host.name="cp1" env="prod" k8s.pod.name="mine" etcd.member.id="8e9e"`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMappingDoesNotAllocate(t *testing.T) {
	m, api, etcd := New(Options{}), apiRequest(), etcdRequest()
	api.Root.Children[0].Children[0].Fields[2].Value = "1"
	etcd.Main().Fields[0].Value = "/a"
	if n := testing.AllocsPerRun(10, func() { m.Spans(api, func(*Span) {}); m.Spans(etcd, func(*Span) {}) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
