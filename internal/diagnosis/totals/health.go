package totals

import (
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// Health is the state of the control plane at its worst in the logs.
type Health string

// The values of Health.
const (
	Outage   Health = "outage"
	Degraded Health = "degraded"
	Healthy  Health = "healthy"
	// Unknown is for logs that could not have shown trouble.
	Unknown Health = "unknown"
)

// minWatched is how much time a log of slow requests alone must cover for its silence to mean anything.
const minWatched = 10 * model.Second

// stoppedAll reports whether a failure left the control plane unable to serve, or to write.
func (b *Builder) stoppedAll(cause *rules.Rule, t *causeTotal) bool {
	switch {
	case among(rules.NoQuorum, rules.NoSpace)(cause), cause == rules.Certificate && t.refusesEtcd():
		return len(t.outages) > 0
	case cause != rules.EtcdUnreachable && cause != rules.MemberDown:
		return false
	}
	together := t.outages
	for _, p := range b.cluster.APIServers() {
		together = together.And(model.Union(t.outagesOf[p], t.outagesOf[nil]))
	}
	return len(together) > 0
}

// healthOf says whether a finding stopped the control plane.
func (b *Builder) healthOf(found *Finding) Health {
	t, entries := b.causes[found.Cause], found.Effects
	if found.Cause == rules.Restart {
		entries = b.report.Timeline
	}
	// Trouble on one member of several leaves the others' clients served.
	everywhere := len(found.Subjects) == 0 || 2*len(found.Subjects) > len(b.cluster.Members()) || found.Cause == rules.QuorumSlow
	lostLease := slices.ContainsFunc(found.Effects, func(e Entry) bool { return e.Kind == kube.LeaseLost && e.Weight == Serious })
	switch {
	case b.stoppedAll(found.Cause, t),
		found.Cause.Stalls && everywhere && (lostLease || t.worst.Length() >= model.MinOutage && t.failed > 0),
		slices.ContainsFunc(entries, b.isOutage):
		return Outage
	}
	return Degraded
}

// isOutage reports whether an entry shows the control plane down: it has no other process to take the place of one that failed.
func (b *Builder) isOutage(e Entry) bool {
	switch {
	case e.Weight < Fatal:
		return false
	case e.Kind == kube.Alarm, e.Kind == kube.ApplyFailed:
		return true
	case e.First.Process.IsEtcd():
		return len(b.cluster.Members()) <= 1
	}
	return len(b.cluster.APIServers()) <= 1
}

// health judges the control plane by the findings, then by the timeline and the errors, and last by what the logs could have shown.
func (b *Builder) health(period model.Interval) (health Health, reason string) {
	r := &b.report
	worst, worstSymptom := worstEntry(r.Timeline, false), worstEntry(r.Timeline, true)
	down := slices.IndexFunc(r.Timeline, b.isOutage)
	switch {
	case len(r.Findings) > 0 && (r.Findings[0].Health == Outage || down < 0):
		first := &r.Findings[0]
		if reason = summary(first); !first.Cause.Culprit && len(first.Effects) == 0 && worst != nil && worst.Weight >= Trouble {
			reason += " " + r.sentenceOf(worst) // it can say more than a finding that names no culprit
		}
		return first.Health, reason
	case down >= 0:
		return Outage, r.sentenceOf(&r.Timeline[down])
	case worst != nil && worst.Weight >= Trouble:
		return Degraded, r.sentenceOf(worst)
	case b.errors.areMany(coveredTime(r.Coverage, period)):
		return Degraded, "The control plane logs many errors, of kinds that log2span does not know."
	}
	health, reason = b.silence(period)
	failure := slices.IndexFunc(r.Timeline, func(e Entry) bool { return IsTrouble(e.Kind) && e.harmful > 0 })
	switch {
	case worstSymptom != nil && worstSymptom.Weight >= Notable:
		reason += " " + r.sentenceOf(worstSymptom)
	case health == Unknown && failure >= 0: // too few lines to judge by, but they are all there is
		reason += " " + r.sentenceOf(&r.Timeline[failure])
	}
	return health, reason
}

// summary returns a finding's chain if it has a serious effect, and else its title.
func summary(f *Finding) string {
	if slices.ContainsFunc(f.Effects, func(e Entry) bool { return e.Weight >= Serious }) {
		return f.Chain
	}
	return f.Title + "."
}

// silence says what it means that the logs show no trouble.
func (b *Builder) silence(period model.Interval) (health Health, reason string) {
	r := &b.report
	var services []string
	for _, p := range b.cluster.Processes() {
		if p.InControlPlane() && p.Service != kube.Kine && p.ShowsRequests() && slices.ContainsFunc(p.Logs, func(l *model.Log) bool {
			seen := l.Clip(period).Length()
			return seen >= minWatched || seen >= 0 && l.HasAllRequests
		}) {
			services = withDetails(services, p.Service)
		}
	}
	switch {
	case len(r.Coverage) == 0:
		return Unknown, "These logs hold nothing to judge the control plane by."
	case !slices.ContainsFunc(r.Coverage, func(c Coverage) bool { return c.ShowsRequests }):
		return Unknown, "These logs cannot show whether requests were slow."
	case slices.ContainsFunc(b.cluster.Processes(), (*model.Process).NeverRan):
		return Unknown, "A member of etcd began to start, and its log does not show that it got any further."
	case len(services) == 0:
		return Unknown, "These logs cover too little time to show whether the control plane was well."
	case len(services) == 1 && services[0] == kube.Etcd && len(b.cluster.APIServers()) > 0:
		return Unknown, "etcd's logs show nothing that matters, but the apiserver's cannot show whether requests were slow."
	case len(services) == 1 && services[0] == kube.Etcd:
		return Healthy, "etcd's logs would show its stalls and failures, and show nothing that matters. They do not show the apiserver's."
	}
	return Healthy, "The logs would show slow and failed requests, and show nothing that matters."
}

// worstEntry returns the first of those that matter most, among the symptoms or among the others. It can return nil.
// A leader that hands over, as it does before a planned restart, is no trouble.
func worstEntry(entries []Entry, symptom bool) (worst *Entry) {
	for i := range entries {
		e := &entries[i]
		isPlanned := e.First.Term != nil && e.First.Term.Planned
		if e.Symptom == symptom && !e.Implied && !isPlanned && (worst == nil || e.Weight > worst.Weight) {
			worst = e
		}
	}
	return worst
}

// sentenceOf makes a sentence of an entry, with its date if the timeline has several.
func (r *Report) sentenceOf(e *Entry) string {
	layout := time.TimeOnly
	if !text.SameDay(r.Timeline[0].Time, r.Timeline[len(r.Timeline)-1].End) {
		layout = time.DateTime
	}
	return "At " + e.Time.Format(layout) + ", " + e.Text + "."
}

// coveredTime returns how much of a period some log covers.
func coveredTime(coverage []Coverage, period model.Interval) time.Duration {
	var times model.Track
	for _, c := range coverage {
		times.Add(model.Interval{Start: c.Start.UnixNano(), End: c.End.UnixNano()})
	}
	return time.Duration(times.Overlap(period))
}
