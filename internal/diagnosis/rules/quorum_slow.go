package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// QuorumSlow is a sound leader that waited for its followers.
var QuorumSlow = &Rule{
	ID: "quorum-slow", Label: "quorum slow", Culprit: true, Stalls: true, Detect: detectSlowQuorum, Refine: remarkOnSize,
	Words: Words{
		Phrase: "a wait for etcd's quorum (the network between members, or most followers' disks)",
		Title:  "etcd waited for a quorum: the network between members, or most followers' disks",
		Detail: "The leader itself waited for raft, but sent its heartbeats on time, and no member's store was slow.",
		Next: "Put the members closer together, or give their traffic on port 2380 priority. If " + networkMetric +
			" is under 50 ms, give the followers faster disks instead.",
	},
}

// A write can wait for two syncs, and one that takes under two heartbeat intervals makes no heartbeat late.
// So only a wait of this many intervals clears the leader's own disk.
const beyondOwnSyncs = 4

func detectSlowQuorum(cluster *model.Cluster) []Condition {
	if len(cluster.Members()) < 2 || len(cluster.Terms) == 0 {
		return nil
	}
	c := compare(cluster)
	var longWaits model.Track
	for _, r := range c.Requests {
		for i := range r.Waits {
			if w := &r.Waits[i]; w.Place == model.InRaft && w.Length() >= beyondOwnSyncs*w.Process.Heartbeat && c.Leader(w.Interval) == w.Process {
				longWaits.Add(w.Interval)
			}
		}
	}
	longWaits = longWaits.And(c.all)
	times := slices.DeleteFunc(c.episodes(), func(episode model.Interval) bool {
		around := episode.Widened(nearby)
		i := slices.IndexFunc(c.members, func(m memberWaits) bool { return m.Process == c.Leader(episode) })
		if i < 0 || !c.RanWithLog(c.members[i].Process, episode) || len(longWaits.Within(around)) == 0 {
			return true
		}
		// Faults of single members must account for under a tenth of the waiting, and the leader for a third.
		all := c.all.Overlap(around)
		return all < model.MinStandstill || 10*c.ownTime(around) >= all || 3*c.members[i].waiting.Overlap(around) < all
	})
	return onMembers(Condition{Subject: Subject{Name: "peers"}, Strength: FromSilence, Times: times}, c.Members()...)
}
