package log2spanconnector

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/log2span/log2span/converter/tree"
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
	wal     *wal
	members members
	// On the connector's clock: the last records, and the last checkpoint.
	heard, checkpointed time.Duration
}

func newCluster(env *environment, id uint64, head walHead) *cluster {
	c := &cluster{
		environment: env, key: clusterKey{head.Name, head.Known}, streams: map[streamKey]*stream{},
		wal: &wal{store: env.store, cluster: id, head: head}, members: head.Members,
	}
	c.merger = newMerger(env, c.key, head.Memory, c.putInOutbox)
	c.merger.past = past{settled: head.Settled, finished: map[tree.SpanID]bool{}}
	c.heard = c.now()
	return c
}

func (c *cluster) now() time.Duration { return c.merger.now }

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

// accept stores and then reads the records of one resource, and returns how many of them are new.
func (c *cluster) accept(group plog.ResourceLogs) (records int64, err error) {
	logs, batch := withoutSeen(group, c.wal.seen)
	if logs.LogRecordCount() == 0 || c.repeatsLast(batch) {
		return 0, nil
	}
	entry, err := walEntry{At: c.now(), Logs: logs}.encode()
	if err == nil {
		err = c.store.commit(changes{c.wal.nextKey(): entry})
	}
	if err != nil {
		return 0, err
	}
	c.read(logs, batch)
	return int64(logs.LogRecordCount()), nil
}

// read parses the records of the next entry of the write-ahead log.
func (c *cluster) read(logs plog.Logs, batch batchPrint) {
	group, entry := logs.ResourceLogs().At(0), c.wal.next()
	c.wal.note(entryNote{batch.numbered, c.members})
	c.heard = c.now()
	resource := group.Resource().Attributes()
	identity, resourceFile := identityOf(resource), fileOf(resource, "")
	var s *stream
	for _, scope := range group.ScopeLogs().All() {
		for _, record := range scope.LogRecords().All() {
			if file := fileOf(record.Attributes(), resourceFile); s == nil || file != s.file {
				s = c.stream(streamKey{resource: identity, file: rotation.LiveName(file)}, group, file)
				s.begin(entry)
			}
			s.write(record)
		}
	}
	if first := c.streams[batch.stream]; first != nil {
		first.lastBatch = batch.whole
	}
	c.merger.shed()
	c.merger.publish()
}

// putInOutbox stores finished requests together with the entry that says so.
// So after a crash a request is either in the outbox or still to be joined.
func (c *cluster) putInOutbox(finished [][]part) {
	entry := walEntry{At: c.now(), Logs: plog.NewLogs()}
	var requests []request
	for _, parts := range finished {
		for _, p := range parts {
			for _, id := range slices.Compact(p.ids[:]) {
				entry.Finished = append(entry.Finished, id[:]...)
			}
		}
		if r := requestOf(parts, c.warn); r.spans > 0 {
			requests = append(requests, r)
		}
	}
	value, _ := entry.encode() // it has no logs to fail on
	c.outbox.put(requests, changes{c.wal.nextKey(): value})
	c.wal.note(entryNote{members: c.members})
}

// checkpoint lets the write-ahead log drop what is no longer needed, once in every MaxLag.
func (c *cluster) checkpoint() {
	if c.now()-c.checkpointed < c.cfg.MaxLag {
		return
	}
	c.checkpointed = c.now()
	settled := c.wal.next()
	for _, s := range c.streams {
		first, holds := s.firstUnsettled()
		if holds {
			settled = min(settled, first.entry)
		}
		if holds && c.now()-first.at > c.cfg.stuck() {
			c.drop(s)
		}
	}
	for _, p := range c.merger.parts {
		settled = min(settled, p.entry)
	}
	c.wal.head.Memory = c.merger.engine.Memory()
	c.wal.trim(c.now(), c.cfg.keep(), settled, c.members)
	if c.wal.head.First >= c.merger.past.until {
		c.merger.past.finished = nil
	}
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
	if useful && !c.merger.replaying {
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
func (c *cluster) age(now time.Duration) {
	c.merger.now = now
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

func (c *cluster) empty() bool {
	return len(c.streams) == 0 && c.merger.engine.Spans() == 0 && c.now()-c.heard > c.cfg.forget()
}

// close moves all that the cluster holds to the outbox.
func (c *cluster) close() {
	for _, s := range c.streams {
		c.drop(s)
	}
	c.merger.engine.Flush()
	c.merger.engine.FlushTotals()
	c.merger.publish()
	c.closed = true
}
