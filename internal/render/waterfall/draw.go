package waterfall

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/text"
)

// Legend explains the marks of [Draw].
const Legend = "█ logged · ░ no printed step covers it · ~ end estimated, within ▒ · ! failed"

// Name returns what a row is called. The text is the log's, and not yet safe to print.
func (r Row) Name() string {
	if r.Span == nil {
		return model.GapName
	}
	name := mapping.Name(r.Span)
	if call := r.Span.Call; call != nil && call.Webhook != "" {
		name += " " + call.Webhook
	}
	if r.Depth > 0 && r.Span == r.Trace.Root && r.Trace.Emitter == tree.Etcd {
		name = "etcd: " + strings.TrimPrefix(name, "etcdserverpb.")
	}
	return name
}

// Where returns the file and line of the row's trace, not yet safe to print.
func (r Row) Where() string { return fmt.Sprintf("%s:%d", r.Trace.Origin.File, r.Trace.Origin.Line) }

// Draw returns a request's heading, its explanation if it has one, and its waterfall. With fields, each span's are listed under it.
func Draw(s text.Screen, t *tree.Trace, e *diagnosis.Explanation, fields bool) string {
	rows := Rows(t)
	var b strings.Builder
	b.WriteString(heading(s, t, e, rows))

	const durationWidth = 8
	labels, labelWidth := make([]string, len(rows)), 0
	for i, r := range rows {
		// Depth is capped so that names stay readable however deep a block nests.
		labels[i] = strings.Repeat("  ", min(r.Depth, s.Width/12))
		if r.Span != nil && r.Span.Error != "" {
			labels[i] += "! "
		}
		labels[i] += text.Safe(r.Name())
		labelWidth = max(labelWidth, text.Width(labels[i]))
	}
	labelWidth = min(max(labelWidth, s.Width*2/5), s.Width*11/20)
	start, end := Extent(rows)
	axis := axis{start, max(1, end-start), s.Width - labelWidth - durationWidth - 2}

	for i, r := range rows {
		duration, style, ink := text.Duration(r.Duration()), text.Plain, text.Blue
		switch {
		case r.Span == nil:
			style, ink = text.Dim, text.Dim
		case r.Span.Error != "":
			style, ink = text.Red, text.Red
		case r.Trace.Emitter == tree.Etcd:
			ink = text.Cyan
		}
		if r.Estimated() {
			duration = "~" + duration
		}
		indent, bar := axis.bar(r)
		b.WriteString(s.Paint(style, text.Fit(labels[i], labelWidth)+" "+text.Right(duration, durationWidth)) +
			" " + strings.Repeat(" ", indent) + s.Paint(ink, bar) + "\n")
		if fields && r.Span != nil {
			b.WriteString(s.Paragraph(strings.Repeat("  ", min(r.Depth, s.Width/12)+2), text.Dim, fieldsOf(r)))
		}
	}
	b.WriteString(drawLayers(s, t, labelWidth+durationWidth+2, s.Width-labelWidth-durationWidth-2))
	return b.String()
}

func heading(s text.Screen, t *tree.Trace, e *diagnosis.Explanation, rows []Row) string {
	d := model.Describe(t)
	var b strings.Builder
	line := func(label string, style text.Style, value string) {
		b.WriteString(s.Paragraph("  "+text.Fit(label, 9), style, text.Safe(value)))
	}
	b.WriteString(s.Paragraph("", text.Bold, fmt.Sprintf("%s %s (%s) at %s", text.Duration(t.Root.Duration()),
		d.Name, d.Service, t.Root.Start.UTC().Format("2006-01-02 15:04:05.000 UTC"))))
	for i, l := range why(t, e) {
		line(l[0], []text.Style{text.Yellow, text.Plain}[min(i, 1)], l[1])
	}
	line("object", text.Plain, d.Object)
	line("client", text.Plain, d.Client)
	line("user", text.Plain, d.User)
	line("error", text.Red, d.Failure)
	line("trace", text.Plain, t.ID.String())
	var links []string
	for _, r := range rows {
		if r.Span == r.Trace.Root {
			where := r.Where()
			if r.Trace.Evidence != "" {
				where += " (joined by " + r.Trace.Evidence + ")"
			}
			if r.Trace.Main().Incomplete {
				where += " (the log holds only part of it)"
			}
			line("log", text.Plain, where)
		}
		if r.Span != nil {
			for _, l := range r.Span.Links {
				if value := l.Reason + " " + l.Trace.String(); !slices.Contains(links, value) {
					links = append(links, value)
				}
			}
		}
	}
	const maxLinks = 3
	for _, value := range links[:min(len(links), maxLinks)] {
		line("linked", text.Plain, value)
	}
	if n := len(links) - maxLinks; n > 0 {
		line("linked", text.Plain, fmt.Sprintf("and %d more", n))
	}
	return b.String()
}

func fieldsOf(r Row) string {
	var words []string
	if r.Estimated() {
		words = append(words, fmt.Sprintf("lasted %s to %s;",
			text.Duration(time.Duration(max(0, r.Span.End.Min-r.Start))), text.Duration(time.Duration(r.Span.End.Max-r.Start))))
	}
	for _, f := range r.Span.Fields {
		if f.Value != "" {
			words = append(words, f.Key+"="+f.Value)
		}
	}
	return text.Safe(strings.Join(words, " "))
}

// An axis maps time to cells.
type axis struct {
	start, length int64
	cells         int
}

func (a axis) cell(at int64) int {
	return min(max(int(float64(at-a.start)/float64(a.length)*float64(a.cells)+0.5), 0), a.cells)
}

// bar returns a row's bar, at least one cell long, and the cells before it.
func (a axis) bar(r Row) (indent int, bar string) {
	indent = min(a.cell(r.Start), a.cells-1)
	end := max(a.cell(r.End), indent+1)
	switch {
	case r.Span == nil:
		return indent, strings.Repeat("░", end-indent)
	case r.Estimated():
		sure := min(max(a.cell(r.Span.End.Min), indent+1), end)
		return indent, strings.Repeat("█", sure-indent) + strings.Repeat("▒", max(a.cell(r.Span.End.Max), end)-sure)
	}
	return indent, strings.Repeat("█", end-indent)
}
