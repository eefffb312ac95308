package klog

import (
	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
)

// placeByOffsets places a block of layout A or B, whose start, offsets and
// durations are all exact. It fails if nothing gives the block's duration.
func (b *block) placeByOffsets(printed int64) bool {
	root, start := b.head.span, b.head.start.Unix()
	root.Start = bounds.Exactly(start)
	switch {
	case b.head.layout == layoutB:
		root.End = bounds.Exactly(start + b.head.elapsed)
	case b.end != nil:
		root.End = bounds.Exactly(start + max(0, b.end.clock))
	case printed >= b.head.start.Local && printed-b.head.start.Local < clock.Day:
		// Layout A has its duration on the END line alone.
		latest := printed - b.head.start.Offset + clock.Micro
		root.End = tree.Time{At: latest, Min: start, Max: latest}
		if n := len(b.items); n > 0 {
			root.End.Min = min(latest, start+max(0, b.items[n-1].clock))
		}
	default:
		return false
	}
	for _, l := range b.items {
		if l.kind != offsetStep {
			b.damaged = true
			continue
		}
		l.span.Start, l.span.End = bounds.Exactly(start+l.clock-l.elapsed), bounds.Exactly(start+l.clock)
		confine(l.span, root)
		root.Children = append(root.Children, l.span)
	}
	interpret.Roles(root)
	return true
}
