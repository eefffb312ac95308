package log2spanconnector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

const (
	// A batch stays well under the 4 MiB that a stock receiver takes.
	batchBytes = 512 << 10
	// maxAside bounds the requests that are set aside, since in an outage every request fails.
	maxAside = 100
	// asideTicks is how many ticks pass between their tries.
	asideTicks = 10
	// At shutdown a batch is offered for this long. The Collector sets no
	// deadline, and Kubernetes kills a pod after 30 s.
	shutdownPatience = 10 * time.Second
	shutdownRetry    = 200 * time.Millisecond
)

// A request is finished spans, as OTLP. They are decoded anew for each try,
// since the next component may change what it is given.
type request struct {
	id    uint64
	otlp  []byte
	spans int
}

// An outboxIndex says which requests may be in the storage.
type outboxIndex struct {
	First uint64   `json:"first"`
	Next  uint64   `json:"next"`
	Aside []uint64 `json:"aside,omitempty"`
}

// An outbox holds finished requests, in memory and in the storage, until the next
// component has taken them. It needs no limit of its own: no logs are read until
// its queue has been sent.
//
// A batch that fails is halved until one request fails alone. That one is set
// aside and tried now and then, so that it holds up no other.
type outbox struct {
	*environment
	next consumer.Traces

	mu           sync.Mutex
	queue, aside []request
	index        outboxIndex
	// waiting has the IDs of the requests that are neither done nor set aside.
	waiting map[uint64]bool
	// width is the most requests that a batch may have.
	width   int
	failing bool
	// Tries that have begun and ended, and those begun at the last call of stalled.
	begun, ended, begunBefore int
}

func newOutbox(env *environment, next consumer.Traces) *outbox {
	return &outbox{environment: env, next: next, waiting: map[uint64]bool{}, width: math.MaxInt32}
}

func (o *outbox) restore(ctx context.Context) error {
	if err := o.store.readJSON(ctx, outboxKey, &o.index); err != nil {
		return err
	}
	ids := slices.Clone(o.index.Aside)
	for id := o.index.First; id < o.index.Next; id++ {
		if !slices.Contains(o.index.Aside, id) {
			ids = append(ids, id)
		}
	}
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = requestKey(id)
	}
	values, err := o.store.read(ctx, keys)
	if err != nil {
		return fmt.Errorf("reading the undelivered spans: %w", err)
	}
	for i, value := range values {
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(value)
		if err != nil {
			o.skipDamaged(keys[i], err)
			o.store.queue(changes{keys[i]: nil})
		}
		if err != nil || value == nil {
			continue
		}
		r := request{ids[i], value, traces.SpanCount()}
		o.metrics.ConnectorLog2spanSpansHeld.Add(ctx, int64(r.spans))
		if slices.Contains(o.index.Aside, r.id) {
			o.aside = append(o.aside, r)
		} else {
			o.queue, o.waiting[r.id] = append(o.queue, r), true
		}
	}
	return nil
}

// put takes requests, and stores them in one transaction with the changes in c.
func (o *outbox) put(requests []request, c changes) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range requests {
		r.id = o.index.Next
		o.index.Next++
		o.queue, o.waiting[r.id], c[requestKey(r.id)] = append(o.queue, r), true, r.otlp
	}
	c[outboxKey] = toJSON(o.index)
	o.store.queue(c)
	o.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), spansIn(requests))
}

func spansIn(requests []request) (spans int64) {
	for _, r := range requests {
		spans += int64(r.spans)
	}
	return spans
}

// stalled reports whether the next component is holding up the queue: it is
// failing, or has been sitting on a batch since the last call.
func (o *outbox) stalled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	stalled := (o.failing && len(o.queue) > 0) || o.ended < o.begunBefore
	o.begunBefore = o.begun
	return stalled
}

// send offers the requests that are queued now. It stops at an error that may be
// retried. It returns a permanent error only after offering all of them.
func (o *outbox) send(ctx context.Context) (permanent error) {
	o.mu.Lock()
	before := o.index.Next
	o.mu.Unlock()
	for batch := o.begin(before); len(batch) > 0; batch = o.begin(before) {
		err := o.offer(ctx, batch)
		o.end(batch, err, ctx.Err() != nil)
		if err != nil && !consumererror.IsPermanent(err) {
			return err
		}
		if err != nil && len(batch) == 1 {
			permanent = err
		}
	}
	return permanent
}

// begin takes the next batch from the queue, if the ID of its first request is less than before.
func (o *outbox) begin(before uint64) []request {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 || o.queue[0].id >= before {
		return nil
	}
	n := 1
	for size := len(o.queue[0].otlp); n < min(len(o.queue), o.width) && size+len(o.queue[n].otlp) <= batchBytes; n++ {
		size += len(o.queue[n].otlp)
	}
	batch := slices.Clone(o.queue[:n])
	clear(o.queue[:n])
	o.queue = o.queue[n:]
	o.begun++
	return batch
}

// offer makes one call to the next component.
func (o *outbox) offer(caller context.Context, batch []request) error {
	// Spans are stored before they leave, so that after a crash they can only come again as they were.
	o.store.sync()
	var otlp []byte
	for _, r := range batch {
		otlp = append(otlp, r.otlp...) // in protobuf, this joins the lists
	}
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(otlp)
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	// A batch has the spans of other callers too, so it must not carry this
	// one's values, from which exporters take tenants and credentials.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	return o.next.ConsumeTraces(ctx, traces)
}

// end acts on the outcome of a try. One that the caller cut short says nothing of the batch.
func (o *outbox) end(batch []request, err error, cutShort bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended++
	wasFailing := o.failing
	o.failing = err != nil && !consumererror.IsPermanent(err)
	if o.failing && !wasFailing && !cutShort {
		o.log.Warn("The next component failed. Its spans are kept, and logs are refused while it holds them up.", zap.Error(err))
	}
	switch {
	case err == nil:
		o.width = max(o.width, 2*len(batch))
		o.finish(batch, nil)
	case o.failing && cutShort:
		o.queue = slices.Insert(o.queue, 0, batch...)
	case len(batch) > 1:
		o.width = len(batch) / 2
		o.queue = slices.Insert(o.queue, 0, batch...)
	case !o.failing:
		o.finish(batch, err)
	case len(o.index.Aside) < maxAside:
		o.aside, o.index.Aside = append(o.aside, batch[0]), append(o.index.Aside, batch[0].id)
		delete(o.waiting, batch[0].id)
		o.store.queue(changes{outboxKey: toJSON(o.index)})
	default:
		o.queue = append(o.queue, batch[0])
	}
}

// sendAside offers the requests that were set aside, one by one, until one fails again.
func (o *outbox) sendAside(ctx context.Context) (permanent error) {
	for {
		o.mu.Lock()
		batch := slices.Clone(o.aside[:min(1, len(o.aside))])
		o.aside = slices.Delete(o.aside, 0, len(batch))
		o.mu.Unlock()
		if len(batch) == 0 {
			return permanent
		}
		err := o.offer(ctx, batch)
		o.mu.Lock()
		if err != nil && !consumererror.IsPermanent(err) {
			o.aside = append(o.aside, batch[0])
			o.mu.Unlock()
			return err
		}
		o.finish(batch, err)
		o.mu.Unlock()
		permanent = cmp.Or(permanent, err)
	}
}

// finish counts and forgets requests that were taken or, with an error, refused for good.
func (o *outbox) finish(batch []request, refusal error) {
	counter, spans := o.metrics.ConnectorLog2spanSpansSent, spansIn(batch)
	if refusal != nil {
		counter = o.metrics.ConnectorLog2spanSpansDropped
		o.log.Error("Spans were dropped: the next component refused them for good.", zap.Int64("spans", spans), zap.Error(refusal))
	}
	counter.Add(context.Background(), spans)
	o.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), -spans)
	c := changes{}
	for _, r := range batch {
		c[requestKey(r.id)] = nil
		delete(o.waiting, r.id)
		o.index.Aside = slices.DeleteFunc(o.index.Aside, func(id uint64) bool { return id == r.id })
	}
	for o.index.First < o.index.Next && !o.waiting[o.index.First] {
		o.index.First++
	}
	c[outboxKey] = toJSON(o.index)
	o.store.queue(c)
}

// flush sends everything, for as long as the next component makes progress.
func (o *outbox) flush(ctx context.Context) (permanent error) {
	for o.size() > 0 {
		if err := o.insist(ctx); consumererror.IsPermanent(err) {
			permanent = fmt.Errorf("spans were refused at shutdown: %w", err)
		} else if err != nil {
			return errors.Join(permanent, fmt.Errorf("%d spans were not delivered at shutdown: %w", o.abandon(), err))
		}
	}
	return permanent
}

func (o *outbox) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue) + len(o.aside)
}

// insist offers what is held again and again. It gives up only if none of it goes within shutdownPatience.
func (o *outbox) insist(caller context.Context) error {
	ctx, cancel := context.WithTimeout(caller, shutdownPatience)
	defer cancel()
	held := o.size()
	for {
		err := cmp.Or(o.send(ctx), o.sendAside(ctx))
		if err == nil || consumererror.IsPermanent(err) {
			return err
		}
		if o.size() < held {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(shutdownRetry):
		}
	}
}

// abandon empties the outbox but not the storage, and returns how many spans it had.
func (o *outbox) abandon() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	spans := spansIn(o.queue) + spansIn(o.aside)
	o.queue, o.aside = nil, nil
	o.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), -spans)
	if o.cfg.Storage == nil {
		o.metrics.ConnectorLog2spanSpansDropped.Add(context.Background(), spans)
	}
	return spans
}
