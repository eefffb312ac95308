package follow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

const (
	// batchTraces is how many traces are written ahead and sent at once, and so
	// about the most that a crash makes a later run send again.
	batchTraces = 1024
	// fewTraces are enough for the exporter to tell one bad trace from an outage.
	fewTraces = 16
	// watchEvery is how often the files are looked at while the receiver is waited for.
	watchEvery = 500 * time.Millisecond
	// A receiver that has been silent for this long makes the follower unready.
	slowReceiver = 5 * time.Second
)

// A delivery is the traces that have left the joiner and are not yet acknowledged.
type delivery struct {
	traces  []*tree.Trace
	entries []*entry
	// added is how many of the traces the exporter has been given, the first at the time began.
	added    int
	began    time.Time
	failures int64 // the exporter's count at that time
}

// take receives a request from the engine.
func (f *follower) take(request engine.Request) {
	read := slices.Collect(request.Read.All())
	entries := make([]*entry, len(read))
	for i, t := range read {
		entries[i] = f.leave(t)
	}
	var parts []*tree.Trace
	if request.Shown != nil {
		parts = slices.Collect(request.Shown.All())
		request.Shown.Joined = nil
		decide(parts, entries)
	}
	for i, e := range entries {
		if e.done || request.Shown == nil {
			f.acknowledge(e)
		} else {
			f.batch.traces, f.batch.entries = append(f.batch.traces, parts[i]), append(f.batch.entries, e)
		}
	}
}

func (f *follower) replayed(t *tree.Trace) bool { return f.held[t].done }

// leave returns the entry of a trace that the joiner is done with.
func (f *follower) leave(t *tree.Trace) *entry {
	e := f.held[t]
	delete(f.held, t)
	return e
}

// drop receives a duplicate of a trace that the joiner holds. After a restart the joiner may
// keep this one and drop the other, so it counts as delivered only once the other is.
func (f *follower) drop(t *tree.Trace) {
	e := f.leave(t)
	if t.Root.Kind == tree.KindEvent { // nothing of it is sent, and the other copy may be gone already
		f.acknowledge(e)
		return
	}
	kept := headsOf(t) // those of an audit event, if t is its httplog line
	for _, id := range kept.all() {
		f.copies[id] = append(f.copies[id], e)
	}
}

func (f *follower) acknowledge(e *entry) {
	e.done, e.decisions = true, nil
	for _, id := range e.spans.all() {
		copies := f.copies[id]
		delete(f.copies, id)
		for _, c := range copies {
			f.acknowledge(c)
		}
	}
}

// errReadOn ends a wait for the receiver, and leaves the batch open for more traces.
var errReadOn = errors.New("more traces are needed")

// send delivers the batch, however long that takes. Nothing is read meanwhile:
// the log is the buffer. It fails only when ctx ends.
func (f *follower) send(ctx context.Context) error {
	b := &f.batch
	if len(b.traces) == 0 {
		return nil
	}
	if b.added < len(b.traces) {
		f.save()
	}
	waitingSince := time.Now()
	if b.added == 0 {
		b.began, b.failures = waitingSince, f.Exporter.Stats().Failures
	}
	var err error
	for ; err == nil && b.added < len(b.traces); b.added++ {
		err = f.await(ctx, func(ctx context.Context) error { return f.export(ctx, b.traces[b.added]) })
	}
	if err == nil {
		err = f.await(ctx, f.Exporter.Flush)
	}
	if errors.Is(err, errReadOn) {
		return nil
	} else if err != nil {
		return err
	}
	for _, e := range b.entries {
		f.acknowledge(e)
	}
	if f.stalled {
		f.Note("the receiver is taking spans again, after " + time.Since(b.began).Round(time.Second).String())
	}
	// A trickle of small batches shares one save a second.
	prompt := f.waits || len(b.traces) >= batchTraces || time.Since(f.sentAt) >= saveEvery
	f.batch, f.stalled, f.unsaved = delivery{}, false, true
	f.sentAt = time.Now()
	f.stopped += f.sentAt.Sub(waitingSince)
	if prompt {
		f.save()
	}
	return nil
}

// export gives the exporter one trace. If that panics, the trace is skipped.
func (f *follower) export(ctx context.Context, t *tree.Trace) (err error) {
	engine.Try(t, f.warn, func() {
		f.Metrics.Observe(t)
		err = f.Exporter.Add(ctx, t)
	})
	return err
}

// await calls a step of the exporter, and watches the files for as long as that blocks.
func (f *follower) await(ctx context.Context, step func(context.Context) error) error {
	for {
		slice, cancel := context.WithTimeout(ctx, watchEvery)
		err := step(slice)
		cancel()
		if ctx.Err() != nil && err != nil || !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		f.stalled = f.Exporter.Stats().Failures > f.batch.failures || time.Since(f.batch.began) > slowReceiver
		f.watch()
		// The exporter gives a trace up only if the receiver takes others. Until it has
		// taken any, a first trace that always fails would block the logs for good.
		if !f.draining && f.stalled && len(f.batch.traces) < fewTraces && f.Exporter.Stats().Delivered == 0 {
			return errReadOn
		}
		step = f.Exporter.Flush // Add has taken its trace
	}
}

// watch notes new and rotated files while none is read.
func (f *follower) watch() {
	f.discover(false)
	for _, s := range f.streams {
		s.log.Watch(f.now())
	}
	if f.unsaved {
		f.save()
	}
	f.publish()
}
