package main

import (
	"context"
	"errors"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/pipeline"
)

// A reading is how a command reads its logs.
type reading struct {
	paths []string
	pipeline.Options
	batch.Caller
}

// run gives each request to sink, which may be nil. An input that could not be read is left to [inputFlags.verdict].
func (r reading) run(ctx context.Context, sink func(*tree.Trace) error) (batch.Result, error) {
	var last error
	for request, err := range pipeline.Requests(batch.WithCaller(ctx, &r.Caller), r.paths, r.Options) {
		if err == nil && sink != nil {
			err = sink(request)
		}
		if err != nil && !errors.Is(err, pipeline.ErrUnreadable) {
			last = err
			break
		}
	}
	return r.Result, last
}
