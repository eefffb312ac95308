// Package built makes the traces of small clusters for tests of the diagnosis, and runs it on them.
// Times are milliseconds, and each log is named for its process.
package built

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// The names of steps and lines.
const (
	Agree   = "agreement among raft nodes before linearized reading"
	Raft    = "process raft request"
	Index   = "range keys from in-memory index tree"
	Bolt    = "range keys from bolt db"
	Compare = "compare"

	Sync      = "slow fdatasync"
	Heartbeat = "leader failed to send out heartbeat on time"
	Compacted = "finished scheduled compaction"
	Defragged = "finished defragmenting directory"
)

// Epoch is the time 0. It is the start of a minute.
const Epoch = 1_772_618_400 * model.Second

// Traces are those of one cluster, in any order.
type Traces = []*tree.Trace

var lastID atomic.Uint64

// Span makes a span. Fields are keys and values in turn.
func Span(kind tree.Kind, operation string, from, to int64, fields ...string) *tree.Span {
	at := func(ms int64) tree.Time {
		ns := Epoch + ms*model.Millisecond
		return tree.Time{At: ns, Min: ns, Max: ns}
	}
	s := &tree.Span{Kind: kind, Operation: operation, Start: at(from), End: at(to)}
	binary.BigEndian.PutUint64(s.ID[:], lastID.Add(1))
	for pair := range slices.Chunk(fields, 2) {
		s.Fields = append(s.Fields, tree.Field{Key: pair[0], Value: pair[1]})
	}
	return s
}

// Step makes a step.
func Step(name string, from, to int64, fields ...string) *tree.Span {
	return Span(tree.KindStep, name, from, to, fields...)
}

// Trace makes a trace of a log.
func Trace(emitter tree.Emitter, log string, root *tree.Span, children ...*tree.Span) *tree.Trace {
	root.Children = append(root.Children, children...)
	t := &tree.Trace{Root: root, Emitter: emitter, Origin: tree.Origin{Log: log, File: log, Line: 1}}
	copy(t.ID[:], root.ID[:])
	converter.Interpret(t)
	return t
}

// On puts a trace on a node.
func On(node string, t *tree.Trace) *tree.Trace {
	t.Source.Host = node
	return t
}

// Block makes the block of an API request for a pod.
func Block(verb string, from, to int64, children ...*tree.Span) *tree.Trace {
	root := Span(tree.KindTrace, verb, from, to, "url", "/api/v1/namespaces/shop/pods/web", "user-agent", "kubectl/v1.30.0")
	return Trace(tree.Kubernetes, "api", root, children...)
}

// Get makes a block that spent all its time in a read of etcd.
func Get(from, to int64) *tree.Trace {
	return Block("Get", from, to, Step("About to write a response", from, to))
}

// Update makes a block that spent all its time in a write to etcd.
func Update(from, to int64) *tree.Trace {
	return Block("Update", from, to, Step("Txn call completed", from, to))
}

// List makes the block of a list of pods by the client "backup". With no children, it spent all its time in storage.
func List(from, to int64, children ...*tree.Span) *tree.Trace {
	if len(children) == 0 {
		children = append(children, Span(tree.KindNested, "List(recursive=true) etcd3", from, to, "key", "/pods/shop"))
	}
	return Trace(tree.Kubernetes, "api", Span(tree.KindTrace, "List", from, to, "url", "/api/v1/namespaces/shop/pods", "user-agent", "backup/1"), children...)
}

// Audited makes the audit event of a client's update of a pod. Further fields come before those of that, and so replace them.
func Audited(client string, from, to int64, fields ...string) *tree.Trace {
	fields = append(fields, "url", "/api/v1/namespaces/shop/pods/web", "user-agent", client+"/v1")
	return Trace(tree.Kubernetes, "api", Span(tree.KindAPI, "Update", from, to, fields...))
}

// Layer returns the key and the value of a layer's field.
func Layer(name string, ms int64) (key, value string) {
	return kube.LatencyField + name, strconv.FormatInt(ms*model.Millisecond, 10)
}

// Read makes an etcd range that spent all its time in one step.
func Read(member, step string, from, to int64, fields ...string) *tree.Trace {
	fields = append(fields, "range_begin", "/registry/pods/shop/")
	return Trace(tree.Etcd, member, Span(tree.KindTrace, "range", from, to, fields...), Step(step, from, to))
}

// Write makes an etcd transaction that spent all its time in one step.
func Write(member, step string, from, to int64) *tree.Trace {
	return Trace(tree.Etcd, member, Span(tree.KindTrace, "transaction", from, to, "read_only", "false"), Step(step, from, to))
}

// Record makes a timed line of a member's.
func Record(member, operation string, from, to int64, fields ...string) *tree.Trace {
	return Trace(tree.Etcd, member, Span(tree.KindRecord, operation, from, to, fields...))
}

// Quiet makes a line that shows only that a member's log covers a time.
func Quiet(member string, at int64) *tree.Trace { return Record(member, Compacted, at, at+5) }

// MemberEvent makes an untimed line of a member's. The field "member" is its subject.
func MemberEvent(member, kind string, at int64, fields ...string) *tree.Trace {
	return Trace(tree.Etcd, member, Span(tree.KindEvent, kind, at, at, fields...))
}

// ServerEvent makes an event of the apiserver's.
func ServerEvent(kind, subject string, at int64, fields ...string) *tree.Trace {
	t := Trace(tree.Kubernetes, "api", Span(tree.KindEvent, kind, at, at, fields...))
	t.Event.Subject = cmp.Or(subject, t.Event.Subject)
	return t
}

// Failure makes the event of a line that a service printed on a node.
func Failure(service, node string, at int64, event tree.Event) *tree.Trace {
	emitter := tree.Kubernetes
	if service == kube.Etcd {
		emitter = tree.Etcd
	}
	t := Trace(emitter, node, Span(tree.KindEvent, event.Kind, at, at))
	t.Root.Role, t.Event, t.Source.Service = kube.Unknown, &event, service
	return t
}

// Members makes the lines with which members start, a minute before the time 0. Each has its name as its ID, and the first leads.
func Members(names ...string) (traces Traces) {
	const start = -60_000
	for _, name := range names {
		traces = append(traces,
			MemberEvent(name, kube.VotersListed, start, "local-member-id", name, "voters", strings.Join(names, " "), "name", name),
			Learns(name, names[0], start+1, 2))
	}
	return traces
}

// Wins makes the line of a member that has won an election.
func Wins(member string, at int64, term int) *tree.Trace {
	return Record(member, "became leader", at, at, "member", member, "term", strconv.Itoa(term))
}

// Learns makes the line of a member that hears who leads.
func Learns(member, leader string, at int64, term int) *tree.Trace {
	return Record(member, "elected leader", at, at, "member", member, "leader", leader, "term", strconv.Itoa(term))
}

// Campaigns makes the line of a member that calls for votes.
func Campaigns(member string, at int64) *tree.Trace {
	return Record(member, "starting a new election", at, at, "member", member, "term", "2")
}

// Failed marks a trace's last span as failed. That is a block's step, since a handler's own trace shows no error.
func Failed(t *tree.Trace) *tree.Trace {
	last(t).Error = "etcdserver: request timed out"
	return t
}

// Join hangs child under the last span of parent.
func Join(parent, child *tree.Trace) *tree.Trace {
	child.ID, child.Parent, child.Evidence = parent.ID, last(parent).ID, "key+time"
	parent.Joined = append(parent.Joined, child)
	return parent
}

func last(t *tree.Trace) *tree.Span {
	spans := slices.Collect(t.Root.All())
	return spans[len(spans)-1]
}
