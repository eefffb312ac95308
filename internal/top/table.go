package top

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/tally"
)

// MaxRows is how many rows are counted exactly. 5,000 nodes by user, verb and resource have about half as many.
const MaxRows = 100_000

// A Table groups requests by some keys.
type Table struct {
	keys []*Key
	// rows has them by their packed keys. When it is full, the half with the fewest requests is
	// forgotten, and a row that comes later may have had as many as lost (lossy counting).
	rows map[string]*row
	lost int64
	// forgotten has the requests of those rows, so that the totals are exact.
	forgotten tally.Counts
	// The period is from the start of the first request to the end of the last.
	start, end     int64
	axis           axis
	packed         []byte
	added, maxRows int
}

type row struct {
	tally.Counts
	packed string
	missed int64
	// number tells which of two rows came later.
	number int
	chart  chart
}

// NewTable returns an empty Table.
func NewTable(keys ...*Key) *Table {
	return &Table{keys: keys, rows: map[string]*row{}, maxRows: MaxRows}
}

// Add counts a request.
func (t *Table) Add(r *tally.Request) {
	took := r.Took()
	if start := r.At - int64(max(0, took)); len(t.rows) == 0 {
		t.start, t.end = start, r.At
	} else {
		t.start, t.end = min(t.start, start), max(t.end, r.At)
	}
	t.axis.reach(r.At, func(before axis) {
		for _, other := range t.rows {
			other.chart.redraw(before, t.axis)
		}
	})

	t.packed = t.packed[:0]
	for _, k := range t.keys {
		if k.text == nil {
			t.packed = binary.BigEndian.AppendUint64(t.packed, uint64(r.At-r.At%int64(k.length)))
		} else {
			text := k.text(r)
			t.packed = append(binary.BigEndian.AppendUint16(t.packed, uint16(len(text))), text...)
		}
	}
	found := t.rows[string(t.packed)]
	if found == nil {
		if len(t.rows) >= t.maxRows {
			t.forgetHalf()
		}
		found = &row{packed: string(t.packed), missed: t.lost, number: t.added}
		t.added++
		t.rows[found.packed] = found
	}
	found.Add(r.Code, took)
	found.chart[t.axis.columnOf(r.At)]++
}

func (t *Table) forgetHalf() {
	light := slices.SortedFunc(maps.Values(t.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(b.Requests+b.missed, a.Requests+a.missed), cmp.Compare(b.number, a.number))
	})[t.maxRows/2:]
	t.lost = max(t.lost, light[0].Requests+light[0].missed)
	for _, r := range light {
		t.forgotten.Merge(&r.Counts)
		delete(t.rows, r.packed)
	}
}

// A Result is a table as it is shown.
type Result struct {
	Keys       []*Key
	Start, End time.Time
	// Total has all requests, and no keys.
	Total Row
	Rows  []Row
	// More counts the rows beyond those.
	More int
	// Error is the most requests that a row can lack, or that one can have which is missing. It is 0 up to MaxRows.
	Error int64
	// Column is the time that one column of a chart stands for.
	Column time.Duration
}

// A Row has the requests with the same keys.
type Row struct {
	// Values has the text of each key, as in the log. A time is in RFC 3339.
	Values                  []string
	Count, Failed, Rejected int64
	// Share is that of all requests, and PerSecond their rate over the whole period or over the row's own time.
	Share, PerSecond float64
	// Timed counts the requests that have a duration, which the next four are of.
	Timed               int64
	P50, P99, Max, Busy time.Duration
	// Error is how many more requests it may have had.
	Error int64
	// Chart has its requests over time.
	Chart []int
	chart *chart
}

// Result returns the first n rows in an order, or all if n is 0.
func (t *Table) Result(order Order, n int) *Result {
	result := &Result{Keys: t.keys, Start: time.Unix(0, t.start).UTC(), End: time.Unix(0, t.end).UTC(), Error: t.lost, Column: t.axis.column()}
	var total tally.Counts
	total.Merge(&t.forgotten)
	for _, r := range t.rows {
		total.Merge(&r.Counts)
	}
	result.Total = figures(&total, total.Requests, t.end-t.start)
	all := make([]*Row, 0, len(t.rows))
	for _, r := range t.rows {
		values, length := t.unpack(r.packed)
		shown := figures(&r.Counts, total.Requests, length)
		shown.Values, shown.Error, shown.chart = values, r.missed, &r.chart
		all = append(all, &shown)
	}
	slices.SortFunc(all, func(a, b *Row) int {
		if by := cmp.Or(order.compare(a, b), cmp.Compare(b.Count, a.Count)); by != 0 {
			return by
		}
		return slices.Compare(a.Values, b.Values)
	})
	if n > 0 && n < len(all) {
		all, result.More = all[:n], len(all)-n
	}
	for _, r := range all {
		r.Chart = r.chart.inOrder(t.axis)
		result.Rows = append(result.Rows, *r)
	}
	return result
}

// unpack returns the values of a row's keys, and how much of the period they leave it.
func (t *Table) unpack(packed string) (values []string, length int64) {
	from, to := t.start, t.end
	for _, k := range t.keys {
		if k.text == nil {
			at := int64(binary.BigEndian.Uint64([]byte(packed[:8])))
			from, to = max(from, at), min(to, at+int64(k.length))
			values, packed = append(values, time.Unix(0, at).UTC().Format(time.RFC3339)), packed[8:]
		} else {
			end := 2 + int(binary.BigEndian.Uint16([]byte(packed[:2])))
			values, packed = append(values, packed[2:end]), packed[end:]
		}
	}
	return values, to - from
}

func figures(c *tally.Counts, total, length int64) Row {
	return Row{
		Count: c.Requests, Failed: c.Failed, Rejected: c.Rejected, Share: float64(c.Requests) / float64(max(1, total)),
		PerSecond: float64(c.Requests) / max(time.Duration(length), time.Second).Seconds(), // an instant has no rate
		Timed:     c.Timed, P50: c.Quantile(0.5), P99: c.Quantile(0.99), Max: c.Max, Busy: c.Busy,
	}
}
