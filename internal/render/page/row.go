package page

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/render/waterfall"
	"github.com/log2span/log2span/internal/text"
)

const (
	maxSpans = 200 // of one waterfall
	maxValue = 512 // bytes of one attribute
)

// The flags of a span. Its depth is in the bits above them. assets/data.js has the same.
const (
	isGap = 1 << iota
	isEtcd
	isFailed
	isEstimated
	isLayer
	// isExplanation is no span: its name is the sentence, and its attributes are the evidence and the other causes.
	isExplanation
	isCited
	depthUnit
)

// A row is a request with its waterfall, as numbers. Its text is in a table.
type row struct {
	id             tree.TraceID
	root           tree.SpanID
	start          int64
	duration, slow time.Duration
	failed         bool
	cause          *rules.Rule
	incident       int
	parts          []totals.Part
	// events are the evidence of its main cause.
	events []*model.Event
	// tags are the terms that it can be filtered by, and tagTimes its slow time in each, or 0 for all of it.
	tags     []int32
	tagTimes []time.Duration
	// terms are those of each span in turn, its name first. shapes has six numbers for each:
	// flags, terms, start and length in microseconds, and the least and most length if that is estimated.
	terms  []int32
	shapes []int64
}

func (r *row) size() int { return 5*len(r.parts) + 2*len(r.tags) + len(r.terms) + len(r.shapes) }

// A term is a key and a value.
type term [2]string

// A table numbers terms, since most recur in many requests.
type table struct {
	terms   []term
	numbers map[term]int32
}

func newTable() *table { return &table{numbers: map[term]int32{}} }

// number returns that of a term. Controls are escaped in a page too, since they can reorder or hide text.
func (t *table) number(key, value string) int32 {
	if len(value) > maxValue {
		value = strings.ToValidUTF8(value[:maxValue], "") + "…"
	}
	return t.add(term{text.Safe(key), text.Safe(value)})
}

func (t *table) add(x term) int32 {
	n, known := t.numbers[x]
	if !known {
		x = term{strings.Clone(x[0]), strings.Clone(x[1])}
		n, t.terms = int32(len(t.terms)), append(t.terms, x)
		t.numbers[x] = n
	}
	return n
}

// only returns a table of what the rows still need, and gives them its numbers.
func (t *table) only(rows []*row) *table {
	smaller := newTable()
	for _, r := range rows {
		for _, numbers := range [...][]int32{r.tags, r.terms} {
			for i, n := range numbers {
				numbers[i] = smaller.add(t.terms[n])
			}
		}
	}
	return smaller
}

func (t *table) row(request *totals.Request) *row {
	root := request.Trace.Root
	r := &row{
		id: request.Trace.ID, root: root.ID, start: root.Start.At, duration: root.Duration(), slow: request.SlowTime,
		failed: request.Failure != "", cause: request.Cause, incident: request.Incident, parts: request.Parts,
	}
	tag := func(key, value string, d time.Duration) {
		if value != "" {
			r.tags, r.tagTimes = append(r.tags, t.number(key, value)), append(r.tagTimes, d)
		}
	}
	for _, x := range [...]term{
		{"operation", request.Name}, {"object", request.Object}, {"client", request.Client}, {"user", request.User},
		{"resource", request.Resource}, {"namespace", request.Namespace}, {"prefix", request.KeyPrefix},
	} {
		tag(x[0], x[1], 0)
	}
	if r := request.Trace.Request; r != nil {
		tag("verb", r.Verb, 0)
		if r.Status != 0 {
			tag("status", strconv.Itoa(r.Status), 0)
		}
	}
	for _, cause := range request.HeldBy {
		tag("cause", cause.ID, 0)
	}
	for _, s := range request.Steps {
		tag("step", s.Name, max(s.Time, time.Microsecond))
	}
	for _, s := range request.Webhooks {
		tag("webhook", s.Name, max(s.Time, time.Microsecond))
	}
	var cited tree.SpanID
	if e := request.Explanation; request.Trace.Explanation != nil {
		t.addExplanation(r, request.Trace.Explanation, e)
		r.events, cited = waterfall.CitedEvents(e), e.Main().Wait.Span
	}
	t.addWaterfall(r, request.Trace, cited)
	return r
}

// addExplanation adds what "show" prints of it.
func (t *table) addExplanation(r *row, onSpan *tree.Explanation, e *diagnosis.Explanation) {
	cited := totals.ShareEvidence(e.Main().Share)
	terms := []term{{"", onSpan.Sentence}, {"evidence", cited.Text}, {"log", fmt.Sprintf("%s:%d", cited.Wait.File, cited.Line)}}
	if onSpan.Inferred {
		terms = append(terms, term{"certainty", "inferred"})
	}
	for _, other := range waterfall.OtherCauses(e) {
		terms = append(terms, other)
	}
	for _, x := range terms {
		r.terms = append(r.terms, t.number(x[0], x[1]))
	}
	r.shapes = append(r.shapes, isExplanation, int64(len(terms)), 0, 0, 0, 0)
}

func (t *table) addWaterfall(r *row, trace *tree.Trace, cited tree.SpanID) {
	for _, layer := range waterfall.Layers(trace) {
		r.terms = append(r.terms, t.number("", waterfall.LayerName(layer, trace.Root)))
		r.shapes = append(r.shapes, isLayer, 1, 0, layer.Duration.Microseconds(), 0, 0)
	}
	all := waterfall.Rows(trace)
	for i, w := range all[:min(len(all), maxSpans)] {
		flags, before := int64(w.Depth*depthUnit), len(r.terms)
		var least, most int64
		r.terms = append(r.terms, t.number("", w.Name()))
		if w.Trace.Emitter == tree.Etcd {
			flags |= isEtcd
		}
		if w.Span == nil {
			flags |= isGap
		} else {
			r.terms = t.appendAttributes(r.terms, w)
		}
		if w.Span != nil && w.Span.Error != "" {
			flags |= isFailed
		}
		if w.Span != nil && w.Span.ID == cited {
			flags |= isCited
		}
		if w.Estimated() {
			flags, least, most = flags|isEstimated, (w.Span.End.Min-w.Start)/1e3, (w.Span.End.Max-w.Start)/1e3
		}
		if i == 0 && len(all) > maxSpans {
			r.terms = append(r.terms, t.number("left out", text.Count(len(all)-maxSpans, "more span")))
		}
		r.shapes = append(r.shapes, flags, int64(len(r.terms)-before), (w.Start-r.start)/1e3, (w.End-w.Start)/1e3, least, most)
	}
}

func (t *table) appendAttributes(terms []int32, w waterfall.Row) []int32 {
	add := func(key, value string) {
		if value != "" {
			terms = append(terms, t.number(key, value))
		}
	}
	s, trace := w.Span, w.Trace
	add("error", s.Error)
	for _, f := range s.Fields[:min(len(s.Fields), mapping.MaxAttrs)] {
		if strings.HasPrefix(f.Key, kube.LatencyField) {
			took, _ := time.ParseDuration(f.Value + "ns") // the format wrote it
			f.Value = text.Duration(took)
		}
		// The row has the trace ID already.
		if f.Key != "error" && (f.Key != "audit-id" || strings.ReplaceAll(f.Value, "-", "") != trace.ID.String()) {
			add(f.Key, f.Value)
		}
	}
	if u := s.Uncertainty(); u >= 2*time.Millisecond {
		add("uncertainty", u.Round(time.Millisecond).String())
	}
	if s.Incomplete {
		add("incomplete", "the log holds only part of this trace")
	}
	for _, l := range s.Links {
		add("linked: "+l.Reason, l.Trace.String())
	}
	if s == trace.Root {
		add("joined by", trace.Evidence)
		add("printed number", trace.Main().Number)
		add("log", w.Where())
		for _, e := range trace.During {
			add("meanwhile", e.Kind+" "+e.Subject)
		}
	}
	return terms
}
