package log2spanconnector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/log2span/log2span/connector/log2spanconnector/internal/metadata"
	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/engine"
)

// An environment is what all clusters and streams of one connector share.
type environment struct {
	cfg      *Config
	options  engine.Options
	location *time.Location
	log      *zap.Logger
	metrics  *metadata.TelemetryBuilder
	store    *store
	outbox   *outbox
	// requests are those of all clusters.
	requests totals.ByClient

	// elapsed is the clock of every wait. It follows wall time, but stands still while
	// the connector is down or the next component holds up the logs. No stream can
	// send during that time, so none must be taken for idle or for too far behind.
	elapsed atomic.Int64
	// held counts the spans in all clusters, and holders the clusters with any.
	held, holders atomic.Int64
}

// warn reports a trace that could not be converted whole.
func (e *environment) warn(p converter.Problem) {
	e.metrics.ConnectorLog2spanDamaged.Add(context.Background(), 1)
	e.log.Warn("A trace could not be converted whole.", zap.String("cause", p.Cause), zap.String("file", p.File), zap.Int("record", p.Line))
}

type logsToTraces struct {
	*environment
	id    component.ID
	fleet fleet
	// resumeAt is the wall time until which the clock stands still after a restart.
	resumeAt time.Time

	stopTimer     context.CancelFunc
	timer         sync.WaitGroup
	warnNoCluster sync.Once
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) Start(starting context.Context, host component.Host) error {
	if c.cfg.Storage != nil {
		if err := c.restore(starting, host); err != nil {
			return errors.Join(fmt.Errorf("storage %s: %w", c.cfg.Storage, err), c.store.close(starting))
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.stopTimer = cancel
	c.timer.Go(func() { c.keepTime(ctx) })
	return nil
}

// ConsumeLogs first sends the spans that are ready, and stores and reads the logs
// only after that. So a failure of the next component reaches the sender.
func (c *logsToTraces) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	err := c.outbox.send(ctx)
	if err != nil && !consumererror.IsPermanent(err) {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err() // the sender has given up, and will send these again
	}
	for _, group := range logs.ResourceLogs().All() {
		key := c.clusterOf(group.Resource())
		var records int64
		var unstored error
		c.fleet.with(key, func(cl *cluster) { records, unstored = cl.accept(group) })
		if unstored != nil {
			return unstored
		}
		c.metrics.ConnectorLog2spanRecords.Add(ctx, records)
		if !key.known {
			c.noteNoCluster(ctx, records)
		}
	}
	return err
}

func (c *logsToTraces) clusterOf(resource pcommon.Resource) clusterKey {
	if c.cfg.ClusterAttribute == "" {
		return clusterKey{known: true}
	}
	name := text(resource.Attributes(), c.cfg.ClusterAttribute)
	return clusterKey{name: name, known: name != ""}
}

func (c *logsToTraces) noteNoCluster(ctx context.Context, records int64) {
	c.metrics.ConnectorLog2spanRecordsWithoutCluster.Add(ctx, records)
	if !c.cfg.Join {
		return
	}
	c.warnNoCluster.Do(func() {
		c.log.Warn(`Logs without the cluster attribute are converted but not joined. Set it on their resource or, if all logs are of one cluster, set cluster_attribute to "".`,
			zap.String("cluster_attribute", c.cfg.ClusterAttribute))
	})
}

// keepTime moves the waits on, so that traces leave though no more logs come.
func (c *logsToTraces) keepTime(ctx context.Context) {
	ticker := time.NewTicker(c.cfg.tick())
	defer ticker.Stop()
	for ticks := 0; ; ticks++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !c.outbox.stalled() && !time.Now().Before(c.resumeAt) {
			c.fleet.age(c.advance(c.cfg.tick()))
		} else {
			c.advance(0)
		}
		// The outbox logs a failure, and the next caller meets it if it lasts.
		onEachCore(func() { _ = c.outbox.send(ctx) })
		if ticks%asideTicks == 0 {
			_ = c.outbox.sendAside(ctx)
		}
		c.store.sync()
	}
}

// advance moves the clock on, and returns it. It is stored first, so that no stored entry is ahead of it.
func (c *logsToTraces) advance(by time.Duration) time.Duration {
	now := time.Duration(c.elapsed.Load()) + by
	c.store.queue(changes{clockKey: toJSON(storedClock{now, time.Now().UTC()})})
	c.elapsed.Store(int64(now))
	return now
}

// Shutdown leaves what is held in the storage, for the next start to go on with.
// To send it now would cut the joins with lines that are still to come.
func (c *logsToTraces) Shutdown(ctx context.Context) (err error) {
	defer c.metrics.Shutdown()
	if c.stopTimer != nil {
		c.stopTimer()
		c.timer.Wait()
	}
	if c.stopTimer != nil && (c.cfg.Storage == nil || c.cfg.FlushOnShutdown) {
		c.fleet.close()
		err = c.outbox.flush(ctx)
	}
	return errors.Join(err, c.store.close(ctx))
}
