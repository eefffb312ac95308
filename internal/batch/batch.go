// Package batch drives the engine from inputs that end. Logs are parsed on
// goroutines of their own and sorted by the time their traces end, in memory
// that does not grow with the input.
//
//	source -> parser -> orderer ----------> feed --+
//	source -> parser -> orderer -> spool -> feed --+-> engine -> sink
package batch

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch/spool"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text/progress"
)

// Config says what to read and which requests to keep.
type Config struct {
	// Paths are files, folders, globs, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Readers are further inputs, by their names.
	Readers map[string]io.Reader
	// Location is the zone of logs that carry none, or nil.
	Location *time.Location
	engine.Options
	Extras
	// Stderr gets warnings and notices.
	Stderr io.Writer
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
	// Tallied is true if a log has requests to count.
	Tallied bool
	// Bytes is the size of the logs, decompressed.
	Bytes int64
	// Warnings are the first of what was printed about the input. They name files, and are not redacted.
	Warnings    []string
	ZoneAssumed bool
	// Lacks has a sentence for each thing that fetched logs say they lack.
	Lacks []string
	engine.Report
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
	failed  atomic.Int64 // traces on which the engine panicked
	stages  sync.WaitGroup
	catalog *catalog
	pairing *pairing
	// dated returns a time that some log shows, or zero.
	dated func() time.Time
}

// Run gives sink, unless that is nil, one request after another, on the calling goroutine. An input
// that cannot be read is reported and counted, not returned: the error is that
// of Fetch, sink, Idle, ctx or the temporary file.
func Run(ctx context.Context, cfg Config, sink func(*tree.Trace) error) (Result, error) {
	c, found := ctx.Value(callerKey{}).(*Caller)
	if !found {
		return runWithin(ctx, cfg, defaultBudget, sink)
	}
	var err error
	cfg.Extras, cfg.Hooks = c.Extras, c.Hooks
	c.Result, err = runWithin(ctx, cfg, defaultBudget, sink)
	return c.Result, err
}

func runWithin(ctx context.Context, cfg Config, b budget, sink func(*tree.Trace) error) (Result, error) {
	if cfg.Quiet <= 0 {
		cfg.Quiet = 2 * time.Second
	}
	r := &run{Config: cfg, budget: b, store: spool.New(b.spool), printer: progress.New(cfg.Stderr), catalog: newCatalog(cfg.Cluster)}
	r.pairing = newPairing(cfg.Options)
	defer r.store.Close()
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)

	var fetched source.Fetched
	if cfg.Fetch != nil {
		var err error
		if fetched, err = cfg.Fetch(); err != nil {
			return Result{}, err
		}
	}
	report := &report{run: r}
	planned := append(source.Plan(r.ctx, cfg.Paths, cfg.Stdin, report.missing), fetched.Inputs()...)
	for _, name := range slices.Sorted(maps.Keys(cfg.Readers)) {
		planned = append(planned, source.FromReader(name, cfg.Readers[name]))
	}
	var inputs []*input
	for _, in := range planned {
		inputs = append(inputs, &input{Input: in, run: r})
	}
	r.dated = sync.OnceValue(func() time.Time { return r.firstDate(inputs) })
	stopBar := func() {}
	if cfg.Progress {
		stopBar = r.printer.Watch(func() progress.Status { return r.status(inputs) })
	}
	defer stopBar()

	m := newMerger(r, inputs)
	r.stages.Go(m.merge)
	if err := r.deliver(m.out.ch, sink); err != nil {
		r.fail(err)
	}
	r.stages.Wait()
	stopBar()

	err := context.Cause(r.ctx)
	report.inputs(inputs)
	report.lacks(inputs)
	report.Damaged += int(r.failed.Load())
	report.Report = m.engine.Report()
	if err == nil {
		if !cfg.OnlyCount || !report.Tallied {
			report.withoutTraces(inputs)
		}
		report.times(m)
	}
	return report.Result, err
}

func (r *run) warn(p converter.Problem) {
	if r.failed.Add(1) <= maxLines {
		r.printer.Printf("%s", p.Error())
	}
}

func (r *run) deliver(batches <-chan batch[engine.Request], sink func(*tree.Trace) error) error {
	for b := range batches {
		for _, request := range b.items {
			if r.ctx.Err() != nil {
				return nil
			}
			if request.Shown != nil && sink != nil {
				if err := sink(request.Shown); err != nil {
					return err
				}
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
