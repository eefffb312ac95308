package page

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/render"
	"github.com/log2span/log2span/internal/text"
)

// data is what the script reads; assets/types.d.ts describes it. It is no promised format.
// Times are microseconds from Origin, and a reference to a lane, a row or an event is its index, or -1.
type data struct {
	Health   totals.Health `json:"health"`
	Reason   string        `json:"reason"`
	Headline string        `json:"headline"`
	Cluster  [][]string    `json:"cluster"` // headings, and then rows
	Remarks  []string      `json:"remarks"`
	Warnings []string      `json:"warnings"`
	Markdown string        `json:"markdown"`
	Redacted bool          `json:"redacted"`
	Folder   string        `json:"folder"`
	UI       string        `json:"ui"`
	Version  string        `json:"version"`

	Origin int64 `json:"origin"` // Unix milliseconds
	// Logged is the time of all logs, and Requests counts the slow ones, also those that the page has no room for.
	Logged   period      `json:"logged"`
	Requests int         `json:"requests"`
	Causes   [][2]string `json:"causes"` // ID and label
	Lanes    []lane      `json:"lanes"`

	Findings  []finding  `json:"findings"`
	Incidents []incident `json:"incidents"`
	Events    []event    `json:"events"`
	Errors    []int      `json:"errors"` // the events that are groups of unknown errors

	Traffic  *traffic   `json:"traffic,omitempty"`
	Top      []topTable `json:"top"`
	Habits   []habit    `json:"habits"`
	Trend    []trendRow `json:"trend"`
	Patterns []string   `json:"patterns"`

	// Each term is a number in Keys, and a value.
	Keys       []string        `json:"keys"`
	TermKeys   []int           `json:"termKeys"`
	TermValues []string        `json:"termValues"`
	Rows       columns         `json:"rows"`
	Quotes     map[int][]quote `json:"quotes"` // by row

	doc   *render.Document
	rowOf map[tree.SpanID]int
	// entryOf has the events that are entries of the timeline, by their first line, and eventOf those that are one line.
	entryOf, eventOf map[*model.Event]int
}

type period [2]int64

type lane struct {
	// ID is its own, even if another process has the same name. Label is the name with what tells the two apart.
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Service string   `json:"service"`
	Name    string   `json:"name"`
	Short   string   `json:"short"`
	Covered []period `json:"covered"`
	Away    []period `json:"away"`
	Led     []period `json:"led"`
}

// A quote is the lines of one trace.
type quote struct {
	File  string      `json:"file"`
	Lines []tree.Line `json:"lines"`
}

func newData(doc *render.Document, rs *Requests, opts Options) *data {
	d := &data{
		Health: doc.Health, Reason: doc.HealthReason, Patterns: doc.Patterns,
		Headline: doc.Headline(), Cluster: doc.ClusterRows(), Remarks: doc.Remarks(), Warnings: opts.Warnings, Markdown: doc.Markdown(opts.Rows),
		Redacted: opts.Redacted, Folder: doc.Folder(), UI: opts.UI, Version: opts.Version, Requests: doc.Requests, Quotes: map[int][]quote{},
		doc: doc, rowOf: map[tree.SpanID]int{}, entryOf: map[*model.Event]int{}, eventOf: map[*model.Event]int{},
	}
	d.setOrigin()
	for _, c := range diagnosis.Causes {
		d.Causes = append(d.Causes, [2]string{c.ID, c.Label})
	}
	d.addLanes()
	quoted := rs.finish(doc.Report)
	for i, r := range slices.Backward(rs.rows) {
		d.rowOf[r.root] = i
	}
	d.addStory()
	d.addRows(rs, quoted)
	d.addTraffic(rs)
	d.addTrend(doc.Trend)
	return d
}

// setOrigin counts time from the start of the first log in the cluster's table. Addresses hold such times.
func (d *data) setOrigin() {
	var logged model.Interval
	for _, c := range d.doc.Coverage {
		logged = logged.Hull(model.Interval{Start: c.Start.UnixNano(), End: c.End.UnixNano()})
	}
	if len(d.doc.Coverage) > 0 {
		d.Origin = d.doc.Coverage[0].Start.UnixMilli()
		d.Logged = d.periodOf(logged)
	} else if !d.doc.Start.IsZero() {
		d.Origin = d.doc.Start.UnixMilli()
	}
}

func (d *data) time(ns int64) int64 { return ns/1e3 - d.Origin*1e3 }

func (d *data) periodOf(v model.Interval) period { return period{d.time(v.Start), d.time(v.End)} }

func (d *data) between(start, end time.Time) period {
	return period{d.time(start.UnixNano()), d.time(end.UnixNano())}
}

func (d *data) periods(track model.Track) (all []period) {
	for _, v := range track {
		all = append(all, d.periodOf(v))
	}
	return all
}

func (d *data) addLanes() {
	short, _ := d.doc.ShortNames("")
	for _, l := range d.doc.Lanes {
		service, name := strings.TrimPrefix(l.Service, "kube-"), l.Name+d.distinction(l)
		d.Lanes = append(d.Lanes, lane{
			ID: service + " " + name, Label: short.Replace(name), Service: service, Name: l.Name, Short: short.Replace(l.Name),
			Covered: d.periods(l.Covered), Away: d.periods(l.Away), Led: d.periods(l.Led),
		})
	}
}

// distinction returns what tells a lane from the others of its name, if there are any: the name of its file, or else a number.
func (d *data) distinction(l totals.Lane) string {
	var files []string
	place := 0
	for _, other := range d.doc.Lanes {
		if other.Service == l.Service && other.Name == l.Name {
			if other.Process == l.Process {
				place = len(files)
			}
			files = append(files, fileOf(other.Process))
		}
	}
	switch {
	case len(files) == 1:
		return ""
	case slices.Contains(files, "") || len(slices.Compact(slices.Sorted(slices.Values(files)))) < len(files):
		return fmt.Sprintf(" (%d)", place+1)
	}
	return " (" + files[place] + ")"
}

func fileOf(p *model.Process) string {
	if len(p.Logs) == 0 || len(p.Logs[0].Files) == 0 {
		return ""
	}
	return text.Safe(filepath.Base(p.Logs[0].Files[0]))
}

// laneOf returns the lane of the first of the processes that is not nil.
func (d *data) laneOf(processes ...*model.Process) int {
	if p := cmp.Or(processes...); p != nil {
		return d.doc.LaneOf[p.Number]
	}
	return -1
}

// path returns a file's name as the page shows it.
func (d *data) path(file string) string { return strings.TrimPrefix(text.Safe(file), d.Folder) }

func (d *data) place(file string, line int) string { return fmt.Sprintf("%s:%d", d.path(file), line) }

func (d *data) quote(file string, lines []tree.Line) []quote {
	if len(lines) == 0 {
		return nil
	}
	q := quote{File: d.path(file)}
	for _, l := range lines {
		q.Lines = append(q.Lines, tree.Line{Number: l.Number, Text: text.Safe(l.Text)})
	}
	return []quote{q}
}
