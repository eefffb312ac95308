package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// MemberDown is a member that stopped, came back, or was cut off from its peers.
var MemberDown = &Rule{
	ID: "member-down", Label: "member down", Culprit: true, Stalls: true, Detect: detectAbsences, Refine: remarkOnSize,
	Words: Words{
		Phrase: "the loss or return of the etcd member", Of: "on",
		Title:  "Requests hung or piled up as the etcd member %s went away or came back",
		Detail: "The member's clients move to the others and ask again for what they had, and calls that it had taken must time out.",
		Next:   "Find why it went: a rollout, a reboot or an OOM kill. If that was planned, move its clients off it first, and take one member at a time.",
	},
}

var cutOffWords = Words{
	Phrase: "an etcd member that was cut off from its peers", Of: "on",
	Title:  "The etcd member %s was cut off from its peers",
	Detail: "It kept running with no leader while the others had one, so it could answer none of its own clients. Its network failed, not its disk.",
	Next: "Mend that node's network, or open the peer port (2380) in any firewall or proxy. " +
		"List every member in --etcd-servers, so that its apiserver can call another.",
}

const (
	// The waits that a member's going or coming causes begin within onset of it, pause for no longer, and last at most reconnecting.
	onset        = 5 * model.Second
	reconnecting = 30 * model.Second
	// A member that has no leader for minCutOff has missed more than an election.
	minCutOff = 3 * model.Second
	// detectionDelay is how long it takes a member to miss its leader, or a leader its followers: two election timeouts.
	detectionDelay = 2 * model.Second
	// Two members away leave no quorum in a cluster of up to this many.
	smallCluster = 4
)

func detectAbsences(c *model.Cluster) (found []Condition) {
	absences := c.Away(c.Window.Widened(reconnecting))
	if len(absences) > 0 {
		found = aroundAbsences(c, absences)
	}
	for _, p := range c.Members() {
		for _, l := range p.Leaderless {
			if l.Touches(c.Window) && wasCutOff(c, p, l) {
				found = append(found, whileCutOff(c, p, l)...)
			}
		}
	}
	for _, o := range c.Outages() {
		for _, a := range c.Away(o.Lasting()) {
			called := slices.Contains(o.Addresses, a.Member.Address) || o.IsLocal() && slices.Contains(apiserversBeside(c, a.Member), o.APIServer)
			if called && a.Length() > 0 && len(c.Members()) > 1 {
				found = append(found, duringOutage(o, Subject{Process: a.Member}, slices.Concat(a.Events, o.Refusals))...)
			}
		}
	}
	return found
}

// aroundAbsences leaves out the waits that span an election, which says more of them.
func aroundAbsences(c *model.Cluster, absences []*model.Absence) (found []Condition) {
	waiting := model.Union(compare(c).all, waitingOf(c.APIServers(), model.InCall|model.InStorage))
	for _, a := range absences {
		add := func(v model.Interval) {
			if v.Length() <= 0 {
				return
			}
			down := Condition{Subject: Subject{Process: a.Member}, Strength: Correlated, Times: model.Track{v}, Evidence: a.Events}
			mostly := mostlyIn(down.Times)
			down.Holds = func(w *model.Wait) bool { return mostly(w) && len(c.Elections(w.Widened(model.Slack))) == 0 }
			found = append(found, onMembers(down, c.Members()...)...)
			down.Places, down.Whole = model.InCall|model.InStorage, true
			found = append(found, down)
		}
		if a.Length() > 0 {
			add(waitsAfter(a.Start, waiting))
		}
		add(waitsAfter(a.End, waiting))
		for _, other := range absences {
			if other.Member != a.Member && len(c.Members()) <= smallCluster {
				add(a.Clip(other.Interval))
			}
		}
	}
	return found
}

// waitsAfter returns the time in which requests waited because of what happened at an instant.
// It is empty if none did, or if they had waited a quarter as much before.
func waitsAfter(at int64, waiting model.Track) model.Interval {
	bursts := waiting.Bridged(onset).Within(model.Interval{Start: at, End: at + onset})
	if len(bursts) == 0 {
		return model.Interval{}
	}
	// Peers take some seconds to notice a cut link, and requests hang from before that.
	v := model.Interval{Start: at - model.Second, End: min(bursts[len(bursts)-1].End, at+reconnecting)}
	if hanging := waiting.Within(model.Interval{Start: at, End: at + 1}); len(hanging) > 0 {
		v.Start = max(min(v.Start, hanging[0].Start), at-2*onset)
	}
	if 4*waiting.Overlap(model.Interval{Start: v.Start - reconnecting, End: v.Start}) > waiting.Overlap(v) {
		return model.Interval{}
	}
	return v
}

// wasCutOff reports whether the others had a leader while a member had none.
func wasCutOff(c *model.Cluster, p *model.Process, l model.Leaderless) bool {
	if l.Shown().Length() < minCutOff {
		return false
	}
	return l.Rejoined || slices.ContainsFunc(c.Members(), func(other *model.Process) bool {
		return other != p && c.HadLeader(other, l.Shown())
	})
}

func whileCutOff(c *model.Cluster, p *model.Process, l model.Leaderless) []Condition {
	cut := Condition{
		Subject: Subject{Process: p}, Times: model.Track{{Start: l.Start - detectionDelay, End: l.Shown().End + model.Slack}},
		Evidence: []*model.Event{l.First}, Words: &cutOffWords, Process: p, Places: model.InEtcd | model.InGap,
	}
	found := withCallers(cut)
	cut.Places = model.ForEtcd | model.InGap | model.InQueue
	for _, cut.Process = range apiserversBeside(c, p) {
		found = append(found, cut)
	}
	// If it led, the others waited for the election.
	for _, t := range c.Elections(l.Shown().Widened(detectionDelay)) {
		if t.Previous == p {
			cut.Process, cut.Places, cut.Whole = nil, model.InRaft|model.InOpaque|model.ForEtcd, true
			cut.Times = model.Track{{Start: t.Start - detectionDelay, End: t.Start + model.Slack}}
			found = append(found, cut)
		}
	}
	return found
}
