package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// APFQueue is the wait for a seat in priority and fairness. Its subject is the client that filled that apiserver's queue.
var APFQueue = &Rule{
	ID: "apf-queue", Label: "queued by APF", Culprit: true, Detect: detectQueues,
	Words: Words{
		Phrase: "the queue of priority and fairness", Of: "behind",
		Title:  "Requests queued in priority and fairness, behind those of %s",
		Detail: "Their priority level had no free seat.",
		Next:   "Give that client a FlowSchema of its own, or lower its rate. " + queueMetrics,
	},
	Refine: func(w *Words, s *Summary) {
		if s.Subjects != "" {
			w.Say("%s made %d of them.", s.Subject, s.Own)
			return
		}
		w.Title, w.Next = "Requests queued in priority and fairness", queueAdvice+queueMetrics
		w.Say("No one client made most of them, so these logs cannot tell who filled it.")
	},
}

const (
	queueAdvice  = "Raise the level's nominalConcurrencyShares or, if the apiserver has CPU to spare, --max-requests-inflight. "
	queueMetrics = "To see which level is full, run `kubectl get --raw /debug/api_priority_and_fairness/dump_priority_levels`."
	// A client has filled a queue if it made half of the requests in it, and at least this many.
	minFlood = 10
	// queueGap is the longest pause within one episode of queueing.
	queueGap = 10 * model.Second
)

func detectQueues(c *model.Cluster) []Condition {
	found := in(model.InQueue)
	for _, p := range c.APIServers() {
		for _, episode := range p.Waiting(model.InQueue).Bridged(queueGap) {
			client := queueFiller(c, p, episode)
			if client != "" {
				found = append(found, Condition{Subject: Subject{Name: client}, Times: model.Track{episode}, Process: p, Places: model.InQueue, Whole: true})
			}
			// A queue that is full turns the rest away.
			found = append(found, Condition{Subject: Subject{Name: client}, Times: model.Track{episode}, Process: p, Places: model.AtOnce, Holds: func(w *model.Wait) bool {
				return w.Request.Rejected() && w.Request.Reason == ""
			}})
		}
	}
	return found
}

func queueFiller(c *model.Cluster, p *model.Process, episode model.Interval) (client string) {
	queued, all := map[string]int{}, 0
	for _, r := range c.Requests {
		if r.Process() == p && r.Touches(episode) && slices.ContainsFunc(r.Waits, func(w model.Wait) bool { return w.Place == model.InQueue }) {
			all++
			if queued[r.Client]++; queued[r.Client] > queued[client] {
				client = r.Client
			}
		}
	}
	if queued[client] < minFlood || 2*queued[client] < all {
		return ""
	}
	return client
}
