package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// LeaderChange is an election in which the term rose. Its subject is the leader before.
var LeaderChange = &Rule{
	ID: "leader-change", Label: "leader change", Culprit: true, Stalls: true, Detect: detectElections, Refine: remarkOnSize,
	Words: Words{
		Phrase: "a change of etcd's leader", Of: "away from",
		Title:  "etcd changed leader, away from %s",
		Detail: "Nothing commits without a leader, and a write sent to the old one waits until it times out.",
		Next: "Read the old leader's log just before the election. Before a planned stop, hand over with `etcdctl move-leader ID`. " +
			"If its disk or its network stalled, mend that, or raise --heartbeat-interval and --election-timeout on all members.",
	},
}

// aroundElection returns the time in which the cluster can have lacked the leader of that term.
func aroundElection(t *model.Term) model.Interval {
	return model.Interval{Start: t.Start - model.ElectionTime, End: t.Start + model.Slack}
}

// electionTimes returns those times for all elections of the window.
func electionTimes(c *model.Cluster) (times model.Track) {
	for _, t := range c.Elections(c.Window) {
		times.Add(aroundElection(t))
	}
	return times
}

// A wait that spans an election is lost to it whole: what it had sent to the old leader can only time out.
func detectElections(c *model.Cluster) (found []Condition) {
	for _, t := range c.Elections(c.Window) {
		// The calls for votes can begin well before one is won, and raft's old logger prints whole seconds.
		voting := model.Interval{Start: t.Start, End: max(t.Start+1, t.Event.End)}
		for _, e := range c.EventsIn(kube.ElectionStarted, aroundElection(t), nil) {
			voting = voting.Hull(e.Interval)
		}
		found = append(found, Condition{
			Subject: Subject{Process: t.Previous}, Times: model.Track{voting}, Whole: true,
			Evidence: append([]*model.Event{t.Event}, c.EventsIn(kube.LeaderTransfer, aroundElection(t), nil)...),
			Places:   model.InRaft | model.InOpaque | model.ForEtcd | model.InGap,
			Holds: func(w *model.Wait) bool {
				return w.Place != model.InGap || !w.Process.Stores() && w.Length() >= model.Slack && (w.Failure != "" || w.EndsWith(voting))
			},
		})
	}
	return found
}
