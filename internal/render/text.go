// Package render writes an analysis as text, Markdown or JSON.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// DefaultRows is the length of each list. With it, the text leaves out what would take it beyond a screen.
const DefaultRows = 3

const screenLines = 50

// A layout says how much of each part is shown.
type layout struct {
	rows, findings, storyRows, errors int
	steps, operations, shares         bool
}

type terminal struct {
	*Document
	text.Screen
	strings.Builder
	layout
	// short and glob shorten the names of nodes, in sentences and in paths.
	short, glob *strings.Replacer
}

// Text returns the report for a terminal, with at most rows of each list.
// Findings beyond that many get one line each.
func (d *Document) Text(s text.Screen, rows int) string {
	l := layout{rows: rows, findings: rows, storyRows: 4 * rows, errors: rows, steps: true, operations: true, shares: true}
	for {
		t := &terminal{Document: d, Screen: s, layout: l}
		t.write()
		switch {
		case rows != DefaultRows || strings.Count(t.String(), "\n") <= screenLines:
			return t.String()
		case l.steps:
			l.steps = false
		case l.operations:
			l.operations = false
		case l.shares && (d.Baseline != nil || d.Health == totals.Outage):
			l.shares = false
		case l.errors > 1 && len(d.Findings) > 0:
			l.errors--
		case l.findings > 1:
			l.findings--
		case l.shares && l.storyRows <= 2*rows:
			l.shares = false
		case l.storyRows > rows:
			l.storyRows--
		case l.errors > 0 && len(d.Findings) > 0:
			l.errors = 0
		default:
			return t.String()
		}
	}
}

var healthStyles = map[totals.Health]text.Style{
	totals.Outage: text.Red + ";" + text.Bold, totals.Degraded: text.Yellow + ";" + text.Bold, totals.Healthy: text.Bold, totals.Unknown: text.Bold,
}

func (t *terminal) write() {
	var pattern string
	t.short, pattern = t.ShortNames("")
	t.glob, _ = t.ShortNames("*")
	t.paragraph("", healthStyles[t.Health], t.short.Replace(t.verdict()))
	t.paragraph("", text.Plain, t.Headline())
	rows := t.ClusterRows()
	shown := min(len(rows), 1+4*t.rows)
	rows[0][0] = headingOf(rows[0][0], shown-1, len(rows)-1)
	for _, row := range rows {
		row[1] = cmp.Or(t.short.Replace(row[1]), pattern)
	}
	t.table(rows[:shown], 1, 0, 2, 3, 4)
	t.writeStory()
	t.writeFindings()
	t.writeErrors()
	t.writeTraffic()
	t.changes()
	if t.operations {
		t.latencies("Operation", t.Operations)
	}
	if t.steps {
		t.latencies("Step", t.Steps)
	}
	if t.shares {
		t.costs()
	}
	t.otherClusters()
	t.WriteString("\n")
	for _, note := range t.Remarks() {
		t.paragraph("", text.Dim, note)
	}
}

// paragraph writes text after a label, wrapped to the screen.
func (t *terminal) paragraph(label string, style text.Style, words string) {
	t.WriteString(t.Paragraph(label, style, words))
}

// table writes rows after a blank line, unless there is only a heading. The other arguments are those of [text.Screen.Table].
func (t *terminal) table(rows [][]string, clipped int, left ...int) {
	if len(rows) > 1 {
		t.WriteString("\n" + t.Table(rows, clipped, left...))
	}
}

func (t *terminal) writeStory() {
	storyRows, all := t.story(t.storyRows)
	if all == 0 {
		return
	}
	t.WriteString("\n" + t.Paint(text.Bold, headingOf("What happened", len(storyRows), all)) + "\n")
	for _, b := range storyRows {
		style := text.Plain
		if b.isIncident() {
			style = text.Yellow
		}
		t.paragraph(b.at.Format(t.clock())+"  ", style, t.short.Replace(b.text))
	}
}

func (t *terminal) writeFindings() {
	folder, before := t.Folder(), printed{}
	for i, f := range t.Findings {
		if i <= t.findings {
			t.WriteString("\n")
		}
		t.paragraph(text.Fit(strconv.Itoa(i+1)+".", 3), text.Yellow+";"+text.Bold, t.short.Replace(heading(f)))
		if i >= t.findings {
			continue
		}
		t.paragraph("   ", text.Plain, t.short.Replace(before.once(t.chainOf(f)+f.Detail)))
		// The first finding gets the most room.
		label, lines := "   Evidence ", max(t.rows-1, 1)
		if i > 0 {
			lines = max(t.rows-2, 1)
		}
		for _, e := range pick(f.Evidence, lines) {
			where, what := cite(e, folder)
			t.paragraph(label, text.Plain, t.glob.Replace(where)+": "+t.short.Replace(what))
			label = strings.Repeat(" ", len(label))
		}
		if i == 0 {
			t.paragraph("   Paths in ", text.Dim, globbed.ReplaceAllString(folder, "$1*/"))
		}
		t.writeAdvice(before.whole(f.Next))
	}
}

// chainOf returns a finding's chain as the start of a paragraph, unless the report has opened with it,
// or it says only that requests failed.
func (t *terminal) chainOf(f totals.Finding) string {
	if f.Chain == t.HealthReason || !slices.ContainsFunc(f.Effects, func(e totals.Entry) bool { return e.Kind != kube.RequestFailed && e.Kind != kube.EtcdCallFailed }) {
		return ""
	}
	return afterTitle(f) + " "
}

// writeAdvice gives each command a line of its own, however long, so that it can be pasted.
func (t *terminal) writeAdvice(advice string) {
	label := "   Next     "
	for part, isCommand := range commandsIn(advice) {
		if isCommand {
			t.WriteString(t.Paint(text.Dim, label) + "  " + part + "\n")
		} else {
			t.paragraph(label, text.Plain, strings.TrimLeft(part, ".,; "))
		}
		label = strings.Repeat(" ", len(label))
	}
}

func (t *terminal) writeErrors() {
	groups := t.SignificantErrors()
	if len(groups) == 0 || t.errors == 0 {
		return
	}
	folder, layout := t.Folder(), t.clock()
	t.WriteString("\n" + t.Paint(text.Bold, headingOf("Errors that log2span does not know", t.errors, len(groups))) + "\n")
	for _, g := range groups[:min(t.errors, len(groups))] {
		where := fmt.Sprintf("%s:%d", t.glob.Replace(strings.TrimPrefix(g.File, folder)), g.Line)
		t.paragraph(text.Right(strconv.Itoa(g.Count), 7)+"×  ", text.Plain, ErrorsText(g)+" ("+spanOf(g, layout)+", "+where+")")
	}
}

func (t *terminal) changes() {
	if t.Baseline != nil {
		t.table(t.Baseline.rows(3*t.rows), 0)
		t.paragraph("", text.Yellow, strings.Join(t.Baseline.Regressions, " "))
	}
}

// headingOf names a list, and says so if it is cut.
func headingOf(name string, shown, all int) string {
	if all > shown {
		return fmt.Sprintf("%s (top %d of %d)", name, shown, all)
	}
	return name
}

// pick returns the first n, but ends with a request if etcd's events would crowd those out.
// Of events that read the same, it takes the first.
func pick(evidence []totals.Evidence, n int) []totals.Evidence {
	evidence = slices.CompactFunc(slices.Clone(evidence), func(a, b totals.Evidence) bool { return a.Kind == totals.OfEvent && a.Text == b.Text })
	first := slices.IndexFunc(evidence, func(e totals.Evidence) bool { return e.Kind == totals.OfRequest })
	if n > 1 && first >= n {
		return append(slices.Clone(evidence[:n-1]), evidence[first])
	}
	return evidence[:min(n, len(evidence))]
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
	t.table(rows, 3, 0)
}

func (t *terminal) latencies(name string, all []totals.Latency) {
	rows := [][]string{{headingOf(name, t.rows, len(all)), "count", "p50", "p99", "max", "time", "share"}}
	several := slices.ContainsFunc(all, func(l totals.Latency) bool { return l.Service != all[0].Service })
	for _, l := range all[:min(t.rows, len(all))] {
		if several && l.Service != "" {
			l.Name = strings.TrimPrefix(l.Service, "kube-") + ": " + l.Name
		}
		rows = append(rows, []string{
			l.Name, strconv.Itoa(l.Count), text.Duration(l.P50), text.Duration(l.P99), text.Duration(l.Max),
			text.Duration(l.Time), text.Percent(l.Share),
		})
	}
	t.table(rows, 0)
}

func (t *terminal) costs() {
	var lines string
	for _, list := range []struct {
		name  string
		costs []totals.Cost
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
