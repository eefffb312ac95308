package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// This file has what the rules share that begin from the lines of a failure.

const (
	// retryGap is the longest pause within one failure. Most of what fails is tried again within a minute.
	retryGap = 90 * model.Second
	// minPersistent is the number of lines from which a failure is more than one unlucky call.
	minPersistent = 3
	// startup is how long after its first line an apiserver can still be filling its caches.
	startup = 30 * model.Second

	// failing is where a request can have spent its time when all that it shows is its failure.
	failing = model.ForEtcd | model.InGap | model.AtOnce
)

// An episode is lines of one failure, with no long pause between them.
type episode struct {
	model.Interval
	subject Subject
	lines   []*model.Event
	// count includes their repeats.
	count int
}

// episodes groups lines, and returns the groups that touch the window. Lines for which subject returns false are left out.
func episodes(c *model.Cluster, lines []*model.Event, gap int64, subject func(*model.Event) (Subject, bool)) (found []episode) {
	latest := map[Subject]int{}
	for _, e := range lines {
		if e.End < c.Window.Start-gap { // in a long failure, most are
			continue
		}
		who, ok := subject(e)
		if !ok {
			continue
		}
		i, known := latest[who]
		if !known || e.Start > found[i].End+gap {
			i, found = len(found), append(found, episode{subject: who})
			latest[who] = i
		}
		s := &found[i]
		s.Interval, s.lines, s.count = s.Hull(instant(e)), append(s.lines, e), s.count+e.Count
	}
	return slices.DeleteFunc(found, func(s episode) bool { return !s.Touches(c.Window) })
}

// instant returns the time of a line, which is never empty.
func instant(e *model.Event) model.Interval {
	return model.Interval{Start: e.Start, End: max(e.End, e.Start+1)}
}

// condition returns what the lines state. It is a finding if outage is true, and holds nothing up.
func (s episode) condition(outage bool) Condition {
	return Condition{Subject: s.subject, Times: model.Track{s.Interval}, Evidence: s.lines, Outage: outage}
}

// around returns the condition for the waits in those places that come within margin of the lines, and that holds accepts.
func (s episode) around(margin int64, strength Strength, places model.Place, holds func(*model.Wait) bool) Condition {
	return Condition{
		Subject: s.subject, Strength: strength, Times: model.Track{s.Widened(margin)}, Evidence: s.lines, Places: places, Whole: true, Holds: holds,
	}
}

// ending returns the condition for the requests that end together with one of the lines, in the process that logged it.
// An error is logged as its request ends, but names none.
func (s episode) ending(places model.Place, holds func(*model.Wait) bool) Condition {
	return s.around(model.Together, Logged, places, func(w *model.Wait) bool {
		end := model.Interval{Start: w.Request.End, End: w.Request.End}.Widened(model.Together)
		if w.Place == model.AtOnce {
			end.Start = w.Start - model.Together
		}
		return holds(w) && slices.ContainsFunc(s.lines, func(e *model.Event) bool { return e.Process == w.Process && e.Touches(end) })
	})
}

// failedFor returns the condition for the requests whose own error gives one of those reasons.
func failedFor(reasons ...string) Condition {
	return Condition{Times: always, Places: failing, Holds: func(w *model.Wait) bool { return slices.Contains(reasons, w.Request.Reason) }}
}

// isSlowOrFailed reports whether a wait is long, or its request failed. A 429 is an answer of priority and fairness, unless it says otherwise.
func isSlowOrFailed(w *model.Wait) bool {
	r := w.Request
	return w.Length() >= model.Slack && w.Place != model.AtOnce || r.Failure != "" && (!r.Rejected() || r.Reason != "")
}

// startups returns the times in which an apiserver had just started.
func startups(c *model.Cluster, p *model.Process) (times model.Track) {
	for _, e := range c.EventsIn(kube.APIServerStarted, model.Always, p) {
		times.Add(model.Interval{Start: e.Start, End: e.Start + startup})
	}
	return times
}

// waitingOf returns the times at which a request of any of the processes waited in one of those places.
func waitingOf(processes []*model.Process, places model.Place) (times model.Track) {
	for _, p := range processes {
		times = model.Union(times, p.Waiting(places))
	}
	return times
}

// storesBusy returns the times at which a request waited in etcd or kine.
func storesBusy(c *model.Cluster) model.Track {
	return waitingOf(stores(c), model.InEtcd|model.InSync|model.InSQL)
}

// byProcess is the subject of a line that is about the process that logged it.
func byProcess(e *model.Event) (Subject, bool) { return Subject{Process: e.Process}, true }

// nobody is the subject of lines that name none.
func nobody(*model.Event) (Subject, bool) { return Subject{}, true }
