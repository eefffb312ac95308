package diagnosis

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/rules"
)

type effects = []*rules.Rule

// table has every cause, with the causes that it can bring about or be mistaken for. Where a cause and
// one of its effects both fit a wait, the cause has the time. An effect's effects count too.
var table = []struct {
	cause   *rules.Rule
	effects effects
}{
	{rules.Certificate, effects{rules.NoQuorum}},
	{rules.NoQuorum, effects{rules.MemberDown, rules.APIServerStarting}},
	{rules.NoSpace, effects{rules.Restart}},
	{rules.APIServerStarting, effects{rules.FrozenEtcd}},
	{rules.FrozenEtcd, effects{rules.WALSync, rules.PausedProcess, rules.Defragmentation}},
	{rules.WALSync, effects{rules.LeaderChange}},
	{rules.MemberDown, effects{rules.EtcdUnreachable, rules.LeaderChange}},
	{rules.EtcdUnreachable, effects{rules.MemberSlow, rules.SlowSQL}},
	{rules.Defragmentation, effects{rules.LeaderChange}},
	{rules.LeaderChange, effects{rules.FollowerBehind}},
	{rules.FollowerBehind, effects{rules.Compaction}},
	{rules.Compaction, effects{rules.MemberSlow}},
	{rules.Overload, effects{rules.PausedProcess}},
	{rules.PausedProcess, effects{rules.MemberSlow, rules.SlowSQL, rules.ConversionWebhook, rules.Auth, rules.KMS, rules.ResponseWrite}},
	{rules.MemberSlow, effects{rules.QuorumSlow}},
	{rules.QuorumSlow, effects{rules.APFQueue, rules.Restart}},
	{rules.SlowSQL, effects{rules.APFQueue, rules.Restart}},
	{rules.Restart, effects{rules.BackendWait}},
	{rules.Auth, effects{rules.AggregatedAPI}},
	{rules.AggregatedAPI, effects{rules.BackendWait}},
	{rules.KMS, effects{rules.BackendWait}},
	{rules.ConversionWebhook, effects{rules.Webhook}},
	{rules.Webhook, effects{rules.BackendWait}},
	{rules.ResponseWrite, effects{rules.Unexplained}},
	{rules.APFQueue, effects{rules.Unexplained}},

	// These say ever less about where the time went.
	{rules.BackendWait, effects{rules.RaftWait}},
	{rules.RaftWait, effects{rules.LargeRead}},
	{rules.LargeRead, effects{rules.EtcdNoSteps, rules.APIServer}},
	{rules.EtcdNoSteps, effects{rules.EtcdWait, rules.WatchCache}},
	{rules.EtcdWait, effects{rules.SlowList}},
	{rules.SlowList, effects{rules.SlowSubset}},
	{rules.SlowSubset, effects{rules.ResponseWrite, rules.APIServer}},
	{rules.WatchCache, effects{rules.Unexplained}},
	{rules.APIServer, effects{rules.Unexplained}},
	{rules.Unexplained, nil},
}

// Causes lists the rules.
var Causes = func() (all []*rules.Rule) {
	for _, row := range table {
		all = append(all, row.cause)
	}
	return all
}()

// A causeSet has one bit for each row of the table.
type causeSet uint64

func setOf(r *rules.Rule) causeSet { return 1 << slices.Index(Causes, r) }

// outrankedBy has, for each cause, all of which it can be an effect.
var outrankedBy = func() map[*rules.Rule]causeSet {
	above := map[*rules.Rule]causeSet{}
	for range table { // no chain is longer
		for _, row := range table {
			for _, effect := range row.effects {
				above[effect] |= setOf(row.cause) | above[row.cause]
			}
		}
	}
	return above
}()

// LeadsTo reports whether one cause can bring about another.
func LeadsTo(cause, effect *rules.Rule) bool { return outrankedBy[effect]&setOf(cause) != 0 }
