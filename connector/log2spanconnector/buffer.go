package log2spanconnector

import (
	"bytes"
	"cmp"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A buffered trace waits for earlier ones.
type buffered struct {
	end     int64
	trace   *tree.Trace
	arrived time.Duration
}

// A buffer is a heap of traces, the one that ended first on top.
type buffer []buffered

func (b buffer) Len() int      { return len(b) }
func (b buffer) Swap(i, j int) { b[i], b[j] = b[j], b[i] }

// Less breaks ties by content, so that the order of arrival does not matter.
func (b buffer) Less(i, j int) bool {
	if b[i].end != b[j].end {
		return b[i].end < b[j].end
	}
	x, y := b[i].trace.Root, b[j].trace.Root
	return cmp.Or(cmp.Compare(y.Start.At, x.Start.At), bytes.Compare(x.ID[:], y.ID[:])) < 0
}

func (b *buffer) Push(x any) { *b = append(*b, x.(buffered)) }

func (b *buffer) Pop() any {
	last := len(*b) - 1
	top := (*b)[last]
	(*b)[last] = buffered{}
	*b = (*b)[:last]
	return top.trace
}
