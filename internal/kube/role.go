// Package kube is the vocabulary of Kubernetes and etcd: what the names in their
// logs mean, how API paths and storage keys are made, and what their programs
// are called. It holds tables and pure functions only, so a name that a release
// changes is one row here.
package kube

// The values of tree.Role. They have no type, because package tree imports this one.
// The methods of tree.Role test for ranges of them, so a new one goes inside its group.
const (
	Unset   = iota // nobody has looked at the name yet
	Unknown        // the name is in no table

	// An API request, by its verb.
	Get
	List
	Create
	Update
	Patch
	Delete
	OtherRequest // a watch, a connection, or a verb that no handler's trace has

	// The apiserver's storage layer: calls to etcd, and the watch cache before it.
	StorageGet
	StorageList
	StorageCreate
	StorageUpdate
	StorageOther
	CacheGet
	CacheList
	CacheUpdate
	CacheOther

	// The apiserver's other traces.
	MutatingWebhook
	ValidatingWebhook
	OtherWebhook
	Serialize // encoding and writing the response
	Transform // a KMS plugin
	WatchStream
	Allocate // a service's address or port

	// Traces of other components.
	Scheduling
	Informer

	// The apiserver's steps. One is recorded when its work ends, so "About to X" times what came before X.
	StepTxn         // one write to etcd
	StepGet         // one read from etcd, which is all that its trace does
	StepRestore     // the read with which an update begins
	StepReread      // the read after a conflict
	StepRevision    // the read by which the watch cache learns etcd's revision
	StepTryUpdate   // admission within an update, and a read if the cached object was stale
	StepPrepare     // encryption, and the grant of a lease
	StepFetch       // a Get's call to storage
	StepList        // a List's call to storage
	StepStore       // a write's call to storage
	StepDelete      // a Delete's call to storage
	StepPatch       // what an update does before it calls back into its handler
	StepPatched     // the patch, which runs in that call back
	StepAdmission   // admission, with any webhooks
	StepCacheLock   // the watch cache's lock; from 1.38 it can hold a StepRevision
	StepCacheFresh  // the watch cache catching up with etcd
	StepRespond     // writing the response
	StepReply       // the one piece of I/O in a webhook call or a Serialize
	StepCompute     // no I/O and no lock
	StepLastCompute // the same, as the last step of its trace
	StepOwnWork     // the apiserver's own, but it may wait

	// etcd's traces.
	EtcdRange
	EtcdPut
	EtcdTxnPut   // a transaction that ran a put
	EtcdTxnNoPut // a delete, or a comparison that failed
	EtcdTxnRead  // a transaction that cannot write
	EtcdTxn      // one whose trace shows none of these
	EtcdReadLoop

	// etcd's gRPC calls, from "request stats".
	CallRange
	CallTxn
	CallLeaseGrant

	// etcd's timed warnings.
	SlowRead  // "took too long" of a read
	SlowApply // the same of applying a write, which every member does
	FailedApply
	SlowEntries   // of applying several writes, before 3.4
	ReadIndexWait // reads were stalled

	// Statement is one of kine's, to its SQL database.
	Statement

	// etcd's steps.
	StepCommit    // a write waits for raft
	StepAgree     // a read waits for a read loop
	StepReadIndex // a read loop waits for raft
	StepApplied   // a read loop waits for the writes before it, which may wait for the WAL or the store
	StepIndex     // walking the index, after waiting for the store's lock
	StepBackend   // any other work in the store
)
