package engine

import (
	"slices"
	"sort"
	"time"

	"github.com/log2span/log2span/converter"
)

// A parser holds a trace back while more lines of it may follow, such as those that etcd prints
// beside a trace. In a log that has gone quiet they never come, and only a clock can tell. So each
// driver notes when the text arrived, and has the parser give up on what has waited long enough.

// An Arrival says that a parser's text up to Offset had arrived by the time At.
type Arrival struct {
	Offset int64
	At     time.Time
	// After is the last time at which the text was seen not to be there yet, if the driver knows one.
	After time.Time
}

// Arrivals are those of one parser that have not been flushed, oldest first.
type Arrivals []Arrival

// Add notes more text. If it is no later than the last arrival, it becomes part of that.
func (a *Arrivals) Add(next Arrival) {
	if n := len(*a); n > 0 && !(*a)[n-1].At.Before(next.At) {
		(*a)[n-1].Offset = next.Offset
	} else {
		*a = append(*a, next)
	}
}

// By returns how many of the arrivals are no later than a time.
func (a *Arrivals) By(t time.Time) int {
	return sort.Search(len(*a), func(i int) bool { return (*a)[i].At.After(t) })
}

// Flush has p emit what it holds of the text that had arrived by a time, and forgets those arrivals.
func (a *Arrivals) Flush(p *converter.Parser, by time.Time) {
	if n := a.By(by); n > 0 {
		p.Flush((*a)[n-1].Offset)
		*a = slices.Delete(*a, 0, n)
	}
}
