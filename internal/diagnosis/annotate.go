package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

const (
	// maxPerSpan bounds the links of a span, and its events.
	maxPerSpan = 8
	// minLinked is the time from which a cause is worth a link, or a subject worth naming.
	minLinked = 50 * model.Millisecond
)

// linkReasons has the reason of a link to each kind of event that has a span.
var linkReasons = map[string]string{
	kube.SlowFdatasync: "fdatasync", kube.Compaction: "compaction", kube.Defragmentation: "defragmentation",
	kube.BecameLeader: "election", kube.LeaderElected: "election", kube.LeaderChanged: "election", kube.LeaderLost: "election",
	kube.ElectionStarted: "election",
}

// Annotate puts an explanation on its trace: its main cause, links to the evidence that has
// a span, and the other evidence that came while the request ran as events.
func (e *Explanation) Annotate(t *tree.Trace) {
	if main := e.Main(); !e.Request.Indirect {
		subject := label(main.Subject())
		if main.Condition.Words.Of == "" && main.Condition.Subject == (rules.Subject{}) {
			subject = "" // it is only where to look, and not at fault
		}
		t.Explanation = &tree.Explanation{
			Cause: main.Cause().ID, Subject: subject, Inferred: main.Condition.Strength != rules.Logged, Sentence: e.sentence(),
		}
	}
	for _, s := range e.Shares {
		e.cite(t, s)
	}
	for _, b := range e.RunnersUp {
		e.cite(t, b.Share)
	}
	slices.SortStableFunc(t.During, func(a, b tree.Event) int { return cmp.Compare(a.Time, b.Time) })
}

// label is a subject's name on a span, which must not depend on the name of a file.
func label(s rules.Subject) string {
	if s.Process != nil {
		return s.Process.Final().Label()
	}
	return s.Name
}

// Phrase names the cause and its subjects.
func (b Blame) Phrase() string {
	words := b.Condition.Words
	if words.Of == "" {
		return words.Phrase
	}
	names := []string{label(b.Subject())}
	if names[0] == "" {
		return words.Phrase
	}
	for _, other := range b.others {
		if name := label(other); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return words.Phrase + " " + words.Of + " " + text.List(names)
}

func (e *Explanation) sentence() string {
	r, main := e.Request, e.Main()
	verb := " went to "
	if main.Condition.Strength != rules.Logged {
		verb = " most likely went to "
	}
	part, whole := text.Duration(time.Duration(main.Time)), text.Duration(r.Duration())
	switch {
	case r.Failure != "" && r.Length() < model.MinSlow && main.Cause().Culprit:
		return "It failed at once, because of " + main.Phrase() + "."
	case r.Failure != "":
		return "It failed after " + whole + ", of which " + part + verb + main.Phrase() + "."
	case part == whole:
		return "Its " + whole + verb + main.Phrase() + "."
	}
	return "Of its " + whole + ", " + part + verb + main.Phrase() + "."
}

func (e *Explanation) cite(t *tree.Trace, s Share) {
	if s.Length() < minLinked {
		return
	}
	for _, event := range s.Condition.Evidence {
		if reason := linkReasons[event.Kind]; reason != "" && event.Widened(model.Together).Touches(s.Wait.Interval) {
			link(t, s.Wait, tree.Link{Trace: event.Trace, Span: event.Span, Reason: reason})
		}
		happened := tree.Event{Kind: event.Kind, Subject: cmp.Or(event.Subject, event.Process.ID), Time: event.Start}
		if event.Start < e.Request.Start {
			happened.Time = event.End // of its last repeat
		}
		same := func(other tree.Event) bool { return other.Kind == happened.Kind && other.Subject == happened.Subject }
		if event.Span == (tree.SpanID{}) && e.Request.Start <= happened.Time && happened.Time < e.Request.End &&
			len(t.During) < maxPerSpan && !slices.ContainsFunc(t.During, same) {
			t.During = append(t.During, happened)
		}
	}
}

// link adds a link to the trace of etcd's that waited, or else to the apiserver's step.
func link(t *tree.Trace, w *model.Wait, l tree.Link) {
	from := w.Span
	if w.Process.IsEtcd() {
		from = w.Main
	}
	for part := range t.All() {
		for s := range part.Root.All() {
			if s.ID == from && s.ID != l.Span && len(s.Links) < maxPerSpan && !slices.Contains(s.Links, l) {
				s.Links = append(s.Links, l)
			}
		}
	}
}
