package join

import (
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// An op is a set of the things that a call can do in etcd.
type op uint8

const (
	opRead op = 1 << iota
	opCreate
	opUpdate
	opDelete
	opLease
	opWrite = opCreate | opUpdate | opDelete
)

// An outcome is whether a transaction stored a value.
type outcome uint8

const (
	eitherOutcome outcome = iota
	stored
	notStored // a delete, or a comparison that failed
)

// A call is what an etcd trace shows of the call behind it.
type call struct {
	*tree.Call
	entry *entry
	span  *tree.Span
	// key and compared are those of Call if they are sure. A key can also be learnt from the next write.
	key           string
	compared      int64
	ops           op
	outcome       outcome
	keyByRevision bool
	// applied is true for a record of applying an entry, which every member
	// makes, and which begins only after raft has agreed.
	applied bool

	edges  []edge
	sought bool  // edges has been filled
	chosen *edge // by the solver
	sure   bool  // of that choice
	offset int64 // of its clock from its parent's
}

// callOf returns the call behind an etcd trace. Its ops are 0 if there is none.
func callOf(e *entry) *call {
	if e.call != nil {
		return e.call
	}
	main := e.t.Main()
	w := &call{entry: e, span: e.t.Root, Call: main.Call}
	e.call = w
	if main.Ambiguous {
		w.span = main // neither its call's key nor its call's times are sure
	} else {
		w.key = w.Key
	}
	switch main.Role {
	case kube.EtcdRange, kube.CallRange, kube.SlowRead:
		if !w.CountOnly { // which is the apiserver's own count of objects
			w.ops = opRead
		}
	case kube.EtcdTxnPut:
		w.outcome, w.ops = stored, w.writeOps()&^opDelete
	case kube.EtcdTxnNoPut, kube.EtcdTxnRead:
		w.outcome, w.ops = notStored, w.writeOps()
	case kube.EtcdTxn, kube.CallTxn:
		w.ops = w.writeOps()
	case kube.CallLeaseGrant:
		w.ops = opLease
	case kube.SlowApply:
		w.applied = true
		if w.IsTxn && !w.Elsewhere {
			w.ops = w.writeOps()
		}
	}
	if w.ops&opWrite != 0 && w.key != "" {
		w.compared = w.Compared
	}
	return w
}

func (w *call) writeOps() op {
	switch {
	case w.Deletes:
		return opDelete
	case !w.Puts:
		return opWrite
	case w.Compared == 0:
		return opCreate
	}
	return opUpdate
}

// learnKey finds the key of a write that shows none: the next write to that key
// compares against the revision that this one made.
func (w *Window) learnKey(write *call) {
	const maxLookAhead = 2048
	if write.key != "" || write.outcome != stored || write.Answered == 0 {
		return
	}
	later := w.queue[w.firstAfter(write.entry.end-clock.Second):w.prepared]
	for _, e := range later[:min(len(later), maxLookAhead)] {
		if e.source == write.entry.source && e.t != nil && callOf(e).compared == write.Answered {
			write.key, write.keyByRevision = e.call.key, true
			return
		}
	}
}
