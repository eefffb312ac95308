package log2spanconnector

import (
	"context"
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
)

// An environment is what all clusters and streams of one connector share.
type environment struct {
	cfg      *Config
	location *time.Location
	log      *zap.Logger
	metrics  *metadata.TelemetryBuilder
	outbox   *outbox

	// elapsed is the clock of every wait. It is wall time, less the time in
	// which the next component held up the logs: then a silent stream is not
	// idle, and a lagging one has no chance to catch up.
	elapsed atomic.Int64
	// held counts the spans in all clusters, and holders the clusters with any.
	held, holders atomic.Int64
}

func (e *environment) now() time.Duration { return time.Duration(e.elapsed.Load()) }

// warn reports a trace that could not be converted whole.
func (e *environment) warn(p converter.Problem) {
	e.metrics.ConnectorLog2spanDamaged.Add(context.Background(), 1)
	e.log.Warn("A trace could not be converted whole.", zap.String("cause", p.Cause), zap.String("file", p.File), zap.Int("record", p.Line))
}

type logsToTraces struct {
	*environment
	fleet fleet

	stopTimer     context.CancelFunc
	timer         sync.WaitGroup
	warnNoCluster sync.Once
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) Start(context.Context, component.Host) error {
	ctx, cancel := context.WithCancel(context.Background())
	c.stopTimer = cancel
	c.timer.Go(func() { c.keepTime(ctx) })
	return nil
}

// ConsumeLogs first sends the spans that are ready, and reads the logs only
// after that. So with an error that may be retried it has read none of them,
// and the retry neither repeats the lines of an open block nor doubles a span.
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
		c.fleet.with(key, func(cl *cluster) { records = cl.read(group) })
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
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !c.outbox.stalled() {
			c.elapsed.Add(int64(c.cfg.tick()))
			c.fleet.age()
		}
		// The outbox logs a failure, and the next caller meets it if it lasts.
		onEachCore(func() { _ = c.outbox.send(ctx) })
	}
}

// Shutdown decides and sends all that is held.
func (c *logsToTraces) Shutdown(ctx context.Context) error {
	if c.stopTimer != nil {
		c.stopTimer()
		c.timer.Wait()
	}
	c.fleet.close()
	defer c.metrics.Shutdown()
	return c.outbox.close(ctx)
}
