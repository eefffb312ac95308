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
)

const (
	// maxEntries bounds the entries of one kind, so that a flood of one hides no other.
	maxEntries = 200
	// repeatGap is the longest pause between two lines of one entry. longGap is that for
	// periodic lines and for loops: compactions, and the kubelet's restarts, are up to five minutes apart.
	repeatGap = model.Minute
	longGap   = 6 * model.Minute
	// minLoop is how many starts or exits in a row are a loop.
	minLoop = 3
	// A process settles for settleTime after it starts or is told to stop, and
	// then for as long as its health checks fail, up to maxSettleTime.
	settleTime    = 15 * model.Second
	probeGap      = 3 * model.Second
	maxSettleTime = 2 * model.Minute
)

// backgroundKinds are etcd's background events, each with its name in the report and the cause that it can be evidence of.
var backgroundKinds = []struct {
	kind, name string
	cause      *rules.Rule
}{
	{kube.SlowFdatasync, "slow fdatasync", rules.WALSync}, {kube.LeaderElected, "election", rules.LeaderChange},
	{kube.Defragmentation, "defragmentation", rules.Defragmentation}, {kube.Compaction, "compaction", rules.Compaction},
	{kube.LateHeartbeat, "late heartbeat", rules.MemberSlow},
}

// A timeline makes entries of the events of all logs, which come in the order of time.
type timeline struct {
	cluster *model.Cluster
	byKind  map[string][]*Entry
	omitted int
	// lines counts the lines of each kind, also of entries that are omitted.
	lines map[string]int
	// latest has the entry that a repeated line adds to, and beforeLatest the one before it.
	latest, beforeLatest map[entryKey]*Entry
	runs                 map[*model.Process]*run
	counts               map[string]*EventCount
}

type entryKey struct {
	kind    string
	subject rules.Subject
}

// A run is what the timeline remembers of a process since it last started or was told to stop.
type run struct {
	settling model.Interval
	// inLoop is true if the start was one of a loop, and defragmented if the process did that while it settled.
	inLoop, defragmented bool
	// lostLease is who last lost a lease in it. In k3s that is one of several programs.
	lostLease rules.Subject
	// renewal is its last failure to renew one.
	renewal *model.Event
}

func newTimeline(c *model.Cluster) timeline {
	tl := timeline{
		cluster: c, byKind: map[string][]*Entry{}, lines: map[string]int{}, counts: map[string]*EventCount{},
		latest: map[entryKey]*Entry{}, beforeLatest: map[entryKey]*Entry{}, runs: map[*model.Process]*run{},
	}
	for _, row := range backgroundKinds {
		tl.counts[row.kind] = &EventCount{Name: row.name}
	}
	return tl
}

func (tl *timeline) runOf(e *model.Event) *run {
	p := e.Process.Final()
	if tl.runs[p] == nil {
		tl.runs[p] = &run{}
	}
	return tl.runs[p]
}

// isRoutine reports whether an error is one of those that come with an ordinary start or stop.
func (tl *timeline) isRoutine(e *model.Event) bool {
	r := tl.runOf(e)
	return !r.inLoop && r.settling.Touches(e.Interval)
}

func (tl *timeline) add(e *model.Event) {
	tl.count(e)
	kind := timelineKind(tl.cluster, e)
	if kind == "" {
		return
	}
	tl.lines[kind] += e.Count
	r, entry := tl.runOf(e), newEntry(kind, e)
	if r.absorbs(entry) {
		return
	}
	switch {
	case kinds[kind].is(expected) && tl.isRoutine(e):
		entry.harmful = 0
	case kind == kube.LeaseRenewalFailed:
		r.renewal = e
	case kind == kube.LeaseLost:
		r.lostLease = entry.About
		if r.renewal != nil && e.Start-r.renewal.End < repeatGap && r.renewal.Reason != "" {
			entry.reasons = []string{r.renewal.Reason}
		}
	case kind == kube.FatalExit && e.Reason == kube.ReasonLeaseLost:
		entry.About, entry.details = cmp.Or(r.lostLease, entry.About), []string{e.Reason}
		if r.renewal != nil {
			entry.reasons = withDetails(entry.reasons, r.renewal.Reason)
		}
	case e.IsStart():
		entry.again = entry.again || r.settling != model.Interval{}
	}
	entry = tl.put(entry)
	if e.IsStart() || e.IsStop() {
		*r = run{settling: model.Interval{Start: e.Start, End: e.Start + settleTime}, inLoop: entry.Count >= minLoop}
	}
}

// absorbs reports whether an entry is a part of the start or stop, and so needs no row of its own.
func (r *run) absorbs(entry *Entry) bool {
	e := entry.First
	switch {
	case !r.settling.Touches(e.Interval), kube.IsCertificate(e.Reason), entry.longest >= minDefragmentation && e.Kind == kube.Defragmentation:
		return false
	case e.Kind == kube.MemberStarted && r.defragmented: // k3s starts a store of one member first, and defragments it
		r.defragmented = false
		return true
	case e.Kind == kube.ProbeFailed, e.Kind == kube.Unhealthy:
		r.settling.End = min(max(r.settling.End, e.End+probeGap), r.settling.Start+maxSettleTime)
	case e.Kind == kube.Defragmentation:
		r.defragmented = true
	}
	return kinds[entry.Kind].is(settling)
}

// put adds the entry of one event, and returns the entry that it has become a part of.
func (tl *timeline) put(entry *Entry) *Entry {
	row, key := kinds[entry.Kind], entryKey{entry.Kind, entry.About}
	key.subject.Process = key.subject.Process.Final()
	gap := repeatGap
	if row.is(periodic | loops) {
		gap = longGap
	}
	last, before := tl.latest[key], tl.beforeLatest[key]
	switch {
	case last == nil || entry.Time.Sub(last.End) > time.Duration(gap):
		last = nil
	case !row.is(single), last.Count >= minLoop:
		last.add(entry)
		return last
	case row.is(loops) && before != nil:
		before.add(last)
		before.add(entry)
		tl.byKind[entry.Kind] = slices.DeleteFunc(tl.byKind[entry.Kind], func(e *Entry) bool { return e == last })
		tl.latest[key] = before
		return before
	}
	if len(tl.latest) >= maxNames {
		clear(tl.latest)
		clear(tl.beforeLatest)
	}
	tl.latest[key], tl.beforeLatest[key] = entry, last
	if tl.byKind[entry.Kind] = append(tl.byKind[entry.Kind], entry); len(tl.byKind[entry.Kind]) > 2*maxEntries {
		tl.trim(entry.Kind)
	}
	return entry
}

// trim keeps the entries of a kind that have the most lines. Among equals it chooses by a hash, so that those kept are spread over the whole period.
func (tl *timeline) trim(kind string) {
	entries := tl.byKind[kind]
	hash := func(e *Entry) uint64 { return xxh3.HashSeed(nil, uint64(e.Time.UnixNano())) }
	slices.SortFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.longest, a.longest), cmp.Compare(hash(a), hash(b)))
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
		if !e.Redundant {
			count.Count += e.Count
		}
	}
}

func (tl *timeline) eventCounts(causes map[*rules.Rule]*causeTotal) []EventCount {
	counts := []EventCount{}
	for _, row := range backgroundKinds {
		if count := *tl.counts[row.kind]; count.Count > 0 {
			count.Blamed = min(count.Count, causes[row.cause].lines)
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
			e.finish()
			e.Implied = e.isImplied(tl.byKind)
			r.Timeline = append(r.Timeline, *e)
		}
	}
	r.TimelineOmitted = tl.omitted
	slices.SortStableFunc(r.Timeline, func(a, b Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
