package totals

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

const (
	// maxCitedKinds bounds the different lines of one kind that a cause's words can draw on.
	maxCitedKinds = 16
	// A cause gets a finding from this many requests that failed at once, if nothing else shows it.
	minFastFailures = 3
)

// addFastFailure counts the requests of an event, which failed at once.
func (t *causeTotal) addFastFailure(e *model.Event, s *diagnosis.Share) {
	t.fastFailures, t.span = t.fastFailures+e.Count, t.span.Hull(s.Interval)
	t.words.add(s.Condition.Words, 0, maxNames)
	t.stated = t.stated || s.Condition.Strength == rules.Logged
	about := &t.subjects.add(s.Subject(), 0, maxSubjects).more
	t.cite(s.Condition, about)
	if len(about.events) < maxEvidence-2 && !slices.Contains(about.events, e) {
		about.events = append(about.events, e)
	}
}

// withCited counts a line with those that say the same. Once its kind has too many, it counts with the first of that kind.
func withCited(all []rules.Cited, e *model.Event) []rules.Cited {
	first, ofKind := 0, 0
	for i, c := range all {
		if c.Kind != e.Kind {
			continue
		}
		if c.Process.Final() == e.Process.Final() && c.Subject == e.Subject && c.Reason == e.Reason && (c.Previous == nil) == (e.Previous == nil) {
			all[i].Count += e.Count
			return all
		}
		if ofKind++; ofKind == 1 {
			first = i
		}
	}
	if ofKind == maxCitedKinds {
		all[first].Count += e.Count
		return all
	}
	return append(all, rules.Cited{Event: e, Count: e.Count})
}

// when says in words when lines show the failure: "at ...", or "from ... to ...".
func (t *causeTotal) when(span model.Interval) string {
	span = cmp.Or(t.outages.Hull(), span)
	if span.Length() < model.Second {
		return "at " + utc(span.Start).Format(time.DateTime)
	}
	when := "from " + text.Period(utc(span.Start), utc(span.End))
	if lasted := t.failing(); len(t.outages) > 1 && lasted >= time.Second {
		when += " (" + text.Duration(lasted) + " in all)"
	}
	return when
}

// evidenceOn returns the events and then the requests of those subjects, taking from each in turn.
func evidenceOn(subjects []*count[rules.Subject, subject]) []Evidence {
	var events, requests []Evidence
	for i := range maxEvidence {
		for _, s := range subjects {
			if i < len(s.more.events) {
				events = append(events, EventEvidence(s.more.events[i]))
			}
			if i < len(s.more.examples) {
				requests = append(requests, s.more.examples[i].evidence())
			}
		}
	}
	all := append(events[:min(len(events), maxEvidence-min(len(requests), 2))], requests...)
	return append([]Evidence{}, all[:min(len(all), maxEvidence)]...)
}

func (e example) evidence() Evidence {
	evidence := ShareEvidence(e.Share)
	evidence.Shown = e.shown
	return evidence
}

// ShareEvidence cites the line of a request that shows one of its waits.
func ShareEvidence(s diagnosis.Share) Evidence {
	r := s.Wait.Request
	e := Evidence{Kind: OfRequest, File: text.Safe(s.Wait.File), Line: s.Wait.Number, TraceID: r.ID.String(), Start: utc(r.Start), Duration: r.Duration(), Wait: s.Wait}
	e.Text = waitText(s.Wait)
	if r.Indirect {
		e.Kind = OfEvent
	}
	return e
}

// EventEvidence cites an event.
func EventEvidence(event *model.Event) Evidence {
	e := Evidence{Kind: OfEvent, File: text.Safe(event.File), Line: event.Number, Start: utc(event.Start), Duration: event.Took, Event: event}
	e.Text = eventText(event)
	if event.Took > 0 && event.Trace != (tree.TraceID{}) {
		e.TraceID = event.Trace.String()
	}
	return e
}

// waitText says what the line of a wait says. No figure in it is the diagnosis's own.
func waitText(w *model.Wait) string {
	r := w.Request
	words := w.Name + " took " + text.Duration(w.Took)
	if w.Part != &r.Parts[0] && w.Name != r.Name {
		words = "for " + r.Name + ", " + words
	}
	switch in := text.Duration(time.Duration(w.Printed)); {
	case w.Step == model.GapName && time.Duration(w.Printed) < w.Took:
		words += ", " + in + " of it in no printed step"
	case w.Step == model.GapName:
	case w.Webhook != "":
		words += ", " + in + " of it in " + w.Webhook
	case w.Step != "" && w.Step != w.Name:
		words += ", " + in + ` of it in "` + w.Step + `"`
	}
	if r.Read.Large() {
		words += ", for " + r.Read.String()
	}
	return words + text.IfKnown(w.Failure, ", and failed: "+w.Failure)
}

// eventText says what the line of one event says.
func eventText(e *model.Event) string {
	where := text.IfKnown(e.Process.Name(), " on "+e.Process.Name())
	switch {
	case e.Took > 0 && e.Kind != kube.ApplyFailed:
		return e.Name + " took " + text.Duration(e.Took) + where
	case e.Term != nil:
		return Describe([]Entry{*newEntry(termKind(e.Term), e)})
	case kube.IsElection(e.Kind):
		return "etcd" + where + " has no leader"
	}
	return Describe([]Entry{*newEntry(e.Kind, e)})
}
