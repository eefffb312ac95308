package analysis

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A place is the kind of work that a span times. It decides which causes can apply.
type place uint8

const (
	inGap     place = iota // no printed step
	inCompute              // no I/O and no lock: slow only for much data, or without a CPU
	inOther                // a step that needs no more thought
	inUnknown              // a step whose name this package does not know

	inRaft   // etcd: waiting for a proposal to commit or for a read index
	inApply  // etcd: applying a write, which all later writes queue behind
	inStore  // etcd: reading the store, or waiting for its lock
	inOpaque // etcd: a call that printed no steps

	inCall      // apiserver: one call to etcd
	inList      // apiserver: reading a collection
	inCache     // apiserver: waiting for the watch cache to catch up with etcd
	inStorage   // apiserver: calls to etcd, not told apart from admission or other work
	inAdmission // apiserver: a step that runs admission, and so webhooks
	inWebhook
	inResponse
	inQueue   // apiserver: priority and fairness
	inRequest // apiserver: anywhere in a request that printed no block, beyond its layers
	inSQL     // kine: a statement
	places    // their number
)

// inStore reports whether the place is in a member's own store, where it waits for no other member.
func (p place) inStore() bool { return p == inStore || p == inApply }

// callsEtcd reports whether an apiserver can wait for etcd there.
func (p place) callsEtcd() bool {
	return p == inCall || p == inList || p == inCache || p == inStorage || p == inRequest || p == inQueue
}

// etcdPlace places a span of an etcd trace. write is true for a write's steps.
func etcdPlace(s *tree.Span, write bool) place {
	switch role := s.Role; {
	case s.Kind == tree.KindTrace || len(s.Children) > 0:
		return inGap
	case role.WaitsForRaft(), role == kube.ReadIndexWait:
		return inRaft
	case role == kube.StepCompute:
		return inCompute
	case s.Kind == tree.KindRecord && role != kube.SlowRead && s.Field("prefix") == "":
		return inApply
	case role != kube.StepIndex && role != kube.StepBackend:
		return inOpaque
	case write:
		return inApply
	}
	return inStore
}

var apiserverPlaces = map[kube.Role]place{
	kube.StepTxn: inCall, kube.StepGet: inCall, kube.StepRestore: inCall, kube.StepReread: inCall, kube.StepRevision: inCall,
	kube.StepFetch: inCall, kube.StorageGet: inCall, kube.CacheGet: inCall,

	kube.StepList: inList, kube.StorageList: inList, kube.CacheList: inList,
	kube.StepCacheLock: inCache, kube.StepCacheFresh: inCache,

	kube.StepStore: inStorage, kube.StepDelete: inStorage, kube.StepPatch: inStorage,
	kube.StorageCreate: inStorage, kube.StorageUpdate: inStorage, kube.StorageOther: inStorage, kube.CacheUpdate: inStorage,

	kube.StepTryUpdate: inAdmission, kube.StepPrepare: inAdmission, kube.StepAdmission: inAdmission,
	kube.MutatingWebhook: inWebhook, kube.ValidatingWebhook: inWebhook, kube.OtherWebhook: inWebhook,
	kube.StepRespond: inResponse, kube.Serialize: inResponse,
	kube.StepCompute: inCompute, kube.StepLastCompute: inCompute, kube.StepPatched: inCompute,
	kube.StepOwnWork: inOther, kube.Transform: inOther, kube.Statement: inSQL,
}

// apiserverPlace places a span of a Trace[...] block. outer is the place of its parent.
func apiserverPlace(s *tree.Span, outer place) place {
	p, known := apiserverPlaces[s.Role]
	switch {
	case s.Kind == tree.KindStep && (outer == inWebhook || outer == inResponse):
		return outer
	case known:
		return p
	case s.Kind == tree.KindAPI:
		return inRequest
	case s.Kind == tree.KindStep:
		return inUnknown
	case s.Role == kube.Get && len(s.Children) == 0:
		return inStorage // it failed in storage, the only place where it can wait
	}
	return inGap
}

// readsEtcd reports whether p is a read, which every release of etcd logs if it is slow.
func readsEtcd(p *piece) bool {
	return p.place == inCall && p.role != kube.StepTxn || p.role == kube.StorageList
}
