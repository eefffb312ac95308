package analysis

import (
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

type (
	traces = []*tree.Trace
	times  = map[Cause]int64
)

func webhook(from, to int64, answered bool) *tree.Span {
	call := span(tree.KindNested, "Call validating webhook", from, to, "webhook", "policy.example.com")
	if answered {
		call.Children = []*tree.Span{span(tree.KindStep, "Request completed", from, to)}
	}
	return call
}

func list(from, to int64, children ...*tree.Span) *tree.Trace {
	return trace(tree.Kubernetes, "api", span(tree.KindTrace, "List", from, to, "url", "/api/v1/namespaces/shop/pods", "user-agent", "backup/1"), children...)
}

func storageList(from, to int64) *tree.Span {
	return span(tree.KindNested, "List(recursive=true) etcd3", from, to, "key", "/pods/shop")
}

func TestCauses(t *testing.T) {
	const (
		sync    = "slow fdatasync"
		compact = "finished scheduled compaction"
		defrag  = "finished defragmenting directory"
		bolt    = "range keys from bolt db"
	)
	for name, c := range map[string]struct {
		traces traces
		want   times
	}{
		"raft alone is not disk":         {traces{write("a", stepRaft, 0, 900)}, times{Raft: 900}},
		"only the time of a sync is":     {traces{write("a", stepRaft, 0, 2000), record("a", sync, 500, 2000)}, times{Raft: 500, WALSync: 1500}},
		"a sync counts without requests": {traces{record("a", sync, 0, 1500)}, times{WALSync: 1500}},
		"another member's sync that released the wait": {
			traces{write("a", stepRaft, 0, 1520), record("b", sync, 0, 1500)}, times{WALSync: 1500},
		},
		"another member's sync that did not": {traces{write("a", stepRaft, 0, 5000), record("b", sync, 1000, 2500)}, times{Raft: 5000}},
		"writes queue behind one that is applied": {
			traces{write("a", stepRaft, 0, 400), write("a", "compare", 100, 400)}, times{Raft: 100, Backend: 300},
		},
		"but not on another member": {traces{write("a", stepRaft, 0, 400), write("b", "compare", 200, 400)}, times{Raft: 300, Backend: 100}},

		"an election that delayed nothing": {traces{elected(0), write("a", stepRaft, 100, 400)}, times{Raft: 300}},
		"an election during a wait":        {traces{elected(1000), read("a", agree, 0, 1010)}, times{LeaderChange: 1010}},
		"a wait that went on after it":     {traces{elected(750), read("a", agree, 0, 3000)}, times{LeaderChange: 1000, Raft: 2000}},
		"a write lost with the leader":     {traces{elected(750), failed(update(0, 7000))}, times{LeaderChange: 7000}},

		"a compaction that overlaps nothing": {traces{record("a", compact, 0, 900), write("a", stepRaft, 1000, 1300)}, times{Raft: 300}},
		"a wait during a compaction":         {traces{record("a", compact, 0, 900), write("a", "compare", 200, 800)}, times{Compaction: 600}},
		"a wait that began before it":        {traces{record("a", compact, 300, 900), write("a", stepRaft, 0, 900)}, times{Raft: 900}},
		"a compaction on another member":     {traces{record("b", compact, 0, 900), write("a", stepRaft, 200, 800)}, times{Raft: 600}},
		"an idle defragmentation":            {traces{record("a", defrag, 0, 9000)}, times{}},
		"a defragmentation, from outside":    {traces{record("a", defrag, 0, 3000), get(1000, 3010)}, times{Defragmentation: 2000}},

		"a large read":                  {traces{read("a", bolt, 0, 700, "response_count", "9000")}, times{LargeRead: 700}},
		"a large read that only waited": {traces{read("a", agree, 0, 700, "response_count", "9000")}, times{Raft: 700}},
		"a small read in the store":     {traces{read("a", stepIndex, 0, 700, "response_count", "1")}, times{Backend: 700}},
		"a list of unknown size":        {traces{list(0, 900, storageList(0, 900))}, times{SlowList: 900}},
		"a list among stuck calls":      {traces{list(0, 900, storageList(0, 900)), get(0, 900)}, times{EtcdWait: 900}},
		"a list that etcd found large": {
			traces{list(0, 900, storageList(0, 900)), read("a", bolt, 5000, 5200, "response_count", "9000")}, times{LargeRead: 1100},
		},
		"a response": {traces{list(0, 900, span(tree.KindStep, "Writing http response done", 0, 900))}, times{Response: 900}},

		"a webhook inside an update": {traces{trace(tree.Kubernetes, "api", span(tree.KindTrace, "Update", 0, 1000),
			span(tree.KindStep, "About to Encode", 0, 800), webhook(0, 800, true), span(tree.KindStep, "Txn call completed", 800, 1000),
		)}, times{Webhook: 800, EtcdWait: 200}},
		"a webhook printed apart, before 1.26": {traces{
			api("Create", "Object stored in database", 0, 900), trace(tree.Kubernetes, "api", webhook(0, 900, true)),
		}, times{Webhook: 900}},

		"etcd under its request counts once": {traces{join(get(0, 1000), read("a", agree, 0, 1000))}, times{Raft: 1000}},
		"and also when it is not joined":     {traces{get(0, 1000), read("a", agree, 0, 1000)}, times{Raft: 1000}},
		"and on a clock that is 3 s ahead": {
			traces{join(get(0, 1200), read("a", agree, 3000, 4200)), record("a", sync, 3000, 4200)}, times{WALSync: 2400},
		},
		"a gap stays a gap":       {traces{trace(tree.Kubernetes, "api", span(tree.KindTrace, "Create", 0, 900))}, times{Unexplained: 900}},
		"unless a stall fills it": {traces{trace(tree.Kubernetes, "api", span(tree.KindTrace, "Create", 0, 900)), get(0, 900)}, times{EtcdWait: 900}},
		"a scheduler's block":     {traces{trace(tree.Kubernetes, "s", span(tree.KindTrace, "Scheduling", 0, 300))}, times{}},
		"a log tail is not slow": {
			traces{trace(tree.Kubernetes, "api", span(tree.KindTrace, "Get", 0, 3e6, "url", "/api/v1/namespaces/a/pods/b/log"))}, times{},
		},

		"an apiserver that stood still": {traces{get(0, 2000), update(0, 2000), api("Create", "Conversion done", 0, 2000)}, times{Paused: 2000}},
		"but not if a request began meanwhile": {
			traces{get(0, 3000), update(0, 3000), api("Create", "Conversion done", 0, 3000), get(2700, 3000)}, times{EtcdWait: 2025, APIServer: 975},
		},
		"an etcd that stood still": {
			traces{read("a", agree, 0, 2000), write("a", stepRaft, 0, 2000), read("a", "assemble the response", 0, 2000)}, times{Paused: 2000},
		},
	} {
		t.Run(name, func(t *testing.T) { wantTimes(t, analyze(0, c.traces...), c.want) })
	}
}

func TestFrozenEtcd(t *testing.T) {
	quiet := func(at int64) *tree.Trace { return record("a", "finished scheduled compaction", at, at+5) }
	reads := func() traces { return traces{get(0, 4000), get(500, 4000), get(1000, 4000), get(2000, 4000)} }
	writes := func() traces { return traces{update(0, 4000), update(500, 4000), update(1000, 4000)} }
	frozen, unknown := times{FrozenEtcd: 4000}, times{EtcdWait: 4000}
	for name, c := range map[string]struct {
		calls, etcd traces
		want        times
	}{
		"silent between two lines":     {reads(), traces{quiet(-1e6), quiet(1e6)}, frozen},
		"silent since a recent line":   {reads(), traces{quiet(-60e3)}, frozen},
		"no etcd log":                  {reads(), nil, unknown},
		"its log begins later":         {reads(), traces{quiet(60e3)}, unknown},
		"its log ended long before":    {reads(), traces{quiet(-1e6)}, unknown},
		"its log was cut in trouble":   {reads(), traces{read("a", agree, -9000, -8000)}, times{EtcdWait: 4000, Raft: 1000}},
		"3.4 prints no writes":         {writes(), traces{quiet(-1e6), quiet(1e6)}, unknown},
		"but it prints lists":          {append(writes(), list(0, 4000, storageList(0, 4000))), traces{quiet(-1e3)}, frozen},
		"and the read in an update":    {append(writes(), api("Update", "initial value restored", 0, 4000)), traces{quiet(-1e3)}, frozen},
		"3.5 prints writes":            {writes(), traces{write("a", stepRaft, -9000, -8000), quiet(1e6)}, times{FrozenEtcd: 4000, Raft: 1000}},
		"calls that failed":            {traces{failed(get(0, 4000)), failed(get(500, 4000)), failed(get(900, 4000))}, traces{quiet(-1e3), quiet(1e6)}, unknown},
		"the apiserver may have stood": {traces{get(0, 4000), get(1, 4000), get(2, 4000)}, traces{quiet(-1e3), quiet(1e6)}, unknown},
		"a member's log is absent":     {reads(), traces{record("a", "elected leader", -9000, -9000, "member", "1", "leader", "2"), quiet(1e6)}, unknown},
		"another member had the calls": {reads(), traces{quiet(-1e3), quiet(1e6), read("b", agree, 0, 4000), read("b", agree, 500, 4000)}, times{Raft: 4000}},
		"paused in the middle of a sync": {
			slices.Concat(reads(), reads()), traces{record("a", "slow fdatasync", 0, 4000), write("a", stepRaft, 0, 4000)}, frozen,
		},
		"a few calls went to other members": {reads(), traces{read("a", agree, 0, 4000)}, times{Raft: 4000}},
		"a log of nothing but syncs":        {reads(), traces{record("a", "slow fdatasync", 0, 4000)}, times{WALSync: 4000}},
	} {
		t.Run(name, func(t *testing.T) { wantTimes(t, analyze(0, slices.Concat(c.calls, c.etcd)...), c.want) })
	}

	r := analyze(8*time.Hour, append(reads(), quiet(-1e6), quiet(1e6))...)
	wantTimes(t, r, unknown)
	if r.Incidents[0].Cause != EtcdWait || r.Findings[0].Stalls != 1 {
		t.Errorf("logs in different zones: incident of %s, %d stalls", r.Incidents[0].Cause, r.Findings[0].Stalls)
	}
}

func TestWebhookTimeout(t *testing.T) {
	for _, c := range []struct {
		ms             int64
		answered, want bool
	}{{10_002, false, true}, {10_002, true, false}, {10_400, false, false}} {
		f := analyze(0, trace(tree.Kubernetes, "api", span(tree.KindTrace, "Create", 0, c.ms), webhook(0, c.ms, c.answered))).Findings[0]
		if (f.TimedOut > 0) != c.want || f.Subjects[0].Name != "policy.example.com" {
			t.Errorf("%+v: %+v", c, f)
		}
	}
}

func TestResponseNamesALargeList(t *testing.T) {
	for count, want := range map[string]bool{"9000": true, "3": false} {
		if got := analyze(0, list(0, 900, span(tree.KindStep, "Writing http response done", 0, 900, "count", count))).Findings[0]; got.LargeList != want || got.Subjects[0].Name != "backup" || got.Collection != "pods in shop" {
			t.Errorf("%s objects: %+v", count, got)
		}
	}
}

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
		described := []Description{Describe(trace(tree.Etcd, "a", span(tree.KindTrace, "range", 0, 1, "range_begin", c[1])))}
		if c[0] != "" {
			described = append(described, Describe(trace(tree.Kubernetes, "api", span(tree.KindTrace, "Get", 0, 1, "url", c[0]))))
		}
		for _, d := range described {
			if d.resource != c[2] || d.prefix != c[3] {
				t.Errorf("%s: resource %q, prefix %q; want %q", d.Object, d.resource, d.prefix, c[2:])
			}
		}
	}
}

func TestUnknownNamesGetNoCause(t *testing.T) {
	renamed := get(0, 900)
	renamed.Root.Children[0].Operation = "a step of a later release"
	wantTimes(t, analyze(0, renamed), times{Unexplained: 900})
	wantTimes(t, analyze(0, write("a", "a step of a later release", 0, 900)), times{EtcdNoSteps: 900})
	for _, name := range []string{"Get call succeeded", "getCurrentRV success"} {
		renamed = get(0, 900)
		renamed.Root.Children[0].Operation = name
		wantTimes(t, analyze(0, renamed), times{EtcdWait: 900})
	}
}
