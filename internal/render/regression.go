package render

import (
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// Two runs of one test differ. So a figure has got worse only if it rose both by a factor and by an amount that matters.
const (
	// Slow time and failures must be rateFactor times what the baseline's rate would give, and exceed that by this much.
	rateFactor       = 1.5
	minExtraSlowTime = time.Second
	minExtraFailures = 5
	// A percentile must be latencyFactor times the baseline's, in logs that each have minTimed requests.
	latencyFactor = 2
	minTimed      = 100
	minExtraP50   = 10 * time.Millisecond
	minExtraP99   = 100 * time.Millisecond
	// A new cause must have this share of the slow time, unless lines show the failure itself.
	minNewShare = 0.1
)

// regressions says in what ways a report is worse than its baseline.
func regressions(before, after *totals.Report) []string {
	worse := text.Sentences{}
	worse.AddIf(after.Health == totals.Outage && before.Health != totals.Outage, "There is an outage, and the baseline had none.")
	for _, f := range after.Findings {
		known := slices.ContainsFunc(before.Findings, func(earlier totals.Finding) bool { return earlier.Cause == f.Cause })
		worse.AddIf(!known && f.Cause.Culprit && (len(f.Periods) > 0 || f.Share >= minNewShare), "The cause %s is new.", f.Cause)
	}

	was, is := covered(before).Seconds(), covered(after).Seconds()
	expected := time.Duration(float64(before.SlowTime) * is / was)
	worse.AddIf(len(after.Findings) > 0 && float64(after.SlowTime) >= rateFactor*float64(expected) && after.SlowTime-expected >= minExtraSlowTime,
		"Slow time rose from %s to %s of the time covered.", text.Percent(before.SlowTime.Seconds()/was), text.Percent(after.SlowTime.Seconds()/is))

	failed, failedBefore := float64(failures(after)), float64(failures(before))
	usual := failedBefore * is / was
	chance := 3 * math.Sqrt(usual) // three standard deviations of a count
	worse.AddIf(failed >= rateFactor*usual && failed-usual >= max(minExtraFailures, chance),
		"Failed requests rose from %s to %s a minute.", text.Rate(60*failedBefore/was), text.Rate(60*failed/is))

	if a, b := before.Traffic, after.Traffic; a != nil && b != nil && min(a.Timed, b.Timed) >= minTimed {
		worse.AddIf(b.P50 >= latencyFactor*a.P50 && b.P50-a.P50 >= minExtraP50, "The p50 of all requests rose from %s to %s.", text.Duration(a.P50), text.Duration(b.P50))
		worse.AddIf(b.P99 >= latencyFactor*a.P99 && b.P99-a.P99 >= minExtraP99, "The p99 of all requests rose from %s to %s.", text.Duration(a.P99), text.Duration(b.P99))
	}
	return worse
}

func failures(r *totals.Report) int { return r.Failed + r.FastFailures }
