package engine

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/tally"
)

// A tallier counts the requests in the batches of all clusters together, since
// two copies of a log may be taken for two clusters.
type tallier struct {
	engine  *Engine
	counter *tally.Counter
	// slice takes the requests that are counted, which come from one batch. shown is that as it may be shown.
	slice       tally.Slice
	from, shown *tree.Trace
}

func newTallier(e *Engine) *tallier {
	t := &tallier{engine: e}
	var hide func(tally.Kind) *tally.Kind
	if e.redactor != nil {
		hide = e.redactor.Kind
	}
	t.counter = tally.NewCounter(hide, t.count)
	return t
}

// add counts the requests in a batch, if the trace is one, and gives the batch to its cluster's diagnoser.
func (t *tallier) add(c *cluster, batch *tree.Trace) {
	if batch.Tally == "" {
		return
	}
	Try(batch, t.engine.cfg.Warn, func() { t.counter.Add(batch) })
	if !t.engine.cfg.OnlyCount {
		c.diagnoser.AddTally(batch, t.slice.Take())
	}
	t.countOverdue(batch.Root.End.At)
}

// countOverdue counts the requests that have waited in vain for their end.
func (t *tallier) countOverdue(now int64) {
	for t.counter.Overdue(now) {
		if !t.engine.cfg.OnlyCount {
			t.engine.byName[t.from.Source.Cluster].diagnoser.AddLateTally(t.from, t.slice.Take())
		}
	}
}

func (t *tallier) count(r *tally.Request) {
	cfg, redactor := &t.engine.cfg, t.engine.redactor
	if r.From != t.from {
		if t.from, t.shown = r.From, r.From; redactor != nil {
			t.shown = redactor.Trace(r.From)
		}
	}
	kept := t.engine.filter.keepsCounted(r)
	if !cfg.OnlyCount {
		t.slice.File = t.shown.Origin.File
		t.slice.Add(r)
		if kept && cfg.Observe != nil {
			t.slice.Keep(r)
		}
	}
	switch {
	case !kept || cfg.Count == nil:
	case redactor == nil:
		cfg.Count(r)
	default:
		cfg.Count(redactor.Counted(*r, t.shown))
	}
}
