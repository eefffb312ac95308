package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// A storyRow is one row of the list of what happened: entries of the timeline that are alike, or an incident.
type storyRow struct {
	at      time.Time
	text    string
	entries []totals.Entry
	// rank decides which rows a short story keeps.
	rank int
}

func (b storyRow) isIncident() bool { return b.entries == nil }

const (
	// Entries that are alike and begin within together of each other are one row.
	together = 10 * time.Second
	// What happened within margin of the first finding matters more.
	margin = 2 * time.Minute
	// step is the rank between two weights. Each row of a kind ranks half a step below the last, so that no kind takes every line.
	step = 4
	// A report with findings shows at most this many rows that are no trouble.
	maxQuietRows = 4
)

// story returns the n rows that matter most, in the order of time, and how many there are.
func (d *Document) story(n int) (rows []storyRow, all int) {
	byRank := func(a, b storyRow) int { return cmp.Compare(b.rank, a.rank) }
	rows = d.entryRows()
	slices.SortStableFunc(rows, func(a, b storyRow) int {
		return cmp.Or(byRank(a, b), cmp.Compare(b.entries[0].Count, a.entries[0].Count))
	})
	earlier := map[string]int{}
	for i := range rows {
		kind := rows[i].entries[0].Kind
		rows[i].rank -= min(earlier[kind]*step/2, 2*step)
		earlier[kind]++
	}
	largest := slices.Clone(d.Incidents)
	slices.SortStableFunc(largest, func(a, b totals.Incident) int { return cmp.Compare(b.Time, a.Time) })
	for i, in := range largest {
		b := storyRow{at: in.Start, text: wordIncident(in), rank: int(totals.Trouble) * step}
		if i <= n/4 {
			b.rank = int(totals.Fatal+1) * step
		}
		rows = append(rows, b)
	}
	all = len(rows) + d.TimelineOmitted + d.IncidentCount - len(d.Incidents)
	slices.SortStableFunc(rows, byRank)
	if quiet := 0; len(d.Findings) > 0 && n <= 4*DefaultRows {
		rows = slices.DeleteFunc(rows, func(b storyRow) bool {
			if b.isIncident() || b.entries[0].Weight >= totals.Trouble {
				return false
			}
			quiet++
			return quiet > maxQuietRows
		})
	}
	rows = rows[:min(n, len(rows))]
	slices.SortStableFunc(rows, func(a, b storyRow) int { return a.at.Compare(b.at) })
	return rows, all
}

func (d *Document) entryRows() (rows []storyRow) {
	latest := map[string]int{} // the index of each kind's last row
	for _, e := range d.Timeline {
		i, seen := latest[e.Kind]
		switch {
		case e.Implied:
		case seen && e.Time.Sub(rows[i].at) <= together && !slices.ContainsFunc(rows[i].entries, func(other totals.Entry) bool { return !totals.Alike(&other, &e) }):
			rows[i].entries = append(rows[i].entries, e)
			rows[i].text = totals.Describe(rows[i].entries)
		default:
			latest[e.Kind] = len(rows)
			rows = append(rows, storyRow{at: e.Time, text: e.Text, entries: []totals.Entry{e}, rank: d.rank(e)})
		}
	}
	return rows
}

func (d *Document) rank(e totals.Entry) int {
	rank := int(e.Weight) * step
	if e.Symptom && e.Weight < totals.Serious {
		rank -= step // the control plane outranks its clients
	}
	if len(d.Findings) > 0 && e.End.After(d.Findings[0].Start.Add(-margin)) && e.Time.Before(d.Findings[0].End.Add(margin)) {
		rank += step - 1
	}
	return rank
}

// shortID is as much of a trace ID as the text shows of an incident. "show --trace" takes that.
const shortID = 12

func wordIncident(in totals.Incident) string {
	cause := in.Cause.Label + text.IfKnown(in.Subject, " ("+in.Subject+")")
	return fmt.Sprintf("%s%s in %s on %s: %s; up to %s, trace %s", text.Count(in.Requests, "slow request"), text.Failures(in.Failed),
		text.Duration(in.End.Sub(in.Start)), text.List(in.Sources), cause, text.Duration(in.Max), in.Members[0].TraceID[:shortID])
}

// led says when a member led, or returns "".
func (d *Document) led(name, layout string) string {
	var periods []string
	terms := d.Report.Cluster.Terms
	at := func(t *model.Term) string { return time.Unix(0, t.Start).UTC().Format(layout) }
	for i, t := range terms {
		if t.Event == nil || t.Leader.Name() != name || i > 0 && terms[i-1].Leader == t.Leader {
			continue
		}
		words := ""
		if t.Changed {
			words = " from " + at(t)
		}
		if next := slices.IndexFunc(terms[i:], func(other *model.Term) bool { return other.Leader != t.Leader }); next > 0 {
			words += " to " + at(terms[i+next])
		}
		periods = append(periods, words)
	}
	switch len(periods) {
	case 0:
		return ""
	case 1:
		return "led" + periods[0]
	}
	return fmt.Sprintf("led %d times", len(periods))
}

// clock returns the layout of a time in this report, which has the date only if there are several.
func (d *Document) clock() string {
	for _, c := range d.Coverage {
		if !text.SameDay(c.Start, d.Coverage[0].Start) || !text.SameDay(c.End, c.Start) {
			return "01-02 " + time.TimeOnly
		}
	}
	return time.TimeOnly
}

// ClusterRows returns a row for each member and apiserver, after a heading.
func (d *Document) ClusterRows() [][]string {
	layout := d.clock()
	rows := [][]string{{"Cluster", "", "version", "log covers", ""}}
	for _, c := range d.Coverage {
		remark := ""
		if c.Service == kube.Etcd {
			remark = d.led(c.Name, layout)
		} else if !c.ShowsRequests {
			remark = "shows no requests"
		}
		version, _, _ := strings.Cut(strings.TrimPrefix(c.Version, "v"), "+")
		rows = append(rows, []string{strings.TrimPrefix(c.Service, "kube-"), c.Name, version, c.Start.Format(layout) + " to " + c.End.Format(layout), remark})
	}
	for _, name := range d.MissingLogs {
		rows = append(rows, []string{kube.Etcd, name, "", "no log", d.led(name, layout)})
	}
	return rows
}
