package kube

// The kinds of event. The names are promised in the JSON of a report.
const (
	SlowFdatasync   = "slow-fdatasync"
	LateHeartbeat   = "late-heartbeat"
	Compaction      = "compaction"
	Defragmentation = "defragmentation"
	ElectionStarted = "election-started"
	BecameLeader    = "became-leader"
	LeaderElected   = "leader-elected" // a member learns who leads, which need not be news
	LeaderLost      = "leader-lost"
	// RequestFailed is a request that failed too fast to get a span.
	RequestFailed = "request-failed"
	MemberStarted = "member-started"
)

var eventKinds = byName(map[string][]string{
	SlowFdatasync:   {"slow fdatasync"},
	LateHeartbeat:   {"leader failed to send out heartbeat on time"},
	Compaction:      {"finished scheduled compaction", "compact", "/etcdserverpb.KV/Compact"},
	Defragmentation: {"finished defragmenting directory", "/etcdserverpb.Maintenance/Defragment"},
	ElectionStarted: {"starting a new election"},
	BecameLeader:    {"became leader"},
	LeaderElected:   {"elected leader", "changed leader"},
	LeaderLost:      {"lost leader"},
	MemberStarted:   {"starting etcd server"},
})

// EventKind returns the kind of event that etcd's trace, call or timed warning of that name is, or "".
func EventKind(name string) string { return eventKinds[name] }

// IsElection reports whether that kind of event is part of an election.
func IsElection(kind string) bool {
	return kind == ElectionStarted || kind == BecameLeader || kind == LeaderElected || kind == LeaderLost
}
