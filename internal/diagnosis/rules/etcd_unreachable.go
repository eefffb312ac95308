package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// EtcdUnreachable is an apiserver that could connect to no member, or a database under kine or dqlite that was closed or stopped.
var EtcdUnreachable = &Rule{
	ID: "etcd-unreachable", Label: "etcd unreachable", Culprit: true, Stalls: true, Detect: detectOutages, Refine: refineUnreachable,
	Words: Words{
		Phrase: "failures to connect to etcd", Of: "from",
		Title:  "%s could not reach etcd",
		Detail: "A stopped etcd and a cut network look alike from there.",
		Next: "See whether etcd runs at that address, with `crictl ps -a --name etcd` on its node. If it does not, add its log, which says why. " +
			"If it does, correct --etcd-servers, or open the way to it through any firewall or proxy.",
	},
}

var datastoreDownWords = Words{Phrase: "a datastore that was stopped or out of reach", Title: "The datastore was stopped or out of reach"}

// afterStop is how long requests can hang once their datastore has been stopped: the apiserver's own timeout.
const afterStop = model.Minute

func detectOutages(c *model.Cluster) (found []Condition) {
	for _, o := range c.Outages() {
		found = append(found, duringOutage(o, Subject{Process: o.APIServer}, o.Refusals)...)
	}
	down := []Condition{failedFor(kube.ReasonClosed)}
	for _, s := range episodes(c, c.EventsOf(kube.DatastoreFailed, kube.DatastoreStopped), retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, e.Kind == kube.DatastoreStopped || !isContention(e.Reason)
	}) {
		hung := s.around(model.Second, Logged, failing|model.InSQL, func(w *model.Wait) bool { return w.Request.Failure != "" && isSlowOrFailed(w) })
		failures := s.count
		for _, e := range s.lines {
			if e.Kind == kube.DatastoreStopped { // which can be planned, and harm nobody
				hung.Times.Add(model.Interval{Start: e.Start, End: e.Start + afterStop})
				failures--
			}
		}
		down = append(down, hung, s.condition(failures >= minPersistent || failures > 0 && failures < s.count))
	}
	for i := range down {
		down[i].Words = &datastoreDownWords
	}
	return append(found, down...)
}

// duringOutage returns the conditions of an outage. A short one, as at a start, is none unless a request hung in it.
func duringOutage(o *model.Outage, culprit Subject, evidence []*model.Event) []Condition {
	hung := Condition{
		Subject: culprit, Times: model.Track{o.Lasting()}, Evidence: evidence,
		Process: o.APIServer, Places: failing | model.InQueue, Whole: true, Holds: isSlowOrFailed,
	}
	outage := Condition{Subject: hung.Subject, Times: model.Track{o.Interval}, Evidence: evidence, Process: o.APIServer}
	outage.Outage = o.Length() >= model.MinOutage
	return []Condition{hung, outage}
}

func refineUnreachable(w *Words, s *Summary) {
	store := s.Cluster.Datastore()
	if store != "" || w.Phrase == datastoreDownWords.Phrase {
		w.Title, w.Detail = datastoreDownWords.Title, ""
		w.Next = "Start kine's database, or correct its address (--datastore-endpoint in k3s). Its own log says why it stopped."
	}
	if store == kube.DatastoreDqlite {
		w.Title = "The datastore, dqlite, was stopped or out of reach"
		w.Next = "Read why in `journalctl -u snap.microk8s.daemon-k8s-dqlite` and start it with `snap start microk8s.daemon-k8s-dqlite`. " +
			"With several nodes, most of them must be running."
	}
	if reasons := s.Reasons(kube.DatastoreFailed); len(reasons) > 0 {
		w.Say("Calls to its database failed%s.", reasons)
		w.Next = cmp.Or(datastoreFaults[reasons.Main()], w.Next)
	}
	if i := slices.IndexFunc(s.Cited, func(line Cited) bool { return line.Kind == kube.DatastoreStopped }); i >= 0 {
		w.Say("It was stopped at %s UTC.", time.Unix(0, s.Cited[i].Start).UTC().Format(time.DateTime))
	}
	if n := s.Count(kube.EtcdUnreachable) + s.Count(kube.CertificateRefused); n > 0 {
		w.Say("%s, the apiserver failed %s to connect to %s.", text.Capital(s.When), text.Count(n, "time"), s.Named(kube.EtcdUnreachable, kube.CertificateRefused))
	}
	nameService(w, s)
}

// datastoreFaults has the advice for a database that runs, and still fails.
var datastoreFaults = map[string]string{
	kube.ReasonDiskFull: "Free space on the database's disk, or make that disk larger.",
	kube.ReasonCorrupt:  "The database is damaged. Stop its server, copy its folder to a safe place, and restore a backup.",
}
