package page

import (
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/render"
	"github.com/log2span/log2span/internal/render/waterfall"
	"github.com/log2span/log2span/internal/text"
)

const (
	maxSpans = 200 // of one waterfall
	maxValue = 512 // bytes of one attribute
)

// data is what page.js reads. It is no promised format. Text that repeats is an
// index into Strings, and times are microseconds, from Origin or from a waterfall's start.
type data struct {
	Report   *render.Document `json:"report"`
	Headline string           `json:"headline"`
	Remarks  []string         `json:"remarks"`
	UI       string           `json:"ui"`
	Version  string           `json:"version"`
	Causes   [][2]string      `json:"causes"` // name and label
	Origin   int64            `json:"origin"` // Unix milliseconds
	Strings  []string         `json:"strings"`
	Rows     columns          `json:"rows"`
	Details  map[int]detail   `json:"details"` // by row

	indexes map[string]int
}

// columns hold the rows, slowest first.
type columns struct {
	IDs      string  `json:"ids"` // 32 digits each
	Start    []int64 `json:"start"`
	Duration []int64 `json:"duration"`
	Service  []int   `json:"service"`
	Name     []int   `json:"name"`
	Folder   []int   `json:"folder"` // of the object, which shares it with many
	Base     []int   `json:"base"`
	Client   []int   `json:"client"`
	File     []int   `json:"file"`
	Line     []int   `json:"line"`
	Cause    []int   `json:"cause"`
	Failed   []int   `json:"failed"` // the rows that did
}

type detail struct {
	Causes  [][2]int `json:"causes"` // cause and percent
	Spans   []span   `json:"spans"`
	Omitted int      `json:"omitted,omitempty"`
}

type span struct {
	Name  int   `json:"n"`
	Depth int   `json:"d"`
	Start int64 `json:"s"`
	End   int64 `json:"e"`
	// Bounds are the earliest and latest end, if that is estimated.
	Bounds []int64 `json:"b,omitempty"`
	Gap    bool    `json:"g,omitempty"`
	Etcd   bool    `json:"t,omitempty"`
	Failed bool    `json:"f,omitempty"`
	Attrs  []int   `json:"a,omitempty"` // key, value, key, value
}

func newData(doc *render.Document, rs *Requests, opts Options) *data {
	d := &data{
		Report: doc, Headline: doc.Headline(), Remarks: doc.Remarks(), UI: opts.UI, Version: opts.Version,
		Strings: []string{""}, Details: map[int]detail{}, indexes: map[string]int{"": 0},
	}
	if !doc.Start.IsZero() {
		d.Origin = doc.Start.UnixMilli()
	}
	for c := range analysis.Causes {
		d.Causes = append(d.Causes, [2]string{c.String(), c.Label()})
	}
	rs.trim()
	traces, c := rs.traces(doc.Report), &d.Rows
	var ids strings.Builder
	for i, r := range rs.rows {
		ids.WriteString(r.id.String())
		slash := strings.LastIndexByte(r.object, '/') + 1
		c.Start, c.Duration = append(c.Start, r.start/1e3-d.Origin*1e3), append(c.Duration, r.duration.Microseconds())
		c.Service, c.Name = append(c.Service, d.index(r.service)), append(c.Name, d.index(r.name))
		c.Folder, c.Base = append(c.Folder, d.index(r.object[:slash])), append(c.Base, d.index(r.object[slash:]))
		c.Client, c.Cause = append(c.Client, d.index(r.client)), append(c.Cause, int(doc.Shown(r.cause)))
		c.File, c.Line = append(c.File, d.index(r.file)), append(c.Line, r.line)
		if r.failed {
			c.Failed = append(c.Failed, i)
		}
		if t := traces[r.root]; t != nil {
			d.Details[i] = d.detail(t, &r)
		}
	}
	c.IDs = ids.String()
	return d
}

// index returns the number of s. Controls are escaped in a page too, since they can reorder or hide text.
func (d *data) index(s string) int {
	i, known := d.indexes[s]
	if !known {
		i = len(d.Strings)
		d.indexes[s], d.Strings = i, append(d.Strings, text.Safe(s))
	}
	return i
}

func (d *data) detail(t *tree.Trace, r *row) detail {
	var out detail
	var percent [analysis.Causes]int
	for c := range analysis.Causes {
		percent[d.Report.Shown(c)] += int(r.percent[c])
	}
	for c, p := range percent {
		if p > 0 {
			out.Causes = append(out.Causes, [2]int{c, p})
		}
	}
	rows := waterfall.Rows(t)
	out.Omitted = max(0, len(rows)-maxSpans)
	offset := func(at int64) int64 { return (at - t.Root.Start.At) / 1e3 }
	for _, w := range rows[:len(rows)-out.Omitted] {
		s := span{
			Name: d.index(w.Name()), Depth: w.Depth, Start: offset(w.Start), End: offset(w.End),
			Gap: w.Span == nil, Etcd: w.Trace.Emitter == tree.Etcd,
		}
		if w.Estimated() {
			s.Bounds = []int64{offset(w.Span.End.Min), offset(w.Span.End.Max)}
		}
		if w.Span != nil {
			s.Failed, s.Attrs = w.Span.Error != "", d.attributes(w)
		}
		out.Spans = append(out.Spans, s)
	}
	return out
}

func (d *data) attributes(w waterfall.Row) (attrs []int) {
	add := func(key, value string) {
		if len(value) > maxValue {
			value = strings.ToValidUTF8(value[:maxValue], "") + "…"
		}
		if value != "" {
			attrs = append(attrs, d.index(key), d.index(value))
		}
	}
	s, t := w.Span, w.Trace
	add("error", s.Error)
	for _, f := range s.Fields[:min(len(s.Fields), mapping.MaxAttrs)] {
		if f.Key != "error" {
			add(f.Key, f.Value)
		}
	}
	add("printed number", s.Number)
	if u := s.Uncertainty(); u >= time.Millisecond {
		add("uncertainty", u.Round(100*time.Microsecond).String())
	}
	if s.Incomplete {
		add("incomplete", "the log holds only part of this trace")
	}
	for _, l := range s.Links {
		add("linked: "+l.Reason, l.Trace.String())
	}
	if s == t.Root {
		add("joined by", t.Evidence)
		add("log", w.Where())
	}
	return attrs
}
