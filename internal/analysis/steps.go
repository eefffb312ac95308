package analysis

import (
	"strings"

	"github.com/log2span/log2span/converter/tree"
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
)

// firstGuess is the cause of a place when nothing else is known.
var firstGuess = [...]Cause{
	inGap: Unexplained, inCompute: APIServer, inOther: APIServer, inUnknown: Unexplained,
	inRaft: Raft, inApply: Backend, inStore: Backend, inOpaque: EtcdNoSteps,
	inCall: EtcdWait, inList: SlowList, inCache: WatchCache, inStorage: Unexplained,
	inAdmission: APIServer, inWebhook: Webhook, inResponse: Response,
}

const (
	stepRaft  = "process raft request"
	stepIndex = "range keys from in-memory index tree"
)

// etcdPlace places a span of an etcd trace. write is true for a write's steps.
func etcdPlace(s *tree.Span, write bool) place {
	switch {
	case s.Kind == tree.KindStep:
	case len(s.Children) > 0 || s.Kind == tree.KindTrace:
		return inGap
	case waitsForReadIndex(s), s.Operation == "leader failed to send out heartbeat on time":
		return inRaft
	case s.Kind == tree.KindRecord && s.Field("prefix") == "":
		return inApply
	default:
		return inOpaque
	}
	switch s.Operation {
	// The applied index can be waiting for the WAL as well as for the store, so it proves neither.
	case stepRaft, "agreement among raft nodes before linearized reading", "read index received",
		"applied index is now lower than readState.Index":
		return inRaft
	case "filter and sort the key-value pairs", "assemble the response", "marshal mvccpb.KeyValue":
		return inCompute
	case stepIndex, "range keys from bolt db", "count revisions from in-memory index tree", "get authentication metadata", "compare",
		"get previous kv pair", "get key's previous created_revision and leaseID", "store kv pair into bolt db", "attach lease to kv pair",
		"check and update compact revision", "physically apply compaction", "compact in-memory index tree", "schedule compaction", "check requests":
		if write {
			return inApply
		}
		return inStore
	}
	return inOpaque
}

// A step is recorded when its work ends, so "About to X" times what came before X.
var apiserverSteps = map[string]place{
	"Txn call succeeded": inCall, "Txn call completed": inCall, "Txn call failed": inCall, "Txn call finished": inCall,
	"Transaction committed": inCall, "initial value restored": inCall, "Retry value restored": inCall,
	"About to write a response": inCall, "Get call succeeded": inCall, "Get call failed": inCall,
	"getCurrentRV success": inCall, "GetCurrentResourceVersion succeed": inCall,

	"Listing from storage done": inList,
	"watchCache fresh enough":   inCache, "watchCache locked acquired": inCache,

	"Object stored in database": inStorage, "Object deleted from database": inStorage, "About to apply patch": inStorage,
	"Write to database call finished": inStorage, "Write to database call succeeded": inStorage, "Write to database call failed": inStorage,

	"About to Encode": inAdmission, "Transaction prepared": inAdmission,
	"About to store object in database": inAdmission, "About to delete object from database": inAdmission,

	"Writing http response done": inResponse, "Transformed response object": inResponse,

	"Conversion done": inCompute, "Encode succeeded": inCompute, "decode succeeded": inCompute, "Self-link added": inCompute,
	"About to check admission control": inCompute, "About to Get from storage": inCompute, "About to List from storage": inCompute,
	"Listed items from cache": inCompute, "Resized result": inCompute, "Filtered items": inCompute,
	"Decode succeeded": inCompute, "About to convert to expected version": inCompute,

	"TransformToStorage succeeded": inOther, "TransformFromStorage succeeded": inOther, "Recorded the audit event": inOther,
}

// apiserverPlace places a span of a Trace[...] block by its name. outer is the place of its parent.
func apiserverPlace(s *tree.Span, name string, outer place) place {
	switch {
	case s.Kind == tree.KindStep && (outer == inWebhook || outer == inResponse):
		return outer
	case s.Kind == tree.KindStep:
		if p, known := apiserverSteps[strings.TrimSuffix(name, " (N items)")]; known {
			return p
		}
		return inUnknown
	case strings.HasPrefix(name, "Call ") && strings.HasSuffix(name, "webhook"):
		return inWebhook
	case s.Kind == tree.KindTrace && len(s.Children) == 0 && (name == "Get" || strings.HasPrefix(name, "Get ")):
		return inStorage // it failed in storage, the only place where it can wait
	case name == "SerializeObject":
		return inResponse
	case name == "cacher.Get", name == "Get etcd3", name == "GetToList etcd3", name == "List(recursive=false) etcd3":
		return inCall
	case strings.HasPrefix(name, "List") && strings.HasSuffix(name, "etcd3"), name == "cacher.GetList", name == "cacher list", name == "cacher.getKeys":
		return inList
	case strings.HasSuffix(name, "etcd3"), name == "cacher.GuaranteedUpdate":
		return inStorage
	case strings.HasPrefix(name, "Transform"): // a KMS plugin
		return inOther
	}
	return inGap
}

// readsEtcd reports whether p is a read, which every release of etcd logs if it is slow.
func readsEtcd(p *piece) bool {
	switch p.step {
	case "About to write a response", "cacher.Get", "initial value restored", "Retry value restored",
		"Get etcd3", "Get call succeeded", "getCurrentRV success", "GetCurrentResourceVersion succeed":
		return true
	}
	return strings.Contains(p.step, "List") && strings.HasSuffix(p.step, "etcd3")
}

// ofOtherComponent reports whether a block times a scheduler's or an informer's work, in whichever program.
func ofOtherComponent(name string) bool {
	word, _, _ := strings.Cut(name, " ")
	switch word {
	case "Scheduling", "Reflector", "DeltaFIFO", "RealFIFO", "ThreadSafeMap", "processorListener":
		return true
	}
	return false
}
