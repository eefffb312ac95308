// Package tree holds the one trace type that every log format is read into: a
// tree of timed intervals with fields. Package converter produces these values
// and package spanmap turns them into OpenTelemetry spans.
package tree

import (
	"iter"
	"time"
)

// A Trace is what one process logged about one piece of work: a Trace[...]
// block, an etcd request with its companion lines, or one timed warning.
type Trace struct {
	// ID is the block's audit-id if that is a UUID, the ID of the request
	// that the trace was joined to, or else a hash of the printed text.
	ID      TraceID
	Root    *Span
	Emitter Emitter
	// ZoneAssumed is true when neither the log nor the caller gave a time
	// zone, so that its clock was read as UTC.
	ZoneAssumed bool
	// YearAssumed is true when no line gave the year, which klog does not print.
	YearAssumed bool
	Source      Source
	Origin      Origin
	// Lines quote the log, without its wrappers, if that was asked for.
	Lines []Line
	// Request is what the trace shows of the work that was asked for. It is nil
	// if Root is of [KindEvent], except for an API request that failed at once.
	Request *Request
	// Event is set if the trace is no request, but something that happened to its process.
	Event *Event
	// Coverage is set if the event is the start or the end of a log.
	Coverage *Coverage
	// Repeated has the IDs that the repeats of Event would have had as traces of their
	// own. A Joiner uses them to count once what two logs show, and then drops them.
	Repeated []SpanID
	// Tally is set in an event that carries API requests to be counted. Its encoding is private, and may change.
	Tally string
	// During has the events that happened while an outermost trace ran. They become events of its root span.
	During []Event
	// Explanation says why an outermost trace was slow or failed. It is nil until that has been worked out, and for any other trace.
	Explanation *Explanation

	// Joined lists the traces that lie under this one, at any depth, parents
	// first. Only the outermost trace of a request has the list.
	Joined []*Trace
	// Parent is the span that Root lies under. It is zero unless the trace
	// is in another's Joined list.
	Parent SpanID
	// Evidence says why Parent was chosen, such as "key+time" or "audit-id".
	Evidence string
	// Aligned is what was added to the logged times to put them on the clock
	// of the apiserver. It is zero unless alignment was asked for.
	Aligned time.Duration
}

// All yields t and then the traces joined to it.
func (t *Trace) All() iter.Seq[*Trace] {
	return func(yield func(*Trace) bool) {
		if !yield(t) {
			return
		}
		for _, j := range t.Joined {
			if !yield(j) {
				return
			}
		}
	}
}

// Main returns the span of kind [KindTrace], which is Root or, below an etcd
// gRPC call, its child. Without one it returns Root.
func (t *Trace) Main() *Span {
	if t.Root.Kind == KindRequest {
		for _, c := range t.Root.Children {
			if c.Kind == KindTrace {
				return c
			}
		}
	}
	return t.Root
}

// A Line is a line of a log. An ellipsis stands for what can hold a secret, and for the rest of a very long one.
type Line struct {
	// Number is 0 for the later lines of a block.
	Number int
	Text   string
}

// A Coverage is the time that a log is known to cover, whatever its lines say. Silence within it is evidence.
type Coverage struct {
	// Start and End are in Unix nanoseconds.
	Start, End int64
	// Ended is true if End is the log's last line, and false if more may follow.
	Ended bool
	// AllRequests is true if the log has a line for fast requests too.
	AllRequests bool
	// Running is true if the log begins with the lines of an API server that is already at work.
	Running bool
}

// An Explanation is the main cause of a request's time or of its failure.
type Explanation struct {
	// Cause is an ID such as "wal-sync".
	Cause string `json:"cause"`
	// Subject is the member, client, webhook or API at fault, if there is one.
	Subject string `json:"subject,omitempty"`
	// Inferred is true if no line of the request or of its subject says so.
	Inferred bool   `json:"inferred,omitempty"`
	Sentence string `json:"sentence"`
}

// An Emitter is the family of programs whose format a trace was printed in.
type Emitter uint8

// The emitters.
const (
	Kubernetes Emitter = iota + 1 // any user of k8s.io/utils/trace
	Etcd
)

// A Source is the process that wrote a trace. What the log, its envelope and
// its path do not show is empty.
type Source struct {
	Service   string // "etcd", "kube-apiserver" or another component's name
	Host      string
	Namespace string
	Pod       string
	Container string
	Member    string // etcd's member ID, in hex
	// Cluster is given by the caller. A Joiner does not look at it: use one for each cluster.
	Cluster string
}

// An Origin is where a trace was read. It has no part in IDs.
type Origin struct {
	// Log names the stream. Unlike File it stays the same across rotations.
	Log  string
	File string
	Line int // of the block's header, or of etcd's trace line; from 1
	// Start and End are the offsets in the stream of the first byte of the
	// trace's first line and of the byte after its last. Lines of other
	// traces may lie between them.
	Start, End int64
	// Zone is how far east of UTC the line's own timestamp says that it is, or 0.
	Zone time.Duration
	// Node and SameAs are what the other logs of a run tell of this one: the name of
	// its node, and the Log that stands for its process. Either may be empty.
	Node, SameAs string
}
