package rules

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// NoQuorum is a time without a leader that is too long for an election, in which no log shows that others had one.
// Its subject is the members that were missing.
var NoQuorum = &Rule{
	ID: "no-quorum", Label: "no quorum", Culprit: true, Stalls: true, Detect: detectLostQuorum, Refine: refineNoQuorum,
	Words: Words{
		Phrase: "the loss of etcd's quorum", Of: "without",
		Title:  "etcd had no leader",
		Detail: "Until most members vote for one, nothing can be written, and nothing read past the apiserver's cache.",
		Next:   "Start the missing members, or open the peer port (2380) between them. Change no membership meanwhile.",
	},
}

const (
	// minLeaderless is how long lines must say that there is no leader, if no log shows an election that ends.
	minLeaderless = 2 * model.Second
	// Watches are tried again within refusalGap, and a member that starts tries to publish itself within publishGap.
	refusalGap = 10 * model.Second
	publishGap = 35 * model.Second
	// The first member of a new cluster waits this long for the others to be set up, with no fault.
	newClusterWait = 2 * model.Minute
)

func detectLostQuorum(c *model.Cluster) (found []Condition) {
	if c.Datastore() != "" {
		return nil
	}
	var times model.Track
	var lines []*model.Event
	for _, s := range slices.Concat(failedElections(c), noLeaderErrors(c)) {
		if !ledMeanwhile(c, s) && !isNewCluster(c, s) && 2*model.Times(c.Events(kube.SlowFdatasync)).Overlap(s.Interval) < s.Length() {
			times.Add(s.Interval)
			lines = append(lines, s.lines...)
		}
	}
	for _, v := range times {
		missing, signs := missingMembers(c, v)
		lost := Condition{Subject: missing, Times: model.Track{v}, Outage: true}
		lost.Evidence = append(signs, slices.DeleteFunc(slices.Clone(lines), func(e *model.Event) bool { return !e.Touches(v) })...)
		hung := lost
		hung.Times, hung.Outage = model.Track{{Start: v.Start - detectionDelay, End: v.End + model.Slack}}, false
		hung.Places, hung.Whole, hung.Holds = model.InRaft|model.InOpaque|model.InQueue|failing, true, isSlowOrFailed
		found = append(found, lost, hung)
	}
	return found
}

// failedElections returns the times in which a member called for votes in vain. One that then learns of a leader was only cut off.
func failedElections(c *model.Cluster) (found []episode) {
	for _, p := range c.Members() {
		for _, l := range p.Leaderless {
			least := model.ElectionTime
			if l.End == model.Forever && len(c.Terms) == 0 { // an excerpt, in which no election ends
				least = minLeaderless
			}
			if v := l.Shown(); v.Length() >= least && v.Touches(c.Window) && !l.Rejoined {
				found = append(found, episode{Interval: v, lines: []*model.Event{l.First, l.Last}})
			}
		}
	}
	return found
}

// noLeaderErrors returns the times in which calls failed for want of a leader, and no log shows that one came or was there.
func noLeaderErrors(c *model.Cluster) []episode {
	least := model.ElectionTime
	if c.Logs(kube.Etcd) == 0 {
		least = minLeaderless
	}
	lines := c.EventsOf(kube.NoLeader, kube.EtcdCallFailed, kube.WatchCacheFailed, kube.RequestFailed, kube.LeaseRenewalFailed)
	found := episodes(c, lines, refusalGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, (e.Process.InControlPlane() || e.Kind == kube.LeaseRenewalFailed) && (e.Kind == kube.NoLeader || e.Reason == kube.ReasonNoLeader)
	})
	// A member also fails to publish while it has a leader, and is catching up with it.
	for _, s := range episodes(c, c.Events(kube.PublishFailed), publishGap, byProcess) {
		if c.Leader(s.Interval) == nil && !slices.ContainsFunc(snapshots(c), func(sent episode) bool { return sent.Widened(publishGap).Touches(s.Interval) }) {
			found = append(found, s)
		}
	}
	return slices.DeleteFunc(found, func(s episode) bool {
		rejoined := slices.ContainsFunc(c.Members(), func(p *model.Process) bool {
			return slices.ContainsFunc(p.Leaderless, func(l model.Leaderless) bool { return l.Rejoined && l.Touches(s.Interval) })
		})
		return s.Length() < least || rejoined || len(c.Elections(s.Widened(-model.Second))) > 0
	})
}

// ledMeanwhile reports whether the log of a member that has none of the lines shows it with a leader.
func ledMeanwhile(c *model.Cluster, s episode) bool {
	return slices.ContainsFunc(c.Members(), func(p *model.Process) bool {
		return c.HadLeader(p, s.Interval) && !slices.ContainsFunc(s.lines, func(e *model.Event) bool { return e.Process == p })
	})
}

func isNewCluster(c *model.Cluster, s episode) bool {
	return slices.ContainsFunc(c.Events(kube.MemberStarted), func(e *model.Event) bool {
		return !e.Restart && e.Start <= s.Start && s.End <= e.Start+newClusterWait && c.TermAt(s.Start).Leader == nil
	})
}

// missingMembers returns those that were stopped or could not be called for most of v, with a line on each.
func missingMembers(c *model.Cluster, v model.Interval) (who Subject, signs []*model.Event) {
	var names []string
	note := func(p *model.Process, e *model.Event) {
		// One that was calling for votes was there, whatever a member that was not thought of it.
		if p != nil && !slices.Contains(names, p.Label()) && !slices.ContainsFunc(p.Leaderless, func(l model.Leaderless) bool {
			return 2*l.Shown().Clip(v).Length() >= v.Length()
		}) {
			who, names, signs = Subject{Process: p}, append(names, p.Label()), append(signs, e)
		}
	}
	for _, a := range c.Away(v) {
		if 2*a.Clip(v).Length() >= v.Length() {
			note(a.Member, a.First)
		}
	}
	for _, e := range c.EventsIn(kube.PeerProbeFailed, v, nil) {
		if e.Reason != "" {
			note(e.Member, e)
		}
	}
	if slices.Sort(names); len(names) > 1 {
		who = Subject{Name: text.List(names)}
	}
	return who, signs
}

func refineNoQuorum(w *Words, s *Summary) {
	c := s.Cluster
	switch {
	case c.Logs(kube.Etcd) == 0:
		w.Detail += " From an apiserver, a member that is cut off from the others looks the same."
		w.Next = "Ask each member with `etcdctl endpoint status --cluster --write-out=table` and add their logs, which say who was missing. " + w.Next
	case s.Subjects == "" || c.Logs(kube.Etcd) == 1:
		w.Detail += " If members whose logs are not here had a leader, this one was only cut off from them."
	}
	if s.Subjects != "" {
		w.Title = "etcd had no quorum, without %s"
	} else if c.Logs(kube.Etcd) < max(2, len(c.Members())) {
		w.Title += ", or one member was cut off from it"
	}
	if reasons := s.Reasons(kube.PeerProbeFailed); len(reasons) > 0 {
		w.Say("Calls to the missing members failed%s.", reasons)
	}
	w.Say("The logs show it %s.", s.When)
	reset := cmp.Or(map[setup]string{
		k3s:       "stop k3s everywhere, and on one server run `k3s server --cluster-reset`",
		rke2:      "stop RKE2 everywhere, and on one server run `rke2 server --cluster-reset`",
		openShift: "follow OpenShift's procedure for restoring quorum",
	}[setupOf(c)], "make a new cluster from a backup, or from a copy of a survivor's member/snap/db, with `etcdutl snapshot restore`")
	w.Advise("Only if they are gone for good, copy a survivor's data folder to a safe place; then %s.", reset)
	if remarkOnSize(w, s); setupOf(c) == managed {
		w.Next = askProvider
	}
}
