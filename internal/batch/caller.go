package batch

import (
	"context"

	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/source"
)

// Extras are the parts of a [Config] that package pipeline does not make public.
type Extras struct {
	// Fetch, if set, gives further logs. Each run calls it once, before it reads anything.
	Fetch func() (source.Fetched, error)
	// Quote keeps the lines of each trace.
	Quote bool
	// Progress draws a bar on Stderr, if that is a terminal.
	Progress bool
	// Idle, if set, is called when a pipe has paused and the sink has been
	// given all that is ready, on the sink's goroutine.
	Idle func() error
}

// A Caller is what a command adds to the public options when it reads through
// package pipeline. It travels in the context, as the hooks of net/http/httptrace do.
type Caller struct {
	Extras
	engine.Hooks
	// Result is set when the run ends.
	Result Result
}

type callerKey struct{}

// WithCaller returns a context under which [Run] uses c.
func WithCaller(ctx context.Context, c *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}
