// Package shift finds how far to move a conversion in time so that its last
// span ends now. That span is known only at the end of the input, and nothing
// can be sent before it is.
package shift

import (
	"context"
	"fmt"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
)

// Files with more spans than maxHeldFile are read twice. A pipe cannot be, so
// it may take more memory: each span held adds about 1.5 kB to the process.
var (
	maxHeldFile = 10_000
	maxHeldPipe = 250_000
)

// A Plan is the outcome of a first pass over the input.
type Plan struct {
	latest int64
	spans  int
	held   []*tree.Trace // every trace, unless there were too many
	result batch.Result
}

// A Read gives a sink every request of the input.
type Read func(ctx context.Context, sink func(*tree.Trace) error) (batch.Result, error)

// Measure reads the input. once says that it cannot be read again.
func Measure(ctx context.Context, read Read, once bool) (*Plan, error) {
	var p Plan
	var err error
	p.result, err = read(ctx, func(t *tree.Trace) error {
		if end := latestEnd(t); p.spans == 0 || end > p.latest {
			p.latest = end
		}
		for part := range t.All() {
			p.spans += part.Root.Count()
		}
		switch {
		case once && p.spans > maxHeldPipe:
			return fmt.Errorf("--shift-to-now must see the whole input before it sends, and a pipe can be read only once: "+
				"this one has over %d spans, so save it to a file first", maxHeldPipe)
		case once || p.spans <= maxHeldFile:
			p.held = append(p.held, t)
		default:
			p.held = nil
		}
		return nil
	})
	return &p, err
}

// Shift returns what to add to every time. It is whole seconds, so that
// fractions still match the log's, and never takes a span past now.
func (p *Plan) Shift(now time.Time) time.Duration {
	if p.spans == 0 {
		return 0
	}
	exact := now.Sub(time.Unix(0, p.latest))
	shift := exact.Truncate(time.Second)
	if shift > exact { // a log from the future
		shift -= time.Second
	}
	return shift
}

// Again returns how to go through the input that was measured: from memory, or else with read.
func (p *Plan) Again(read Read) Read {
	if p.held != nil || p.spans == 0 {
		return p.replay
	}
	return func(ctx context.Context, sink func(*tree.Trace) error) (batch.Result, error) {
		// What a growing log gained since the first pass would land in the future.
		newer := 0
		result, err := read(ctx, func(t *tree.Trace) error {
			if latestEnd(t) > p.latest {
				newer++
				return nil
			}
			return sink(t)
		})
		result.Filtered += newer
		return result, err
	}
}

func (p *Plan) replay(ctx context.Context, sink func(*tree.Trace) error) (batch.Result, error) {
	for _, t := range p.held {
		if err := ctx.Err(); err != nil {
			return p.result, err
		}
		if err := sink(t); err != nil {
			return p.result, err
		}
	}
	return p.result, nil
}

// latestEnd looks at every joined trace, since etcd can outlast its caller.
func latestEnd(t *tree.Trace) int64 {
	end := t.Root.End.At
	for _, j := range t.Joined {
		end = max(end, j.Root.End.At)
	}
	return end
}
