package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// WALSync is a slow fdatasync, which etcd logs from 1 s on.
var WALSync = &Rule{
	ID: "wal-sync", Label: "slow WAL sync", Culprit: true, Stalls: true, Detect: detectSlowSyncs, Words: walSyncWords,
	Refine: func(w *Words, s *Summary) {
		if s.Requests < model.MinStall {
			w.Say("With so few requests behind it, an etcd that was paused during the sync would look the same.")
		}
		w.Say("etcd logged %s of up to %s.", text.Count(s.Lines, "slow fdatasync"), text.Duration(s.Longest))
	},
}

var walSyncWords = Words{
	Phrase: "a slow WAL sync", Of: "on",
	Title:  "Slow disk under etcd on %s: WAL syncs stalled",
	Detail: "No write commits while a sync runs, and reads queue behind the writes.",
	Next:   fasterDisk + " That has worked when " + walMetric + " has a p99 under 10 ms.",
}

var sharedStorageWords = Words{
	Phrase: walSyncWords.Phrase, Of: walSyncWords.Of, Title: walSyncWords.Title,
	Detail: "The syncs of several members stalled together, which suggests storage that they share.",
	Next:   "Find what those disks share (a host, an array, a pool or an IOPS limit), and give each member its own. Check " + walMetric + ".",
}

// A disk that took a second for one sync is taken to be behind the shorter waits around it, which
// no line explains: for afterOneSync, or for afterManySyncs if it has stalled more than once. A sole
// member is at fault for its other waits anyway, so its sync takes only the queue that it leaves.
const (
	afterOwnSync   = 2 * model.Second
	afterOneSync   = 30 * model.Second
	afterManySyncs = 5 * model.Minute
)

func detectSlowSyncs(c *model.Cluster) (found []Condition) {
	syncs, words := c.Events(kube.SlowFdatasync), &walSyncWords
	for i := 1; i < len(syncs); i++ {
		if a, b := syncs[i-1], syncs[i]; a.Process != b.Process && 2*a.Clip(b.Interval).Length() > max(a.Length(), b.Length()) {
			words = &sharedStorageWords
		}
	}
	for _, e := range c.EventsIn(kube.SlowFdatasync, c.Window, nil) {
		own := Condition{
			Subject: Subject{Process: e.Process}, Times: model.Track{e.Interval}, Evidence: []*model.Event{e}, Words: words,
			Process: e.Process, Places: model.InEtcd | model.InSync,
		}
		found = append(found, own)

		// It held up the waits of other processes if it released them, or if every write needs it.
		others := own
		others.Process, others.Places = nil, model.InRaft|model.InOpaque
		leads := c.TermAt(e.Start).Leader == e.Process
		if !leads && len(c.Members()) > 1 {
			others.Holds = func(w *model.Wait) bool {
				return w.EndsWith(e.Interval) || w.Process.Node != "" && w.Process.Node == e.Process.Node
			}
		}
		found = append(append(found, others), forCallers(others)...)

		// A leader that is stuck for long enough is replaced, and what was sent to it is lost.
		if elections := c.Elections(e.Widened(model.Second)); leads && len(elections) > 0 && elections[0].Stuck {
			others.Times, others.Whole = model.Track{{Start: e.Start, End: elections[0].Start + model.Slack}}, true
			others.Places |= model.ForEtcd
			found = append(found, others)
		}
	}
	if len(syncs) == 0 {
		return found
	}
	return append(found, betweenSyncs(c, words)...)
}

func betweenSyncs(c *model.Cluster, words *Words) (found []Condition) {
	otherwise := model.Union(model.Times(c.Events(kube.Defragmentation)), electionTimes(c))
	for _, a := range c.Away(c.Window) {
		otherwise.Add(model.Interval{Start: a.Start, End: a.End + reconnecting})
	}
	for _, p := range c.Members() {
		syncs, reach := c.EventsIn(kube.SlowFdatasync, model.Always, p), afterOneSync
		if c.Voters() == 1 {
			reach = afterOwnSync
		} else if len(syncs) > 1 {
			reach = afterManySyncs
		}
		var times model.Track
		for _, e := range syncs {
			times.Add(e.Widened(reach).Clip(c.Window))
		}
		affected := []*model.Process{p}
		if words == &sharedStorageWords || c.TermAt(c.Window.End).Leader == p {
			affected = c.Members()
		}
		if len(times) > 0 {
			found = append(found, onMembers(Condition{
				Subject: Subject{Process: p}, Strength: Correlated, Times: times.Without(otherwise),
				Evidence: []*model.Event{model.Longest(syncs)}, Words: words,
			}, affected...)...)
		}
	}
	return found
}
