package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// minTrend is the shortest time that shows a trend.
const minTrend = 10 * time.Minute

// TrafficSummary describes all requests in a sentence or two. It returns "" if the logs have only slow ones.
func (d *Document) TrafficSummary(clients int) string {
	t := d.Traffic
	if t == nil {
		return ""
	}
	words := text.Count(t.Requests, "request") + ", " + text.Rate(t.PerSecond) + " a second"
	if t.Timed > 0 {
		words += ", p50 " + text.Duration(t.P50) + ", p99 " + text.Duration(t.P99)
	}
	var top []string
	for _, c := range t.Clients[:min(clients, len(t.Clients))] {
		top = append(top, cmp.Or(c.Name, "(unknown)")+" "+text.Percent(c.Share))
	}
	return words + text.IfKnown(strings.Join(top, ""), ": "+strings.Join(top, ", "))
}

// missedObjectives says which of Kubernetes' objectives were missed, or returns "".
func (d *Document) missedObjectives() string {
	if d.Traffic == nil || len(d.Traffic.MissedObjectives) == 0 {
		return ""
	}
	missed := d.Traffic.MissedObjectives
	words := fmt.Sprintf(`"%s %s" had a p99 of %s, where Kubernetes' objective is %v`, missed[0].Verb, missed[0].Resource, text.Duration(missed[0].P99), missed[0].Limit)
	if len(missed) > 1 {
		words += fmt.Sprintf("; %d more missed theirs", len(missed)-1)
	}
	return words
}

// trendUnit returns the length of a row of the trend, in words, and the layout of its start.
func (d *Document) trendUnit() (unit, layout string) {
	switch d.Trend[0].End.Sub(d.Trend[0].Start) {
	case time.Minute:
		return "minute", "15:04"
	case time.Hour:
		return "hour", "01-02 15:04"
	}
	return "day", time.DateOnly
}

func (d *Document) showsTrend() bool {
	return d.SlowTime > 0 && len(d.Trend) > 1 && d.Trend[len(d.Trend)-1].End.Sub(d.Trend[0].Start) >= minTrend
}

func (t *terminal) writeTraffic() {
	const labelWidth = 9
	lines := t.Paragraph(text.Fit("Traffic", labelWidth), text.Plain, t.TrafficSummary(max(t.rows-1, 1)))
	if t.showsTrend() {
		unit, layout := t.trendUnit()
		worst := slices.MaxFunc(t.Trend, func(a, b totals.TrendRow) int { return cmp.Compare(a.SlowTime, b.SlowTime) })
		lines += t.Paragraph(text.Fit("Trend", labelWidth), text.Plain, fmt.Sprintf("%s slow time by %s from %s, up to %s (%s)",
			t.trendChart(max(t.Width/2-labelWidth, 1)), unit, t.Trend[0].Start.Format(layout), text.Duration(worst.SlowTime), worst.Start.Format(layout)))
	}
	for _, pattern := range t.Patterns {
		lines += t.Paragraph(strings.Repeat(" ", labelWidth), text.Yellow, pattern)
	}
	if lines != "" {
		t.WriteString("\n" + lines)
	}
}

// trendChart draws the trend in at most that many columns. One that stands for several rows shows the worst.
func (d *Document) trendChart(columns int) string {
	first, last := d.Trend[0], d.Trend[len(d.Trend)-1]
	step := first.End.Sub(first.Start)
	steps := int(last.Start.Sub(first.Start)/step) + 1
	perColumn := (steps + columns - 1) / columns
	heights := make([]time.Duration, (steps+perColumn-1)/perColumn)
	for _, row := range d.Trend {
		column := &heights[int(row.Start.Sub(first.Start)/step)/perColumn]
		*column = max(*column, row.SlowTime)
	}
	return text.Chart(heights, '_')
}

func (m *markdown) traffic(d *Document, rows int) {
	if t := d.Traffic; t != nil {
		table := [][]string{{"client", "requests", "a second", "5xx", "429", "p50", "p99"}, loadRow("all", t.Load)}
		for _, c := range t.Clients[:min(rows, len(t.Clients))] {
			table = append(table, loadRow(c.Name, c.Load))
		}
		m.table("Traffic", table)
		if missed := d.missedObjectives(); missed != "" {
			m.line("\n%s.", missed)
		}
	}
	if !d.showsTrend() {
		return
	}
	unit, layout := d.trendUnit()
	worst := slices.DeleteFunc(slices.Clone(d.Trend), func(row totals.TrendRow) bool { return row.Cause == nil })
	all := len(worst)
	slices.SortStableFunc(worst, func(a, b totals.TrendRow) int { return cmp.Compare(b.SlowTime, a.SlowTime) })
	worst = worst[:min(rows, all)]
	slices.SortFunc(worst, func(a, b totals.TrendRow) int { return a.Start.Compare(b.Start) })
	table := [][]string{{unit, "logs cover", "slow requests", "failed", "slow time", "main cause"}}
	for _, row := range worst {
		table = append(table, []string{
			row.Start.Format(layout), text.Duration(row.Covered), strconv.Itoa(row.Requests), strconv.Itoa(row.Failed), text.Duration(row.SlowTime), row.Cause.Label,
		})
	}
	m.table(headingOf("Trend", len(worst), all), table)
	for _, pattern := range d.Patterns {
		m.line("\n%s", pattern)
	}
}

func loadRow(name string, l totals.Load) []string {
	return []string{
		name, strconv.FormatInt(l.Requests, 10), text.Rate(l.PerSecond), strconv.FormatInt(l.Failed, 10), strconv.FormatInt(l.Rejected, 10),
		durationOrDash(l.P50), durationOrDash(l.P99),
	}
}

func durationOrDash(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return text.Duration(d)
}
