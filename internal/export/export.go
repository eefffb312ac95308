// Package export delivers traces as OTLP: to a receiver over gRPC or HTTP, or
// to a file as JSON lines. It never drops a span to keep up. When the receiver
// is slow, Add blocks; what could not be delivered is counted.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
)

// inFlight is how many requests may await an answer at once.
const inFlight = 4

// Options say how spans are made and sent. Only Mapping applies to a writer.
type Options struct {
	Mapping mapping.Options
	// Rate is the most spans to send a second; 0 is no limit.
	Rate int
	// Patience is how long to go on trying while nothing is acknowledged; 0
	// is [DefaultPatience].
	Patience time.Duration
	// Forever retries without end. That includes refusals that concern the
	// endpoint and not the data, such as an expired token, since someone can
	// mend those while the log holds the traces.
	Forever bool
	// Report, if not nil, is told of every failed attempt and every remark of
	// the receiver. Calls come from other goroutines, one at a time.
	Report func(Event)
}

// An Event is something that went wrong with one request.
type Event struct {
	// Err is one line that is safe to print: it holds no header value and no
	// control character.
	Err error
	// Wait is the pause before the request is tried again; 0 if it is not.
	Wait time.Duration
	// Rejected counts the spans that are lost. If Wait is 0 as well, the
	// receiver only warned.
	Rejected int
}

// Stats are an Exporter's counters. All but Failures count spans.
type Stats struct {
	Added     int64
	Delivered int64
	Rejected  int64 // refused by the receiver for good
	Failures  int64 // attempts that failed
}

// An Exporter batches and delivers spans. Add, Flush and Close are for one
// goroutine at a time; Stats is for any.
type Exporter struct {
	mapper *mapping.Mapper
	enc    encoding
	limit  int // spans a batch
	open   batch
	closed []*request // waiting for their turn

	// One of these is set.
	writer io.Writer
	sender *sender

	tokens chan struct{} // holds a token for each request in flight
	rate   int
	next   time.Time // when rate allows the next request

	// life ends, with the cause, when the Exporter gives up or is closed.
	life context.Context
	end  context.CancelCauseFunc

	counters counters
}

type counters struct{ added, delivered, rejected, failures atomic.Int64 }

var errClosed = errors.New("the exporter is closed")

func newExporter(enc encoding, opts Options) *Exporter {
	e := &Exporter{mapper: mapping.New(opts.Mapping), enc: enc, limit: batchSpans, tokens: make(chan struct{}, inFlight)}
	e.life, e.end = context.WithCancelCause(context.Background())
	return e
}

// NewWriter returns an Exporter that writes OTLP/JSON to w, one request a line
// and a Write. The same traces and flushes give the same bytes.
func NewWriter(w io.Writer, opts Options) *Exporter {
	e := newExporter(jsonEncoding{}, opts)
	e.writer = w
	return e
}

// New returns an Exporter that sends to target. It connects at the first request.
func New(target *Target, opts Options) (*Exporter, error) {
	e := newExporter(protoEncoding{}, opts)
	var err error
	if e.sender, err = newSender(e.life, target, opts, &e.counters); err != nil {
		e.end(errClosed)
		return nil, err
	}
	if opts.Rate > 0 {
		// Ten requests a second keep the flow even.
		e.rate, e.limit = opts.Rate, min(max(opts.Rate/10, 1), batchSpans)
	}
	return e, nil
}

// Probe asks a receiver to take no spans, and returns why it does not.
func Probe(ctx context.Context, target *Target) error {
	s, err := newSender(ctx, target, Options{}, new(counters))
	if err != nil {
		return err
	}
	defer s.transport.close()
	// One empty group, since a client may send nothing for none.
	if o := s.transport.upload(ctx, []*tracepb.ResourceSpans{{}}); o.verdict != accepted && o.verdict != throttled {
		return errors.New(o.message)
	}
	return nil
}

// Add takes the spans of t and of the traces joined to it, and keeps no
// reference to them. It blocks while the receiver is behind. If ctx ends
// meanwhile, t is taken all the same, and a later Flush delivers it. Any other
// error means that the Exporter has given up.
func (e *Exporter) Add(ctx context.Context, t *tree.Trace) error {
	added := 0
	for part := range t.All() {
		var g *group
		e.mapper.Spans(part, func(s *mapping.Span) {
			if g == nil {
				g = e.open.group(mapping.Source(part), e.enc, e.mapper)
			}
			e.open.add(g, e.enc, s)
			added++
			if e.open.spans >= e.limit || e.open.size() >= batchBytes || len(e.open.groups) >= batchSources {
				e.closeBatch()
				g = nil
			}
		})
	}
	e.counters.added.Add(int64(added))
	return e.dispatch(ctx)
}

// Flush returns nil once the receiver has answered for every span added so
// far, by acknowledging it or by rejecting it for good: see [Stats]. If ctx
// ends first, delivery goes on, and Flush can be called again.
func (e *Exporter) Flush(ctx context.Context) error {
	e.closeBatch()
	if err := e.dispatch(ctx); err != nil {
		return err
	}
	held := 0
	defer func() {
		for range held {
			<-e.tokens
		}
	}()
	for ; held < inFlight; held++ {
		if err := e.acquire(ctx); err != nil {
			return err
		}
	}
	return context.Cause(e.life)
}

// Close abandons what was not flushed and closes the connection. It does not
// close a writer.
func (e *Exporter) Close() {
	if e.tokens == nil {
		return
	}
	e.end(errClosed)
	for range inFlight {
		e.tokens <- struct{}{}
	}
	e.tokens = nil
	if e.sender != nil {
		e.sender.transport.close()
	}
}

// Done is closed when the Exporter has given up or is closed. It lets a caller
// that is waiting for input stop; Flush then returns the reason.
func (e *Exporter) Done() <-chan struct{} { return e.life.Done() }

// Stats returns the counters.
func (e *Exporter) Stats() Stats {
	c := &e.counters
	// Added is read last, so that it is never less than the sum of the others.
	return Stats{Delivered: c.delivered.Load(), Rejected: c.rejected.Load(), Failures: c.failures.Load(), Added: c.added.Load()}
}

func (e *Exporter) closeBatch() {
	if e.open.spans == 0 {
		return
	}
	const framing = 64 // bytes a group, beyond its resource and spans
	r := &request{body: make([]byte, 0, e.open.size()+framing*len(e.open.groups)), spans: e.open.spans}
	e.enc.assemble(r, &e.open)
	e.open.reset()
	e.closed = append(e.closed, r)
}

// dispatch writes every closed batch, or starts to send it.
func (e *Exporter) dispatch(ctx context.Context) error {
	for len(e.closed) > 0 && e.life.Err() == nil {
		r := e.closed[0]
		if e.writer != nil {
			e.write(r)
		} else if err := e.send(ctx, r); err != nil {
			return err
		}
		e.closed = slices.Delete(e.closed, 0, 1)
	}
	if e.life.Err() != nil {
		return context.Cause(e.life)
	}
	return nil
}

func (e *Exporter) write(r *request) {
	if _, err := e.writer.Write(r.body); err != nil {
		e.counters.failures.Add(1)
		e.end(fmt.Errorf("writing the output: %w", err))
		return
	}
	e.counters.delivered.Add(int64(r.spans))
}

func (e *Exporter) send(ctx context.Context, r *request) error {
	if err := sleep(ctx, time.Until(e.next)); err != nil {
		return err
	}
	if err := e.acquire(ctx); err != nil {
		return err
	}
	if e.rate > 0 {
		e.next = time.Now().Add(time.Duration(r.spans) * time.Second / time.Duration(e.rate))
	}
	go func(tokens <-chan struct{}) {
		if err := e.sender.deliver(e.life, parcelOf(r)); err != nil {
			e.end(err)
		}
		<-tokens
	}(e.tokens)
	return nil
}

// acquire takes a token. A free one is taken even if ctx has ended.
func (e *Exporter) acquire(ctx context.Context) error {
	select {
	case e.tokens <- struct{}{}:
		return nil
	default:
	}
	select {
	case e.tokens <- struct{}{}:
		return nil
	case <-e.life.Done():
		return context.Cause(e.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
