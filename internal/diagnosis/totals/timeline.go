package totals

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

const (
	// maxEntries bounds the entries of one kind, so that a flood of one hides no other.
	maxEntries = 200
	// repeatGap is the longest pause between two lines of one entry.
	repeatGap = model.Minute
)

// singleKinds get an entry each time, since their order tells the story.
var singleKinds = []string{
	kube.MemberStarted, kube.MemberStopped, kube.MemberUnreachable, kube.MemberReachable,
	kube.LeaderChanged, kube.LeaderKnown, kube.APIServerStarted, kube.APIServerStopped,
}

// namedKinds are about what their line names, and not about the process that logged it.
var namedKinds = []string{kube.Alarm, kube.AlarmDisarmed, kube.WebhookFailed}

// countedKinds are etcd's background events, each with its name in the report and the cause that it can be evidence of.
var countedKinds = []struct {
	kind, name string
	cause      *rules.Rule
}{
	{kube.SlowFdatasync, "slow fdatasync", rules.WALSync}, {kube.LeaderElected, "election", rules.LeaderChange},
	{kube.Defragmentation, "defragmentation", rules.Defragmentation}, {kube.Compaction, "compaction", rules.Compaction},
	{kube.LateHeartbeat, "late heartbeat", rules.MemberSlow},
}

// timelineKind returns the kind of entry that an event makes, or "" if it tells nothing new.
func timelineKind(c *model.Cluster, e *model.Event) string {
	switch {
	case e.Term != nil && e.Term.Event == e:
		return termKind(e.Term)
	case e.Told, kube.IsElection(e.Kind), !slices.Contains(kube.TimelineKinds, e.Kind):
		return ""
	case e.Kind == kube.MemberUnreachable || e.Kind == kube.MemberReachable:
		if a := e.Absence; a == nil || a.Gone != e && a.Back != e || !c.Believed(a) {
			return ""
		}
	}
	return e.Kind
}

func termKind(t *model.Term) string {
	if t.Changed {
		return kube.LeaderChanged
	}
	return kube.LeaderKnown
}

// A timeline makes entries of the events of all logs, which come in the order of time.
type timeline struct {
	cluster *model.Cluster
	byKind  map[string][]*Entry
	omitted int
	// lines counts the lines of each kind, also of entries that are omitted.
	lines map[string]int
	// latest has the entry that a repeated line adds to.
	latest map[entryKey]*Entry
	counts map[string]*EventCount
}

type entryKey struct {
	kind    string
	subject rules.Subject
}

func newTimeline(c *model.Cluster) timeline {
	tl := timeline{cluster: c, byKind: map[string][]*Entry{}, lines: map[string]int{}, latest: map[entryKey]*Entry{}, counts: map[string]*EventCount{}}
	for _, row := range countedKinds {
		tl.counts[row.kind] = &EventCount{Name: row.name}
	}
	return tl
}

// EntryOf returns the entry of one event alone.
func EntryOf(e *model.Event) *Entry {
	kind := e.Kind
	if e.Term != nil {
		kind = termKind(e.Term)
	}
	entry := &Entry{Kind: kind, File: text.Safe(e.File), Line: e.Number, Time: utc(e.End), End: utc(e.End), First: e}
	if e.Took == 0 {
		entry.Time = utc(e.Start)
	}
	switch p := e.Process; {
	case e.Term != nil:
		entry.About.Process, entry.Term, entry.End = e.Term.Leader, e.Term.Number, entry.Time
	case e.Absence != nil:
		entry.About.Process = e.Absence.Member
	case slices.Contains(namedKinds, kind):
		entry.About.Name = e.Subject
	case p.Stores() || p.Service == kube.APIServer:
		entry.About.Process = p
	default:
		entry.About.Name = p.Service // the pods of an extension server come and go
	}
	entry.add(e)
	return entry
}

func (entry *Entry) add(e *model.Event) {
	entry.Count, entry.Longest = entry.Count+e.Count, max(entry.Longest, e.Took)
	if end := utc(e.End); end.After(entry.End) && e.Term == nil {
		entry.End = end
	}
	if e.Kind == kube.EtcdUnreachable {
		entry.Details = withDetail(entry.Details, e.Subject)
	} else {
		entry.Details = withDetail(entry.Details, e.Detail)
	}
}

func (tl *timeline) add(e *model.Event) {
	tl.count(e)
	kind := timelineKind(tl.cluster, e)
	if kind == "" {
		return
	}
	tl.lines[kind] += e.Count
	entry := EntryOf(e)
	key := entryKey{kind, entry.About}
	if last := tl.latest[key]; last != nil && entry.Time.Sub(last.End) <= time.Duration(repeatGap) {
		last.add(e)
		return
	}
	if len(tl.latest) >= maxNames {
		clear(tl.latest)
	}
	if !slices.Contains(singleKinds, kind) {
		tl.latest[key] = entry
	}
	if tl.byKind[kind] = append(tl.byKind[kind], entry); len(tl.byKind[kind]) > 2*maxEntries {
		tl.trim(kind)
	}
}

// trim keeps the entries of a kind that have the most lines. Among equals it chooses by a hash, so that they are from all of the time.
func (tl *timeline) trim(kind string) {
	entries := tl.byKind[kind]
	lot := func(e *Entry) uint64 { return xxh3.HashSeed(nil, uint64(e.Time.UnixNano())) }
	slices.SortFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Longest, a.Longest), cmp.Compare(lot(a), lot(b)))
	})
	kept := min(len(entries), maxEntries)
	tl.byKind[kind], tl.omitted = slices.Delete(entries, kept, len(entries)), tl.omitted+len(entries)-kept
}

func (tl *timeline) count(e *model.Event) {
	count := tl.counts[e.Kind]
	if kube.IsElection(e.Kind) {
		count = nil
		if e.Term != nil && e.Term.Elected && e.Term.Event == e {
			count = tl.counts[kube.LeaderElected]
		}
	}
	if count != nil {
		count.Longest = max(count.Longest, e.Took)
		if !e.Told {
			count.Count += e.Count
		}
	}
}

func (tl *timeline) eventCounts(tallies map[*rules.Rule]*tally) []EventCount {
	counts := []EventCount{}
	for _, row := range countedKinds {
		if count := *tl.counts[row.kind]; count.Count > 0 {
			count.Blamed = min(count.Count, tallies[row.cause].lines)
			counts = append(counts, count)
		}
	}
	return counts
}

// finish puts in the report the entries that touch a period.
func (tl *timeline) finish(r *Report, period model.Interval) {
	r.Timeline, r.KindCounts = []Entry{}, tl.lines
	for _, kind := range slices.Sorted(maps.Keys(tl.byKind)) {
		tl.byKind[kind] = slices.DeleteFunc(tl.byKind[kind], func(e *Entry) bool {
			return e.End.UnixNano() < period.Start || e.Time.UnixNano() > period.End
		})
		tl.trim(kind)
		for _, e := range tl.byKind[kind] {
			e.Subject = e.About.String()
			r.Timeline = append(r.Timeline, *e)
		}
	}
	r.TimelineOmitted = tl.omitted
	slices.SortStableFunc(r.Timeline, func(a, b Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
