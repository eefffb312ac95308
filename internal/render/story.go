package render

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// entryWordings has each kind's sentence. weight decides which entries a short report keeps. In a sentence,
// $S is the subject, $A the subject as an apiserver, $O the other member, $B who saw it and $D the details.
var entryWordings = map[string]struct {
	sentence string
	weight   int
}{
	kube.LeaderChanged:     {"$S becomes leader", 3},
	kube.MemberUnreachable: {"$S goes away: no contact from $B", 3},
	kube.MemberReachable:   {"$S is back", 3},
	kube.MemberStopped:     {"etcd on $S is told to stop", 3},
	kube.QuorumLost:        {"$S steps down as leader: it hears from too few members", 3},
	kube.Alarm:             {"etcd has the alarm $S, and refuses writes", 4},
	kube.AlarmDisarmed:     {"the alarm $S is disarmed", 3},
	kube.SlowFdatasync:     {"slow fdatasync on $S", 3},
	kube.EtcdUnreachable:   {"$A cannot connect to etcd at $D", 3},
	kube.LateHeartbeat:     {"the leader $S sends heartbeats late", 2},
	kube.Defragmentation:   {"$S is defragmented", 2},
	kube.ClockDrift:        {"the clock of $S is over 1 s ahead of $O's, or a reply was delayed", 2},
	kube.EtcdCallFailed:    {"calls to etcd fail in $A: $D", 2},
	kube.WebhookFailed:     {"calls to the webhook $S fail, $D", 2},
	kube.RequestFailed:     {"requests fail at once in $A: $D", 2},
	kube.RequestRejected:   {"$A rejects requests with 429, of $D", 1},
	kube.APIServerStopped:  {"$A shuts down", 2},
	kube.APIServerStarted:  {"$A starts", 1},
	kube.MemberStarted:     {"etcd on $S starts", 1},
	kube.LeaderKnown:       {"$S leads", 1},
	kube.ProbeFailed:       {"health checks fail in $A", 0},
}

func wordEntry(e *totals.Entry) string {
	first, subject := e.First, e.About.String()
	sentence := os.Expand(cmp.Or(entryWordings[e.Kind].sentence, e.Kind), func(letter string) string {
		switch {
		case letter == "A" && subject != first.Process.Service:
			return "apiserver " + subject
		case letter == "O":
			return first.Member.Name()
		case letter == "B":
			return text.List(totals.Names(first.Absence.MissedBy))
		case letter == "D":
			return text.List(e.Details)
		}
		return subject
	})
	switch {
	case e.Kind == kube.LeaderChanged:
		sentence += howItChanged(first.Term)
	case e.Kind == kube.MemberReachable:
		sentence += ", after " + text.Duration(time.Duration(first.End-first.Absence.Start))
	case first.Restart:
		sentence += " again"
	case e.Longest >= 100*time.Millisecond && e.Count > 1:
		sentence += ", up to " + text.Duration(e.Longest)
	case e.Longest >= 100*time.Millisecond:
		sentence += ", " + text.Duration(e.Longest)
	}
	switch {
	case e.Term > 0:
		sentence += fmt.Sprintf(" (term %d)", e.Term)
	case e.Count > 1:
		sentence += fmt.Sprintf(" (%d times in %s)", e.Count, text.Duration(e.End.Sub(e.Time)))
	}
	return sentence
}

func howItChanged(t *model.Term) string {
	switch before := t.Previous.Name(); {
	case t.Planned:
		return ", by a planned transfer" + ifKnown(before, " from "+before)
	case t.Stuck:
		return ", while " + before + " was stuck in a sync"
	case t.Lost:
		return ", after " + cmp.Or(before, "the last one") + " was lost"
	default:
		return ifKnown(before, ", in place of "+before)
	}
}

// Weight says how much an entry matters, from 0 to 4. From 2 on it is trouble.
func Weight(e totals.Entry) int {
	if p := e.First.Process; !p.Stores() && p.Service != kube.APIServer {
		return 0 // an extension server's
	}
	return entryWordings[e.Kind].weight
}

func ifKnown(name, words string) string {
	if name == "" {
		return ""
	}
	return words
}

// A beat is one line of the story: an entry of the timeline, or an incident.
type beat struct {
	at         time.Time
	text       string
	isIncident bool
	weight     int
}

// story returns the n beats that matter most, in the order of time, and how many there are.
func (d *Document) story(n int) (beats []beat, all int) {
	near := func(from, to time.Time) bool {
		const margin = 2 * time.Minute
		return len(d.Findings) > 0 && to.After(d.Findings[0].Start.Add(-margin)) && from.Before(d.Findings[0].End.Add(margin))
	}
	for _, e := range d.Timeline {
		b := beat{at: e.Time, text: e.Text, weight: 2 * Weight(e)}
		if near(e.Time, e.End) {
			b.weight++
		}
		beats = append(beats, b)
	}
	largest := slices.Clone(d.Incidents)
	slices.SortStableFunc(largest, func(a, b totals.Incident) int { return cmp.Compare(b.Time, a.Time) })
	for i, in := range largest {
		b := beat{at: in.Start, text: wordIncident(in), isIncident: true, weight: 5}
		if i <= n/4 {
			b.weight = 10
		}
		beats = append(beats, b)
	}
	all = len(beats) + d.TimelineOmitted + d.IncidentCount - len(d.Incidents)
	slices.SortStableFunc(beats, func(a, b beat) int { return cmp.Compare(b.weight, a.weight) })
	beats = beats[:min(n, len(beats))]
	slices.SortStableFunc(beats, func(a, b beat) int { return a.at.Compare(b.at) })
	return beats, all
}

// shortID is as much of a trace ID as the text shows of an incident. "show --trace" takes that.
const shortID = 12

func wordIncident(in totals.Incident) string {
	cause := in.Cause.Label + ifKnown(in.Subject, " ("+in.Subject+")")
	return fmt.Sprintf("%s%s in %s on %s: %s; up to %s, trace %s", text.Count(in.Requests, "slow request"), text.Failures(in.Failed),
		text.Duration(in.End.Sub(in.Start)), text.List(in.Sources), cause, text.Duration(in.Max), in.Members[0].TraceID[:shortID])
}

// led says when a member led, or returns "".
func (d *Document) led(name, layout string) string {
	var periods []string
	terms := d.Report.Cluster.Terms
	at := func(t *model.Term) string { return time.Unix(0, t.Start).UTC().Format(layout) }
	for i, t := range terms {
		if t.Event == nil || t.Leader.Name() != name || i > 0 && terms[i-1].Leader == t.Leader {
			continue
		}
		words := ""
		if t.Changed {
			words = " from " + at(t)
		}
		if next := slices.IndexFunc(terms[i:], func(other *model.Term) bool { return other.Leader != t.Leader }); next > 0 {
			words += " to " + at(terms[i+next])
		}
		periods = append(periods, words)
	}
	switch len(periods) {
	case 0:
		return ""
	case 1:
		return "led" + periods[0]
	}
	return fmt.Sprintf("led %d times", len(periods))
}

// clock returns the layout of a time in this report, which has the date only if there are several.
func (d *Document) clock() string {
	for _, c := range d.Coverage {
		if !text.SameDay(c.Start, d.Coverage[0].Start) || !text.SameDay(c.End, c.Start) {
			return "01-02 " + time.TimeOnly
		}
	}
	return time.TimeOnly
}

// cluster returns a row for each member and apiserver, after a heading.
func (d *Document) cluster() [][]string {
	layout := d.clock()
	rows := [][]string{{"Cluster", "", "version", "log covers", ""}}
	for _, c := range d.Coverage {
		remark := ""
		if c.Service == kube.Etcd {
			remark = d.led(c.Name, layout)
		} else if !c.ShowsRequests {
			remark = "shows no requests"
		}
		version, _, _ := strings.Cut(strings.TrimPrefix(c.Version, "v"), "+")
		rows = append(rows, []string{strings.TrimPrefix(c.Service, "kube-"), c.Name, version, c.Start.Format(layout) + " to " + c.End.Format(layout), remark})
	}
	for _, name := range d.MissingLogs {
		rows = append(rows, []string{kube.Etcd, name, "", "no log", d.led(name, layout)})
	}
	return rows
}
