package join

import (
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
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
	entry         *entry
	span          *tree.Span
	ops           op
	outcome       outcome
	key, rangeEnd string
	request       string // in protobuf's text format, if a line has it
	// made is the revision that a write made, and compared the one that it
	// expected its key to have.
	made, compared string
	keyByRevision  bool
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
	root, main := e.t.Root, e.t.Main()
	w := &call{entry: e, span: root, request: root.Field("request content")}
	e.call = w
	if w.request == "" || main.Ambiguous {
		w.request = main.Field("request")
	}
	if main.Ambiguous {
		w.span = main // neither its call's key nor its call's times are sure
	} else {
		w.key = facts.Key(main)
	}
	switch main.Role {
	case kube.EtcdRange, kube.CallRange, kube.SlowRead:
		w.ops = opRead
	case kube.EtcdTxnPut:
		w.outcome, w.ops, w.made = stored, writeOps(w.request)&^opDelete, main.Field("response_revision")
	case kube.EtcdTxnNoPut, kube.EtcdTxnRead:
		w.outcome, w.ops = notStored, writeOps(w.request)
	case kube.EtcdTxn, kube.CallTxn:
		w.ops = writeOps(w.request)
	case kube.CallLeaseGrant:
		w.ops = opLease
	case kube.SlowApply:
		w.applied = true
		if strings.Contains(w.request, "txn:") && !servedElsewhere(w.request, e.t.Source.Member) {
			w.ops = writeOps(w.request)
		}
	}
	if w.ops&opWrite != 0 && w.key != "" {
		w.compared = digits(w.request, "mod_revision:")
	}
	if w.ops == opRead {
		if w.rangeEnd = main.Field("range_end"); w.rangeEnd == "" {
			w.rangeEnd = textField(w.request, `range_end:"`, `"`)
		}
		if strings.Contains(w.request, "count_only:true") {
			w.ops = 0 // the apiserver's own count of objects
		}
	}
	return w
}

// servedElsewhere reports whether a write was made on another member than the one
// that logged it. The top 16 bits of its ID are the low 16 of the serving member's.
func servedElsewhere(request, member string) bool {
	id, idErr := strconv.ParseUint(digits(request, "header:<ID:"), 10, 64)
	own, ownErr := strconv.ParseUint(member, 16, 64)
	return idErr == nil && ownErr == nil && id>>48 != own&0xffff
}

func writeOps(request string) op {
	switch {
	case strings.Contains(request, "request_delete_range"):
		return opDelete
	case !strings.Contains(request, "request_put"):
		return opWrite
	case number(request, "mod_revision:") == 0:
		return opCreate
	}
	return opUpdate
}

// textField returns the text between name and end in a request, or "".
func textField(request, name, end string) string {
	_, rest, _ := strings.Cut(request, name)
	value, _, _ := strings.Cut(rest, end)
	return value
}

// digits returns the number that follows name in a request, as text, or "".
func digits(request, name string) string {
	_, rest, _ := strings.Cut(request, name)
	return rest[:clock.Digits(rest)]
}

// number returns the number that follows name: 0 if it is absent, as protobuf
// has it, and -1 if it is too large to matter.
func number(request, name string) int {
	if text := digits(request, name); text != "" {
		return clock.Number(text)
	}
	return 0
}

// learnKey finds the key of a write that shows none: the next write to that key
// compares against the revision that this one made.
func (w *Window) learnKey(write *call) {
	const maxLookAhead = 2048
	if write.key != "" || write.made == "" {
		return
	}
	later := w.queue[w.firstAfter(write.entry.end-clock.Second):w.prepared]
	for _, e := range later[:min(len(later), maxLookAhead)] {
		if e.source == write.entry.source && e.t != nil && callOf(e).compared == write.made {
			write.key, write.keyByRevision = e.call.key, true
			return
		}
	}
}
