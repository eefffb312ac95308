package kube

import "strings"

// The names are those of Kubernetes 1.7 to 1.38 and of etcd 3.3 to 3.7. A
// version beside one is the first that has it.

var traceRoles = byName(map[uint8][]string{
	Get: {"Get"}, List: {"List", "WatchList"}, Create: {"Create"}, Update: {"Update"}, Patch: {"Patch"}, Delete: {"Delete"},

	StorageGet:    {"GetToList etcd3", "List(recursive=false) etcd3", "Get etcd3" /* 1.37 */},
	StorageList:   {"List etcd3", "List(recursive=true) etcd3"},
	StorageCreate: {"Create etcd3"},
	StorageUpdate: {"GuaranteedUpdate etcd3"},
	CacheGet:      {"cacher.Get"},
	CacheList:     {"cacher list", "cacher.GetList", "cacher.getKeys" /* 1.37 */},
	CacheUpdate:   {"cacher.GuaranteedUpdate" /* 1.38 */},

	MutatingWebhook:   {"Call mutating webhook"},
	ValidatingWebhook: {"Call validating webhook"},
	Serialize:         {"SerializeObject"},
	WatchStream:       {"WatchServer.HandleHTTP"},

	EtcdRange: {"range"}, EtcdPut: {"put"}, EtcdTxn: {"transaction"}, EtcdReadLoop: {"linearizableReadLoop"},

	CallRange:      {"/etcdserverpb.KV/Range"},
	CallTxn:        {"/etcdserverpb.KV/Txn"},
	CallLeaseGrant: {"/etcdserverpb.Lease/LeaseGrant"},

	Statement: {"SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "PRAGMA", "VACUUM", "SQL"},

	SlowApply:     {"apply request took too long"},
	FailedApply:   {"failed to apply request"},
	SlowEntries:   {"apply entries took too long"},
	ReadIndexWait: {"waiting for ReadIndex response took too long, retrying", "timed out waiting for read index response"},
})

// firstWords are for the traces whose names go on with an object or a variant.
var firstWords = byName(map[uint8][]string{
	Scheduling: {"Scheduling"},
	Informer:   {"Reflector", "DeltaFIFO", "RealFIFO", "ThreadSafeMap", "processorListener"},
	Transform:  {"TransformToStorage", "TransformFromStorage"},
	Allocate:   {"allocate"},
	CacheList:  {"cacher"}, // up to 1.15: "cacher *core.Pod: List"
})

var stepRoles = byName(map[uint8][]string{
	StepTxn:       {"Transaction committed", "Txn call finished", "Txn call succeeded", "Txn call completed", "Txn call failed"},
	StepGet:       {"Get call succeeded", "Get call failed"}, // 1.37
	StepRestore:   {"initial value restored"},
	StepReread:    {"Retry value restored"},
	StepRevision:  {"getCurrentRV success", "GetCurrentResourceVersion succeed"}, // 1.37
	StepTryUpdate: {"About to Encode"},
	StepPrepare:   {"Transaction prepared", "TransformToStorage succeeded"},
	StepFetch:     {"About to write a response"},
	StepList:      {"Listing from storage done"},
	StepStore: {
		"Object stored in database", "Write to database call finished", "Write to database call succeeded", "Write to database call failed",
	},
	StepDelete:     {"Object deleted from database"},
	StepPatch:      {"About to apply patch"},
	StepPatched:    {"About to check admission control"},
	StepAdmission:  {"About to store object in database", "About to delete object from database"},
	StepCacheLock:  {"watchCache locked acquired"},
	StepCacheFresh: {"watchCache fresh enough"},
	StepRespond:    {"Writing http response done", "Transformed response object"},
	StepReply:      {"Request completed", "HTTP Request failed", "Write call succeeded", "Write call failed", "Write call finished"},
	StepCompute: {
		"Conversion done", "Encode succeeded", "Self-link added", "About to convert to expected version",
		"About to Get from storage", "About to List from storage", "Listed items from cache",
		"filter and sort the key-value pairs", "assemble the response", "marshal mvccpb.KeyValue", // etcd
	},
	StepLastCompute: {"decode succeeded", "decode failed", "Decode succeeded", "Decode failed", "Resized result", "Filtered items"},
	StepOwnWork:     {"TransformFromStorage succeeded", "Recorded the audit event"},

	StepCommit:    {"process raft request"},
	StepAgree:     {"agreement among raft nodes before linearized reading"},
	StepReadIndex: {"read index received"},
	StepApplied:   {"applied index is now lower than readState.Index"},
	StepIndex:     {"range keys from in-memory index tree"},
	StepBackend: {
		"range keys from bolt db", "count revisions from in-memory index tree", "get authentication metadata", "compare", "check requests",
		"get previous kv pair", "get key's previous created_revision and leaseID", "store kv pair into bolt db", "attach lease to kv pair",
		"check and update compact revision", "physically apply compaction", "compact in-memory index tree", "schedule compaction",
	},
})

func byName[T comparable](names map[T][]string) map[string]T {
	meanings := map[string]T{}
	for meaning, all := range names {
		for _, name := range all {
			meanings[name] = meaning
		}
	}
	return meanings
}

// TraceRole returns the role of a trace, a nested trace, a gRPC call or a timed warning.
func TraceRole(name string) uint8 {
	if role, known := traceRoles[name]; known {
		return role
	}
	// Up to Kubernetes 1.15 a URL, key or type is part of the name.
	first, rest, _ := strings.Cut(name, " ")
	if strings.HasPrefix(rest, "/") && Get <= traceRoles[first] && traceRoles[first] <= OtherRequest {
		return traceRoles[first]
	}
	bare, _, _ := strings.Cut(name, ":")
	switch {
	case traceRoles[bare] != Unset:
		return traceRoles[bare]
	case firstWords[first] != Unset:
		return firstWords[first]
	case strings.HasSuffix(bare, " etcd3"):
		return StorageOther
	case strings.HasPrefix(first, "cacher"):
		return CacheOther
	case first == "Call" && strings.HasSuffix(name, "webhook"):
		return OtherWebhook
	}
	return Unknown
}

// IsStatement reports whether word begins a SQL statement.
func IsStatement(word string) bool { return traceRoles[word] == Statement }

// StepRole returns the role of a step.
func StepRole(name string) uint8 {
	if strings.HasSuffix(name, " items)") { // up to 1.15: "Writing http response done (12 items)"
		name, _, _ = strings.Cut(name, " (")
	}
	return max(stepRoles[name], Unknown)
}
