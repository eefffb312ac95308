package totals

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// minDefragmentation is how long one must take for a client to notice.
const minDefragmentation = time.Second

// An Entry is one thing that happened, however many lines tell of it.
type Entry struct {
	Time    time.Time `json:"time"`
	End     time.Time `json:"end"`
	Kind    string    `json:"kind"`
	Subject string    `json:"subject"`
	Text    string    `json:"text"`
	File    string    `json:"file"`
	Line    int       `json:"line"`
	Count   int       `json:"count"`
	Term    int64     `json:"term,omitempty"`
	// Symptom is true if it happened to a client, and not to the control plane.
	Symptom bool `json:"symptom"`

	Weight Weight `json:"-"`
	// Implied is true if another entry reports the same thing in more detail.
	Implied bool `json:"-"`
	// First is its first line, and About its subject.
	First *model.Event  `json:"-"`
	About rules.Subject `json:"-"`

	// longest is that of what was slow, and harmful counts the lines that are neither the caller's own doing nor a part of a start.
	longest time.Duration
	harmful int
	// again is true for the start of a process that had run before.
	again bool
	// These have the first few that its lines give.
	names            []rules.Subject
	details, reasons []string
}

func newEntry(kind string, e *model.Event) *Entry {
	entry := &Entry{Kind: kind, File: text.Safe(e.File), Line: e.Number, Time: utc(e.End), End: utc(e.End), First: e}
	entry.again = e.Restart
	if e.Took == 0 {
		entry.Time = utc(e.Start)
	}
	switch p := e.Process; {
	case e.Term != nil:
		entry.About.Process, entry.Term, entry.End = e.Term.Leader, e.Term.Number, entry.Time
	case e.Absence != nil:
		entry.About.Process = e.Absence.Member
	case kinds[kind].is(ofPeer) && e.Member != nil:
		entry.About.Process = e.Member
	case kinds[kind].is(named):
		entry.About.Name = cmp.Or(e.Subject, e.Resource)
	case kind == kube.LeaseLost || kind == kube.LeaseRenewalFailed:
		entry.About.Name = leaseHolder(e)
	case p.InControlPlane():
		entry.About.Process = p
	default:
		entry.About.Name = p.Service // the pods of other programs come and go
	}
	entry.Count, entry.longest = e.Count, max(e.Took, time.Duration(e.Waited))
	if !isHarmless(e.Reason) {
		entry.harmful = e.Count
	}
	name := rules.Subject{Process: e.Member}
	if e.Member == nil {
		name.Name = e.Subject
	}
	entry.names, entry.details, entry.reasons = withDetails(nil, name), withDetails(nil, e.Detail), withDetails(nil, e.Reason)
	return entry
}

// leaseHolder names the program that holds a lease. In k3s and in a pasted log, only the lease's name tells.
func leaseHolder(e *model.Event) string {
	if p := e.Process; e.Subject == "" || !p.InControlPlane() && p.Service != kube.UnknownService {
		return p.Service
	}
	return path.Base(e.Subject)
}

// add makes a later entry a part of this one.
func (entry *Entry) add(later *Entry) {
	entry.Count, entry.harmful, entry.longest = entry.Count+later.Count, entry.harmful+later.harmful, max(entry.longest, later.longest)
	if later.End.After(entry.End) {
		entry.End = later.End
	}
	entry.names = withDetails(entry.names, later.names...)
	entry.details = withDetails(entry.details, later.details...)
	entry.reasons = withDetails(entry.reasons, later.reasons...)
}

func (entry *Entry) interval() model.Interval {
	return model.Interval{Start: entry.Time.UnixNano(), End: entry.End.UnixNano()}
}

// finish fills in what depends on all of its lines, and on the names that processes have turned out to have.
func (entry *Entry) finish() {
	row, first := kinds[entry.Kind], entry.First
	ofClient := !first.Process.InControlPlane() && entry.Kind != kube.ProcessExited && entry.Kind != kube.Alarm &&
		(entry.Kind != kube.FatalExit || !kube.EmbedsControlPlane(first.Process.Service))
	entry.Symptom = row.is(symptom) || ofClient || entry.Kind == kube.FatalExit && first.Reason == kube.ReasonLeaseLost
	entry.Subject, entry.Weight = entry.About.String(), row.weight
	switch holdsLease := entry.Subject == kube.Scheduler || entry.Subject == "kube-controller-manager"; {
	case entry.Symptom && holdsLease:
		entry.Weight = min(row.weight, Serious)
	case entry.Symptom && row.is(symptom):
		entry.Weight = min(row.weight, Trouble)
	case entry.Symptom:
		entry.Weight = Routine
	case entry.First.IsStart() && entry.Count >= minLoop:
		entry.Weight = Fatal
	case entry.Kind == kube.Defragmentation && entry.longest < minDefragmentation:
		entry.Weight = Routine
	}
	if entry.harmful < row.from {
		entry.Weight = min(entry.Weight, Notable)
	}
	entry.Text = Describe([]Entry{*entry})
}

// isImplied reports whether one of the entries reports the same thing in more detail.
func (entry *Entry) isImplied(byKind map[string][]*Entry) bool {
	return slices.ContainsFunc(kinds[entry.Kind].impliedBy, func(kind string) bool {
		return slices.ContainsFunc(byKind[kind], func(other *Entry) bool {
			covered, a := other.interval(), other.First.Absence
			if a != nil {
				covered = a.Interval
			}
			return (a == nil || a.Member.Final() == entry.About.Process.Final()) && covered.Widened(repeatGap).Clip(entry.interval()) == entry.interval()
		})
	})
}

// Alike reports whether one sentence can tell of two entries: they differ in their subjects, and in nothing that it says.
func Alike(a, b *Entry) bool {
	return a.Kind == b.Kind && a.Subject != b.Subject && a.Weight == b.Weight && a.again == b.again && a.Term == b.Term &&
		a.First.Party == b.First.Party && (a.First.Absence == nil || a.First.IsStart()) && a.Kind != kube.ClockDrift
}
