package render

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/diagnosis/totals"
)

func TestRegressions(t *testing.T) {
	usual := func() *totals.Report {
		return &totals.Report{
			Health: totals.Degraded, Covered: model.Track{{End: 10 * model.Minute}}, SlowTime: 6 * time.Second, FastFailures: 20,
			Findings: []totals.Finding{{Cause: rules.WALSync}},
			Traffic:  &totals.Traffic{Load: totals.Load{Timed: 1000, P50: 4 * time.Millisecond, P99: 40 * time.Millisecond}},
		}
	}
	found := func(cause *rules.Rule, share float64) func(*totals.Report) {
		return func(r *totals.Report) {
			r.Findings = append(r.Findings, totals.Finding{Cause: cause, Portion: totals.Portion{Share: share}})
		}
	}
	for name, c := range map[string]struct {
		change func(*totals.Report)
		want   string
	}{
		"an outage":           {func(r *totals.Report) { r.Health = totals.Outage }, "There is an outage, and the baseline had none."},
		"a new cause":         {found(rules.Webhook, 0.3), "The cause webhook is new."},
		"a slight one":        {found(rules.Webhook, 0.03), ""},
		"one with no culprit": {found(rules.RaftWait, 0.3), ""},
		"more slow time":      {func(r *totals.Report) { r.SlowTime *= 2 }, "Slow time rose from 1% to 2% of the time covered."},
		"a little more":       {func(r *totals.Report) { r.SlowTime += 2 * time.Second }, ""},
		"as much in more time": {func(r *totals.Report) {
			r.SlowTime, r.FastFailures, r.Covered[0].End = time.Minute, 200, 100*model.Minute
		}, ""},
		"more failures":         {func(r *totals.Report) { r.Failed = 20 }, "Failed requests rose from 2.0 to 4.0 a minute."},
		"as many as chance has": {func(r *totals.Report) { r.Failed = 12 }, ""},
		"a slower median":       {func(r *totals.Report) { r.Traffic.P50 *= 5 }, "The p50 of all requests rose from 4.0ms to 20ms."},
		"a slower tail":         {func(r *totals.Report) { r.Traffic.P99 *= 5 }, "The p99 of all requests rose from 40ms to 200ms."},
		"both still quick":      {func(r *totals.Report) { r.Traffic.P50, r.Traffic.P99 = 3*r.Traffic.P50, 3*r.Traffic.P99 }, ""},
		"too few requests":      {func(r *totals.Report) { r.Traffic.Timed, r.Traffic.P99 = 50, time.Second }, ""},
	} {
		after := usual()
		c.change(after)
		if got := strings.Join(regressions(usual(), after), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGatesKnowOnlyRealCauses(t *testing.T) {
	for _, id := range slices.Concat(causesInEtcd, causesInAPIServer, causesInTraffic) {
		if !slices.Contains(Gates(), id) {
			t.Errorf("%s is no cause", id)
		}
	}
}
