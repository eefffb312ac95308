package engine

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A Filter keeps or drops a request whole. Its zero value keeps all.
type Filter struct {
	// A request is kept if its outermost trace overlaps [Since, Until] and lasts at least MinDuration.
	Since, Until time.Time
	MinDuration  time.Duration
	// Only, if set, picks the requests that were asked for. The others do not count as filtered.
	Only func(*tree.Trace) bool
}

// Keeps reports whether a request passes.
func (f *Filter) Keeps(t *tree.Trace) bool {
	root := t.Root
	return root.Duration() >= f.MinDuration &&
		(f.Since.IsZero() || !root.End.UTC().Before(f.Since)) &&
		(f.Until.IsZero() || !root.Start.UTC().After(f.Until))
}
