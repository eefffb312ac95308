// Package readahead runs a reader on a goroutine of its own, so that
// decompression overlaps parsing and a blocked pipe can be waited for with a
// timeout.
package readahead

import (
	"context"
	"io"
	"time"
)

const (
	chunkSize = 256 << 10
	depth     = 3
)

type chunk struct {
	data []byte
	err  error
}

// A Reader yields what its source does. It is not safe for concurrent use.
type Reader struct {
	ctx     context.Context
	stop    context.CancelFunc
	chunks  chan chunk
	current chunk
}

// New starts reading src. With eager set, bytes are passed on as soon as src
// yields them; otherwise in full chunks, which costs less.
func New(ctx context.Context, src io.Reader, eager bool) *Reader {
	ctx, stop := context.WithCancel(ctx)
	r := &Reader{ctx: ctx, stop: stop, chunks: make(chan chunk, depth)}
	go r.pump(src, eager)
	return r
}

func (r *Reader) pump(src io.Reader, eager bool) {
	defer close(r.chunks)
	// At most depth chunks are queued and one is being read, so the next buffer is always free.
	var buffers [depth + 2][]byte
	for i := 0; r.ctx.Err() == nil; i = (i + 1) % len(buffers) {
		if buffers[i] == nil {
			buffers[i] = make([]byte, chunkSize)
		}
		var c chunk
		for c.err == nil && len(c.data) < chunkSize && (!eager || len(c.data) == 0) {
			var n int
			n, c.err = src.Read(buffers[i][len(c.data):])
			c.data = buffers[i][:len(c.data)+n]
		}
		select {
		case r.chunks <- c:
		case <-r.ctx.Done():
		}
		if c.err != nil {
			return
		}
	}
}

// Wait reports whether, within d, Read has become able to return at once.
func (r *Reader) Wait(d time.Duration) bool { return r.next(time.After(d)) }

func (r *Reader) next(timeout <-chan time.Time) bool {
	if len(r.current.data) > 0 || r.current.err != nil {
		return true
	}
	select {
	case c, ok := <-r.chunks:
		if !ok {
			c.err = r.ctx.Err()
		}
		r.current = c
	case <-r.ctx.Done():
		r.current = chunk{err: r.ctx.Err()}
	case <-timeout:
		return false
	}
	return true
}

func (r *Reader) Read(p []byte) (int, error) {
	r.next(nil)
	c := &r.current
	n := copy(p, c.data)
	c.data = c.data[n:]
	if len(c.data) > 0 {
		return n, nil
	}
	return n, c.err
}

// Stop ends the reading without waiting for a read of the source that is in
// progress, which on a pipe may never return.
func (r *Reader) Stop() { r.stop() }

// Close ends the reading and returns once the source is no longer in use.
func (r *Reader) Close() error {
	r.stop()
	for range r.chunks { // until pump has ended
	}
	return nil
}
