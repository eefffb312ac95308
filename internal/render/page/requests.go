package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/top"
	"github.com/log2span/log2span/internal/topn"
)

// What the page holds, so that it opens quickly and can be attached to a ticket.
const (
	maxRows    = 200_000
	maxNumbers = 12_000_000 // in the waterfalls of all rows
	// The slowest requests also get their lines: overall, and of each cause, operation and process.
	maxQuoted = 1000
	perGroup  = 10
	maxGroups = 2048
)

// Requests collects the requests for a page.
type Requests struct {
	limit, numbers int
	rows           []*row
	table          *table
	slowest        []quoted
	byGroup        map[group][]quoted
	// These count all requests, fast ones too.
	top    []*top.Table
	habits *top.Habits
}

// A group is the requests of one cause, operation or process.
type group struct {
	cause     *rules.Rule
	process   int
	operation string
}

// A quoted row keeps its place on the page whatever is dropped, and has its lines there.
type quoted struct {
	row   *row
	trace *tree.Trace
}

func slower(a, b quoted) bool { return a.row.duration > b.row.duration }

// NewRequests returns an empty collection.
func NewRequests() *Requests {
	rs := &Requests{limit: maxRows, table: newTable(), byGroup: map[group][]quoted{}, habits: top.NewHabits()}
	for _, key := range topKeys {
		rs.top = append(rs.top, top.NewTable(key))
	}
	return rs
}

// Add takes one request, as a [totals.Builder] tells of them.
func (rs *Requests) Add(request *totals.Request) {
	r := rs.table.row(request)
	q := quoted{r, request.Trace}
	rs.slowest = topn.Insert(rs.slowest, q, maxQuoted, slower)
	groups := []group{{cause: r.cause}, {operation: request.Name}}
	for _, p := range request.Parts {
		if g := (group{process: 1 + p.Process}); !slices.Contains(groups, g) {
			groups = append(groups, g)
		}
	}
	for _, g := range groups {
		if rs.byGroup[g] != nil || len(rs.byGroup) < maxGroups {
			rs.byGroup[g] = topn.Insert(rs.byGroup[g], q, perGroup, slower)
		}
	}
	rs.rows, rs.numbers = append(rs.rows, r), rs.numbers+r.size()
	if len(rs.rows) >= rs.limit+rs.limit/4 || rs.numbers >= maxNumbers+maxNumbers/4 {
		rs.trim()
	}
}

// quoted returns the traces of the rows that get their lines.
func (rs *Requests) quoted() map[*row]*tree.Trace {
	traces := map[*row]*tree.Trace{}
	for _, list := range append(slices.Collect(maps.Values(rs.byGroup)), rs.slowest) {
		for _, q := range list {
			traces[q.row] = q.trace
		}
	}
	return traces
}

// trim puts the slowest rows first, and drops those over the limits.
func (rs *Requests) trim() {
	slices.SortStableFunc(rs.rows, func(a, b *row) int { return cmp.Compare(b.duration, a.duration) })
	quoted, before, count := rs.quoted(), len(rs.rows), 0
	rs.numbers = 0
	rs.rows = slices.DeleteFunc(rs.rows, func(r *row) bool {
		if (count >= rs.limit || rs.numbers >= maxNumbers) && quoted[r] == nil {
			return true
		}
		count, rs.numbers = count+1, rs.numbers+r.size()
		return false
	})
	if len(rs.rows) < before {
		rs.table = rs.table.only(rs.rows)
	}
}

// finish returns the traces of the rows that get their lines, among them all that the report cites.
func (rs *Requests) finish(report *totals.Report) map[*row]*tree.Trace {
	rs.trim()
	var cited []totals.Evidence
	for _, f := range report.Findings {
		cited = append(cited, f.Evidence...)
	}
	for _, in := range report.Incidents {
		cited = append(cited, in.Members...)
	}
	byRoot := make(map[tree.SpanID]*row, len(rs.rows))
	for _, r := range rs.rows {
		byRoot[r.root] = r
	}
	traces := rs.quoted()
	for _, e := range cited {
		if e.Shown == nil || e.Kind != totals.OfRequest {
			continue
		}
		t := e.Shown.Trace
		if byRoot[t.Root.ID] == nil {
			byRoot[t.Root.ID] = rs.table.row(e.Shown)
			rs.rows = append(rs.rows, byRoot[t.Root.ID])
		}
		traces[byRoot[t.Root.ID]] = t
	}
	slices.SortStableFunc(rs.rows, func(a, b *row) int { return cmp.Compare(b.duration, a.duration) })
	return traces
}
