// Package render writes an analysis as text or JSON.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/text"
)

// DefaultRows is the length of each list that keeps the text to about a screen.
const DefaultRows = 3

const dateTime = "2006-01-02 15:04:05"

type terminal struct {
	*Document
	text.Screen
	strings.Builder
	rows int
}

// Text returns the report for a terminal, with at most rows of each list.
// Findings beyond that many get one line each.
func (d *Document) Text(s text.Screen, rows int) string {
	t := &terminal{Document: d, Screen: s, rows: rows}
	t.WriteString(t.Paragraph("", text.Bold, d.Headline()))
	t.findings()
	if d.Requests > 0 {
		t.incidents()
		t.latencies("Operation", d.Operations)
		t.latencies("Step", d.Steps)
		t.costs()
	}
	t.otherClusters()
	t.WriteString("\n")
	for _, note := range d.Remarks() {
		t.WriteString(t.Paragraph("", text.Dim, note))
	}
	return t.String()
}

// Headline says how much was slow, and when.
func (d *Document) Headline() string {
	files := text.Count(d.Input.Files, "file")
	if d.Cluster != "" {
		files = "cluster " + d.Cluster
	}
	if d.SlowTime == 0 {
		return "No slow requests in " + files + "."
	}
	failed := ""
	if d.Failed > 0 {
		failed = fmt.Sprintf(" (%d failed)", d.Failed)
	}
	return fmt.Sprintf("%s%s and %s of slow time in %s, %s UTC", text.Count(d.Requests, "slow request"), failed,
		text.Duration(d.SlowTime), files, period(d.Start, d.End))
}

// Remarks returns what a reader needs to judge the figures by.
func (d *Document) Remarks() []string {
	var remarks, idle []string
	for _, e := range d.Events {
		if e.Blamed == 0 {
			idle = append(idle, text.Count(e.Count, e.Name))
		}
	}
	if len(idle) > 0 {
		remarks = append(remarks, "Logged by etcd, but not found to have delayed a request: "+strings.Join(idle, ", ")+".")
	}
	if d.FastFailures > 0 {
		remarks = append(remarks, "Failed at once, with 429 or 5xx: "+text.Count(d.FastFailures, "request")+".")
	}
	if share := float64(d.OtherTime) / float64(max(1, d.SlowTime)); share >= 0.02 {
		remarks = append(remarks, "Causes too small for a finding: "+text.Percent(share)+" of slow time.")
	}
	if n := d.Input.Filtered; n > 0 {
		remarks = append(remarks, "Outside the filters, and used only as evidence: "+text.Count(n, "trace")+".")
	}
	if in := d.Input; in.Unreadable+in.Damaged > 0 {
		remarks = append(remarks, fmt.Sprintf("The report may be incomplete: %s, %s.",
			text.Count(in.Unreadable, "unreadable input"), text.Count(in.Damaged, "damaged item")))
	}
	return append(remarks, d.Notes...)
}

func period(start, end time.Time) string {
	if start.Format(time.DateOnly) == end.Format(time.DateOnly) {
		return start.Format(dateTime) + " to " + end.Format(time.TimeOnly)
	}
	return start.Format(dateTime) + " to " + end.Format(dateTime)
}

func (t *terminal) otherClusters() {
	rows := [][]string{{"Other clusters", "requests", "slow time", "first finding"}}
	for _, d := range t.Others {
		first := "none"
		if len(d.Findings) > 0 {
			first = d.Findings[0].Title
		}
		rows = append(rows, []string{d.Cluster, strconv.Itoa(d.Requests), text.Duration(d.SlowTime), first})
	}
	if len(t.Others) > 0 {
		t.WriteString("\n" + t.Table(rows, 3, 0))
	}
}

func (t *terminal) findings() {
	for i, f := range t.Findings {
		title := fmt.Sprintf("%s: %s of slow time (%s)", f.Title, text.Percent(f.Share), text.Duration(f.Time))
		if f.Inferred {
			title += ", inferred"
		}
		if i <= t.rows {
			t.WriteString("\n")
		}
		t.WriteString(t.Paragraph(text.Fit(strconv.Itoa(i+1)+".", 3), text.Yellow+";"+text.Bold, title))
		if i >= t.rows {
			continue
		}
		t.WriteString(t.Paragraph("   ", text.Plain, f.Detail))
		// The first finding gets the most room.
		label, lines := "   Evidence ", max(t.rows-1, 1)
		if i > 0 {
			lines = max(t.rows-2, 1)
		}
		for _, e := range pick(f.Evidence, lines) {
			t.WriteString(t.Paragraph(label, text.Plain, fmt.Sprintf("%s:%d: %s (trace %s)", e.File, e.Line, e.Text, e.TraceID)))
			label = strings.Repeat(" ", len(label))
		}
		t.WriteString(t.Paragraph("   Next     ", text.Plain, f.Next))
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
func (t *terminal) heading(name string, of int) string {
	if of > t.rows {
		return fmt.Sprintf("%s (top %d of %d)", name, t.rows, of)
	}
	return name
}

func (t *terminal) incidents() {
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
			period(in.Start, in.End), strconv.Itoa(in.Requests), text.Percent(in.Share), in.Cause.Label(),
			text.Duration(in.Max), in.Members[0].TraceID[:shortID],
		})
	}
	if t.Width < text.PipeWidth {
		for i := range rows {
			rows[i] = rows[i][:len(rows[i])-1]
		}
	}
	t.WriteString("\n" + t.Table(rows, 3, 0, 5))
}

// shortID is as much of a trace ID as a table shows. "show --trace" takes that.
const shortID = 12

func (t *terminal) latencies(name string, all []analysis.Latency) {
	rows := [][]string{{t.heading(name, len(all)), "count", "p50", "p99", "max", "time", "share"}}
	several := slices.ContainsFunc(all, func(l analysis.Latency) bool { return l.Service != all[0].Service })
	for _, l := range all[:min(t.rows, len(all))] {
		if several && l.Service != "" {
			l.Name = strings.TrimPrefix(l.Service, "kube-") + ": " + l.Name
		}
		rows = append(rows, []string{
			l.Name, strconv.Itoa(l.Count), text.Duration(l.P50), text.Duration(l.P99), text.Duration(l.Max),
			text.Duration(l.Time), text.Percent(l.Share),
		})
	}
	if len(all) > 0 {
		t.WriteString("\n" + t.Table(rows, 0))
	}
}

func (t *terminal) costs() {
	var lines string
	for _, list := range []struct {
		name  string
		costs []analysis.Cost
	}{{"Resources", t.Resources}, {"Key prefixes", t.KeyPrefixes}, {"Clients", t.Clients}, {"Users", t.Users}, {"Webhooks", t.Webhooks}} {
		var parts []string
		for _, c := range list.costs[:min(t.rows, len(list.costs))] {
			parts = append(parts, c.Name+" "+text.Percent(c.Share))
		}
		lines += t.Paragraph(text.Fit(list.name, 14), text.Plain, strings.Join(parts, ", "))
	}
	if lines != "" {
		t.WriteString("\n" + t.Paint(text.Bold, "Share of slow time by") + "\n" + lines)
	}
}
