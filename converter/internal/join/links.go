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
	// loopSlack is how much later than a read the loop that released it can end.
	loopSlack = 50 * clock.Milli
	maxLinks  = 8
	maxLoops  = 1024
)

// links relates the traces of etcd that are parts of one piece of work, but
// not parent and child: a read and its read loop, a write and its copies.
type links struct {
	loops []loop // by end

	// origins are the writes that clients made, by signature, over the last one to two waits.
	origins, olderOrigins map[uint64]origin
	originsSince          int64
}

type loop struct {
	start, end int64
	member     *source
	link       tree.Link
}

type origin struct {
	member *source
	link   tree.Link
}

// noteLoop remembers e if it is a read loop.
func (c *links) noteLoop(e *entry, length int64) {
	s := e.t.Main()
	if s.Role != kube.EtcdReadLoop {
		return
	}
	// What is being decided is a wait older than e, and may have begun a wait before that.
	c.loops = c.loops[max(c.firstEndingAfter(e.end-2*length-maxSkew), len(c.loops)-maxLoops):]
	c.loops = slices.Insert(c.loops, c.firstEndingAfter(s.End.At),
		loop{s.Start.At, s.End.At, e.source, tree.Link{Trace: e.t.ID, Span: s.ID, Reason: "read-loop"}})
}

func (c *links) firstEndingAfter(t int64) int {
	return sort.Search(len(c.loops), func(i int) bool { return c.loops[i].end > t })
}

func addLink(s *tree.Span, l tree.Link) {
	if len(s.Links) < maxLinks && l.Span != s.ID {
		s.Links = append(s.Links, l)
	}
}

// linkLoops links a read to the loops it waited for: the one running when it
// came, and the one that released it.
func (c *links) linkLoops(e *entry) {
	read := e.t.Main()
	if read.Kind != tree.KindTrace || len(read.Children) == 0 || read.Children[0].Role != kube.StepAgree {
		return
	}
	agreement := read.Children[0]
	for _, l := range c.loops[c.firstEndingAfter(agreement.Start.At):] {
		if l.end > agreement.End.At+loopSlack {
			break
		}
		if l.member == e.source && 4*(min(l.end, agreement.End.At)-max(l.start, agreement.Start.At)) >= int64(agreement.Duration()) {
			addLink(read, l.link)
		}
	}
}

// signature identifies a write on every member that applies it.
func signature(w *call) uint64 {
	return xxh3.HashStringSeed(w.key, uint64(w.compared)<<24^uint64(w.ValueSize))
}

// noteOrigin remembers e if it is a write that a client made on its member.
func (c *links) noteOrigin(e *entry, length int64) {
	w := callOf(e)
	if w.ops&opWrite == 0 || w.applied || w.key == "" || !w.Puts && !w.Deletes {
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
func (c *links) linkOrigin(e *entry) {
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
