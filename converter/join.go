package converter

import (
	"cmp"
	"time"

	"github.com/log2span/log2span/converter/internal/join"
	"github.com/log2span/log2span/converter/tree"
)

// DefaultWait outlasts the apiserver's default request timeout of one minute.
const DefaultWait = 65 * time.Second

// A JoinConfig describes a Joiner. Its zero value is ready to use.
type JoinConfig struct {
	// Wait is how long, in the logs' own time, a trace waits for its partners.
	// Zero means DefaultWait.
	Wait time.Duration
	// Off gives no trace a parent or a link. Copies are still dropped, and an
	// audit-id that a client reused still gives separate traces.
	Off bool
	// AlignClocks moves etcd's times onto the apiserver's clock, by the offset
	// that was measured between the two.
	AlignClocks bool
	// Duplicate, if not nil, is told of each copy that is dropped. That includes an
	// httplog line whose request has an audit event; its root then has that event's ID.
	Duplicate func(*tree.Trace)
	// Warn, if not nil, is told of each trace that a bug in the join kept from
	// being joined. That trace is emitted as it is.
	Warn func(Problem)
}

// A JoinReport is what a Joiner has done and found so far.
type JoinReport struct {
	Joined     int // etcd traces given an apiserver parent
	Ambiguous  int // etcd traces given links, since several requests fit
	Duplicates int // copies dropped
	Late       int // traces that came more than Wait out of order
	Early      int // traces let go before Wait was over, to bound memory
	// ShortestWait is the least that one of those waited for its partners.
	ShortestWait time.Duration
	Offsets      []ClockOffset
	// ZoneShift is not zero if the logs match only a whole zone offset apart:
	// the apiserver's zone is that far east of the one it was read in.
	ZoneShift time.Duration
}

// A ClockOffset is the measured difference between two logs' clocks.
type ClockOffset struct {
	APIServer, Etcd string        // the logs' names
	Offset          time.Duration // etcd's clock minus the apiserver's
	Pairs           int           // calls that it was measured on
}

// A Joiner makes one tree of each API request's traces, across logs. No
// identifier crosses from the apiserver to etcd, so a parent is an inference
// from key, operation and time; where that does not single one out, a trace
// gets links instead. It holds a window of traces of bounded size, and is not
// safe for concurrent use.
type Joiner struct{ window *join.Window }

// NewJoiner returns a Joiner that calls emit with each request: its outermost
// trace, with the others in Joined. That is at most Wait plus 5 s after its end.
func NewJoiner(cfg JoinConfig, emit func(*tree.Trace)) *Joiner {
	if cfg.Duplicate == nil {
		cfg.Duplicate = func(*tree.Trace) {}
	}
	return &Joiner{join.New(join.Config{
		Length: int64(cmp.Or(max(cfg.Wait, 0), DefaultWait)), Off: cfg.Off, AlignClocks: cfg.AlignClocks,
		Emit: emit, Duplicate: cfg.Duplicate,
		Failed: func(t *tree.Trace, err error) {
			if cfg.Warn != nil {
				cfg.Warn(Problem{File: t.Origin.File, Line: t.Origin.Line, Cause: "this trace was not joined, because " + err.Error()})
			}
		},
	})}
}

// Add takes the next trace and moves the logs' time on to its end. Traces of
// all logs must come in order of their ends, give or take a few seconds.
func (j *Joiner) Add(t *tree.Trace) { j.window.Add(t) }

// Advance says that the logs have reached a time, though no trace shows it.
func (j *Joiner) Advance(now time.Time) { j.window.Advance(now.UnixNano()) }

// Flush decides and emits all that is held. The Joiner stays usable.
func (j *Joiner) Flush() { j.window.Flush() }

// FlushEvents frees the memory that a flood of events holds. It emits the events whose
// order does not matter, and goes on holding all traces. It first adds the events
// in ahead, without moving the logs' time on.
func (j *Joiner) FlushEvents(ahead ...*tree.Trace) { j.window.FlushEvents(ahead) }

// Held returns how many traces are waiting.
func (j *Joiner) Held() int { return j.window.Held() }

// Report returns what the Joiner has done so far.
func (j *Joiner) Report() JoinReport {
	c := j.window.Counts
	r := JoinReport{
		Joined: c.Joined, Ambiguous: c.Ambiguous, Duplicates: c.Duplicates, Late: c.Late, Early: c.Early,
		ShortestWait: time.Duration(c.Shortest), ZoneShift: time.Duration(j.window.ZoneShift()),
	}
	for _, o := range j.window.Offsets() {
		r.Offsets = append(r.Offsets, ClockOffset(o))
	}
	return r
}
