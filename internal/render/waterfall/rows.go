// Package waterfall lays a request out as rows of spans, and draws them on a terminal.
package waterfall

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A Row is a span, or a gap between the spans of one parent.
type Row struct {
	Depth int
	Trace *tree.Trace // the one that holds Span, or the gap
	Span  *tree.Span  // nil for a gap
	// Start and End are the best estimates, in Unix nanoseconds.
	Start, End int64
}

// Duration returns the row's length.
func (r Row) Duration() time.Duration { return time.Duration(r.End - r.Start) }

// Estimated reports whether the log does not give the row's end, only bounds for it.
func (r Row) Estimated() bool { return r.Span != nil && r.Span.Kind == tree.KindNested }

// Rows returns t and the traces joined to it, depth first and in the order of time.
// Gaps under 1 ms or 1% of the request get no row.
func Rows(t *tree.Trace) []Row {
	l := layout{under: map[tree.SpanID][]*tree.Trace{}, minGap: int64(max(time.Millisecond, t.Root.Duration()/100))}
	for _, j := range t.Joined {
		l.under[j.Parent] = append(l.under[j.Parent], j)
	}
	l.add(rowOf(t, t.Root, 0))
	return l.rows
}

type layout struct {
	rows   []Row
	under  map[tree.SpanID][]*tree.Trace
	minGap int64
}

func rowOf(t *tree.Trace, s *tree.Span, depth int) Row {
	return Row{Depth: depth, Trace: t, Span: s, Start: s.Start.At, End: s.End.At}
}

func (l *layout) add(r Row) {
	l.rows = append(l.rows, r)
	var children []Row
	for _, c := range r.Span.Children {
		children = append(children, rowOf(r.Trace, c, r.Depth+1))
	}
	for _, j := range l.under[r.Span.ID] {
		children = append(children, rowOf(j, j.Root, r.Depth+1))
	}
	delete(l.under, r.Span.ID)
	slices.SortStableFunc(children, func(a, b Row) int { return cmp.Compare(a.Start, b.Start) })

	// A step or a nested trace with nothing under it is its own account of its time.
	showGaps := r.Span.Kind == tree.KindTrace || r.Span.Kind == tree.KindNested && len(children) > 0
	covered := r.Start
	gapUntil := func(end int64) {
		if end = min(end, r.End); showGaps && end-covered >= l.minGap {
			l.rows = append(l.rows, Row{Depth: r.Depth + 1, Trace: r.Trace, Start: covered, End: end})
		}
	}
	for _, c := range children {
		gapUntil(c.Start)
		l.add(c)
		covered = max(covered, c.End)
	}
	gapUntil(r.End)
}

// Extent returns the earliest start and the latest end. A joined trace on
// another host's clock can reach outside its request.
func Extent(rows []Row) (start, end int64) {
	start, end = rows[0].Start, rows[0].End
	for _, r := range rows {
		start, end = min(start, r.Start), max(end, r.End)
	}
	return start, end
}
