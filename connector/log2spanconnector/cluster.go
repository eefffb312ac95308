package log2spanconnector

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/log2span/log2span/internal/source/rotation"
)

// A cluster is the streams whose traces may be joined with each other.
type cluster struct {
	*environment
	key     clusterKey
	lastUse uint64 // under the fleet's lock

	mu      sync.Mutex
	closed  bool
	streams map[streamKey]*stream
	reads   uint64
	merger  *merger
}

func newCluster(env *environment, key clusterKey) *cluster {
	return &cluster{environment: env, key: key, streams: map[streamKey]*stream{}, merger: newMerger(env, key)}
}

// ifOpen calls work under the cluster's lock, unless the cluster is closed.
func (c *cluster) ifOpen(work func(*cluster)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	work(c)
	return true
}

// read parses the records of one resource, and returns how many they are.
func (c *cluster) read(group plog.ResourceLogs) (records int64) {
	resource := group.Resource().Attributes()
	identity, resourceFile := identityOf(resource), fileOf(resource, "")
	var s *stream
	for _, scope := range group.ScopeLogs().All() {
		for _, record := range scope.LogRecords().All() {
			if file := fileOf(record.Attributes(), resourceFile); s == nil || file != s.file {
				s = c.stream(streamKey{resource: identity, file: rotation.LiveName(file)}, group, file)
			}
			s.write(record)
			records++
		}
	}
	c.merger.shed()
	c.merger.publish()
	return records
}

// stream returns a stream, ready for records of that file.
func (c *cluster) stream(key streamKey, group plog.ResourceLogs, file string) *stream {
	s := c.streams[key]
	if s == nil {
		if len(c.streams) >= c.cfg.MaxStreams {
			c.evict()
		}
		s = newStream(c, key, group, file)
		c.streams[key] = s
		c.metrics.ConnectorLog2spanStreams.Add(context.Background(), 1)
	}
	c.reads++
	s.lastUse, s.heard = c.reads, c.now()
	s.open(file)
	return s
}

// evict closes the stream that has been quiet longest. It spares those that
// hold traces if it can, since a pipeline may carry the logs of every pod.
func (c *cluster) evict() {
	var victim *stream
	var useful bool
	for _, s := range c.streams {
		if u := s.useful(); victim == nil || (useful && !u) || (useful == u && s.lastUse < victim.lastUse) {
			victim, useful = s, u
		}
	}
	if useful {
		c.metrics.ConnectorLog2spanEvictions.Add(context.Background(), 1)
		c.log.Warn("A stream was closed early: its cluster has more than max_streams.", zap.String("cluster", c.key.name), zap.String("file", victim.file))
	}
	c.drop(victim)
}

func (c *cluster) drop(s *stream) {
	_ = s.parser.Close() // it never fails
	delete(c.streams, s.key)
	c.metrics.ConnectorLog2spanStreams.Add(context.Background(), -1)
}

// age acts on the time that has passed.
func (c *cluster) age() {
	now := c.now()
	for _, s := range c.streams {
		s.flush(now)
		if silence := now - s.heard; silence > c.cfg.forget() || (silence > c.cfg.cutOff() && s.pending()) {
			c.drop(s)
		}
	}
	c.merger.age()
	c.merger.shed()
	c.merger.publish()
}

func (c *cluster) empty() bool { return len(c.streams) == 0 && c.merger.engine.Spans() == 0 }

// close moves all that the cluster holds to the outbox.
func (c *cluster) close() {
	for _, s := range c.streams {
		c.drop(s)
	}
	c.merger.engine.Flush()
	c.merger.analysis.Flush()
	c.merger.publish()
	c.closed = true
}
