package model

import (
	"math/bits"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Place is the kind of work that a request waited in. Places are bits, so a set of them is a Place too.
type Place uint32

// The places in etcd and kine.
const (
	InRaft   Place = 1 << iota // waiting for a proposal to commit, or for a read index
	InApply                    // applying a write, which all later writes queue behind
	InStore                    // reading the store, or waiting for its lock
	InOpaque                   // a call that printed no steps
	InSync                     // a sync of the WAL, by its own line
	InSQL                      // a statement of kine's

	// The places in an apiserver.

	InCall      // one call to etcd
	InList      // reading a collection
	InCache     // waiting for the watch cache to catch up with etcd
	InStorage   // calls to etcd, not told apart from admission or other work
	InAdmission // a step that runs admission, and so webhooks
	InWebhook
	InResponse
	InQueue   // priority and fairness
	InAuth    // authentication, impersonation or authorization
	InOwnWork // another known step
	InRequest // anywhere in a request that printed no block, beyond its layers
	InUnknown // a step whose name is in no table

	// The places in either.

	InCompute // no I/O and no lock: slow only for much data, or without a CPU
	InGap     // no printed step

	// AtOnce is that of a request that failed too fast for a span. It waited nowhere.
	AtOnce

	// Anywhere is every place of a wait.
	Anywhere = AtOnce - 1
	// InEtcd is where a member's request waits, with no word on why.
	InEtcd = InRaft | InApply | InStore | InOpaque
	// ForEtcd is where an apiserver's request can wait for etcd.
	ForEtcd = InCall | InList | InCache | InStorage | InRequest
)

// Places is the most that there can be.
const Places = 32

// Index returns the number of a single place, from 0 up to Places.
func (p Place) Index() int { return bits.TrailingZeros32(uint32(p)) }

// In reports whether p is one of those places.
func (p Place) In(places Place) bool { return p&places != 0 }

// etcdPlace places a span of an etcd trace. write is true for a write's steps.
func etcdPlace(s *tree.Span, write bool) Place {
	switch role := s.Role; {
	case s.Kind == tree.KindTrace || len(s.Children) > 0:
		return InGap
	case role.WaitsForRaft(), role == kube.ReadIndexWait:
		return InRaft
	case role == kube.StepCompute:
		return InCompute
	case s.Kind == tree.KindRecord && role != kube.SlowRead:
		return InApply
	case role != kube.StepIndex && role != kube.StepBackend:
		return InOpaque
	case write:
		return InApply
	}
	return InStore
}

// eventPlaces has the events that prove that requests had to wait, though the log may show none of them.
var eventPlaces = map[string]Place{kube.SlowFdatasync: InSync, kube.LateHeartbeat: InRaft}

var apiserverPlaces = [256]Place{
	kube.StepTxn: InCall, kube.StepGet: InCall, kube.StepRestore: InCall, kube.StepReread: InCall, kube.StepRevision: InCall,
	kube.StepFetch: InCall, kube.StorageGet: InCall, kube.CacheGet: InCall,

	kube.StepList: InList, kube.StorageList: InList, kube.CacheList: InList,
	kube.StepCacheLock: InCache, kube.StepCacheFresh: InCache,

	kube.StepStore: InStorage, kube.StepDelete: InStorage, kube.StepPatch: InStorage,
	kube.StorageCreate: InStorage, kube.StorageUpdate: InStorage, kube.StorageOther: InStorage, kube.CacheUpdate: InStorage,

	kube.StepTryUpdate: InAdmission, kube.StepPrepare: InAdmission, kube.StepAdmission: InAdmission,
	kube.MutatingWebhook: InWebhook, kube.ValidatingWebhook: InWebhook, kube.OtherWebhook: InWebhook,
	kube.StepRespond: InResponse, kube.Serialize: InResponse,
	kube.StepCompute: InCompute, kube.StepLastCompute: InCompute, kube.StepPatched: InCompute,
	kube.StepOwnWork: InOwnWork, kube.Transform: InOwnWork, kube.Statement: InSQL,
}

// layerPlaces places the layers of an API request's latency. Those that it lacks are InAuth.
var layerPlaces = map[string]Place{
	kube.LayerQueue: InQueue, kube.LayerMutating: InWebhook, kube.LayerValidating: InWebhook, kube.LayerEtcd: InCall,
	kube.LayerDecode: InCompute, kube.LayerTransform: InCompute, kube.LayerSerialize: InResponse,
}

// apiserverPlace places a span of an API request or a block. outer is the place of its parent.
func apiserverPlace(s *tree.Span, outer Place) Place {
	switch known := apiserverPlaces[s.Role]; {
	case s.Kind == tree.KindStep && outer.In(InWebhook|InResponse):
		return outer
	case known != 0:
		return known
	case s.Kind == tree.KindAPI:
		return InRequest
	case s.Kind == tree.KindStep:
		return InUnknown
	case s.Role == kube.Get && len(s.Children) == 0:
		return InStorage // it failed in storage, the only place where it can wait
	}
	return InGap
}
