// Package report writes an analysis as text or JSON.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/summary"
	"github.com/log2span/log2span/internal/termtext"
)

// DefaultRows is the length of each list that keeps the text to about a screen.
const DefaultRows = 3

const dateTime = "2006-01-02 15:04:05"

type text struct {
	*Document
	termtext.Screen
	strings.Builder
	rows int
}

// Text returns the report for a terminal, with at most rows of each list.
// Findings beyond that many get one line each.
func (d *Document) Text(s termtext.Screen, rows int) string {
	t := &text{Document: d, Screen: s, rows: rows}
	t.WriteString(t.Hang("", termtext.Bold, d.Headline()))
	t.findings()
	if d.Requests > 0 {
		t.incidents()
		t.latencies("Operation", d.Operations)
		t.latencies("Step", d.Steps)
		t.costs()
	}
	t.WriteString("\n")
	for _, note := range d.Remarks() {
		t.WriteString(t.Hang("", termtext.Dim, note))
	}
	return t.String()
}

// Headline says how much was slow, and when.
func (d *Document) Headline() string {
	files := summary.Count(d.Input.Files, "file")
	if d.SlowTime == 0 {
		return "No slow requests in " + files + "."
	}
	failed := ""
	if d.Failed > 0 {
		failed = fmt.Sprintf(" (%d failed)", d.Failed)
	}
	return fmt.Sprintf("%s%s and %s of slow time in %s, %s UTC", summary.Count(d.Requests, "slow request"), failed,
		termtext.Duration(d.SlowTime), files, period(d.Start, d.End))
}

// Remarks returns what a reader needs to judge the figures by.
func (d *Document) Remarks() []string {
	var remarks, idle []string
	for _, e := range d.Events {
		if e.Blamed == 0 {
			idle = append(idle, summary.Count(e.Count, e.Name))
		}
	}
	if len(idle) > 0 {
		remarks = append(remarks, "Logged by etcd, but not found to have delayed a request: "+strings.Join(idle, ", ")+".")
	}
	if share := float64(d.OtherTime) / float64(max(1, d.SlowTime)); share >= 0.02 {
		remarks = append(remarks, "Causes too small for a finding: "+termtext.Percent(share)+" of slow time.")
	}
	if n := d.Input.Filtered; n > 0 {
		remarks = append(remarks, "Outside the filters, and used only as evidence: "+summary.Count(n, "trace")+".")
	}
	if in := d.Input; in.Unreadable+in.Damaged > 0 {
		remarks = append(remarks, fmt.Sprintf("The report may be incomplete: %s, %s.",
			summary.Count(in.Unreadable, "unreadable input"), summary.Count(in.Damaged, "damaged item")))
	}
	return append(remarks, d.Notes...)
}

func period(start, end time.Time) string {
	if start.Format(time.DateOnly) == end.Format(time.DateOnly) {
		return start.Format(dateTime) + " to " + end.Format(time.TimeOnly)
	}
	return start.Format(dateTime) + " to " + end.Format(dateTime)
}

func (t *text) findings() {
	for i, f := range t.Findings {
		title := fmt.Sprintf("%s: %s of slow time (%s)", f.Title, termtext.Percent(f.Share), termtext.Duration(f.Time))
		if f.Inferred {
			title += ", inferred"
		}
		if i <= t.rows {
			t.WriteString("\n")
		}
		t.WriteString(t.Hang(termtext.Fit(strconv.Itoa(i+1)+".", 3), termtext.Yellow+";"+termtext.Bold, title))
		if i >= t.rows {
			continue
		}
		t.WriteString(t.Hang("   ", termtext.Plain, f.Detail))
		// The first finding gets the most room.
		label, lines := "   Evidence ", max(t.rows-1, 1)
		if i > 0 {
			lines = max(t.rows-2, 1)
		}
		for _, e := range pick(f.Evidence, lines) {
			t.WriteString(t.Hang(label, termtext.Plain, fmt.Sprintf("%s:%d: %s (trace %s)", e.File, e.Line, e.Text, e.TraceID)))
			label = strings.Repeat(" ", len(label))
		}
		t.WriteString(t.Hang("   Next     ", termtext.Plain, f.Next))
	}
}

// pick returns the first n, but ends with a request if etcd's events would crowd those out.
func pick(evidence []analysis.Evidence, n int) []analysis.Evidence {
	first := slices.IndexFunc(evidence, func(e analysis.Evidence) bool { return e.Kind == analysis.OfRequest })
	if n > 1 && first >= n {
		return append(slices.Clone(evidence[:n-1]), evidence[first])
	}
	return evidence[:min(n, len(evidence))]
}

// heading names a list, and says so if it is cut.
func (t *text) heading(name string, of int) string {
	if of > t.rows {
		return fmt.Sprintf("%s (top %d of %d)", name, t.rows, of)
	}
	return name
}

func (t *text) incidents() {
	if len(t.Incidents) == 0 {
		return
	}
	largest := slices.Clone(t.Incidents)
	slices.SortStableFunc(largest, func(a, b analysis.Incident) int { return cmp.Compare(b.Time, a.Time) })
	largest = largest[:min(t.rows, len(largest))]
	slices.SortStableFunc(largest, func(a, b analysis.Incident) int { return a.Start.Compare(b.Start) })
	rows := [][]string{{t.heading("Incident", t.IncidentCount), "requests", "share", "mostly", "slowest", "its trace"}}
	for _, in := range largest {
		rows = append(rows, []string{
			period(in.Start, in.End), strconv.Itoa(in.Requests), termtext.Percent(in.Share), in.Cause.Label(),
			termtext.Duration(in.Max), in.Members[0].TraceID[:shortID],
		})
	}
	if t.Width < termtext.PipeWidth {
		for i := range rows {
			rows[i] = rows[i][:len(rows[i])-1]
		}
	}
	t.WriteString("\n" + t.Table(rows, 3, 0, 5))
}

// shortID is as much of a trace ID as a table shows. "show --trace" takes that.
const shortID = 12

func (t *text) latencies(name string, all []analysis.Latency) {
	rows := [][]string{{t.heading(name, len(all)), "count", "p50", "p99", "max", "time", "share"}}
	several := slices.ContainsFunc(all, func(l analysis.Latency) bool { return l.Service != all[0].Service })
	for _, l := range all[:min(t.rows, len(all))] {
		if several && l.Service != "" {
			l.Name = strings.TrimPrefix(l.Service, "kube-") + ": " + l.Name
		}
		rows = append(rows, []string{
			l.Name, strconv.Itoa(l.Count), termtext.Duration(l.P50), termtext.Duration(l.P99), termtext.Duration(l.Max),
			termtext.Duration(l.Time), termtext.Percent(l.Share),
		})
	}
	if len(all) > 0 {
		t.WriteString("\n" + t.Table(rows, 0))
	}
}

func (t *text) costs() {
	var lines string
	for _, list := range []struct {
		name  string
		costs []analysis.Cost
	}{{"Resources", t.Resources}, {"Key prefixes", t.KeyPrefixes}, {"Clients", t.Clients}, {"Webhooks", t.Webhooks}} {
		var parts []string
		for _, c := range list.costs[:min(t.rows, len(list.costs))] {
			parts = append(parts, c.Name+" "+termtext.Percent(c.Share))
		}
		lines += t.Hang(termtext.Fit(list.name, 14), termtext.Plain, strings.Join(parts, ", "))
	}
	if lines != "" {
		t.WriteString("\n" + t.Paint(termtext.Bold, "Share of slow time by") + "\n" + lines)
	}
}
