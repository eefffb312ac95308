package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// entryWordings has each kind's sentence, with $S for its subject, $O for the other party, $B for who saw it
// and $D for its details. weight decides which entries a short report keeps.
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
	kube.EtcdUnreachable:   {"apiserver $S cannot connect to etcd at $D", 3},
	kube.LateHeartbeat:     {"the leader $S sends heartbeats late", 2},
	kube.Defragmentation:   {"$S is defragmented", 2},
	kube.ClockDrift:        {"the clock of $S is over 1 s ahead of $O's, or a reply was delayed", 2},
	kube.EtcdCallFailed:    {"calls to etcd fail in apiserver $S: $D", 2},
	kube.WebhookFailed:     {"calls to the webhook $S fail, $D", 2},
	kube.RequestFailed:     {"requests fail at once in apiserver $S: $D", 2},
	kube.RequestRejected:   {"apiserver $S rejects requests with 429, of $D", 1},
	kube.APIServerStopped:  {"apiserver $S shuts down", 2},
	kube.APIServerStarted:  {"apiserver $S starts", 1},
	kube.MemberStarted:     {"etcd on $S starts", 1},
	kube.LeaderKnown:       {"$S leads", 1},
	kube.ProbeFailed:       {"health checks fail in apiserver $S", 0},
}

func wordEntry(e *analysis.Entry) string {
	sentence := entryWordings[e.Kind].sentence
	if e.Subject == e.Service {
		sentence = strings.Replace(sentence, "apiserver $S", "$S", 1)
	}
	switch {
	case e.Kind == kube.MemberReachable:
		sentence += ", after " + text.Duration(e.Longest)
	case e.Restart:
		sentence += " again"
	case e.Planned:
		sentence += ", by a planned transfer" + ifKnown(e.Other, " from $O")
	case e.Lost:
		sentence += ", after " + cmp.Or(ifKnown(e.Other, "$O"), "the last one") + " was lost"
	case e.Kind == kube.LeaderChanged:
		sentence += ifKnown(e.Other, ", in place of $O")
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
	return strings.NewReplacer("$S", e.Subject, "$O", e.Other, "$B", list(e.SeenBy), "$D", list(e.Details)).Replace(sentence)
}

// Weight says how much an entry matters, from 0 to 4. From 2 on it is trouble.
func Weight(e analysis.Entry) int {
	if e.Service != kube.Etcd && e.Service != kube.APIServer {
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
	slices.SortStableFunc(largest, func(a, b analysis.Incident) int { return cmp.Compare(b.Time, a.Time) })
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

func wordIncident(in analysis.Incident) string {
	cause := in.Cause.Label() + ifKnown(in.Subject, " ("+in.Subject+")")
	return fmt.Sprintf("%s%s in %s on %s: %s; up to %s, trace %s", text.Count(in.Requests, "slow request"), failures(in.Failed),
		text.Duration(in.End.Sub(in.Start)), list(in.Sources), cause, text.Duration(in.Max), in.Members[0].TraceID[:shortID])
}

// led says when a member led, or returns "".
func (d *Document) led(name, layout string) string {
	var periods []string
	for i, e := range d.Leaders {
		if e.Subject != name || i > 0 && d.Leaders[i-1].Subject == name {
			continue
		}
		words := ""
		if e.Kind == kube.LeaderChanged {
			words = " from " + e.Time.Format(layout)
		}
		if next := slices.IndexFunc(d.Leaders[i:], func(e analysis.Entry) bool { return e.Subject != name }); next > 0 {
			words += " to " + d.Leaders[i+next].Time.Format(layout)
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
		if !sameDay(c.Start, d.Coverage[0].Start) || !sameDay(c.End, c.Start) {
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
