package top

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/log2span/log2span/internal/text"
)

// A Column is one figure of a row.
type Column struct {
	// Name is its key in JSON and CSV, and heading its name in a terminal.
	Name, heading string
	value         func(*Row) float64
	// text writes the value for a terminal, given that of all requests together.
	text func(value, total float64) string
	// timed is true if only a row with durations has it.
	timed bool
	// spare is the order in which columns give way in a narrow terminal. 0 is never.
	spare int
}

// Columns are the figures, in the order in which they are shown.
var Columns = []*Column{
	{Name: "count", heading: "count", value: func(r *Row) float64 { return float64(r.Count) }, text: whole},
	{Name: "share", heading: "share", value: func(r *Row) float64 { return r.Share }, text: percent, spare: 4},
	{Name: "per_second", heading: "rate", value: func(r *Row) float64 { return r.PerSecond }, text: rate, spare: 2},
	{Name: "failed", heading: "5xx", value: func(r *Row) float64 { return float64(r.Failed) }, text: whole},
	{Name: "rejected", heading: "429", value: func(r *Row) float64 { return float64(r.Rejected) }, text: whole},
	{Name: "p50_ns", heading: "p50", value: func(r *Row) float64 { return float64(r.P50) }, text: duration, timed: true, spare: 3},
	{Name: "p99_ns", heading: "p99", value: func(r *Row) float64 { return float64(r.P99) }, text: duration, timed: true},
	{Name: "max_ns", heading: "max", value: func(r *Row) float64 { return float64(r.Max) }, text: duration, timed: true, spare: 1},
	{Name: "busy_ns", heading: "busy", value: func(r *Row) float64 { return float64(r.Busy) }, text: durationAndShare},
}

func whole(value, _ float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func percent(value, _ float64) string { return text.Percent(value) }

func duration(value, _ float64) string { return text.Duration(time.Duration(value)) }

func durationAndShare(value, total float64) string {
	return duration(value, total) + " " + text.Right(text.Percent(value/max(1, total)), len("100%"))
}

func rate(perSecond, _ float64) string { return text.Rate(perSecond) + "/s" }

// An Order is how rows are sorted: by a column with the highest first, or else by the key of that index.
type Order struct {
	column *Column
	key    int
}

// ByCount puts the rows with the most requests first.
var ByCount = Order{column: Columns[0]}

// OrderOf returns the order by a column, under any of its names, or by one of the keys.
func OrderOf(name string, keys []*Key) (Order, bool) {
	for _, c := range Columns {
		if name == c.Name || name == c.heading || name+"_ns" == c.Name {
			return Order{column: c}, true
		}
	}
	i := slices.IndexFunc(keys, func(k *Key) bool { return k.Name == name })
	return Order{key: i}, i >= 0
}

func (o Order) compare(a, b *Row) int {
	if o.column == nil {
		return cmp.Compare(a.Values[o.key], b.Values[o.key])
	}
	return cmp.Compare(o.column.value(b), o.column.value(a))
}
