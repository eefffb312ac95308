package kube

// The kinds of event that a failure line gives. Each comment says which fields of
// tree.Event are filled. A field that the line does not have stays empty.
const (
	// NoLeader is etcd's or an apiserver's word that a member has no leader. A call
	// that failed for that is an EtcdCallFailed with ReasonNoLeader.
	NoLeader = "no-leader"
	// PublishFailed is a starting member that could not commit its own entry. Reason; Waited is the timeout.
	PublishFailed = "publish-failed"
	// StoreNotOpened is a starting member that has waited 10 s for its database file, and goes on waiting.
	StoreNotOpened = "store-not-opened"
	// PeerProbeFailed is a member's failure to call another. Subject is the other's ID; Detail is its address; Reason.
	PeerProbeFailed = "peer-probe-failed"
	// ApplyFailed is a request that a member refused at once. Every member logs the same write.
	// Reason is ReasonNoSpace, ReasonCorrupt or ReasonBadRequest.
	ApplyFailed = "apply-failed"
	// TooManyRequests is a member that refuses writes, since it has applied too few of those committed.
	TooManyRequests = "too-many-requests"
	// Corruption is damaged data. Detail is "hash mismatch", "wal", "snapshot" or "database". Subject is the other member's ID.
	Corruption = "corruption"
	// ClusterMismatch is a call between members of two clusters.
	ClusterMismatch = "cluster-mismatch"
	// MessagesDropped is a raft message that found its buffer full. Subject is the ID of the other member.
	// Detail is "sending" if that one lags, and "receiving" if the writer does.
	MessagesDropped = "raft-messages-dropped"
	// SnapshotSending and SnapshotSent are a leader's lines. Subject is the follower's ID; Bytes; Waited once it is sent.
	SnapshotSending = "snapshot-sending"
	SnapshotSent    = "snapshot-sent"
	// SnapshotFailed is a snapshot that did not arrive. Subject is the other member's ID; Reason.
	SnapshotFailed = "snapshot-failed"
	// SnapshotReceiving and SnapshotReceived are the follower's lines. Subject is the sender's ID; Bytes and Waited once it is saved.
	SnapshotReceiving = "snapshot-receiving"
	SnapshotReceived  = "snapshot-received"

	// CertificateRefused is a handshake or a login that failed over a certificate. Party and Subject are the other side
	// and its address, without a client's port. Reason passes IsCertificate; Expired. The certificate is the other side's,
	// unless the reason is ReasonOwnCertificate. Events of other kinds, such as WebhookFailed, can have those reasons too.
	CertificateRefused = "certificate-refused"

	// APIServerServing is the line that ends an apiserver's start: it has opened its port.
	APIServerServing = "apiserver-serving"
	// RequestTimedOut is one request that the apiserver gave up on, or whose client did.
	// Subject and Resource are its resource, if it has one. Detail is the HTTP method.
	RequestTimedOut = "request-timed-out"
	// HandlerAborted is a later line about such a request, with the same fields. One request can have several.
	HandlerAborted = "handler-aborted"
	// ResponseFailed is a response that could not be written. Subject is the client's host; Reason.
	ResponseFailed = "response-failed"
	// APIServiceFailed is a failed call to an aggregated API. Subject is the APIService, as in "v1beta1.metrics.k8s.io"; Reason.
	APIServiceFailed = "apiservice-failed"
	// AuthenticationFailed is a request whose token was not accepted, which is the client's fault if Reason is ReasonBadToken.
	AuthenticationFailed = "authentication-failed"
	// AuthWebhookFailed has the Subject "authentication" or "authorization"; Reason.
	AuthWebhookFailed = "auth-webhook-failed"
	// ConversionFailed has a Subject such as "Crate.fruit.example.com" and a Resource such as
	// "crates.fruit.example.com". Detail is the webhook's host; Reason.
	ConversionFailed = "conversion-failed"
	// KMSFailed is a failure of the encryption provider. Subject is its socket or its name; Resource; Reason.
	KMSFailed = "kms-failed"
	// WatcherClosed is a watch whose client read too slowly. Subject and Resource are its resource.
	WatcherClosed = "watcher-closed"
	// WatchCacheFailed is a watch cache that must list again, for a Reason that has no kind of its own. Subject and Resource are its resource.
	WatchCacheFailed = "watch-cache-failed"

	// CompactionFailed, DatastoreFailed and DatastoreStopped are of kine or dqlite, as Detail says if the line shows it. Reason.
	// An apiserver logs a DatastoreFailed too. Its Subject is the address of a database that could not be reached.
	CompactionFailed = "compaction-failed"
	DatastoreFailed  = "datastore-failed"
	DatastoreStopped = "datastore-stopped"

	// LeaseRenewalFailed is one try to read or renew a lease, and LeaseLost the holder's giving up. Subject is
	// "namespace/name"; Reason. The exit that follows is a FatalExit with ReasonLeaseLost.
	LeaseRenewalFailed = "lease-renewal-failed"
	LeaseLost          = "lease-lost"
	// ClientThrottled is a wait in a client's own rate limiter. Subject and Resource are what it asked for; Detail is the method; Waited.
	ClientThrottled = "client-throttled"

	// Unhealthy is a process's own word that a health check has failed. Detail is an apiserver's first such check; Reason.
	Unhealthy = "unhealthy"
	// FatalExit is a program's last line. Detail is its message without the variable parts; Caller; Reason.
	FatalExit = "fatal-exit"
	// ProcessExited is systemd's word that a unit of the control plane has failed. Subject is
	// the unit, such as "k3s". Detail is the status, such as "1/FAILURE" or "9/KILL".
	ProcessExited = "process-exited"
	// ErrorLine is an error that no other kind stands for. Detail is its message without the variable parts, and is
	// empty once redacted; Caller; Reason. Lines with the same Caller and Detail are of one group.
	ErrorLine = "error-line"
)

// NamesMember reports whether the subject of that kind of etcd's event is a member's ID.
func NamesMember(kind string) bool {
	return kind != Alarm && kind != AlarmDisarmed && kind != CertificateRefused
}

// The reasons for which something failed.
const (
	ReasonRefused     = "connection refused"
	ReasonIOTimeout   = "i/o timeout"
	ReasonNoRoute     = "no route to host"
	ReasonUnreachable = "network is unreachable"
	ReasonNoHost      = "no such host"
	ReasonNoFile      = "no such file"
	ReasonNoEndpoints = "no endpoints"
	ReasonNoAnswer    = "no answer" // a deadline passed
	ReasonCanceled    = "canceled"  // the caller left
	ReasonBroken      = "connection lost"
	ReasonUnavailable = "service unavailable"
	ReasonPortInUse   = "address already in use"

	ReasonHandlerTimeout = "handler timeout"
	ReasonBadToken       = "invalid token"
	ReasonNoKey          = "no key fits" // of those that decrypt stored objects
	ReasonForbidden      = "forbidden"
	ReasonLeaseLost      = "lease lost"

	ReasonTimedOut        = "request timed out" // etcd's own word
	ReasonLeaderChanged   = "leader changed"
	ReasonNoLeader        = "no leader"
	ReasonTooManyRequests = "too many requests"
	ReasonNoSpace         = "no space" // etcd is over its quota
	ReasonCorrupt         = "corrupt"
	ReasonBadRequest      = "bad request" // as for a lease that has expired, or a compacted revision
	ReasonRemoved         = "member removed"

	ReasonNoMemory = "out of memory"
	ReasonDiskFull = "disk full"
	ReasonLocked   = "database is locked"
	ReasonClosed   = "database is closed"

	ReasonExpired        = "certificate expired"
	ReasonNotYetValid    = "certificate not yet valid"
	ReasonUntrusted      = "certificate not trusted"
	ReasonWrongName      = "certificate for another name"
	ReasonBadCertificate = "certificate not valid" // for any other cause
	ReasonNoCertificate  = "no certificate"
	ReasonOwnCertificate = "own certificate refused"
)

// IsCertificate reports whether a reason is about a certificate.
func IsCertificate(reason string) bool {
	switch reason {
	case ReasonExpired, ReasonNotYetValid, ReasonUntrusted, ReasonWrongName, ReasonBadCertificate, ReasonNoCertificate, ReasonOwnCertificate:
		return true
	}
	return false
}

// The other sides of a connection.
const (
	PartyClient    = "client"
	PartyPeer      = "peer" // another member of etcd
	PartyEtcd      = "etcd"
	PartyAPIServer = "apiserver"
	PartyServer    = "server" // any other that the process called, such as a kubelet
)

// The datastores that stand in for etcd, as the Detail of their events. The service of both is [Kine].
const (
	DatastoreKine   = "kine"
	DatastoreDqlite = "dqlite"
)
