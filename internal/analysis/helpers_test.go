package analysis

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

const (
	agree = "agreement among raft nodes before linearized reading"
	epoch = 1_772_618_400 * second
)

var lastID uint64

// span makes a span between two times in milliseconds. Fields are keys and values in turn.
func span(kind tree.Kind, operation string, from, to int64, fields ...string) *tree.Span {
	at := func(ms int64) tree.Time {
		ns := epoch + ms*millisecond
		return tree.Time{At: ns, Min: ns, Max: ns}
	}
	s := &tree.Span{Kind: kind, Operation: operation, Start: at(from), End: at(to)}
	lastID++
	binary.BigEndian.PutUint64(s.ID[:], lastID)
	for pair := range slices.Chunk(fields, 2) {
		s.Fields = append(s.Fields, tree.Field{Key: pair[0], Value: pair[1]})
	}
	return s
}

func trace(emitter tree.Emitter, log string, root *tree.Span, children ...*tree.Span) *tree.Trace {
	root.Children = children
	t := &tree.Trace{Root: root, Emitter: emitter, Origin: tree.Origin{Log: log, File: log, Line: 1}}
	copy(t.ID[:], root.ID[:])
	return t
}

// api makes an API request for a pod that spent all its time in one step.
func api(verb, step string, from, to int64) *tree.Trace {
	root := span(tree.KindTrace, verb, from, to, "url", "/api/v1/namespaces/shop/pods/web", "user-agent", "kubectl/v1.30.0")
	return trace(tree.Kubernetes, "api", root, span(tree.KindStep, step, from, to))
}

func get(from, to int64) *tree.Trace    { return api("Get", "About to write a response", from, to) }
func update(from, to int64) *tree.Trace { return api("Update", "Txn call completed", from, to) }

// read makes an etcd range that spent all its time in one step.
func read(member, step string, from, to int64, fields ...string) *tree.Trace {
	fields = append(fields, "range_begin", "/registry/pods/shop/")
	return trace(tree.Etcd, member, span(tree.KindTrace, "range", from, to, fields...), span(tree.KindStep, step, from, to))
}

func write(member, step string, from, to int64) *tree.Trace {
	return trace(tree.Etcd, member, span(tree.KindTrace, "transaction", from, to, "read_only", "false"), span(tree.KindStep, step, from, to))
}

func record(member, operation string, from, to int64, fields ...string) *tree.Trace {
	return trace(tree.Etcd, member, span(tree.KindRecord, operation, from, to, fields...))
}

// failed marks only the step, as a handler's own trace shows no error.
func failed(t *tree.Trace) *tree.Trace {
	t.Root.Children[0].Error = "etcdserver: request timed out"
	return t
}

// join hangs child under the last span of parent.
func join(parent, child *tree.Trace) *tree.Trace {
	for s := range parent.Root.All() {
		child.Parent = s.ID
	}
	child.ID, child.Evidence, parent.Joined = parent.ID, "key+time", append(parent.Joined, child)
	return parent
}

func analyze(zoneShift time.Duration, traces ...*tree.Trace) *Report {
	a := New(Config{})
	for _, t := range traces {
		a.Add(t, true)
	}
	return a.Finish(zoneShift, time.Time{}, time.Time{})
}

// wantTimes checks the findings, each with its slow time in milliseconds.
func wantTimes(t *testing.T, r *Report, want map[Cause]int64) {
	t.Helper()
	for _, f := range r.Findings {
		if got := f.Time.Round(time.Millisecond).Milliseconds(); got != want[f.Cause] {
			t.Errorf("%s has %d ms, want %d", f.Cause, got, want[f.Cause])
		}
		if len(f.Evidence) == 0 || f.End.Before(f.Start) {
			t.Errorf("incomplete finding: %+v", f)
		}
	}
	for c := range want {
		if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Cause == c }) {
			t.Errorf("no finding of %s", c)
		}
	}
}

const (
	stepRaft  = "process raft request"
	stepIndex = "range keys from in-memory index tree"
)

func elected(at int64) *tree.Trace {
	return record("a", "became leader", at, at, "member", "a1", "term", "3")
}
