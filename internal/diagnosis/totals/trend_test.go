package totals_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/tools/dev/built"
)

// Times are milliseconds from 10:00.
const (
	hour     = 60 * minute
	day      = 24 * hour
	midnight = 14 * hour
)

// over returns the report on an etcd whose log runs from midnight for that long, with waits for raft of the given starts and lengths.
func over(length int64, waits ...[2]int64) *totals.Report {
	traces := built.Traces{built.Quiet("a", midnight), built.Quiet("a", midnight+length-5)}
	for _, w := range waits {
		traces = append(traces, built.Write("a", built.Raft, midnight+w[0], midnight+w[0]+w[1]))
	}
	return built.Run(diagnosis.Config{}, traces...)
}

func each(n int64, wait func(i int64) (start, length int64)) (waits [][2]int64) {
	for i := range n {
		start, length := wait(i)
		waits = append(waits, [2]int64{start, length})
	}
	return waits
}

func TestTrendSuitsTheSpanAndAddsUp(t *testing.T) {
	for length, want := range map[int64]struct {
		step time.Duration
		rows int
	}{30 * minute: {time.Minute, 30}, 12 * hour: {time.Hour, 12}, 7 * day: {24 * time.Hour, 7}} {
		// The wait lies across the end of the first row.
		r := over(length, [2]int64{want.step.Milliseconds() - 3000, 4000})
		if len(r.Trend) != want.rows {
			t.Fatalf("%d rows of %v, want %d", len(r.Trend), want.step, want.rows)
		}
		first, second, third := r.Trend[0], r.Trend[1], r.Trend[2]
		if first.SlowTime != 3*time.Second || second.SlowTime != time.Second || first.Requests != 0 || second.Requests != 1 ||
			first.Cause != r.Findings[0].Cause || third.Cause != nil || third.Covered != want.step || third.End.Sub(third.Start) != want.step {
			t.Errorf("%+v", r.Trend[:3])
		}
	}
}

func TestPatterns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := each(300, func(int64) (int64, int64) { return random.Int64N(7*day - hour), 200 + random.Int64N(1000) })
	nightly := each(7, func(i int64) (int64, int64) { return i*day + 2*hour + (i%3-1)*2*minute, 20_000 })
	for name, c := range map[string]struct {
		length int64
		waits  [][2]int64
		want   string
	}{
		"worse every day": {5 * day, each(5, func(i int64) (int64, int64) { return i*day + (3+4*i)*hour, 24_000 * (i + 1) }),
			"It got worse every day: slow time grew from 1.00s an hour on 2026-03-05 to 5.00s an hour on 2026-03-09."},
		"better every hour":    {6 * hour, each(6, func(i int64) (int64, int64) { return i*hour + 9*i*minute, 6000 - 1000*i }), "It got better every hour"},
		"every night":          {7 * day, nightly, "every day at about 02:00 UTC (7 of 7 days, 20.0s each"},
		"every night in noise": {7 * day, slices.Concat(nightly, noise, [][2]int64{{3*day + 9*hour, 59_000}}), "every day at about 02:00 UTC (7 of 7 days"},
		"around midnight":      {5 * day, each(4, func(i int64) (int64, int64) { return (i+1)*day + (i-2)*minute, 5000 }), "every day at about 00:00 UTC"},
		"every hour":           {4 * day, each(96, func(i int64) (int64, int64) { return i*hour + 15*minute, 3000 }), "every hour at about 15 minutes past"},
		"noise":                {7 * day, noise, ""},
		"two nights":           {7 * day, nightly[2:4], ""},
		"three nights of many": {30 * day, nightly[2:5], ""},
		"one bad day":          {5 * day, [][2]int64{{4*day + hour, 30_000}}, ""},
	} {
		got := strings.Join(over(c.length, c.waits...).Patterns, "\n")
		if !strings.Contains(got, c.want) || strings.Contains(got, "\n") || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMissedObjectives(t *testing.T) {
	steady := built.Load{Client: "web", Verb: "get", Resource: "pods", To: minute, Every: 200, Took: 5}
	slow := func(verb, resource string, n, took int64) built.Load {
		return built.Load{Client: "web", Verb: verb, Resource: resource, To: n, Every: 1, Took: took}
	}
	for name, c := range map[string]struct {
		load built.Load
		want string
	}{
		"one in a hundred": {slow("get", "pods", 3, 2000), ""},
		"more":             {slow("get", "pods", 4, 2000), "get pods"},
		"a write":          {slow("update", "leases.coordination.k8s.io", 1, 1100), "update leases.coordination.k8s.io"},
		"a list":           {slow("list", "pods", 1, 29_000), ""},
		"a longer list":    {slow("list", "pods", 1, 31_000), "list pods"},
		"a custom one":     {slow("get", "gateways.gateway.networking.k8s.io", 9, 2000), ""},
	} {
		var got []string
		for _, m := range built.Run(diagnosis.Config{}, built.Requests(steady, c.load)...).Traffic.MissedObjectives {
			got = append(got, m.Verb+" "+m.Resource)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
	steady.To, steady.Every = day, 5*minute
	if missed := built.Run(diagnosis.Config{}, built.Requests(steady, slow("get", "pods", 9, 2000))...).Traffic.MissedObjectives; len(missed) > 0 {
		t.Errorf("five bad minutes in a day miss %+v", missed)
	}
}
