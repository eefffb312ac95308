package kube

// The kinds of event. The names are promised in the JSON of a report, and in metrics.
const (
	SlowFdatasync   = "slow-fdatasync"
	LateHeartbeat   = "late-heartbeat"
	Compaction      = "compaction"
	Defragmentation = "defragmentation"
	Alarm           = "alarm"
	AlarmDisarmed   = "alarm-disarmed"
	ClockDrift      = "clock-drift"

	MemberStarted     = "member-started"
	MemberStopped     = "member-stopped"
	MemberUnreachable = "member-unreachable"
	MemberReachable   = "member-reachable"

	ElectionStarted = "election-started"
	BecameLeader    = "became-leader"
	LeaderElected   = "leader-elected" // a member learns who leads, which need not be news
	LeaderLost      = "leader-lost"
	LeaderTransfer  = "leader-transfer" // its subject is the leader that hands over
	QuorumLost      = "quorum-lost"
	LeaderChanged   = "leader-changed"
	// LeaderKnown is no line's kind. It is a leader of whom the logs do not show that it replaced another.
	LeaderKnown = "leader-known"

	APIServerStarted = "apiserver-started"
	APIServerStopped = "apiserver-stopped"
	EtcdUnreachable  = "etcd-unreachable"
	EtcdCallFailed   = "etcd-call-failed"
	WebhookFailed    = "webhook-failed"
	// RequestFailed is a request that failed too fast to get a span.
	RequestFailed = "request-failed"
	// The timeline tells these two apart from it: a 429, and a health check.
	RequestRejected = "request-rejected"
	ProbeFailed     = "probe-failed"
)

// These kinds only describe: nothing has happened.
const (
	MemberDescribed = "member-described" // its name, version or address
	VotersListed    = "voters-listed"
	LogBegan        = "log-began"
	LogEnded        = "log-ended"
)

// Describes reports whether an event of that kind only describes.
func Describes(kind string) bool {
	return kind == MemberDescribed || kind == VotersListed || kind == LogBegan || kind == LogEnded
}

// Folds reports whether the repeats of that kind of event may become a count. Those whose order matters may not.
func Folds(kind string) bool {
	switch kind {
	case MemberStarted, MemberStopped, MemberUnreachable, MemberReachable, LeaderTransfer, QuorumLost, AlarmDisarmed,
		APIServerStarted, APIServerStopped, FatalExit, ProcessExited, DatastoreStopped:
		return false
	}
	return !Describes(kind) && !IsElection(kind)
}

var eventKinds = byName(map[string][]string{
	SlowFdatasync:   {"slow fdatasync"},
	LateHeartbeat:   {"leader failed to send out heartbeat on time"},
	Compaction:      {"finished scheduled compaction", "compact", "/etcdserverpb.KV/Compact"},
	Defragmentation: {"finished defragmenting directory", "/etcdserverpb.Maintenance/Defragment"},
	SnapshotSent:    {"sent merged snapshot"},
	ElectionStarted: {"starting a new election"},
	BecameLeader:    {"became leader"},
	LeaderElected:   {"elected leader"},
	LeaderChanged:   {"changed leader"},
	LeaderLost:      {"lost leader"},
})

// EventKind returns the kind of event that etcd's trace, call or timed warning of that name is, or "".
func EventKind(name string) string { return eventKinds[name] }

// IsElection reports whether that kind of event is part of an election.
func IsElection(kind string) bool {
	return kind == ElectionStarted || kind == BecameLeader || kind == LeaderElected || kind == LeaderChanged || kind == LeaderLost
}
