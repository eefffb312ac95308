// Package follow forwards the traces of growing logs, at least once.
//
//	tail -> parser --+
//	tail -> parser --+-> engine -> write ahead -> exporter
//
// One goroutine does all of it, so that when the receiver is slow nothing is
// read. A ledger for each log follows every trace to its acknowledgement, and
// says how far the stored position may move.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/follow/journal"
	"github.com/log2span/log2span/internal/follow/metrics"
	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/internal/roster"
)

const (
	// poll is how often a log at its end is read again. Unlike notifications,
	// polling works on every file system and has no queue to overflow.
	poll = 200 * time.Millisecond
	// The state shares a disk with etcd, so it is synced seldom: after an
	// acknowledgement, and when only lines without traces have been read.
	saveEvery     = time.Second
	saveIdleEvery = 5 * time.Second
	// After a signal, reading may go on for drainFor and sending for Grace.
	drainFor = 3 * time.Second
)

// Grace is how long Run goes on sending once its context has ended.
const Grace = 7 * time.Second

// Config says what to follow and where to send it. Location may be nil.
type Config struct {
	Finder   *tail.Finder
	StateDir string
	// Journal has the units whose entries are copied to [journal.Path], which Finder must find.
	Journal []string
	// FromEnd skips what the logs hold at the very first start.
	FromEnd  bool
	Location *time.Location
	engine.Options
	// Exporter should retry without end: if it gives up, Run fails.
	Exporter *export.Exporter
	Metrics  *metrics.Metrics
	// Note prints one line for the operator. The text may come from a log.
	Note func(string)
}

type follower struct {
	Config
	store *state.Store
	notes notes
	buf   []byte

	streams   []*stream
	dormant   []state.Log
	scans     int
	unmatched []string
	faults    []error
	past      past

	journal      *journal.Copy // nil without Config.Journal
	journalFault error

	engine *engine.Engine
	roster *roster.Roster
	waits  bool // see joining
	held   map[*tree.Trace]*entry
	copies map[state.SpanID][]*entry
	batch  delivery

	// stopped is the time spent waiting for the receiver; see now.
	stopped                                               time.Duration
	started, scannedAt, lateAt, sentAt, savedAt, shrunkAt time.Time
	running, draining, unsaved, stalled                   bool
	saveErr                                               error
	status                                                metrics.Status
}

// Run follows until ctx ends, then sends what it holds and returns its totals.
// What the receiver has not taken by then is left for the next run. Once Run
// has started, no fault of a log or of the state ends it.
func Run(ctx context.Context, cfg Config) (metrics.Status, error) {
	f, err := start(cfg)
	if err != nil {
		return metrics.Status{}, err
	}
	defer f.close()

	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(Grace, cancel) })()
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for ctx.Err() == nil && err == nil {
		var more bool
		more, err = f.step(sending)
		if !more {
			f.shrink()
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
	}
	if err == nil {
		err = f.drain(sending)
	}
	f.engine.FlushTotals()
	f.save()
	f.notes.flush(true)
	f.publish()
	if sending.Err() != nil {
		err = nil
	}
	return f.status, err
}

func start(cfg Config) (_ *follower, err error) {
	store, err := state.Open(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	f := &follower{
		Config: cfg, store: store, notes: notes{print: cfg.Note}, buf: make([]byte, 64<<10),
		held: map[*tree.Trace]*entry{}, copies: map[state.SpanID][]*entry{}, started: time.Now(),
	}
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	f.status.CaughtUp = f.started
	f.Join.Wait, f.Join.Duplicate = cmp.Or(f.Join.Wait, converter.DefaultWait), f.drop
	if f.Redact && f.RedactKey == "" { // a replay must give the hashes that were sent before
		if f.RedactKey, err = store.RedactKey(); err != nil {
			return nil, err
		}
	}
	f.roster = roster.NewLive(f.Cluster, f.Cluster != "")

	saved, err := store.Load()
	fromEnd := f.FromEnd && saved == nil && err == nil
	if _, damaged := errors.AsType[*state.DamagedError](err); damaged {
		f.status.StateErrors++
		f.Note(err.Error() + "; the logs are read again from their start")
	} else if err != nil {
		return nil, err
	}
	if err := f.openJournal(fromEnd); err != nil {
		return nil, err
	}
	saved = cmp.Or(saved, &state.State{})
	f.engine = engine.New(engine.Config{
		Options: f.Options, Memory: saved.Memory, Totals: f.Metrics,
		ClusterOf: f.roster.Place, Replayed: f.replayed, Emit: f.take, Warn: f.warn,
	})
	f.past = pastOf(saved)
	f.restore(saved.Logs)
	for _, s := range f.streams {
		f.Note("resuming " + s.log.Path)
	}
	f.sortIntoClusters()
	f.discover(fromEnd)
	for _, pattern := range f.unmatched {
		f.Note("no log matches " + pattern + " yet")
	}
	f.save()
	if f.saveErr != nil && !state.IsDiskFault(f.saveErr) {
		return nil, f.saveErr
	}
	f.running = true
	return f, nil
}

func (f *follower) close() {
	for _, s := range f.streams {
		s.log.Close()
	}
	if f.journal != nil {
		f.journal.Close()
	}
	_ = f.store.Close() // the lock ends with the process anyway
}

// now is a clock that stands still while the receiver is waited for. No log is
// read during that wait, so it must not count as a time in which the logs were silent.
func (f *follower) now() time.Time { return time.Now().Add(-f.stopped) }

// step does a bounded amount of work, and reports whether more is ready.
func (f *follower) step(ctx context.Context) (more bool, err error) {
	f.discover(false)
	if waits := f.joining(); waits != f.waits {
		f.waits = waits
		if waits {
			f.notes.repeating(fmt.Sprintf("traces wait %v for their partners in the other log (--join-wait; --no-join sends at once)", f.Join.Wait))
		}
	}
	more = f.pumpJournal()
	now := f.now()
	more = f.read(now) || more
	f.readLate(now)
	for _, s := range f.streams {
		s.flushBefore(now.Add(-f.companionWait()))
	}
	f.retire(now)
	more = f.engine.Advance() || more
	if !more {
		f.release()
	}
	// Each batch costs a sync. Traces that have waited for the join anyway are sent only once a second.
	if len(f.batch.traces) >= batchTraces || (!more && (!f.waits || time.Since(f.sentAt) >= saveEvery)) {
		if err := f.send(ctx); err != nil {
			return false, err
		}
	}
	f.engine.AgeTotals(now)
	f.noteCaughtUp()
	if since := time.Since(f.savedAt); since >= saveIdleEvery || (f.unsaved && since >= saveEvery) {
		f.save()
	}
	f.notes.flush(false)
	f.publish()
	return more, nil
}

// shrink hands back the memory of a burst once that is over. An idle process
// allocates too little for the runtime to do so for minutes.
func (f *follower) shrink() {
	const calm, atMostEvery = 2 * time.Second, 10 * time.Second
	if f.sentAt.After(f.shrunkAt) && time.Since(f.sentAt) > calm && time.Since(f.shrunkAt) > atMostEvery {
		runtime.GC() // a sync.Pool lets go at the second collection
		debug.FreeOSMemory()
		f.shrunkAt = time.Now()
	}
}

// read gives each log with room in its queue a turn, and reports whether one
// was cut short with more to read.
func (f *follower) read(now time.Time) (more bool) {
	const turn = 16 // chunks
	for _, s := range f.streams {
		s.atEnd = false
		n := 0
		for n < turn && !s.queue.Full() && s.read(now) {
			n++
		}
		more = more || n == turn
	}
	return more
}

func (f *follower) noteCaughtUp() {
	for _, s := range f.streams {
		if !s.atEnd {
			return
		}
	}
	if !f.stalled {
		f.status.CaughtUp = time.Now()
	}
	// A trace of an earlier run that has not been read again by now is no longer in the logs.
	if len(f.past) > 0 && len(f.faults) == 0 && f.watermark().After(f.started.Add(2*scanEvery)) {
		f.past = nil
	}
}
