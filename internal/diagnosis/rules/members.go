package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// This file has what the rules share that compare members.

const (
	// An episode of waits has no pause of episodeGap. It is judged together with the waits within nearby of it.
	episodeGap = model.Second
	nearby     = 15 * model.Second
)

// A comparison has the waits in etcd for which no line gives a reason.
type comparison struct {
	*model.Cluster
	// all is the time in which any member waited.
	all     model.Track
	members []memberWaits
}

type memberWaits struct {
	*model.Process
	// own is the time in which its lines show a fault of its own: late, or a slow store.
	waiting, late, own model.Track
}

func compare(c *model.Cluster) *comparison {
	result, known := &comparison{Cluster: c}, loggedStalls(c)
	for _, p := range c.Members() {
		m := memberWaits{Process: p, waiting: p.Waiting(model.InEtcd).Without(known)}
		if len(m.waiting) > 0 {
			m.late = model.Times(c.EventsIn(kube.LateHeartbeat, c.Window, p)).Without(known)
			m.own = model.Union(m.late, p.Waiting(model.InApply|model.InStore).Without(known))
		}
		result.members, result.all = append(result.members, m), model.Union(result.all, m.waiting)
	}
	return result
}

// loggedStalls returns the times for which a line says what held etcd up.
func loggedStalls(c *model.Cluster) model.Track {
	times := electionTimes(c)
	for _, kind := range [...]string{kube.SlowFdatasync, kube.Defragmentation} {
		for _, e := range c.EventsIn(kind, c.Window, nil) {
			times.Add(model.Interval{Start: e.Start, End: e.End + model.Together})
		}
	}
	return times
}

// episodes returns those in which the waits were not mostly beside a large read.
func (c *comparison) episodes() model.Track {
	return slices.DeleteFunc(c.all.Bridged(episodeGap), func(v model.Interval) bool { return 3*c.Reading.Overlap(v) >= c.all.Overlap(v) })
}

// ownTime sums the time in v in which each member showed a fault of its own.
func (c *comparison) ownTime(v model.Interval) (sum int64) {
	for _, m := range c.members {
		sum += m.own.Overlap(v)
	}
	return sum
}

// mostlyIn returns a test of whether at least half of a wait lies in some times, and is not etcd's
// reading of something large. A request with no steps passes, since any part of it can have been the wait.
func mostlyIn(times model.Track) func(*model.Wait) bool {
	return func(w *model.Wait) bool {
		reading := w.IsLargeRead() && w.Process.Stores()
		return w.Place == model.InRequest || !reading && 2*times.Overlap(w.Interval) >= w.Length()
	}
}

// onMembers returns a condition for the waits of each of those members that lie mostly in its times, and for their callers.
func onMembers(c Condition, members ...*model.Process) (found []Condition) {
	c.Places, c.Whole = model.InEtcd, true
	if c.Holds == nil {
		c.Holds = mostlyIn(c.Times)
	}
	for _, c.Process = range members {
		if len(c.Times) > 0 && len(c.Process.Logs) > 0 {
			found = append(found, withCallers(c)...)
		}
	}
	return found
}

// apiserversBeside returns the apiservers that run on a member's node, and so most likely call it.
func apiserversBeside(c *model.Cluster, member *model.Process) []*model.Process {
	return slices.DeleteFunc(slices.Clone(c.APIServers()), func(p *model.Process) bool { return p.Node == "" || p.Node != member.Node })
}
