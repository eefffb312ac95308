package analysis

import "time"

// A Cause is what a stretch of a request's time is put down to. Some name a
// culprit; others only say where the time went, because the logs show no more.
type Cause uint8

// The causes. docs/report.md says how each is decided.
const (
	Unexplained Cause = iota
	WALSync
	LeaderChange
	Defragmentation
	Compaction
	FrozenEtcd
	Paused
	LargeRead
	Webhook
	Response
	APFQueue
	SlowList
	Raft
	Backend
	EtcdNoSteps
	EtcdWait
	WatchCache
	APIServer
	Component
	Causes // their number
)

var causeNames = [Causes]struct{ id, label string }{
	Unexplained:     {"unexplained", "no printed step"},
	WALSync:         {"wal-sync", "slow WAL sync"},
	LeaderChange:    {"leader-change", "leader change"},
	Defragmentation: {"defragmentation", "defragmentation"},
	Compaction:      {"compaction", "compaction"},
	FrozenEtcd:      {"frozen-etcd", "frozen etcd"},
	Paused:          {"paused-process", "paused process"},
	LargeRead:       {"large-read", "large read"},
	Webhook:         {"webhook", "webhook"},
	Response:        {"response-write", "response writing"},
	APFQueue:        {"apf-queue", "queued by APF"},
	SlowList:        {"slow-list", "slow list"},
	Raft:            {"raft-wait", "raft wait"},
	Backend:         {"backend-wait", "etcd store wait"},
	EtcdNoSteps:     {"etcd-no-steps", "slow in etcd"},
	EtcdWait:        {"etcd-wait", "waiting for etcd"},
	WatchCache:      {"watch-cache", "watch cache"},
	APIServer:       {"apiserver", "apiserver's own work"},
	Component:       {"component", "other component"},
}

// String returns the cause's name in JSON.
func (c Cause) String() string { return causeNames[c].id }

// Label returns a few words for a table.
func (c Cause) Label() string { return causeNames[c].label }

// MarshalText implements [encoding.TextMarshaler].
func (c Cause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// namesCulprit reports whether c is worth a finding even as a small share of a long log.
func (c Cause) namesCulprit() bool { return WALSync <= c && c <= APFQueue }

// Shared reports whether c holds up every request at once, so that they end together.
func (c Cause) Shared() bool {
	return WALSync <= c && c <= Paused || Raft <= c && c <= EtcdWait
}

// ByCause is a time for each cause.
type ByCause [Causes]time.Duration

// Main returns the cause with the most time.
func (b *ByCause) Main() Cause {
	main := Unexplained
	for c := range Causes {
		if b[c] > b[main] {
			main = c
		}
	}
	return main
}
