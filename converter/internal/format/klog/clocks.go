package klog

import (
	"slices"
	"time"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
)

const (
	ms = clock.Milli
	// printDelay is the usual time from a trace's end to its header's clock.
	printDelay = 30 * clock.Micro
)

// placeByClocks builds the tree of a layout C block and places it on the local
// clock. All its clocks and counts are cut to whole milliseconds; only END is
// exact. It fails if the block nests too deeply.
func (b *block) placeByClocks(printed int64) bool {
	b.items = slices.DeleteFunc(b.items, func(l *line) bool {
		b.damaged = b.damaged || l.kind == offsetStep
		return l.kind == offsetStep
	})
	if !b.nest() {
		return false
	}
	root := b.head.span
	interpret.Roles(root)
	b.placeRoot(printed)
	if !b.placeWithoutSeconds() {
		for _, l := range b.items {
			b.place(l, b.instantOf(l))
		}
	}
	everyStep := slices.ContainsFunc(b.items, func(l *line) bool { return l.elapsed < ms })
	ends{everyStep: everyStep, cut: b.end == nil}.place(root)
	return true
}

// nest puts each item under its trace. Indentation survives lost lines, and
// brackets survive a paste that squeezes spaces.
func (b *block) nest() bool {
	indented := slices.ContainsFunc(b.items, func(l *line) bool { return l.indent > 0 })
	stack := append(make([]*tree.Span, 0, 4), b.head.span)
	for _, l := range b.items {
		if indented {
			stack = stack[:min(len(stack), l.indent+1)]
		}
		parent := stack[len(stack)-1]
		parent.Children = append(parent.Children, l.span)
		if l.kind == nested {
			stack = append(stack, l.span)
			if len(stack) > maxDepth+1 {
				return false
			}
		}
		stack = stack[:max(1, len(stack)-l.closes)]
	}
	return true
}

// placeRoot narrows the printed start with the header's clock, which was read
// after the end and has microseconds.
func (b *block) placeRoot(printed int64) {
	root, first := b.head.span, b.head.start.Local
	duration, doubt := b.head.elapsed, ms
	if b.end != nil && b.end.clock >= 0 {
		duration, doubt = b.end.clock, 0
	}
	root.Start = tree.Time{At: first + ms/2, Min: first, Max: first + ms}
	if latest := printed - duration; latest > first-clock.Micro && latest < first+2*ms && doubt == 0 {
		root.Start.Max = min(root.Start.Max, latest+2*clock.Micro)
		root.Start.At = min(max(latest-printDelay, first), first+ms-clock.Micro)
	}
	if b.startInferred {
		root.Start.Min -= format.PrintAllowance
	}
	root.End = root.Start.Add(time.Duration(duration))
	root.End.Max += doubt
}

// instantOf returns the millisecond that an item's clock shows, or 0 if that
// is not within the block, as after a jump of the wall clock.
func (b *block) instantOf(l *line) int64 {
	start, end := b.head.start.Local, b.head.span.End.Max
	// Daylight saving moves the clock but not the start.
	for _, moved := range [...]int64{0, clock.Hour, -clock.Hour, 30 * clock.Minute, -30 * clock.Minute} {
		t := start + ((l.clock-moved-start)%clock.Day+clock.Day)%clock.Day
		if t <= end {
			return t
		}
	}
	return 0
}

// place sets the times that an item's own line gives: its clock shows the end
// of a step and the start of a nested trace.
func (b *block) place(l *line, instant int64) {
	root, s := b.head.span, l.span
	shown := tree.Time{At: instant + ms/2, Min: instant, Max: instant + ms}
	if instant == 0 {
		shown = tree.Time{At: root.Start.At, Min: root.Start.Min, Max: root.End.Max}
		if l.kind == step {
			shown.At += max(0, l.elapsed)
		}
	}
	s.Start, s.End = shown, shown
	switch {
	case l.kind == nested:
	case l.elapsed >= 0:
		s.Start = tree.Time{At: shown.At - l.elapsed - ms/2, Min: shown.Min - l.elapsed - ms, Max: shown.Max - l.elapsed}
	default:
		// The item before it ended later than the step did, so the log does
		// not tell when the step's own work began.
		s.Start.Min = root.Start.Min
	}
}

// placeWithoutSeconds places the steps of Kubernetes 1.19 to 1.21.10, whose
// clocks always show second 00. Each gets the first second of its minute that
// leaves room for it. It reports false if the clocks are sound as they stand.
func (b *block) placeWithoutSeconds() bool {
	root := b.head.span
	var remaining int64
	for _, l := range b.items {
		if l.clock%clock.Minute >= clock.Second || l.kind != step {
			return false
		}
		remaining += l.elapsed
	}
	instants, moved := make([]int64, len(b.items)), false
	previous := b.head.start.Local
	for i, l := range b.items {
		earliest := previous + l.elapsed - ms
		seconds := ((l.clock-earliest)%clock.Minute + clock.Minute) % clock.Minute
		if earliest+seconds <= root.End.Max && (earliest+seconds)%clock.Day == l.clock {
			instants[i] = earliest + seconds // second 00 fits
		} else {
			instants[i], moved = earliest+seconds%clock.Second, true
		}
		previous = instants[i]
		if previous > root.End.Max {
			return false
		}
	}
	if !moved {
		return false
	}
	for i, l := range b.items {
		b.place(l, instants[i])
		// Steps left out may add up to whole seconds where the threshold is high.
		remaining -= l.elapsed
		later := max(0, root.End.Max-remaining-instants[i]) / clock.Second * clock.Second
		l.span.Start.Max += later
		l.span.End.Max += later
	}
	return true
}

// confine moves s inside its parent. The bounds shrink with it where they
// agree with the parent's, and grow to hold the new times where they do not.
func confine(s, parent *tree.Span) {
	for _, t := range [...]*tree.Time{&s.Start, &s.End} {
		if low, high := max(t.Min, parent.Start.Min), min(t.Max, parent.End.Max); low <= high {
			t.Min, t.Max = low, high
		}
		bounds.MoveTo(t, min(max(t.At, parent.Start.At), parent.End.At))
	}
	bounds.MoveTo(&s.Start, min(s.Start.At, s.End.At))
}
