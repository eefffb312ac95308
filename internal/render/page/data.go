package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/render"
	"github.com/log2span/log2span/internal/text"
)

// data is what the script reads; assets/types.d.ts describes it. It is no promised format.
// Times are microseconds from Origin.
type data struct {
	Report   *render.Document `json:"report"`
	Headline string           `json:"headline"`
	Remarks  []string         `json:"remarks"`
	Warnings []string         `json:"warnings"`
	Redacted bool             `json:"redacted"`
	Folder   string           `json:"folder"`
	UI       string           `json:"ui"`
	Version  string           `json:"version"`
	Causes   [][2]string      `json:"causes"` // name and label
	Origin   int64            `json:"origin"` // Unix milliseconds
	Lanes    []lane           `json:"lanes"`
	// Marks has the lane and the weight of each entry of the timeline.
	Marks [][2]int `json:"marks"`
	// Each term is a number in Keys, and a value.
	Keys       []string        `json:"keys"`
	TermKeys   []int           `json:"termKeys"`
	TermValues []string        `json:"termValues"`
	Rows       columns         `json:"rows"`
	Quotes     map[int][]quote `json:"quotes"` // by row
}

type lane struct {
	Service string     `json:"service"`
	Name    string     `json:"name"`
	Short   string     `json:"short"`
	Version string     `json:"version"`
	Covered [][2]int64 `json:"covered"`
	Away    [][2]int64 `json:"away"`
	Led     [][2]int64 `json:"led"`
}

// columns hold the rows, slowest first. A list has the items of all rows in turn, and its ends say where each row's stop.
type columns struct {
	IDs       string  `json:"ids"` // 32 digits each
	Start     []int64 `json:"start"`
	Duration  []int64 `json:"duration"`
	Slow      []int64 `json:"slow"`
	Cause     []int   `json:"cause"`
	Failed    []int   `json:"failed"` // the rows that did
	Tags      []int32 `json:"tags"`
	TagTimes  []int64 `json:"tagTimes"`
	TagEnds   []int   `json:"tagEnds"`
	Terms     []int32 `json:"terms"`
	TermEnds  []int   `json:"termEnds"`
	Shapes    []int64 `json:"shapes"`
	ShapeEnds []int   `json:"shapeEnds"`
}

// A quote is the lines of one trace.
type quote struct {
	File  string      `json:"file"`
	Lines []tree.Line `json:"lines"`
}

func newData(doc *render.Document, rs *Requests, opts Options) *data {
	d := &data{
		Report: doc, Headline: doc.Headline(), Remarks: doc.Remarks(), Warnings: opts.Warnings, Redacted: opts.Redacted,
		Folder: doc.Folder(), UI: opts.UI, Version: opts.Version, Quotes: map[int][]quote{},
	}
	if len(doc.Coverage) > 0 {
		d.Origin = doc.Coverage[0].Start.UnixMilli()
	} else if !doc.Start.IsZero() {
		d.Origin = doc.Start.UnixMilli()
	}
	for _, c := range diagnosis.Causes {
		d.Causes = append(d.Causes, [2]string{c.ID, c.Label})
	}
	d.addLanes()
	quoted := rs.finish(doc.Report)
	var ids strings.Builder
	for i, r := range rs.rows {
		ids.WriteString(r.id.String())
		d.addRow(r, rs.table)
		if t := quoted[r]; t != nil {
			d.addQuotes(i, t)
		}
	}
	d.Rows.IDs = ids.String()
	keys := map[string]int{}
	for _, x := range rs.table.terms {
		if _, known := keys[x[0]]; !known {
			keys[x[0]], d.Keys = len(d.Keys), append(d.Keys, x[0])
		}
		if x[0] == "log" {
			x[1] = strings.TrimPrefix(x[1], d.Folder)
		}
		d.TermKeys, d.TermValues = append(d.TermKeys, keys[x[0]]), append(d.TermValues, x[1])
	}
	return d
}

func (d *data) time(ns int64) int64 { return ns/1e3 - d.Origin*1e3 }

func (d *data) addLanes() {
	periods := func(all model.Track) (times [][2]int64) {
		for _, p := range all {
			times = append(times, [2]int64{d.time(p.Start), d.time(p.End)})
		}
		return times
	}
	short, _ := d.Report.ShortNames("")
	for _, l := range d.Report.Lanes {
		service := strings.TrimPrefix(l.Service, "kube-")
		d.Lanes = append(d.Lanes, lane{service, l.Name, short.Replace(l.Name), l.Version, periods(l.Covered), periods(l.Away), periods(l.Led)})
	}
	for _, e := range d.Report.Timeline {
		d.Marks = append(d.Marks, [2]int{d.Report.LaneOf[cmp.Or(e.About.Process, e.First.Process).Number], render.Weight(e)})
	}
}

func (d *data) addRow(r *row, t *table) {
	c, first := &d.Rows, len(d.Rows.Tags)
	if r.failed {
		c.Failed = append(c.Failed, len(c.Start))
	}
	c.Start, c.Duration = append(c.Start, d.time(r.start)), append(c.Duration, r.duration.Microseconds())
	c.Slow, c.Cause = append(c.Slow, r.slow.Microseconds()), append(c.Cause, slices.Index(diagnosis.Causes, r.cause))
	for i, tag := range r.tags {
		c.Tags, c.TagTimes = append(c.Tags, tag), append(c.TagTimes, r.tagTimes[i].Microseconds())
	}
	// Only now is it known what processes are called. They must come last.
	add := func(key, value string) {
		if tag := t.add(term{key, value}); !slices.Contains(c.Tags[first:], tag) {
			c.Tags, c.TagTimes = append(c.Tags, tag), append(c.TagTimes, 0)
		}
	}
	for _, cause := range r.heldBy {
		add("cause", cause.ID)
	}
	for _, p := range r.processes {
		if n := d.Report.LaneOf[p]; n >= 0 {
			add("process", d.Lanes[n].Service+" "+d.Lanes[n].Name)
		}
	}
	c.Terms, c.Shapes = append(c.Terms, r.terms...), append(c.Shapes, r.shapes...)
	c.TagEnds, c.TermEnds, c.ShapeEnds = append(c.TagEnds, len(c.Tags)), append(c.TermEnds, len(c.Terms)), append(c.ShapeEnds, len(c.Shapes))
}

func (d *data) addQuotes(row int, request *tree.Trace) {
	const most = 8 // traces
	for t := range request.All() {
		q := quote{File: strings.TrimPrefix(text.Safe(t.Origin.File), d.Folder)}
		for _, l := range t.Lines {
			q.Lines = append(q.Lines, tree.Line{Number: l.Number, Text: text.Safe(l.Text)})
		}
		if len(q.Lines) > 0 && len(d.Quotes[row]) < most {
			d.Quotes[row] = append(d.Quotes[row], q)
		}
	}
}
