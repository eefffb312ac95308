package model_test

import (
	"math/rand/v2"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestKeysAndURLsAgree(t *testing.T) {
	for _, c := range [][4]string{
		{"/api/v1/namespaces/shop/pods/web", "/registry/pods/shop/web", "pods", "/pods/shop"},
		{"/api/v1/nodes/n1/status", "/registry/minions/n1", "nodes", "/minions"},
		{"/api/v1/namespaces/shop/endpoints/web", "/registry/services/endpoints/shop/web", "endpoints", "/services/endpoints/shop"},
		{"/apis/coordination.k8s.io/v1/namespaces/a/leases/b", "/kubernetes.io/leases/a/b", "leases", "/leases/a"},
		{"/apis/apps/v1/deployments", "/registry/deployments/", "deployments", "/deployments"},
		{"/apis/example.com/v1/namespaces/a/widgets", "/registry/example.com/widgets/a/", "widgets", "/example.com/widgets/a"},
		{"", "/ledger/accounts/7/balance", "", "/ledger/accounts/"},
	} {
		described := []model.Description{model.Describe(built.Trace(tree.Etcd, "a", built.Span(tree.KindTrace, "range", 0, 1, "range_begin", c[1])))}
		if c[0] != "" {
			described = append(described, model.Describe(built.Trace(tree.Kubernetes, "api", built.Span(tree.KindTrace, "Get", 0, 1, "url", c[0]))))
		}
		for _, d := range described {
			if d.Resource != c[2] || d.KeyPrefix != c[3] {
				t.Errorf("%s: resource %q, prefix %q; want %q", d.Object, d.Resource, d.KeyPrefix, c[2:])
			}
		}
	}
}

// A track gives what a set of instants would.
func TestTrack(t *testing.T) {
	const size = 64
	random := rand.New(rand.NewPCG(1, 1))
	bitsOf := func(track model.Track) (bits uint64) {
		for i, v := range track {
			if v.Length() <= 0 || i > 0 && v.Start <= track[i-1].End {
				t.Fatalf("%v is not sorted and apart", track)
			}
			bits |= (1<<v.Length() - 1) << v.Start
		}
		return bits
	}
	some := func() (track model.Track, bits uint64) {
		for range random.IntN(8) {
			start := random.Int64N(size - 8)
			v := model.Interval{Start: start, End: start + random.Int64N(8)}
			track.Add(v)
			bits |= (1<<v.Length() - 1) << v.Start
		}
		return track, bits
	}
	for range 2000 {
		a, x := some()
		b, y := some()
		if bitsOf(a) != x || bitsOf(model.Union(a, b)) != x|y || bitsOf(a.And(b)) != x&y || bitsOf(a.Without(b)) != x&^y || bitsOf(a) != x {
			t.Fatalf("%v and %v", a, b)
		}
	}
}
