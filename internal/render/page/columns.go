package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
)

// maxQuotes is how many traces of one request have their lines.
const maxQuotes = 8

// columns hold the rows, slowest first. A list has the items of all rows in turn, and its ends say where each row's stop.
type columns struct {
	IDs      string  `json:"ids"` // 32 digits each
	Start    []int64 `json:"start"`
	Duration []int64 `json:"duration"`
	Slow     []int64 `json:"slow"`
	Cause    []int   `json:"cause"`
	Lane     []int   `json:"lane"`
	Failed   []int   `json:"failed"` // the rows that did
	// Parts are what other lanes logged of it, by lane and then the longest first.
	// Each has five numbers: lane, start, length, cause, and 1 if it failed.
	Parts     []int64 `json:"parts"`
	PartEnds  []int   `json:"partEnds"`
	Events    []int   `json:"events"`
	EventEnds []int   `json:"eventEnds"`
	Tags      []int32 `json:"tags"`
	TagTimes  []int64 `json:"tagTimes"`
	TagEnds   []int   `json:"tagEnds"`
	Terms     []int32 `json:"terms"`
	TermEnds  []int   `json:"termEnds"`
	Shapes    []int64 `json:"shapes"`
	ShapeEnds []int   `json:"shapeEnds"`
}

func (d *data) addRows(rs *Requests, quoted map[*row]*tree.Trace) {
	incidents := map[int]int{} // by their numbers, from 1
	for i, in := range d.doc.Incidents {
		incidents[in.Number] = i + 1
	}
	var ids strings.Builder
	for i, r := range rs.rows {
		ids.WriteString(r.id.String())
		d.tagLate(r, rs.table, incidents[r.incident])
		d.addRow(r, quoted[r] != nil)
		if quoted[r] != nil {
			d.addQuotes(i, quoted[r])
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
}

// tagLate adds the tags that are known only at the end of the logs. A process gets its own part of the slow time.
func (d *data) tagLate(r *row, t *table, incident int) {
	add := func(key, value string, slow time.Duration) {
		tag := t.add(term{key, value})
		if i := slices.Index(r.tags, tag); i >= 0 {
			r.tagTimes[i] += slow
		} else {
			r.tags, r.tagTimes = append(r.tags, tag), append(r.tagTimes, slow)
		}
	}
	if incident > 0 {
		add("incident", strconv.Itoa(incident), 0)
	}
	for _, p := range r.parts {
		if lane := d.doc.LaneOf[p.Process]; lane >= 0 && len(r.parts) == 1 {
			add("process", d.Lanes[lane].ID, 0)
		} else if lane >= 0 {
			add("process", d.Lanes[lane].ID, max(p.SlowTime, time.Microsecond))
		}
	}
}

func (d *data) addRow(r *row, hasLines bool) {
	c, laneOf := &d.Rows, d.doc.LaneOf
	if r.failed {
		c.Failed = append(c.Failed, len(c.Start))
	}
	c.Start, c.Duration = append(c.Start, d.time(r.start)), append(c.Duration, r.duration.Microseconds())
	c.Slow, c.Cause = append(c.Slow, r.slow.Microseconds()), append(c.Cause, slices.Index(diagnosis.Causes, r.cause))
	own := laneOf[r.parts[0].Process]
	c.Lane = append(c.Lane, own)

	others := slices.DeleteFunc(slices.Clone(r.parts[1:]), func(p totals.Part) bool { return laneOf[p.Process] == own || laneOf[p.Process] < 0 })
	slices.SortFunc(others, func(a, b totals.Part) int {
		return cmp.Or(cmp.Compare(laneOf[a.Process], laneOf[b.Process]), cmp.Compare(b.Length(), a.Length()))
	})
	for _, p := range others {
		var failed int64
		if p.Failed {
			failed = 1
		}
		c.Parts = append(c.Parts, int64(laneOf[p.Process]), d.time(p.Start), p.Length()/1e3, int64(slices.Index(diagnosis.Causes, p.Cause)), failed)
	}
	for _, e := range r.events {
		c.Events = append(c.Events, d.addEvent(e, hasLines))
	}
	for i, tag := range r.tags {
		c.Tags, c.TagTimes = append(c.Tags, tag), append(c.TagTimes, r.tagTimes[i].Microseconds())
	}
	c.Terms, c.Shapes = append(c.Terms, r.terms...), append(c.Shapes, r.shapes...)
	c.PartEnds, c.EventEnds = append(c.PartEnds, len(c.Parts)), append(c.EventEnds, len(c.Events))
	c.TagEnds, c.TermEnds, c.ShapeEnds = append(c.TagEnds, len(c.Tags)), append(c.TermEnds, len(c.Terms)), append(c.ShapeEnds, len(c.Shapes))
}

func (d *data) addQuotes(row int, request *tree.Trace) {
	for t := range request.All() {
		if len(t.Lines) > 0 && len(d.Quotes[row]) < maxQuotes {
			d.Quotes[row] = append(d.Quotes[row], d.quote(t.Origin.File, t.Lines)...)
		}
	}
}
