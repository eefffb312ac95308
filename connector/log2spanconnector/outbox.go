package log2spanconnector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/log2span/log2span/connector/log2spanconnector/internal/metadata"
	"github.com/log2span/log2span/converter"
)

const (
	// A batch stays well under the 4 MiB that a stock receiver takes.
	batchBytes = 512 << 10
	// At shutdown a batch is offered for this long. The Collector sets no
	// deadline, and Kubernetes kills a pod after 30 s.
	shutdownPatience = 10 * time.Second
	shutdownRetry    = 200 * time.Millisecond
)

// A batch is the traces of one call to the next component. It becomes spans
// anew for each try, since that component may change what it is given.
type batch struct {
	parts        []part
	spans, bytes int
}

// An outbox holds finished traces until the next component has taken them. It
// needs no limit of its own: no logs are read until it has been sent.
type outbox struct {
	next    consumer.Traces
	log     *zap.Logger
	metrics *metadata.TelemetryBuilder
	warn    func(converter.Problem)

	mu      sync.Mutex
	batches []batch
	failing bool
	// Tries that have begun and ended, and those begun at the last call of stalled.
	begun, ended, begunBefore int
}

func (o *outbox) put(parts []part) {
	if len(parts) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	spans := 0
	for _, p := range parts {
		if len(o.batches) == 0 || o.batches[len(o.batches)-1].bytes+p.bytes > batchBytes {
			o.batches = append(o.batches, batch{})
		}
		b := &o.batches[len(o.batches)-1]
		b.parts, b.spans, b.bytes = append(b.parts, p), b.spans+p.spans, b.bytes+p.bytes
		spans += p.spans
	}
	o.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), int64(spans))
}

func (o *outbox) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.batches)
}

// stalled reports whether the next component is failing, or has been sitting
// on a batch since the last call.
func (o *outbox) stalled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	stalled := o.failing || o.ended < o.begunBefore
	o.begunBefore = o.begun
	return stalled
}

// send offers the batches that are there now. It stops at an error that may be
// retried, and keeps that batch. It returns a permanent error only after
// offering all of them.
func (o *outbox) send(ctx context.Context) (permanent error) {
	for range o.size() {
		if err := o.sendOne(ctx); consumererror.IsPermanent(err) {
			permanent = err
		} else if err != nil {
			return err
		}
	}
	return permanent
}

func (o *outbox) sendOne(caller context.Context) error {
	b, ok := o.begin()
	if !ok {
		return nil
	}
	// A batch has the spans of other callers too, so it must not carry this
	// one's values, from which exporters take tenants and credentials.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(caller, cancel)()

	err := o.next.ConsumeTraces(ctx, tracesOf(b.parts, o.warn))
	keep := err != nil && !consumererror.IsPermanent(err)
	wasFailing := o.end(b, keep)
	switch {
	case err == nil:
		o.metrics.ConnectorLog2spanSpansSent.Add(ctx, int64(b.spans))
		o.metrics.ConnectorLog2spanSpansHeld.Add(ctx, int64(-b.spans))
	case !keep:
		o.log.Error("Spans were dropped: the next component refused them for good.", zap.Int("spans", b.spans), zap.Error(err))
		o.drop(b.spans)
	case !wasFailing && caller.Err() == nil:
		o.log.Warn("The next component failed. Its spans are kept, and logs are refused until it recovers.", zap.Error(err))
	}
	return err
}

func (o *outbox) begin() (b batch, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.batches) == 0 {
		return b, false
	}
	b, o.batches[0] = o.batches[0], batch{}
	o.batches = o.batches[1:]
	o.begun++
	return b, true
}

func (o *outbox) end(b batch, keep bool) (wasFailing bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended++
	if keep {
		o.batches = slices.Insert(o.batches, 0, b)
	}
	wasFailing, o.failing = o.failing, keep
	return wasFailing
}

func (o *outbox) drop(spans int) {
	o.metrics.ConnectorLog2spanSpansDropped.Add(context.Background(), int64(spans))
	o.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), int64(-spans))
}

// close sends everything, for as long as the next component makes progress.
func (o *outbox) close(ctx context.Context) (permanent error) {
	for o.size() > 0 {
		if err := o.insist(ctx); consumererror.IsPermanent(err) {
			permanent = fmt.Errorf("spans were refused at shutdown: %w", err)
		} else if err != nil {
			lost := 0
			for b, ok := o.begin(); ok; b, ok = o.begin() {
				lost += b.spans
			}
			o.drop(lost)
			return errors.Join(permanent, fmt.Errorf("%d spans were not delivered at shutdown: %w", lost, err))
		}
	}
	return permanent
}

// insist offers one batch again and again.
func (o *outbox) insist(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownPatience)
	defer cancel()
	for {
		err := o.sendOne(ctx)
		if err == nil || consumererror.IsPermanent(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(shutdownRetry):
		}
	}
}
