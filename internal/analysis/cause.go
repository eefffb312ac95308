package analysis

import (
	"cmp"
	"time"
)

// A Cause is what a stretch of a request's time is put down to. Some name a
// culprit; others only say where the time went, because the logs show no more.
type Cause uint8

// The causes. Each has its rule in a file cause_*.go, its wording in package render, and a row in docs/report.md.
const (
	Unexplained Cause = iota
	EtcdUnreachable
	MemberDown
	MemberSlow
	QuorumSlow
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
	SlowSQL
	SlowList
	Raft
	Backend
	EtcdNoSteps
	EtcdWait
	WatchCache
	APIServer
	Causes // their number
)

// A rule describes a cause.
type rule struct {
	// id is its name in JSON, and label a few words for a table.
	id, label string
	// culprit is true if it names one, and so is worth a finding even as a small share of a long log.
	culprit bool
	// shared is true if it holds up every request at once, so that they end together.
	shared bool
	// places have this cause when nothing else is known.
	places []place
	// subject returns who or what to look at for a piece. Nil means [memberOf].
	subject func(*item, *piece) string
}

var rules = [Causes]rule{
	Unexplained: unexplained, EtcdUnreachable: etcdUnreachable, MemberDown: memberDown, MemberSlow: memberSlow, QuorumSlow: quorumSlow,
	WALSync: walSync, LeaderChange: leaderChange, Defragmentation: defragmenting, Compaction: compacting, FrozenEtcd: frozenEtcd,
	Paused: pausedProcess, LargeRead: largeRead, Webhook: slowWebhook, Response: responseWrite, APFQueue: apfQueue, SlowSQL: slowSQL,
	SlowList: slowList, Raft: raftWait, Backend: backendWait, EtcdNoSteps: etcdNoSteps, EtcdWait: etcdWait,
	WatchCache: watchCache, APIServer: ownWork,
}

// firstGuess is the cause of a place when nothing else is known.
var firstGuess = func() (of [places]Cause) {
	for c, r := range rules {
		for _, p := range r.places {
			of[p] = Cause(c)
		}
	}
	return of
}()

// memberOf returns the process that a piece is put down to, or else the member that logged it.
func memberOf(_ *item, p *piece) string {
	switch {
	case p.culprit != nil:
		return p.culprit.token()
	case p.event != nil:
		return p.event.process.token()
	case p.part.process.etcd:
		return p.part.process.token()
	}
	return ""
}

func ownProcess(_ *item, p *piece) string { return p.part.process.token() }

func operationOf(it *item, _ *piece) string { return it.Name }

// readerOf returns the client of a read or, if none is known, what it read.
func readerOf(it *item, _ *piece) string {
	return cmp.Or(it.Client, it.collection(), it.prefix, it.Name)
}

// String returns the cause's name in JSON.
func (c Cause) String() string { return rules[c].id }

// Label returns a few words for a table.
func (c Cause) Label() string { return rules[c].label }

// MarshalText implements [encoding.TextMarshaler].
func (c Cause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// NamesCulprit reports whether c says more than where the time went.
func (c Cause) NamesCulprit() bool { return rules[c].culprit }

// Shared reports whether c holds up every request at once, so that they end together.
func (c Cause) Shared() bool { return rules[c].shared }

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
