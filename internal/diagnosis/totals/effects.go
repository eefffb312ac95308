package totals

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

const (
	maxEffects = 20
	// A chain tells of that many kinds of effect, the worst.
	maxClauses = 3
	// early allows for an effect that is logged before the first line of its cause, as a timeout is before a refusal to connect.
	early = 2 * model.Second
)

// An effectRow says when an entry followed from a cause: in the time of length
// "within" before the entry's first line, the cause must have gone on for at least "needs".
type effectRow struct {
	of            func(*rules.Rule) bool
	within, needs int64
	// who and did are the entry's clause in a chain, as templates for [fill].
	who, did string
}

// A controller gives up its lease after trying for 10 s. A cause that lasts half of that can be why.
const leaseNeeds = 5 * model.Second

var effectRows = map[string]effectRow{
	kube.LeaderChanged:   {unseatsLeader, 5 * model.Second, 500 * model.Millisecond, "$S", "took over as leader"},
	kube.QuorumLost:      {unseatsLeader, 5 * model.Second, 500 * model.Millisecond, "$S", "stepped down as leader"},
	kube.EtcdCallFailed:  {stopsStorage, 10 * model.Second, 500 * model.Millisecond, "calls to etcd", "failed"},
	kube.RequestTimedOut: {holdsRequests, model.Minute, 2 * model.Second, "requests", "timed out"},
	kube.RequestFailed:   {failsRequests, 2 * model.Second, 1, "requests", "failed"},
	kube.LeaseLost:       {costsLease, 20 * model.Second, leaseNeeds, "$S", "lost [its lease|their leases]"},
	kube.FatalExit:       {holdsRequests, 30 * model.Second, leaseNeeds, "$P", "exited"},
	kube.ProcessExited:   {holdsRequests, 30 * model.Second, leaseNeeds, "$S", "exited"},

	kube.APIServerStarted: {stopsStorage, model.Minute, leaseNeeds, "$P", "kept restarting"},
	kube.MemberStarted:    {among(rules.NoQuorum), 2 * model.Minute, leaseNeeds, "etcd on $S", "kept restarting"},
	kube.SnapshotReceived: {among(rules.MemberDown), 5 * model.Minute, model.Second, "$S", "needed a snapshot"},
}

// ownReasons for an exit are no effect of anything that went on beside it.
var ownReasons = []string{kube.ReasonPortInUse, kube.ReasonNoMemory, kube.ReasonDiskFull, kube.ReasonCorrupt, kube.ReasonRemoved, kube.ReasonNoFile}

// openings begin the chain of a cause, in place of its title. $S is its subjects, $L its longest line and $T the time for which it failed.
var openings = map[*rules.Rule]string{
	rules.WALSync:         "{The disk of $S stalled for $L}",
	rules.Defragmentation: "{The defragmentation of $S took $L}",
	rules.LeaderChange:    "etcd changed leader",
	rules.FrozenEtcd:      "etcd stood still",
	rules.NoSpace:         "etcd was over its quota",
	rules.EtcdUnreachable: "The apiserver could not reach its datastore{ for $T}",
	rules.EtcdWait:        "The apiserver waited for etcd",
}

func among(causes ...*rules.Rule) func(*rules.Rule) bool {
	return func(r *rules.Rule) bool { return slices.Contains(causes, r) }
}

func unseatsLeader(r *rules.Rule) bool {
	return among(rules.WALSync, rules.FrozenEtcd, rules.MemberDown, rules.Defragmentation, rules.MemberSlow, rules.PausedProcess)(r)
}

func stopsStorage(r *rules.Rule) bool {
	return r.Stalls && r != rules.Restart || among(rules.NoQuorum, rules.NoSpace, rules.Certificate)(r)
}

func holdsRequests(r *rules.Rule) bool {
	return stopsStorage(r) || among(rules.APFQueue, rules.Overload, rules.Auth, rules.KMS)(r)
}

func costsLease(r *rules.Rule) bool { return holdsRequests(r) || r == rules.Restart }

func failsRequests(r *rules.Rule) bool {
	return among(rules.NoQuorum, rules.NoSpace, rules.EtcdUnreachable, rules.AggregatedAPI, rules.ConversionWebhook, rules.Auth, rules.KMS)(r)
}

// canFollow reports whether an entry is of a sort that something else brings about.
func canFollow(e *Entry) bool {
	switch {
	case e.Implied, e.Weight == Routine, slices.Contains(ownReasons, e.First.Reason):
		return false
	case e.First.IsStart():
		return e.Weight == Fatal
	}
	return e.First.Term == nil || !e.First.Term.Planned
}

// addEffects gives each entry to the finding that it followed from, if there is one.
func (b *Builder) addEffects() {
	r := &b.report
	for _, e := range r.Timeline {
		row, isEffect := effectRows[e.Kind]
		if !isEffect || !canFollow(&e) {
			continue
		}
		before := model.Interval{Start: e.interval().Start - row.within, End: e.interval().Start + early}
		if e.Count >= minLoop && kinds[e.Kind].is(loops) {
			before = before.Hull(e.interval()) // a loop can have begun before the logs did
			row.needs *= int64(e.Count - 1)
		}
		var best *Finding
		var most int64
		for i := range r.Findings {
			found := &r.Findings[i]
			lasted := b.causes[found.Cause].lasted(before)
			if !row.of(found.Cause) || lasted < row.needs || b.isUnrelated(found, &e) {
				continue
			}
			if best == nil || diagnosis.LeadsTo(found.Cause, best.Cause) || lasted > most && !diagnosis.LeadsTo(best.Cause, found.Cause) {
				best, most = found, lasted
			}
		}
		if best != nil {
			best.Effects = append(best.Effects, e)
		}
	}
	all := slices.Clone(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(found Finding) bool { return isOnlyAnEffect(&found, all) })
	for i := range r.Findings {
		found := &r.Findings[i]
		found.Chain = b.causes[found.Cause].chain(found)
		slices.SortStableFunc(found.Effects, func(a, b Entry) int { return cmp.Compare(b.Weight, a.Weight) })
		found.Effects = found.Effects[:min(len(found.Effects), maxEffects)]
		slices.SortStableFunc(found.Effects, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	}
}

// isOnlyAnEffect reports whether a finding that harmed no request has no evidence but the effects of its own causes.
func isOnlyAnEffect(found *Finding, all []Finding) bool {
	var effects []Entry
	for _, other := range all {
		if diagnosis.LeadsTo(other.Cause, found.Cause) {
			effects = append(effects, other.Effects...)
		}
	}
	return found.Time == 0 && len(found.Evidence) > 0 && !slices.ContainsFunc(found.Evidence, func(line Evidence) bool {
		return line.Event == nil || !slices.ContainsFunc(effects, func(e Entry) bool {
			return e.Kind == line.Event.Kind && e.interval().Touches(line.Event.Interval)
		})
	})
}

// lasted returns for how much of v the cause went on.
func (t *causeTotal) lasted(v model.Interval) int64 {
	return model.Union(t.outages.Within(v), t.waiting.Within(v)).Overlap(v)
}

// isUnrelated reports whether a finding is about something else than what an entry suffered from.
func (b *Builder) isUnrelated(found *Finding, e *Entry) bool {
	t := b.causes[found.Cause]
	if found.Cause == rules.Certificate { // the certificate of one client holds nobody else up
		return !t.refusesEtcd()
	}
	if slices.Contains(e.reasons, kube.ReasonRefused) { // what is slow refuses no connection
		return len(t.outages) == 0
	}
	term := e.First.Term
	if term == nil || term.Previous == nil || len(found.Subjects) == 0 {
		return false
	}
	return !slices.ContainsFunc(found.Subjects, func(s Cost) bool { return s.Name == term.Previous.Name() })
}

// refusesEtcd reports whether the evidence has a connection to etcd, or between its members, that failed.
func (t *causeTotal) refusesEtcd() bool {
	for _, s := range t.subjects.byKey {
		if slices.ContainsFunc(s.more.events, func(e *model.Event) bool {
			return e.Party == kube.PartyEtcd || e.Party == kube.PartyPeer || e.Kind == kube.EtcdUnreachable
		}) {
			return true
		}
	}
	return false
}

// chain says in one sentence what a finding led to, or returns "".
func (t *causeTotal) chain(found *Finding) string {
	var groups [][]Entry
	for _, e := range found.Effects {
		if i := slices.IndexFunc(groups, func(g []Entry) bool { return g[0].Kind == e.Kind }); i >= 0 {
			groups[i] = append(groups[i], e)
		} else {
			groups = append(groups, []Entry{e})
		}
	}
	if len(groups) == 0 {
		return ""
	}
	worst := func(g []Entry) Weight {
		return slices.MaxFunc(g, func(a, b Entry) int { return cmp.Compare(a.Weight, b.Weight) }).Weight
	}
	slices.SortStableFunc(groups, func(a, b []Entry) int { return cmp.Compare(worst(b), worst(a)) })
	groups = groups[:min(len(groups), maxClauses)]
	if len(groups) == maxClauses && worst(groups[maxClauses-1]) < worst(groups[maxClauses-2]) {
		groups = groups[:maxClauses-1] // failed requests add nothing to two worse effects
	}
	slices.SortStableFunc(groups, func(a, b []Entry) int {
		return cmp.Or(diagnosis.TrueFirst(!a[0].First.IsStart(), !b[0].First.IsStart()), a[0].Time.Compare(b[0].Time))
	})

	var clauses []string
	last := ""
	for _, g := range groups {
		row := effectRows[g[0].Kind]
		who, did := fill(row.who, g), fill(row.did, g)
		if who != last {
			clauses = append(clauses, who+" "+did)
		} else if clause := &clauses[len(clauses)-1]; !strings.HasSuffix(*clause, did) { // a program and systemd both tell of its exit
			*clause += " and " + did
		}
		last = who
	}
	if n := len(clauses); n > 1 {
		clauses[n-1] = "and " + clauses[n-1]
	}
	return t.opening(found) + strings.Join(clauses, ", ") + "."
}

// opening returns the part of a chain that tells of its cause.
func (t *causeTotal) opening(found *Finding) string {
	var names []string
	for _, s := range found.Subjects {
		names = append(names, s.Name)
	}
	failed := t.failing()
	values := map[string]string{
		"S": text.List(names),
		"L": text.IfKnown(t.longestLine, text.IfKnown(t.lines > 1, "up to ")+text.Duration(t.longestLine)),
		"T": text.IfKnown(failed, text.Duration(failed)),
	}
	if opening := expand(openings[found.Cause], func(letter string) string { return values[letter] }); opening != "" {
		return opening + ", so "
	}
	return found.Title + ". As a result, "
}
