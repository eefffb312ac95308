package batch

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// batchSize traces cross from one goroutine to another at once.
const batchSize = 64

// A pace is how a pipe is delivering.
type pace uint8

const (
	flowing   pace = iota // as fast as it is read; files always are
	trickling             // slowly, but with no long silence
	quiet                 // not at all
)

type batch[T any] struct {
	items []T
	then  pace
}

// An outlet sends traces or requests to the next stage in batches.
type outlet[T any] struct {
	ctx     context.Context
	ch      chan batch[T]
	wake    chan<- struct{} // nil if the receiver waits on ch alone
	pending []T
	// ready is set once a feed waits for the roster.
	ready atomic.Bool
}

func newOutlet[T any](ctx context.Context, wake chan<- struct{}) *outlet[T] {
	return &outlet[T]{ctx: ctx, ch: make(chan batch[T], 4), wake: wake}
}

func (o *outlet[T]) add(t T) {
	if o.pending == nil {
		o.pending = make([]T, 0, batchSize)
	}
	o.pending = append(o.pending, t)
	if len(o.pending) == batchSize {
		o.flush(flowing)
	}
}

func (o *outlet[T]) flush(then pace) {
	select {
	case o.ch <- batch[T]{o.pending, then}:
		o.signal()
	case <-o.ctx.Done():
	}
	o.pending = nil
}

func (o *outlet[T]) close() {
	o.flush(flowing)
	close(o.ch)
	o.signal()
}

func (o *outlet[T]) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// startFeeds starts reading. Each pipe and each of the largest files has a
// feed to itself, and the other files share one through the spool. The choice
// depends on the inputs alone, so the output does not depend on timing.
func (r *run) startFeeds(inputs []*input, wake chan<- struct{}) (feeds []*feed) {
	var own, shared []*input
	files := 0
	for _, in := range slices.SortedStableFunc(slices.Values(inputs), func(a, b *input) int { return cmp.Compare(b.Size, a.Size) }) {
		if !in.Pipe {
			files++
		}
		if in.Pipe || files <= r.budget.feeds {
			own = append(own, in)
		} else {
			shared = append(shared, in)
		}
	}
	for _, in := range own {
		in.out, in.lookahead = newOutlet[*tree.Trace](r.ctx, wake), max(r.budget.run, r.budget.lookahead/len(own))
		feeds = append(feeds, r.startFeed(in.out, in))
	}
	if len(shared) > 0 {
		feeds = append(feeds, r.startFeed(newOutlet[*tree.Trace](r.ctx, wake), shared...))
	}
	return feeds
}

func (r *run) startFeed(out *outlet[*tree.Trace], inputs ...*input) *feed {
	r.stages.Go(func() { r.fill(out, inputs) })
	return &feed{from: out, first: inputs[0], heard: time.Now()}
}

// maxWorkers bounds the files of the shared feed that are open at once.
const maxWorkers = 4

// fill reads inputs and then sends out whatever they have spooled.
func (r *run) fill(out *outlet[*tree.Trace], inputs []*input) {
	defer out.close()
	var workers sync.WaitGroup
	var next atomic.Int64
	for range min(len(inputs), runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inputs)) && r.ctx.Err() == nil; i = next.Add(1) - 1 {
				inputs[i].Read(r.ctx, inputs[i])
			}
		})
	}
	workers.Wait()
	all := orderer{run: r, out: out}
	for _, in := range inputs {
		for _, l := range in.logs {
			if !l.dropped {
				all.runs = append(all.runs, l.runs...)
			}
		}
	}
	all.sendSpooled()
}
