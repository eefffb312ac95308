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

// An effectRow says when an entry followed from a cause: the cause must have
// gone on for needs, of the time within before the entry's first line.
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
	kube.LeaseLost:       {holdsRequests, 20 * model.Second, leaseNeeds, "$S", "lost [its lease|their leases]"},
	kube.FatalExit:       {holdsRequests, 30 * model.Second, leaseNeeds, "$P", "exited"},
	kube.ProcessExited:   {holdsRequests, 30 * model.Second, leaseNeeds, "$S", "exited"},

	kube.APIServerStarted: {stopsStorage, model.Minute, leaseNeeds, "$P", "was started$G"},
	kube.MemberStarted:    {among("no-quorum"), 2 * model.Minute, leaseNeeds, "etcd on $S", "was started$G"},
	kube.SnapshotReceived: {among("member-down"), 5 * model.Minute, model.Second, "$S", "needed a snapshot"},
}

// ownReasons for an exit are no effect of anything that went on beside it.
var ownReasons = []string{kube.ReasonPortInUse, kube.ReasonDiskFull, kube.ReasonCorrupt, kube.ReasonRemoved, kube.ReasonNoFile}

// openings begin the chain of a cause. $S is its subjects, $L its longest line and $T the time for which it failed.
var openings = map[string]string{
	"wal-sync":         "{The disk of $S stalled for $L}",
	"defragmentation":  "{The defragmentation of $S took $L}",
	"leader-change":    "etcd changed leader",
	"frozen-etcd":      "etcd stood still",
	"no-quorum":        "etcd had no leader{ for $T}",
	"no-space":         "etcd was over its quota",
	"etcd-unreachable": "The apiserver could not reach its datastore{ for $T}",
	"etcd-wait":        "The apiserver waited for etcd",
}

func among(causes ...string) func(*rules.Rule) bool {
	return func(r *rules.Rule) bool { return slices.Contains(causes, r.ID) }
}

func unseatsLeader(r *rules.Rule) bool {
	return among("wal-sync", "frozen-etcd", "member-down", "defragmentation", "member-slow", "paused-process", "no-quorum")(r)
}

func stopsStorage(r *rules.Rule) bool {
	return r.Stalls && r.ID != "restart" || among("no-quorum", "no-space", "certificate")(r)
}

func holdsRequests(r *rules.Rule) bool {
	return stopsStorage(r) || among("apf-queue", "overload", "auth", "kms")(r)
}

func failsRequests(r *rules.Rule) bool {
	return among("no-quorum", "no-space", "etcd-unreachable", "aggregated-api", "conversion-webhook", "auth", "kms")(r)
}

// canFollow reports whether an entry is of a sort that something else brings about.
func canFollow(e *Entry) bool {
	switch {
	case e.Implied, e.Weight == Routine, slices.Contains(ownReasons, e.First.Reason):
		return false
	case e.isStart():
		return e.Weight == Fatal
	}
	return e.First.Term == nil || !e.First.Term.Planned
}

// addEffects gives each entry to the finding that it followed from, if there is one.
func (f *Folder) addEffects() {
	r := &f.report
	for _, e := range r.Timeline {
		row, isEffect := effectRows[e.Kind]
		if !isEffect || !canFollow(&e) {
			continue
		}
		before := model.Interval{Start: e.interval().Start - row.within, End: e.interval().Start + early}
		if e.Count >= minLoop && kinds[e.Kind].is(loops) {
			before = before.Hull(e.interval()) // a loop can have begun before the logs did
			row.needs = before.Length() / 2
		}
		var best *Finding
		var most int64
		for i := range r.Findings {
			found := &r.Findings[i]
			lasted := f.tallies[found.Cause].lasted(before)
			if !row.of(found.Cause) || lasted < row.needs || f.isBeside(found, &e) {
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
	for i := range r.Findings {
		found := &r.Findings[i]
		found.Chain = f.tallies[found.Cause].chain(found)
		slices.SortStableFunc(found.Effects, func(a, b Entry) int { return cmp.Compare(b.Weight, a.Weight) })
		found.Effects = found.Effects[:min(len(found.Effects), maxEffects)]
		slices.SortStableFunc(found.Effects, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	}
}

// lasted returns for how much of v the cause went on.
func (t *tally) lasted(v model.Interval) int64 {
	return model.Union(t.outages.Within(v), t.holding.Within(v)).Overlap(v)
}

// isBeside reports whether a finding is about something else than what an entry suffered from.
func (f *Folder) isBeside(found *Finding, e *Entry) bool {
	t := f.tallies[found.Cause]
	if found.Cause.ID == "certificate" { // one client's troubles nobody else
		return !t.refusesEtcd()
	}
	term := e.First.Term
	if term == nil || term.Previous == nil || len(found.Subjects) == 0 || found.Cause.ID == "no-quorum" {
		return false
	}
	return !slices.ContainsFunc(found.Subjects, func(s Cost) bool { return s.Name == term.Previous.Name() })
}

// refusesEtcd reports whether the evidence has a connection to etcd, or between its members, that failed.
func (t *tally) refusesEtcd() bool {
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
func (t *tally) chain(found *Finding) string {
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
		groups = groups[:maxClauses-1] // beside worse things, failed requests go without saying
	}
	slices.SortStableFunc(groups, func(a, b []Entry) int { return a[0].Time.Compare(b[0].Time) })

	var clauses []string
	last := ""
	for _, g := range groups {
		row := effectRows[g[0].Kind]
		who, did := fill(row.who, g), fill(row.did, g)
		if who == last {
			clauses[len(clauses)-1] += " and " + did
		} else {
			clauses = append(clauses, who+" "+did)
		}
		last = who
	}
	if n := len(clauses); n > 1 {
		clauses[n-1] = "and " + clauses[n-1]
	}
	return t.opening(found) + strings.Join(clauses, ", ") + "."
}

// opening returns the part of a chain that tells of its cause.
func (t *tally) opening(found *Finding) string {
	var names []string
	for _, s := range found.Subjects {
		names = append(names, s.Name)
	}
	failed := t.failing()
	values := map[string]string{
		"S": text.List(names),
		"L": ifKnown(t.longestLine, ifKnown(t.lines > 1, "up to ")+text.Duration(t.longestLine)),
		"T": ifKnown(failed, text.Duration(failed)),
	}
	if opening := expand(openings[found.Cause.ID], func(letter string) string { return values[letter] }); opening != "" {
		return opening + ", so "
	}
	words, _ := t.words.first()
	return "Because of " + words.Phrase + ifKnown(words.Of != "" && len(names) > 0, " "+words.Of+" "+values["S"]) + ", "
}
