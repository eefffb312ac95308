package analysis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// GapName stands for a step where the log printed none.
const GapName = "(unaccounted)"

// An item is what the window holds of a request or a witness.
type item struct {
	interval
	Description
	id       tree.TraceID
	trace    *tree.Trace // only if it is observed
	observed *Request
	role     role
	list     bool
	// webhookCall is true for a call that was printed as a block of its own.
	webhookCall bool
	read        Size
	// timedOut is true if it has a webhook call that seems to have.
	timedOut bool
	parts    []*part // the outermost first
	steps    []step
	// pieces cover the interval exactly once. resolved does too, after the window has had its say.
	pieces, resolved []piece
	// done is true if it has been counted, or is not to be.
	done bool
	// due is true while it is being counted.
	due bool
}

func (it *item) size() int { return len(it.pieces) + len(it.steps) }

// A part is one of the traces of a request.
type part struct {
	interval // on its own clock
	process  *process
	// What its line says.
	name string
	took time.Duration
	file string
	line int
	// skew is what puts its times on the clock of the outermost trace.
	skew    int64
	failure string // the first in any of its spans
}

// A step is the duration of a printed step or nested trace, or all the gaps of a trace.
type step struct {
	service, name string
	duration      int64
}

// A piece is a stretch of a request's time with one cause.
type piece struct {
	interval
	part *part
	step string
	// printed is the duration that the log gives for the step, of which the piece may be a part.
	printed int64

	webhook string
	event   *event // what it is put down to, if anything
	// culprit is the process at fault, if a rule has found one, and verdict what found it.
	culprit  *process
	verdict  *verdict
	role     kube.Role
	place    place
	cause    Cause
	inferred bool
}

// own returns the piece's interval on the clock of the process that logged it.
func (p *piece) own() interval { return p.moved(-p.part.skew) }

// Where spans overlap, the one that knows most has the time: a webhook call, then etcd, then the innermost.
const (
	etcdRank    = 1 << 10
	webhookRank = 1 << 20
)

type claim struct {
	piece
	rank int
}

// A cutter collects the claims of one request's spans on its time.
type cutter struct {
	*item
	claims []claim
	// parents are the spans that a joined trace can lie under.
	parents  map[tree.SpanID]claim
	part     *part
	write    bool
	hasBlock bool // an API request has its handler's
}

// cut turns a trace into an item. e is the event that it also is, or nil.
func (a *Analyzer) cut(t *tree.Trace, r role, e *event) *item {
	it := &item{interval: interval{t.Root.Start.At, t.Root.End.At}, Description: Describe(t), id: t.ID, role: r}
	if a.cfg.Observe != nil && r == request {
		it.trace = t
	}
	kind := t.Root.Role
	it.list, it.webhookCall = kind == kube.List || kind == kube.StorageList || kind == kube.CacheList, kind.IsWebhook()
	c := cutter{item: it, claims: a.claims[:0]}
	c.hasBlock = slices.ContainsFunc(t.Joined, func(part *tree.Trace) bool { return part.Emitter == tree.Kubernetes })
	if len(t.Joined) > 0 {
		c.parents = map[tree.SpanID]claim{}
	}
	for tr := range t.All() {
		root := tr.Root
		c.part = &part{
			interval: interval{root.Start.At, root.End.At}, process: a.processes.of(tr),
			name: nameOf(tr.Main()), took: tr.Main().Duration(), file: keepPath(tr.Origin.File), line: tr.Origin.Line,
		}
		it.parts, it.read = append(it.parts, c.part), it.read.max(sizeOf(root))
		outer, joined := c.parents[tr.Parent]
		if joined && c.part.process.etcd { // its clock can be another host's
			c.part.skew = max(min(0, outer.end-root.End.At), outer.start-root.Start.At)
		}
		main := tr.Main().Role
		c.write = main == kube.EtcdPut || main.IsTxn() && main != kube.EtcdTxnRead
		c.walk(root, outer)
	}

	slices.SortStableFunc(c.claims, func(x, y claim) int { return cmp.Compare(y.rank, x.rank) })
	cv := &a.canvas
	cv.pieces, a.claims = cv.pieces[:0], c.claims
	cv.reset(it.interval)
	for i, cl := range c.claims {
		if i == len(c.claims)-1 && t.Root.Kind == tree.KindAPI { // the request's own claim is the weakest
			c.paintLayers(cv, t)
		}
		cl.event = e
		if e != nil && e.kind == slowSync {
			cl.place, cl.cause = inOther, WALSync
		} else if e != nil && e.kind == lateHeartbeat {
			cl.place, cl.cause = inRaft, Raft
		}
		cv.paint(cl.piece)
	}
	it.pieces = slices.Clone(cv.pieces)
	return it
}

func (c *cutter) walk(s *tree.Span, outer claim) {
	process, name := c.part.process, nameOf(s)
	if c.part.failure == "" && s.Error != "" {
		c.part.failure = keep(s.Error)
	}
	cl := claim{rank: outer.rank + 2, piece: piece{
		interval: interval{s.Start.At, s.End.At}.moved(c.part.skew), part: c.part, step: name, role: s.Role, printed: int64(s.Duration()),
	}}
	switch {
	case process.etcd:
		cl.place, cl.rank = etcdPlace(s, c.write), max(cl.rank, etcdRank)
	default:
		cl.place = apiserverPlace(s, outer.place)
	}
	switch cl.cause = firstGuess[cl.place]; {
	case process.etcd && cl.place == inCompute:
		cl.cause = Backend
	case cl.place == inWebhook && s.Kind == tree.KindStep:
		cl.webhook, cl.step, cl.printed = outer.webhook, outer.step, outer.printed
	case cl.place == inWebhook:
		cl.webhook = keep(cmp.Or(s.Field("webhook"), s.Field("custom-resource-definition"), strings.TrimPrefix(name, "Call ")))
		cl.rank += webhookRank
		c.timedOut = c.timedOut || timedOut(s)
	}
	if s.Kind == tree.KindAPI && c.hasBlock {
		cl.place = inGap
	}
	if s.Kind == tree.KindStep {
		cl.rank-- // a nested trace beside it knows better
	}

	switch {
	case cl.place == inGap || cl.place == inRequest || cl.place == inStorage && s.Kind != tree.KindStep:
		cl.step, cl.printed = GapName, int64(s.Unaccounted())
		if gaps := int64(s.Unaccounted()); gaps >= millisecond && s.Kind != tree.KindAPI {
			c.steps = append(c.steps, step{process.service, GapName, gaps})
		}
	case cl.place != inWebhook || s.Kind != tree.KindStep:
		c.steps = append(c.steps, step{process.service, name, cl.length()})
	}
	c.claims = append(c.claims, cl)
	if c.parents != nil {
		c.parents[s.ID] = cl
	}
	for _, child := range s.Children {
		c.walk(child, cl)
	}
}
