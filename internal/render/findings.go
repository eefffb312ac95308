package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// A worder fills in the text of one finding.
type worder struct {
	*analysis.Finding
	report    *analysis.Report
	sentences []string
}

func (w *worder) say(format string, args ...any) {
	w.sentences = append(w.sentences, fmt.Sprintf(format, args...))
}

func word(r *analysis.Report, f *analysis.Finding) {
	w, general := &worder{Finding: f, report: r}, wordings[f.Cause]
	f.Title, f.Next = strings.Replace(general.title, "%s", w.subject(), 1), general.next
	for _, o := range f.Outages[:min(len(f.Outages), 3)] {
		w.say("From %s, %s failed %s to connect to %s.", period(o.Start, o.End), o.APIServer, text.Count(o.Refusals, "time"), list(o.Addresses))
	}
	w.harm()
	if w.particulars() && general.detail != "" {
		w.say("%s", general.detail)
	}
	if !f.Cause.NamesCulprit() && f.Cause.Shared() && f.Time > 0 && 3*f.BesideRead >= f.Time {
		w.say("A large read was running during %s of this time, and may be behind it.", text.Percent(float64(f.BesideRead)/float64(f.Time)))
	}
	if gap := wordGap(f.Gap); gap != "" {
		w.say("%s.", gap)
	}
	f.Detail = strings.Join(w.sentences, " ")
}

// subject returns the main subject, as a title names it.
func (w *worder) subject() string {
	if len(w.Subjects) == 0 {
		return "(not named)"
	}
	first := w.Subjects[0]
	name := first.Name
	switch w.Cause {
	case analysis.LargeRead, analysis.SlowList, analysis.Response:
		if w.Collection != "" && w.Collection != name {
			name = w.Collection + " by " + name
		}
	case analysis.Paused, analysis.EtcdUnreachable:
		if name != w.Service {
			name = w.Service + " on " + name
		}
	}
	var all time.Duration
	for _, s := range w.Subjects {
		all += s.Time
	}
	if 10*first.Time < 8*all {
		name += " (" + text.Percent(float64(first.Time)/float64(all)) + " of it) and others"
	}
	return name
}

func (w *worder) harm() {
	if w.Requests > 0 {
		w.say("This held up %s%s for up to %s.", text.Count(w.Requests, "request"), failures(w.Failed), text.Duration(w.Longest))
	}
	if w.Stalls == 0 {
		return
	}
	which, layout := "One stall", "15:04:05.000"
	if !sameDay(w.report.Start, w.report.End) {
		layout = time.DateOnly + " " + layout
	}
	if w.Stalls > 1 {
		which = fmt.Sprintf("The longest of %d stalls", w.Stalls)
	}
	w.say("%s lasted %s and released %d at once at %s.", which, text.Duration(w.WorstStall.Length), w.WorstStall.Requests, w.WorstStall.End.Format(layout))
}

// particulars adds what these logs say of the cause. It reports whether its general detail applies.
func (w *worder) particulars() bool {
	r, first := w.report, ""
	if len(w.Subjects) > 0 {
		first = w.Subjects[0].Name
	}
	switch w.Cause {
	case analysis.EtcdUnreachable:
		if r.Logs(kube.Kine) > 0 {
			w.Title, w.Next = strings.Replace(w.Title, "reach etcd", "reach kine", 1), "Read kine's lines, and its database's log, for the same time."
			return false
		}
	case analysis.MemberSlow:
		switch {
		case r.SingleMember:
			w.say("It is the only member, so it has no network to wait for.")
		case w.Led:
			w.say("It led, so the other members waited for it too.")
		case w.Followed:
			w.say("It was a follower, so only its own clients waited.")
		}
	case analysis.LeaderChange:
		if first != "" {
			w.Title = "etcd changed leader, away from " + w.subject()
		}
	case analysis.WALSync:
		if syncs := eventCount(r, "slow fdatasync"); syncs.Count > 0 { // a filter can have left them all out
			w.say("etcd logged %s of up to %s.", text.Count(syncs.Count, "slow fdatasync"), text.Duration(syncs.Longest))
		}
		if w.Requests < analysis.MinStall {
			w.say("With so few requests behind it, an etcd that was paused during the sync would look the same.")
		}
	case analysis.LargeRead, analysis.Response:
		if w.Read.Large() {
			w.say("The largest had %s.", size(w.Read))
		}
		if w.Cause == analysis.Response && w.LargeList {
			w.Title = strings.Replace(w.Title, "writing", "writing for large lists", 1)
		}
		if w.Cause == analysis.LargeRead && r.Logs(kube.APIServer) == 0 {
			w.Next = "Add the apiserver's log or its audit log, which name the client. " + w.Next
		}
	case analysis.APFQueue:
		if first == "" {
			w.say("No one client made most of them, so these logs cannot tell who filled it.")
			w.Next = "Add the other apiservers' audit logs. " + strings.SplitN(w.Next, ". ", 2)[1]
		} else {
			w.Title += ", behind those of " + first
			w.say("%s made %d of them.", first, w.Subjects[0].Requests)
		}
	case analysis.Webhook:
		if w.TimedOut > 0 {
			w.Title = strings.Replace(w.Title, "Slow", "Slow or timed-out", 1)
			w.say("%s timed out: it ended unanswered, at a whole number of seconds.", text.Count(w.TimedOut, "call"))
		}
	case analysis.Raft, analysis.Backend, analysis.EtcdNoSteps, analysis.Defragmentation, analysis.Compaction, analysis.FrozenEtcd:
		if r.Logs(kube.Etcd) > 1 && first != "" {
			w.say("The member most affected is %s.", first)
		}
		if w.Cause == analysis.Backend && w.Step != "" {
			w.say(`The largest part is in "%s".`, w.Step)
		}
		if r.SingleMember && (w.Cause == analysis.Raft || w.Cause == analysis.EtcdNoSteps) {
			w.say("With one member that is its disk or CPU, and the log cannot tell which.")
			w.Next = wordings[analysis.MemberSlow].next
			return false
		}
	case analysis.EtcdWait:
		w.etcdWait()
	}
	return true
}

func (w *worder) etcdWait() {
	r := w.report
	if w.Stalls > 0 && 3*w.Released >= w.Requests {
		w.Title += ", which stalled and then answered many calls at once"
	}
	switch {
	case r.Logs(kube.Etcd) == 0 && r.Logs(kube.Kine) > 0:
		w.Title, w.Next = strings.Replace(w.Title, "etcd", "kine", 1), wordings[analysis.SlowSQL].next
		w.say("kine prints a statement only from 1 s on, so its log cannot tell why.")
	case r.Logs(kube.Etcd) == 0:
		w.say("The apiserver's log alone cannot tell a slow disk from the network, an election or a frozen etcd.")
		w.Next = "Where you run etcd yourself, add its log for this time. " + w.Next
	case r.ClocksDisagree:
		w.say("etcd's log seems to be in another time zone, so it could not be matched.")
		w.Next = "Give the apiserver's zone with --timezone. " + w.Next
	default:
		w.say("The etcd logs given do not show this time, so they cannot tell why. The calls may have timed out, " +
			"gone to a member whose log is missing, or been held up in the network or in a paused apiserver.")
	}
}

// wordGap says whose logs do not cover some time, or returns "".
func wordGap(g analysis.Gap) string {
	var parts []string
	if g.APIServers {
		parts = append(parts, "no kube-apiserver log covers this time")
	}
	if len(g.Members) > 0 {
		parts = append(parts, "no log of etcd on "+list(g.Members)+" covers it")
	}
	if said := strings.Join(parts, ", and "); said != "" {
		return strings.ToUpper(said[:1]) + said[1:]
	}
	return ""
}

func failures(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d failed)", n)
}

// list returns "a, b and c", with at most four names.
func list(names []string) string {
	const most = 4
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), n-most+1)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

func size(z analysis.Size) string {
	var parts []string
	if z.Keys > 0 {
		parts = append(parts, text.Count(z.Keys, "object"))
	}
	if z.Bytes > 0 {
		parts = append(parts, text.Bytes(z.Bytes))
	}
	return list(parts)
}

func eventCount(r *analysis.Report, name string) analysis.EventCount {
	for _, count := range r.Events {
		if count.Name == name {
			return count
		}
	}
	return analysis.EventCount{}
}

// wordAll fills in all the text of a report.
func wordAll(r *analysis.Report) {
	for i := range r.Timeline {
		r.Timeline[i].Text = wordEntry(&r.Timeline[i])
	}
	for i := range r.Findings {
		word(r, &r.Findings[i])
		wordEvidence(r.Findings[i].Evidence)
	}
	for _, incident := range r.Incidents {
		wordEvidence(incident.Members)
	}
	r.Notes = notes(r)
}

// wordEvidence says what each cited line says. No figure in it is the analysis's own.
func wordEvidence(all []analysis.Evidence) {
	for i := range all {
		e := &all[i]
		switch {
		case e.Entry != nil:
			e.Text = wordEntry(e.Entry)
			continue
		case e.Term != "":
			e.Text = strings.Join(strings.Fields(e.Member+" "+e.Name+" "+e.Leader), " ") + " at term " + e.Term
			continue
		case e.Joined && e.Name != e.Request:
			e.Text = "for " + e.Request + ", "
		}
		e.Text += e.Name + " took " + text.Duration(e.Took)
		switch in := text.Duration(e.StepTime); {
		case e.Step == analysis.GapName && e.StepTime < e.Took:
			e.Text += ", " + in + " of it in no printed step"
		case e.Step == analysis.GapName:
		case e.Webhook != "":
			e.Text += ", " + in + " of it in " + e.Webhook
		case e.Step != "" && e.Step != e.Name:
			e.Text += fmt.Sprintf(`, %s of it in "%s"`, in, e.Step)
		}
		if e.Read.Large() {
			e.Text += ", for " + size(e.Read)
		}
		if e.Failure != "" {
			e.Text += ", and failed: " + e.Failure
		}
	}
}
