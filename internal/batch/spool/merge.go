package spool

import (
	"context"
	"fmt"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// fanIn is how many runs are read at once, each with a segment in memory.
const fanIn = 128

// Merge calls yield with the traces of runs in the order of [engine.Compare], until
// it returns an error. A run can be read only once.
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
	var open []*cursor // the one with the earliest head is last
	advance := func(c *cursor) error {
		if len(c.codec.data) == 0 && len(c.segments) == 0 {
			return nil
		}
		if err := c.next(s); err != nil {
			return fmt.Errorf("reading traces back from the temporary file: %w", err)
		}
		at, _ := slices.BinarySearchFunc(open, c, func(a, b *cursor) int { return engine.Compare(b.head, a.head) })
		open = slices.Insert(open, at, c)
		return ctx.Err()
	}
	for _, r := range runs {
		if err := advance(&cursor{segments: r.segments}); err != nil {
			return err
		}
	}
	for len(open) > 0 {
		earliest := open[len(open)-1]
		open = open[:len(open)-1]
		if err := yield(earliest.head); err != nil {
			return err
		}
		if err := advance(earliest); err != nil {
			return err
		}
	}
	return nil
}

// A cursor reads one run.
type cursor struct {
	head     *tree.Trace
	codec    codec
	segments []segment // after the one that codec reads
	buf      []byte
}

func (c *cursor) next(s *Store) (err error) {
	if len(c.codec.data) == 0 {
		c.codec = codec{reading: true}
		if c.codec.data, err = s.get(c.segments[0], &c.buf); err != nil {
			return err
		}
		c.segments[0], c.segments = segment{}, c.segments[1:] // which frees its memory
	}
	c.head, err = c.codec.read()
	return err
}
