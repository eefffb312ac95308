package tree

import "time"

// An Event explains slowness or failure: an election, a compaction, a slow sync.
// Its time, its text and its source are those of the Trace that has it. What its
// line does not say is empty.
type Event struct {
	// Kind is a name such as "leader-elected" or "slow-fdatasync".
	Kind string
	// Subject is what it happened to, such as a member's ID, if the line names that.
	Subject string
	// Term is raft's term in an election, and else 0.
	Term int64
	// Time is in Unix nanoseconds. It is set only in [Trace.During].
	Time int64
	// Repeats is how many more times than once it happened, within about a second.
	// The trace's root then starts with the first time and ends with the last.
	Repeats int

	// Reason says why something failed, in one of a fixed set of phrases such as "connection refused".
	Reason string
	// Detail depends on the kind: a version, a verb, or an error's message without its variable parts.
	Detail string
	// Party is the other side of a connection that failed: "client", "peer", "etcd" and so on.
	Party string
	// Resource is the API resource that it concerns, such as "leases".
	Resource string
	// Caller is the source file and line that printed an error, such as "watcher.go:342".
	Caller string
	// Waited is how long the line says that something took. Of repeats it is the longest.
	Waited time.Duration
	// Bytes is the size of a snapshot or of a quota.
	Bytes int64
	// Expired is when a certificate ran out, in Unix nanoseconds.
	Expired int64
	// Local is true if Subject is an address on the process's own node.
	Local bool
	// Restart is true if a member that starts had run before.
	Restart bool
	// Writer is the ID of the member of etcd that printed the line, and To that of the member that it sent to.
	Writer, To string
	// Cluster is the ID of etcd's cluster.
	Cluster string
	// Revision is the one up to which etcd compacted.
	Revision int64
	// Member is set if the line describes a member of etcd.
	Member *Member
}

// A Member is what one line tells of a member of etcd and of its cluster.
type Member struct {
	Name, Version string
	// Address is where it serves clients, and PeerAddress where the other members call it.
	Address, PeerAddress string
	Heartbeat            time.Duration
	// Voters has the IDs of the members that vote.
	Voters []string
	// Peers are the members that it was started with.
	Peers []Peer
}

// A Peer is a member's name, and the address at which the other members call it.
type Peer struct{ Name, Address string }
