package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// EtcdUnreachable is an apiserver that could connect to no member.
var EtcdUnreachable = &Rule{
	ID: "etcd-unreachable", Label: "etcd unreachable", Culprit: true, Stalls: true, Detect: detectOutages,
	Words: Words{
		Phrase: "failures to connect to etcd", Of: "from",
		Title:  "Outage: %s could not reach etcd",
		Detail: "A stopped etcd and a cut network look alike from there.",
		Next: "See whether etcd was running at that address: its log, its container's restarts, and the node's OOM kills. " +
			"If it was, check the network and any proxy between them.",
	},
	Refine: func(w *Words, s *Summary) {
		if s.Cluster.Logs(kube.Kine) > 0 {
			w.Title, w.Detail, w.Next = "Outage: %s could not reach kine", "", "Read kine's lines, and its database's log, for the same time."
		}
		w.Say("From %s, it failed %s to connect to %s.", s.Period, text.Count(s.Lines, "time"), text.List(s.Details))
		nameService(w, s)
	},
}

func detectOutages(c *model.Cluster) (found []Condition) {
	for _, o := range c.Outages() {
		found = append(found, duringOutage(o, o.APIServer, o.Refusals)...)
	}
	return found
}

// duringOutage returns the conditions of an outage. A short one, as at a start, is none unless a request hung in it.
func duringOutage(o *model.Outage, culprit *model.Process, evidence []*model.Event) []Condition {
	hung := Condition{
		Subject: Subject{Process: culprit}, Times: model.Track{o.Lasting()}, Evidence: evidence,
		Process: o.APIServer, Places: model.ForEtcd | model.InQueue | model.InGap, Whole: true,
		Holds: func(w *model.Wait) bool { return w.Length() >= model.Slack || w.Failure != "" },
	}
	outage := Condition{Subject: hung.Subject, Times: model.Track{o.Interval}, Evidence: evidence, Process: o.APIServer}
	outage.Outage = o.Length() >= model.MinOutage
	return []Condition{hung, outage}
}
