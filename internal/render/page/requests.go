package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/analysis/topn"
)

// What the page holds, so that it opens quickly and can be attached to a ticket.
const (
	maxRows       = 200_000 // the slowest, in the plot and the table
	maxWaterfalls = 1000    // the slowest
	perCause      = 100     // more waterfalls: the slowest of each cause
)

// Requests collects the requests for a page.
type Requests struct {
	limit   int
	rows    []row
	slowest *topn.List[*tree.Trace]
	byCause [analysis.Causes]*topn.List[*tree.Trace]
}

type row struct {
	id                                  tree.TraceID
	root                                tree.SpanID
	start                               int64
	duration                            time.Duration
	service, name, object, client, file string
	line                                int
	failed                              bool
	// percent says how much of its duration each cause had.
	percent [analysis.Causes]uint8
	cause   analysis.Cause
}

// NewRequests returns an empty collection.
func NewRequests() *Requests {
	slower := func(a, b *tree.Trace) bool { return a.Root.Duration() > b.Root.Duration() }
	rs := &Requests{limit: maxRows, slowest: topn.New(maxWaterfalls, slower)}
	for c := range rs.byCause {
		rs.byCause[c] = topn.New(perCause, slower)
	}
	return rs
}

// Add takes one request, as [analysis.Config] gives them to an observer.
func (rs *Requests) Add(r *analysis.Request) {
	t := r.Trace
	entry := row{
		id: t.ID, root: t.Root.ID, start: t.Root.Start.At, duration: t.Root.Duration(),
		service: r.Service, name: r.Name, object: r.Object, client: r.Client, file: t.Origin.File, line: t.Origin.Line,
		failed: r.Failure != "", cause: r.Times.Main(),
	}
	for c, d := range r.Times {
		entry.percent[c] = uint8(100*float64(d)/float64(max(1, entry.duration)) + 0.5)
	}
	rs.slowest.Add(t)
	rs.byCause[entry.cause].Add(t)
	rs.rows = append(rs.rows, entry)
	if len(rs.rows) >= rs.limit+rs.limit/4 {
		rs.trim()
	}
}

// trim puts the slowest rows first, and drops those over the limit.
func (rs *Requests) trim() {
	slices.SortStableFunc(rs.rows, func(a, b row) int { return cmp.Compare(b.duration, a.duration) })
	rs.rows = rs.rows[:min(len(rs.rows), rs.limit)]
}

// traces returns those that get a waterfall: the slowest, and all that the report points to.
func (rs *Requests) traces(r *analysis.Report) map[tree.SpanID]*tree.Trace {
	traces := map[tree.SpanID]*tree.Trace{}
	for _, list := range append(rs.byCause[:], rs.slowest) {
		for _, t := range list.Values() {
			traces[t.Root.ID] = t
		}
	}
	var cited []analysis.Evidence
	for _, f := range r.Findings {
		cited = append(cited, f.Evidence...)
	}
	for _, in := range r.Incidents {
		cited = append(cited, in.Members...)
	}
	for _, e := range cited {
		if e.Trace != nil {
			traces[e.Trace.Root.ID] = e.Trace
		}
	}
	return traces
}
