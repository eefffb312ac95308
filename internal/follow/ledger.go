package follow

import (
	"slices"
	"sort"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/follow/state"
)

const (
	// maxContext bounds the delivered traces of one log that are kept within reach.
	maxContext = 16 << 10
	// storedByID is how many traces before the first open one are stored by their IDs rather
	// than by position. An etcd line that came late was sent as a trace of its own. When the log
	// is read again it becomes part of an earlier trace, and only the IDs show that both were sent.
	storedByID = 32
)

// An entry follows one trace from the parser to the acknowledgement.
type entry struct {
	spans    heads
	from, to int64 // in the stream
	end      int64 // on the log's clock
	written  time.Time
	// decisions, one for each head, are set once it may have been sent.
	decisions []state.Decision
	// done is true once it is acknowledged, or is not to be sent.
	done bool
}

// heads are the spans that stand for a trace in the state: its root and, if
// that is an etcd gRPC call, the child, which has a line of its own. Else the
// second is zero.
type heads [2]state.SpanID

func headsOf(t *tree.Trace) heads {
	h := heads{state.SpanID(t.Root.ID)}
	if t.Root.Kind == tree.KindRequest && len(t.Root.Children) == 1 {
		h[1] = state.SpanID(t.Root.Children[0].ID)
	}
	return h
}

func (h *heads) all() []state.SpanID {
	if h[1] == (state.SpanID{}) {
		return h[:1]
	}
	return h[:]
}

// A ledger lists the traces of one log from the resume position on.
type ledger struct {
	entries []*entry // by from
	resume  int64
	sent    int64
}

// A window is an interval of log time.
type window struct{ from, to int64 }

func (l *ledger) add(e *entry) {
	at := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].from > e.from })
	l.entries = slices.Insert(l.entries, at, e)
}

// open returns how many traces are not done, and the least of their ends and limit.
func (l *ledger) open(limit int64) (n int, oldest int64) {
	for _, e := range l.entries {
		if !e.done {
			n, limit = n+1, min(limit, e.end)
		}
	}
	return n, limit
}

// cut moves the two positions on as far as they may go, and returns them. Both
// stay before pending and before any trace that is not done, and resume also
// before those that end in context. Neither lies between the lines of a trace.
func (l *ledger) cut(pending int64, context window) (resume, sent int64) {
	open := slices.IndexFunc(l.entries, func(e *entry) bool { return !e.done || e.to > pending })
	if open < 0 {
		open = len(l.entries)
	}
	needed := max(0, open-maxContext)
	for needed < open && (l.entries[needed].end < context.from || l.entries[needed].end > context.to) {
		needed++
	}
	l.sent = max(l.sent, l.before(max(needed, open-storedByID), pending))
	l.resume = max(l.resume, l.before(needed, pending))
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return e.done && e.to <= l.resume })
	if len(l.entries) == 0 {
		l.entries = nil // frees the memory that a burst took
	}
	return l.resume, l.sent
}

// before returns the last offset, up to limit, that is not past the start of
// entry i and not inside an earlier one.
func (l *ledger) before(i int, limit int64) int64 {
	if i < len(l.entries) {
		limit = min(limit, l.entries[i].from)
	}
	for _, e := range slices.Backward(l.entries[:i]) {
		if e.to > limit {
			limit = min(limit, e.from)
		}
	}
	return limit
}

// unsent returns an offset from which nothing has been delivered.
func (l *ledger) unsent(pending int64) int64 {
	var delivered int64
	for _, e := range l.entries {
		if e.done {
			delivered = max(delivered, e.to)
		} else {
			pending = min(pending, e.from)
		}
	}
	return max(pending, delivered)
}

// list adds to all what is known of the traces past an offset.
func (l *ledger) list(all *state.State, sent int64) {
	for _, e := range l.entries {
		if !e.done {
			all.InFlight = append(all.InFlight, e.decisions...)
		} else if e.to > sent {
			all.Acknowledged = append(all.Acknowledged, e.spans.all()...)
		}
	}
}
