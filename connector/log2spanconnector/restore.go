package log2spanconnector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/redact"
)

const (
	// readAhead is how many values are fetched from the storage at once.
	readAhead = 256
	// longestBackoff is the longest that a gRPC client waits before it connects again: 2 minutes, and a fifth for jitter.
	longestBackoff = 144 * time.Second
)

// restore opens the storage, and goes on from where the last run ended.
func (c *logsToTraces) restore(ctx context.Context, host component.Host) error {
	if err := c.store.open(ctx, host, *c.cfg.Storage, c.id); err != nil {
		return err
	}
	format := storageFormat
	if err := c.store.readJSON(ctx, formatKey, &format); err != nil {
		return err
	}
	if format != storageFormat {
		return fmt.Errorf("it has format %d, and this release reads format %d; run the release that wrote it, or a later one", format, storageFormat)
	}
	c.store.queue(changes{formatKey: toJSON(storageFormat)})
	if c.options.Redact && c.options.RedactKey == "" {
		c.options.RedactKey = redact.NewKey()
		if err := c.store.readJSON(ctx, redactKeyKey, &c.options.RedactKey); err != nil {
			return err
		}
		c.store.queue(changes{redactKeyKey: toJSON(c.options.RedactKey)})
	}

	var clock storedClock
	if err := errors.Join(c.store.readJSON(ctx, clockKey, &clock), c.outbox.restore(ctx)); err != nil {
		return err
	}
	c.elapsed.Store(int64(clock.Elapsed))
	restored, err := c.fleet.restore(ctx)
	if err != nil {
		return err
	}
	if restored > 0 {
		// The senders have backed off, each for up to as long as the connector was down.
		// The waits stand still meanwhile, so that the first to return does not run ahead.
		c.resumeAt = time.Now().Add(min(time.Since(clock.Wall), longestBackoff))
		c.log.Info("Resumed from the storage.", zap.Int("clusters", restored))
	}
	return c.store.commit(nil)
}

// restore rebuilds the stored clusters, and returns how many they are.
func (f *fleet) restore(ctx context.Context) (int, error) {
	if err := f.store.readJSON(ctx, clustersKey, &f.stored); err != nil {
		return 0, err
	}
	var all []*cluster
	for _, id := range f.stored {
		var head walHead
		if err := f.store.readJSON(ctx, headKey(id), &head); err != nil {
			return 0, err
		}
		all = append(all, newCluster(f.environment, id, head))
		f.nextID = max(f.nextID, id+1)
	}
	var failure error
	var once sync.Once
	inParallel(all, func(cl *cluster) {
		if err := cl.replay(ctx); err != nil {
			once.Do(func() { failure = err })
		}
	})
	if failure != nil {
		return 0, failure
	}
	for _, cl := range all {
		f.metrics.ConnectorLog2spanClusters.Add(ctx, 1)
		if evicted := f.clusters[cl.key]; evicted != nil { // the last run ended while it made room
			evicted.ifOpen(f.retire)
		}
		f.clusters[cl.key] = cl
		cl.merger.publish()
	}
	return len(all), nil
}

// replay reads the write-ahead log again, with the clock moving as it did then.
func (c *cluster) replay(ctx context.Context) error {
	until := c.merger.now
	c.merger.replaying = true
	for {
		keys := make([]string, readAhead)
		for i := range keys {
			keys[i] = entryKey(c.wal.cluster, c.wal.next()+uint64(i))
		}
		values, err := c.store.read(ctx, keys)
		if err != nil {
			return fmt.Errorf("reading the logs of the cluster %q: %w", c.key.name, err)
		}
		for _, value := range values {
			if value == nil && c.wal.next() >= c.wal.head.Settled {
				c.runUntil(until)
				c.merger.replaying, c.merger.past.until = false, c.wal.next()
				return nil
			}
			c.replayEntry(value)
		}
	}
}

func (c *cluster) replayEntry(value []byte) {
	e, err := decodeEntry(value)
	if err != nil {
		c.skipDamaged(c.wal.nextKey(), err)
		c.wal.note(entryNote{members: c.members})
		return
	}
	if len(c.streams) == 0 && c.merger.engine.Spans() == 0 {
		c.merger.now = e.At // nothing is held that could age
	}
	c.runUntil(e.At)
	if e.Logs.ResourceLogs().Len() > 0 {
		c.read(withoutSeen(e.Logs.ResourceLogs().At(0), nil))
		return
	}
	c.wal.note(entryNote{members: c.members})
	for id := range slices.Chunk(e.Finished[:len(e.Finished)/spanIDBytes*spanIDBytes], spanIDBytes) {
		c.merger.past.finished[tree.SpanID(id)] = true
	}
	c.merger.dropPast(0)
}

// runUntil moves the cluster's clock on, tick by tick.
func (c *cluster) runUntil(at time.Duration) {
	for c.merger.now < at {
		c.age(min(c.merger.now+c.cfg.tick(), at))
	}
}

// skipDamaged reports a stored value that cannot be read.
func (e *environment) skipDamaged(key string, err error) {
	e.metrics.ConnectorLog2spanDamaged.Add(context.Background(), 1)
	e.log.Error("A value in the storage is damaged, and was skipped.", zap.String("key", key), zap.Error(err))
}

const spanIDBytes = len(tree.SpanID{})

// past tells which traces an earlier run has put in the outbox. They are read
// again for the sake of the others, and must not go there twice.
type past struct {
	// They are those that begin in an entry before settled, and those in finished.
	settled  uint64
	finished map[tree.SpanID]bool
	// until is the first entry that was not read again.
	until uint64
}

func (p *past) has(t part) bool {
	return t.entry < p.settled || (p.finished[t.ids[0]] && p.finished[t.ids[1]])
}
