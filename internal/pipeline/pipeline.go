// Package pipeline is the one way from paths to joined traces. Logs are parsed
// on goroutines of their own, merged by the time their traces end, joined and
// filtered, in memory that does not grow with the input.
//
//	source -> parser -> orderer -> feed --+
//	source -> parser -> spool ---> feed --+-> merger -> joiner -> filter -> sink
package pipeline

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/guard"
	"github.com/log2span/log2span/internal/progress"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/spool"
)

// Config says what to read and which requests to keep.
type Config struct {
	// Paths are files, folders, globs, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Location is the zone of logs that carry none, or nil.
	Location *time.Location
	// A request is kept if its outermost trace overlaps [Since, Until] and
	// lasts at least MinDuration. A zero value sets no limit.
	Since, Until time.Time
	MinDuration  time.Duration
	Join         converter.JoinConfig
	// Stderr gets warnings, notices and, if it is a terminal, a progress bar.
	Stderr io.Writer
	// Idle, if set, is called when a pipe has paused and the sink has been
	// given all that is ready, on the sink's goroutine.
	Idle func() error
	// Quiet is how long a pipe must be silent to have paused. 0 means 2 s.
	Quiet time.Duration
}

// Result counts what a run met.
type Result struct {
	// Files were read as logs; PassedOver were not logs.
	Files, PassedOver int
	// Unreadable counts the paths and members that could not be read to their end.
	Unreadable int
	// Damaged counts the warnings about the text of logs.
	Damaged int
	// Filtered counts the requests that Since, Until or MinDuration left out.
	Filtered int
	// Bytes is the size of the logs, decompressed.
	Bytes int64
	Join  converter.JoinReport
}

// budget bounds memory. A trace takes about 1.5 kB, and a third of that in the spool.
type budget struct {
	feeds     int // files that are merged as they are read; the rest go through the spool
	lookahead int // traces, over all of those, that are seen before any is merged
	run       int // traces sorted at once in a log that is spooled
	reorder   int // traces by which a log that is being merged may be out of order
	spool     int // bytes of the spool that stay in memory
}

var defaultBudget = budget{feeds: 6, lookahead: 6144, run: 1024, reorder: 512, spool: 8 << 20}

// A run is the state that the stages share.
type run struct {
	Config
	ctx     context.Context
	fail    context.CancelCauseFunc
	budget  budget
	store   *spool.Store
	printer *progress.Printer
	parsed  atomic.Int64
	failed  atomic.Int64 // traces on which the join or the sink panicked
	stages  sync.WaitGroup
}

// Run gives sink one request after another, on the calling goroutine. An input
// that cannot be read is reported and counted, not returned: the error is that
// of sink, Idle, ctx or the temporary file.
func Run(ctx context.Context, cfg Config, sink func(*tree.Trace) error) (Result, error) {
	return runWithin(ctx, cfg, defaultBudget, sink)
}

func runWithin(ctx context.Context, cfg Config, b budget, sink func(*tree.Trace) error) (Result, error) {
	if cfg.Quiet <= 0 {
		cfg.Quiet = 2 * time.Second
	}
	r := &run{Config: cfg, budget: b, store: spool.New(b.spool), printer: progress.New(cfg.Stderr)}
	defer r.store.Close()
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)

	r.Join.Warn = r.warn
	report := &report{run: r}
	var inputs []*input
	for _, in := range source.Plan(r.ctx, cfg.Paths, cfg.Stdin, report.missing) {
		inputs = append(inputs, &input{Input: in, run: r})
	}
	stopBar := r.printer.Watch(func() progress.Status { return r.status(inputs) })
	defer stopBar()

	m := newMerger(r)
	m.feeds = r.startFeeds(inputs, m.wake)
	r.stages.Go(m.merge)
	if err := r.deliver(m.out, r.guarded(sink), &report.Filtered); err != nil {
		r.fail(err)
	}
	r.stages.Wait()
	stopBar()

	err := context.Cause(r.ctx)
	report.inputs(inputs)
	report.Damaged += int(r.failed.Load())
	report.Join = m.joiner.Report()
	if err == nil {
		report.withoutTraces(inputs)
		report.times(m)
	}
	return report.Result, err
}

// guarded returns sink, such that a panic costs only its trace.
func (r *run) guarded(sink func(*tree.Trace) error) func(*tree.Trace) error {
	return func(t *tree.Trace) (err error) {
		if bug := guard.Try(func() { err = sink(t) }); bug != nil {
			r.warn(converter.Problem{File: t.Origin.File, Line: t.Origin.Line, Cause: "this trace was skipped, because " + bug.Error()})
		}
		return err
	}
}

func (r *run) warn(p converter.Problem) {
	if r.failed.Add(1) <= maxLines {
		r.printer.Printf("%s", p.Error())
	}
}

func (r *run) deliver(batches <-chan batch, sink func(*tree.Trace) error, filtered *int) error {
	for b := range batches {
		for _, t := range b.traces {
			if r.ctx.Err() != nil {
				return nil
			}
			if !r.Keeps(t.Root) {
				*filtered++
			} else if err := sink(t); err != nil {
				return err
			}
		}
		if b.then != flowing && r.Idle != nil {
			if err := r.Idle(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Keeps reports whether a request passes Since, Until and MinDuration.
func (c *Config) Keeps(root *tree.Span) bool {
	return root.Duration() >= c.MinDuration &&
		(c.Since.IsZero() || !root.End.UTC().Before(c.Since)) &&
		(c.Until.IsZero() || !root.Start.UTC().After(c.Until))
}

func (r *run) status(inputs []*input) progress.Status {
	s, endless := progress.Status{Traces: r.parsed.Load()}, false
	for _, in := range inputs {
		done, total := in.Progress()
		s.Done, s.Total, endless = s.Done+done, s.Total+total, endless || in.Pipe
	}
	if endless {
		s.Total = 0
	}
	return s
}
