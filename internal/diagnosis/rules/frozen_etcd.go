package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// FrozenEtcd is a member that did not run. An apiserver kept calling, got all its answers at one
// instant, and the member's log has none of them. A running etcd would have timed and printed them.
var FrozenEtcd = &Rule{
	ID: "frozen-etcd", Label: "frozen etcd", Culprit: true, Stalls: true, Detect: detectFreezes, Refine: nameMember,
	Words: Words{
		Phrase: "a standstill of etcd", Of: "on",
		Title: "etcd stood still",
		Detail: "The apiserver kept sending calls and etcd logged none of them as slow, though it prints any over 100 ms: it was not running, " +
			"or the calls did not reach it. An etcd log that was cut short, or that lacks the member in use, looks the same.",
		Next: "Look on etcd's host for a paused VM (a snapshot, a live migration), CPU throttling (" + throttlingMetric + ") or swapping. " +
			noCPULimit + " If it was running, check the network from the apiserver.",
	},
}

// An apiserver can spread its calls over several members. If a log is missing, or the member saw
// the stall begin, fewer than missedByChance calls can have passed it by.
const missedByChance = 5

func detectFreezes(c *model.Cluster) (found []Condition) {
	if c.ClocksDisagree || c.Logs(kube.Etcd) == 0 {
		return nil
	}
	calls := make([][]model.Held, len(c.Processes()))
	for _, r := range c.Requests {
		for i := range r.Waits {
			// A write that times out leaves no trace in any case.
			if w := &r.Waits[i]; (w.Place.In(model.InCall|model.InStorage) || readsEtcd(w)) && w.Length() >= model.MinStandstill && r.Failure == "" {
				calls[w.Process.Number] = append(calls[w.Process.Number], model.Held{Interval: w.Interval, Wait: w})
			}
		}
	}
	logMissing := c.Logs(kube.Etcd) < len(c.Members())
	for _, ofOne := range calls {
		for stall := range model.Stalls(ofOne) {
			// Calls that began after the first show that the apiserver itself was running.
			if stall.Starts().Length() <= model.Together || anyMemberServed(c, model.Interval{Start: stall.Starts().Start, End: stall.End()}) {
				continue
			}
			if lacksLocalLog(c, stall[0].Wait.Process, model.Interval{Start: stall.End() - model.Slack, End: stall.End()}) {
				continue
			}
			for _, member := range c.Members() {
				if still, ok := silence(c, member, stall, logMissing); ok {
					frozen := Condition{Subject: Subject{Process: member}, Strength: FromSilence, Times: model.Track{still}}
					found = append(found, forCallers(frozen)...)
					frozen.Process, frozen.Places = member, model.Anywhere
					found = append(found, frozen)
				}
			}
		}
	}
	return found
}

// lacksLocalLog reports whether members run beside the apiservers, and no log of the one beside this apiserver covers v.
// kubeadm and RKE2 call only that member, so the silence of the others proves nothing.
func lacksLocalLog(c *model.Cluster, apiserver *model.Process, v model.Interval) bool {
	coversLocally := func(member *model.Process) bool { return member.Node == apiserver.Node && member.Covers(v) }
	hasAPIServer := func(member *model.Process) bool { return len(apiserversBeside(c, member)) > 0 }
	return apiserver.Node != "" && !slices.ContainsFunc(c.Members(), coversLocally) && slices.ContainsFunc(c.Members(), hasAPIServer)
}

// silence returns the time before a stall's end in which a member should have printed its calls, and did not.
func silence(c *model.Cluster, member *model.Process, stall model.Stall, logMissing bool) (still model.Interval, ok bool) {
	still = model.Interval{Start: stall.Starts().Start, End: stall.End()}
	before, _ := member.Marks(model.Interval{Start: still.End - model.Slack, End: still.End})
	if !member.Covers(model.Interval{Start: still.End - model.Slack, End: still.End}) || logMissing && !member.Serves {
		return still, false // with a log missing, the calls may have gone there
	}
	var last model.Mark
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	sawItBegin := last.Arrival && last.At > still.Start-model.Slack
	still.Start = max(still.Start, last.At)

	// A sync is slow too if its process is paused meanwhile, but a log that holds
	// nothing else may have been filtered down to that line.
	if !member.PrintsReads && len(c.EventsIn(kube.SlowFdatasync, still, nil)) > 0 {
		return still, false
	}
	missed := 0
	for _, w := range stall {
		if w.Start > last.At+model.Together && (member.PrintsWrites || readsEtcd(w.Wait)) {
			missed++
		}
	}
	return still, still.Length() >= model.MinStandstill && (missed >= missedByChance || missed > 0 && !logMissing && !sawItBegin)
}

// anyMemberServed reports whether a member logged a slow request that began during v.
func anyMemberServed(c *model.Cluster, v model.Interval) bool {
	return slices.ContainsFunc(c.Members(), func(p *model.Process) bool {
		_, marks := p.Marks(model.Interval{Start: v.Start + model.Together, End: v.End - model.Slack})
		return slices.ContainsFunc(marks, func(m model.Mark) bool { return m.Arrival })
	})
}

// readsEtcd reports whether w is a read, which every release of etcd logs if it is slow.
func readsEtcd(w *model.Wait) bool {
	return w.Place == model.InCall && w.Role != kube.StepTxn || w.Role == kube.StorageList
}
