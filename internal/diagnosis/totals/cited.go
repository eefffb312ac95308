package totals

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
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
