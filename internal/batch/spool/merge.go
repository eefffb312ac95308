package spool

import (
	"container/heap"
	"context"
	"fmt"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// fanIn is how many runs are read at once, each with a segment in memory.
const fanIn = 128

// Merge calls yield with the traces of runs in the order of [engine.Compare], until
// it returns an error.
func (s *Store) Merge(ctx context.Context, runs []Run, yield func(*tree.Trace) error) error {
	for runs = slices.Clip(runs); len(runs) > fanIn; {
		n := min(fanIn, len(runs)-fanIn+1)
		w := runWriter{store: s}
		if err := s.merge(ctx, runs[:n], w.add); err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
		runs = append(runs[n:], w.run)
	}
	return s.merge(ctx, runs, yield)
}

func (s *Store) merge(ctx context.Context, runs []Run, yield func(*tree.Trace) error) error {
	var open cursors
	known := provenances{}
	for _, r := range runs {
		c := &cursor{store: s, segments: r.segments, decoder: decoder{known: known}}
		if err := c.advance(ctx); err != nil {
			return err
		}
		if c.head != nil {
			open = append(open, c)
		}
	}
	for heap.Init(&open); len(open) > 0; {
		c := open[0]
		if err := yield(c.head); err != nil {
			return err
		}
		if err := c.advance(ctx); err != nil {
			return err
		}
		if c.head == nil {
			heap.Pop(&open)
		} else {
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// A cursor reads one run.
type cursor struct {
	store    *Store
	segments []segment
	buf      []byte
	decoder  decoder
	head     *tree.Trace // nil at the end
}

func (c *cursor) advance(ctx context.Context) (err error) {
	c.head = nil
	if len(c.decoder.rest) == 0 {
		if len(c.segments) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		err = c.load()
	}
	if err == nil {
		c.head, err = c.decoder.trace()
	}
	if err != nil {
		return fmt.Errorf("reading traces back from the temporary file: %w", err)
	}
	return nil
}

func (c *cursor) load() error {
	seg := c.segments[0]
	c.segments = c.segments[1:]
	c.decoder = (decoder{rest: seg.data, known: c.decoder.known})
	if seg.data != nil {
		return nil
	}
	c.buf = slices.Grow(c.buf[:0], seg.size)[:seg.size]
	c.decoder.rest = c.buf
	c.store.mu.Lock()
	file := c.store.file
	c.store.mu.Unlock()
	_, err := file.ReadAt(c.buf, seg.offset)
	return err
}

type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return engine.Compare(h[i].head, h[j].head) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(x any)        { *h = append(*h, x.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
