package join

import (
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// minHeldUp is the overlap from which a cause counts as having held a request up.
	minHeldUp = 50 * clock.Milli
	maxLinks  = 8
	maxCauses = 1024
)

// causes are the things that hold up many requests at once, and so are linked
// to rather than made children.
type causes struct {
	loops, others []cause // by end

	// origins are the writes that clients made, by signature, over the last one to two waits.
	origins, olderOrigins map[uint64]origin
	originsSince          int64
}

type cause struct {
	start, end int64
	member     *source
	link       tree.Link
}

type origin struct {
	member *source
	link   tree.Link
}

// reasonOf returns the reason of a link to t, or "" if t is no cause.
func reasonOf(t *tree.Trace) string {
	switch {
	case t.Main().Role == kube.EtcdReadLoop:
		return "read-loop"
	case t.Event == nil, t.Event.Kind == kube.BecameLeader: // the same member prints that it elected itself
		return ""
	case t.Event.Kind == kube.SlowFdatasync:
		return "fdatasync"
	case t.Event.Kind == kube.Compaction, t.Event.Kind == kube.Defragmentation:
		return t.Event.Kind
	case kube.IsElection(t.Event.Kind):
		return "election"
	}
	return ""
}

// note remembers e if it is a cause.
func (c *causes) note(e *entry, length int64) {
	s := e.t.Main()
	reason := reasonOf(e.t)
	if reason == "" {
		return
	}
	list := &c.others
	if reason == "read-loop" {
		list = &c.loops
	}
	// What is being decided is a wait older than e, and may have begun a wait before that.
	old := max(firstEndingAfter(*list, e.end-2*length-maxSkew), len(*list)-maxCauses)
	*list = (*list)[old:]
	*list = slices.Insert(*list, firstEndingAfter(*list, s.End.At),
		cause{s.Start.At, s.End.At, e.source, tree.Link{Trace: e.t.ID, Span: s.ID, Reason: reason}})
}

func firstEndingAfter(list []cause, t int64) int {
	return sort.Search(len(list), func(i int) bool { return list[i].end > t })
}

func (c cause) overlap(start, end int64) int64 { return min(c.end, end) - max(c.start, start) }

func addLink(s *tree.Span, l tree.Link) {
	if len(s.Links) < maxLinks && l.Span != s.ID {
		s.Links = append(s.Links, l)
	}
}

// linkRequest links an etcd trace to what held it up on its member.
func (c *causes) linkRequest(e *entry) {
	s := e.t.Main()
	if reason := reasonOf(e.t); (reason != "" && reason != "read-loop") || (s.Kind == tree.KindRecord && s.Field("request") == "") {
		return
	}
	// Where it waited for raft. A line without steps may have done so throughout.
	var raft *tree.Span
	switch {
	case s.Kind != tree.KindTrace:
		if s.Kind == tree.KindRequest || s.Role == kube.SlowRead {
			raft = s
		}
	case len(s.Children) > 0:
		switch first := s.Children[0]; first.Role {
		case kube.StepAgree:
			c.linkLoops(s, first, e.source)
			fallthrough
		case kube.StepCommit, kube.StepReadIndex:
			raft = first
		}
	}
	for _, other := range c.others[firstEndingAfter(c.others, s.Start.At):] {
		if other.start > s.End.At && (raft == nil || other.start > raft.End.At) {
			continue // as most do
		}
		var held bool
		switch other.link.Reason {
		case "election":
			held = raft != nil && other.overlap(raft.Start.At, raft.End.At) >= 0
		case "fdatasync":
			held = raft != nil && other.overlap(raft.Start.At, raft.End.At) >= minHeldUp
		default:
			held = other.overlap(s.Start.At, s.End.At) >= minHeldUp
		}
		if held && other.member == e.source {
			addLink(s, other.link)
		}
	}
}

// linkLoops links a read to the loops it waited for: the one running when it
// came, and the one that released it.
func (c *causes) linkLoops(read, agreement *tree.Span, member *source) {
	for _, loop := range c.loops[firstEndingAfter(c.loops, agreement.Start.At):] {
		if loop.end > agreement.End.At+minHeldUp {
			break
		}
		if loop.member == member && 4*loop.overlap(agreement.Start.At, agreement.End.At) >= int64(agreement.Duration()) {
			addLink(read, loop.link)
		}
	}
}

// linkBlock links the calls that left no trace in etcd, as a write that times
// out does, to a cause that covers most of them on a member that this
// apiserver is known to use.
func (c *causes) linkBlock(e *entry) {
	for i := range e.waits {
		s := &e.waits[i]
		if !s.certain || s.taken || (s.span.Kind != tree.KindStep && !s.single) {
			continue
		}
		for _, other := range c.others[firstEndingAfter(c.others, s.start.At-maxSkew):] {
			p := other.member.pairWith(e.source)
			if p == nil || p.joined == 0 {
				continue
			}
			overlap := other.overlap(s.start.At+p.measured, s.end.At+p.measured)
			if 2*overlap >= s.end.At-s.start.At || (other.link.Reason == "election" && overlap >= 0) {
				addLink(s.span, other.link)
			}
		}
	}
}

// signature identifies a write on every member that applies it.
func signature(w *call) uint64 {
	return xxh3.HashString(w.key + "\x00" + w.compared + "\x00" + digits(w.request, "value_size:"))
}

// noteOrigin remembers e if it is a write that a client made on its member.
func (c *causes) noteOrigin(e *entry, length int64) {
	w := callOf(e)
	if w.ops&opWrite == 0 || w.applied || w.key == "" || w.request == "" {
		return
	}
	if c.origins == nil || clock.Abs(e.end-c.originsSince) > length || len(c.origins) > maxHeldSpans {
		c.origins, c.olderOrigins, c.originsSince = map[uint64]origin{}, c.origins, e.end
	}
	// A retry that lost its comparison has the signature of the write that won.
	if _, known := c.origins[signature(w)]; !known || w.outcome == stored {
		c.origins[signature(w)] = origin{e.source, tree.Link{Trace: e.outermost().t.ID, Span: e.t.Main().ID, Reason: "origin"}}
	}
}

// linkOrigin links the applying of a write to the member that was asked for it.
func (c *causes) linkOrigin(e *entry) {
	if c.origins == nil || e.t.Root.Kind != tree.KindRecord || !callOf(e).applied {
		return
	}
	o, known := c.origins[signature(e.call)]
	if !known {
		o, known = c.olderOrigins[signature(e.call)]
	}
	if known && o.member != e.source {
		addLink(e.t.Root, o.link)
	}
}
