package tree

import "github.com/log2span/log2span/internal/kube"

// A Role is what a span times, such as an API request or a wait for raft. Its
// numbers may change between releases, so ask its methods.
type Role uint8

// IsRequest reports whether r is that of an API request.
func (r Role) IsRequest() bool { return kube.Get <= r && r <= kube.OtherRequest }

// IsStorage reports whether r is that of a trace around the apiserver's calls to etcd.
func (r Role) IsStorage() bool { return kube.StorageGet <= r && r <= kube.StorageOther }

// IsCache reports whether r is that of a trace of the watch cache.
func (r Role) IsCache() bool { return kube.CacheGet <= r && r <= kube.CacheOther }

// IsUpdate reports whether r is that of the loop that reads, changes and writes an object.
func (r Role) IsUpdate() bool { return r == kube.StorageUpdate || r == kube.CacheUpdate }

// IsWebhook reports whether r is that of a call to a webhook.
func (r Role) IsWebhook() bool { return kube.MutatingWebhook <= r && r <= kube.OtherWebhook }

// OfAPIServer reports whether r is that of a trace that only an API server prints.
func (r Role) OfAPIServer() bool { return kube.Get <= r && r <= kube.Allocate }

// OfOtherComponent reports whether r is that of a scheduler's or an informer's work, in whichever program.
func (r Role) OfOtherComponent() bool { return r == kube.Scheduling || r == kube.Informer }

// IsEtcdRead reports whether r is that of any of the three lines that etcd prints for a read.
func (r Role) IsEtcdRead() bool {
	return r == kube.EtcdRange || r == kube.CallRange || r == kube.SlowRead
}

// IsTxn reports whether r is that of etcd's trace of a transaction.
func (r Role) IsTxn() bool { return kube.EtcdTxnPut <= r && r <= kube.EtcdTxn }

// WaitsForRaft reports whether r is that of a step in which etcd waits for raft.
func (r Role) WaitsForRaft() bool { return kube.StepCommit <= r && r <= kube.StepApplied }

// Finishes reports whether r is that of the last step of its trace that takes time.
func (r Role) Finishes() bool {
	return r == kube.StepTxn || r == kube.StepGet || r == kube.StepCacheFresh || r == kube.StepReply || r == kube.StepLastCompute
}
