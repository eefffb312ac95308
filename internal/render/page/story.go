package page

import (
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/render"
	"github.com/log2span/log2span/internal/text"
)

type finding struct {
	Cause    string     `json:"cause"`
	Label    string     `json:"label"`
	Title    string     `json:"title"`
	Detail   string     `json:"detail"`
	Chain    string     `json:"chain"`
	Next     string     `json:"next"`
	Outage   bool       `json:"outage"`
	Inferred bool       `json:"inferred"`
	Share    float64    `json:"share"`
	Percent  string     `json:"percent"`
	Time     int64      `json:"time"`
	Requests int        `json:"requests"`
	Period   period     `json:"period"`
	Bands    []period   `json:"bands"`
	Subjects []subject  `json:"subjects"`
	Evidence []citation `json:"evidence"`
	Effects  []int      `json:"effects"` // events
}

type subject struct {
	Name string `json:"name"`
	Lane int    `json:"lane"`
}

// A citation is of a row or of an event.
type citation struct {
	Text  string `json:"text"`
	Place string `json:"place"`
	Row   int    `json:"row"`
	Event int    `json:"event"`
}

type incident struct {
	Period   period  `json:"period"`
	Cause    string  `json:"cause"`
	Subject  subject `json:"subject"`
	Requests int     `json:"requests"`
	Failed   int     `json:"failed"`
	Slowest  int     `json:"slowest"` // a row
}

// An event is an entry of the timeline, a line that is evidence, or a group of unknown errors.
type event struct {
	Kind   string `json:"kind"`
	Text   string `json:"text"`
	Period period `json:"period"`
	Lane   int    `json:"lane"`
	// Weight says how much an entry of the timeline matters. It is -1 for any other event.
	Weight int     `json:"weight"`
	Count  int     `json:"count"`
	Place  string  `json:"place"`
	Trace  string  `json:"trace"`
	Quotes []quote `json:"quotes"` // of its first line
}

func (d *data) addStory() {
	for _, e := range d.doc.Timeline {
		if !e.Implied {
			d.addEntry(e)
		}
	}
	for _, f := range d.doc.Findings {
		d.addFinding(f)
	}
	for _, in := range d.doc.Incidents {
		d.Incidents = append(d.Incidents, incident{
			Period: d.between(in.Start, in.End), Cause: in.Cause.ID, Subject: subject{in.Subject, d.laneOf(in.Process)},
			Requests: in.Requests, Failed: in.Failed, Slowest: d.cite(in.Members[0]).Row,
		})
	}
	for _, g := range d.doc.SignificantErrors() {
		d.Events = append(d.Events, event{
			Kind: kube.ErrorLine, Text: render.ErrorsText(g), Period: d.between(g.Start, g.End), Lane: d.laneOf(g.First.Process),
			Weight: -1, Count: g.Count, Place: d.place(g.File, g.Line), Quotes: d.quote(g.First.File, g.First.Quoted),
		})
		d.Errors = append(d.Errors, len(d.Events)-1)
	}
}

// addEntry returns the event of an entry of the timeline.
func (d *data) addEntry(e totals.Entry) int {
	if i, known := d.entryOf[e.First]; known {
		return i
	}
	weight := int(e.Weight)
	if e.Kind == kube.LeaderKnown {
		weight = 0 // the lane's stripe says it
	}
	d.entryOf[e.First] = len(d.Events)
	d.Events = append(d.Events, event{
		Kind: e.Kind, Text: e.Text, Period: d.between(e.Time, e.End), Lane: d.laneOf(e.About.Process, e.First.Process), Weight: weight,
		Count: e.Count, Place: d.place(e.File, e.Line), Trace: traceOf(e.First.Trace), Quotes: d.quote(e.First.File, e.First.Quoted),
	})
	return len(d.Events) - 1
}

// addEvent returns the event of a line that is evidence.
func (d *data) addEvent(e *model.Event, withLines bool) int {
	i, known := d.eventOf[e]
	if !known {
		i, d.eventOf[e] = len(d.Events), len(d.Events)
		d.Events = append(d.Events, event{
			Kind: e.Kind, Text: totals.EventEvidence(e).Text, Period: d.periodOf(e.Interval), Lane: d.laneOf(e.Process),
			Weight: -1, Count: e.Count, Place: d.place(e.File, e.Number), Trace: traceOf(e.Trace),
		})
	}
	if withLines && d.Events[i].Quotes == nil {
		d.Events[i].Quotes = d.quote(e.File, e.Quoted)
	}
	return i
}

func traceOf(id tree.TraceID) string {
	if id == (tree.TraceID{}) {
		return ""
	}
	return id.String()
}

func (d *data) addFinding(f totals.Finding) {
	shown := finding{
		Cause: f.Cause.ID, Label: f.Cause.Label, Title: f.Title, Detail: f.Detail, Chain: f.Chain, Next: f.Next,
		Outage: f.Health == totals.Outage, Inferred: f.Inferred, Share: f.Share, Percent: text.Percent(f.Share), Time: f.Time.Microseconds(),
		Requests: f.Requests, Period: d.between(f.Start, f.End), Bands: d.bands(f),
	}
	for _, s := range f.Subjects {
		shown.Subjects = append(shown.Subjects, subject{s.Name, d.laneOf(s.Process)})
	}
	for _, e := range f.Evidence {
		shown.Evidence = append(shown.Evidence, d.cite(e))
	}
	for _, e := range f.Effects {
		shown.Effects = append(shown.Effects, d.addEntry(e))
	}
	d.Findings = append(d.Findings, shown)
}

// bands returns the times in which lines show a failure. An outage that only its effects show gets
// the incidents of its cause that lead up to one, or in which requests failed.
func (d *data) bands(f totals.Finding) (bands []period) {
	const aftermath = 15 * time.Second
	for _, p := range f.Periods {
		bands = append(bands, d.between(p.Start, p.End))
	}
	if len(bands) > 0 || f.Health != totals.Outage {
		return bands
	}
	for _, in := range d.doc.Incidents {
		follows := func(e totals.Entry) bool { return e.Time.After(in.Start) && e.Time.Before(in.End.Add(aftermath)) }
		if in.Cause == f.Cause && (in.Failed > 0 || slices.ContainsFunc(f.Effects, follows)) {
			bands = append(bands, d.between(in.Start, in.End))
		}
	}
	return bands
}

func (d *data) cite(e totals.Evidence) citation {
	c := citation{Text: e.Text, Place: d.place(e.File, e.Line), Row: -1, Event: -1}
	switch {
	case e.Event != nil:
		c.Event = d.addEvent(e.Event, true)
	case e.Shown != nil && e.Kind == totals.OfRequest:
		c.Row = d.rowOf[e.Shown.Trace.Root.ID]
	case e.Shown != nil: // a line that proves a wait, but is no request
		t := e.Shown.Trace
		c.Event = len(d.Events)
		d.Events = append(d.Events, event{
			Text: e.Text, Period: d.periodOf(e.Wait.Request.Interval), Lane: d.laneOf(e.Wait.Process),
			Weight: -1, Count: 1, Place: c.Place, Trace: e.TraceID, Quotes: d.quote(t.Origin.File, t.Lines),
		})
	}
	return c
}
