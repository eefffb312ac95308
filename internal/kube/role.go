// Package kube is the vocabulary of Kubernetes and etcd: what the names in their
// logs mean, how API paths and storage keys are made, and what their programs
// are called. It holds tables and pure functions only, so a name that a release
// changes is one row here.
package kube

// A Role is what a span times. Formats state it, and later stages ask for it
// rather than read the span's name.
type Role uint8

// The roles. The order within each group is no more than a way to list them.
const (
	Unset   Role = iota // nobody has looked at the name yet
	Unknown             // the name is in no table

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

// IsRequest reports whether r is that of an API request.
func (r Role) IsRequest() bool { return Get <= r && r <= OtherRequest }

// IsStorage reports whether r is that of a trace around the apiserver's calls to etcd.
func (r Role) IsStorage() bool { return StorageGet <= r && r <= StorageOther }

// IsCache reports whether r is that of a trace of the watch cache.
func (r Role) IsCache() bool { return CacheGet <= r && r <= CacheOther }

// IsUpdate reports whether r is that of the loop that reads, changes and writes an object.
func (r Role) IsUpdate() bool { return r == StorageUpdate || r == CacheUpdate }

// IsWebhook reports whether r is that of a call to a webhook.
func (r Role) IsWebhook() bool { return MutatingWebhook <= r && r <= OtherWebhook }

// OfAPIServer reports whether r is that of a trace that only an API server prints.
func (r Role) OfAPIServer() bool { return Get <= r && r <= Allocate }

// OfOtherComponent reports whether r is that of a scheduler's or an informer's work, in whichever program.
func (r Role) OfOtherComponent() bool { return r == Scheduling || r == Informer }

// IsEtcdRead reports whether r is that of any of the three lines that etcd prints for a read.
func (r Role) IsEtcdRead() bool { return r == EtcdRange || r == CallRange || r == SlowRead }

// IsTxn reports whether r is that of etcd's trace of a transaction.
func (r Role) IsTxn() bool { return EtcdTxnPut <= r && r <= EtcdTxn }

// WaitsForRaft reports whether r is that of a step in which etcd waits for raft.
func (r Role) WaitsForRaft() bool { return StepCommit <= r && r <= StepApplied }

// Finishes reports whether r is that of the last step of its trace that takes time.
func (r Role) Finishes() bool {
	return r == StepTxn || r == StepGet || r == StepCacheFresh || r == StepReply || r == StepLastCompute
}
