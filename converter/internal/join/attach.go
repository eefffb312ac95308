package join

import (
	"time"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

// offsetError is how far a measured offset may be from the true one. It is
// taken from the middle of calls, and the way there and the way back differ.
const offsetError = 1500 * clock.Micro

func doubt(offset int64) int64 {
	if offset == 0 {
		return 0
	}
	return offsetError
}

// holds reports whether outer can contain inner, whose clock is ahead by offset.
func holds(outer, inner *tree.Span, offset int64) bool {
	return outer.Start.Min-doubt(offset) <= inner.Start.Max-offset && inner.End.Min-offset <= outer.End.Max+doubt(offset)
}

// attach makes child a child of the last span of path, which leads down from the
// root of parent. On one clock the estimates of both then move, within their
// bounds, until each span lies inside its parent.
func attach(child, parent *entry, path []*tree.Span, evidence string, offset int64) {
	link(child, parent, path[len(path)-1], evidence)
	if offset == 0 {
		enclose(parent, path, child.t.Root)
	}
}

func link(child, parent *entry, under *tree.Span, evidence string) {
	child.parent, parent.children = parent, append(parent.children, child)
	child.t.Parent, child.t.Evidence = under.ID, evidence
}

func enclose(parent *entry, path []*tree.Span, inner *tree.Span) {
	// A root's duration is exact, so the child gives way to it first.
	root := path[0]
	bounds.SlideWithin(inner, -bounds.Overhang(inner, root))
	for _, s := range path {
		bounds.MoveTo(&s.Start, min(s.Start.At, inner.Start.At))
		bounds.MoveTo(&s.End, max(s.End.At, inner.End.At))
	}
	if outer := parent.parent; outer != nil && !parent.isAPI() {
		enclose(outer, pathTo(outer.t.Root, parent.t.Parent), root)
	}
}

// pathTo returns the spans from s down to the one with that ID, or nil.
func pathTo(s *tree.Span, id tree.SpanID) []*tree.Span {
	if s.ID == id {
		return []*tree.Span{s}
	}
	for _, c := range s.Children {
		if path := pathTo(c, id); path != nil {
			return append([]*tree.Span{s}, path...)
		}
	}
	return nil
}

// tighten uses the end of an etcd call for the nested traces around it, whose
// own ends are never printed: none of them ended before it. It is no upper
// bound, since an answer can wait long in a busy apiserver.
func tighten(path []*tree.Span, call *tree.Span, offset int64) {
	for i, s := range path {
		if s.Kind == tree.KindNested {
			bounds.MoveTo(&s.End, max(s.End.At, min(call.End.At-offset, s.End.Max, path[i-1].End.At)))
			s.End.Min = max(s.End.Min, min(s.End.At, call.End.Min-offset-offsetError))
		}
	}
}

// align moves an etcd trace onto the clock of its apiserver, or of the one that
// its member is best measured against.
func align(e *entry) {
	offset := e.source.bestPair().offset()
	if e.parent != nil {
		offset = e.call.offset
	}
	if offset == 0 {
		return
	}
	e.t.Aligned = time.Duration(-offset)
	e.t.Root.Shift(e.t.Aligned)
	bounds.Widen(e.t.Root, offsetError, offsetError)
	if e.parent != nil {
		enclose(e.parent, pathTo(e.parent.t.Root, e.t.Parent), e.t.Root)
	}
}
