package envelope

import (
	"fmt"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// maxUndated is how many events wait for a date that tells day from month.
const maxUndated = 8192

const timeAdvice = "export the times as 2026-03-04T10:00:01.100Z, or export JSON"

// dates is what a file's exported audit events have shown of how it writes times.
type dates struct {
	order clock.DateOrder
	// undated are the events that wait for the order.
	undated []undatedEvent
	// gaveUp is true once too many have waited, and noticed once the zone has been assumed.
	gaveUp, noticed bool
}

type undatedEvent struct {
	line  line
	event *exportedEvent
}

// isPlainAuditEvent reports whether the members are as the apiserver wrote them.
func isPlainAuditEvent(members []jsonscan.Member) bool {
	if len(members) < 4 || members[0].Key != "kind" || members[3].Key != idKey {
		return false
	}
	last := len(members) - 1
	if m := &members[last]; m.Key == "annotations" && (m.Raw == "{}" || strings.Contains(m.Raw, ".k8s.io/")) {
		last--
	}
	return members[last].Key == endKey && members[last].Kind == jsonscan.String && strings.HasSuffix(members[last].Raw, "Z")
}

// peelExportedEvent reads a record that is an audit event as a log store gives it back.
func (u *Unwrapper) peelExportedEvent(outer *line, members []jsonscan.Member) bool {
	prefix, ok := auditPrefix(members)
	if !ok {
		return false
	}
	l := u.inner(outer)
	if l == nil {
		return true
	}
	e := readExportedEvent(members, prefix)
	r := record{members: e.others}
	r.describe(l, 0)
	switch {
	case r.message != nil && strings.HasPrefix(r.message.Text(), auditOpening):
		u.peelMessage(l, &r) // the event itself, beside some of its fields
	case e.get(stageKey) != "":
		u.deliverEvent(l, e)
	case e.get(startKey) == e.get(endKey) && e.get(startKey) != "" && e.get("responseStatus") == "":
		// With no stage, this is a request's first event or a very fast one's last, and tells nothing.
	default:
		e.set(stageKey, "ResponseComplete")
		u.deliverEvent(l, e)
	}
	return true
}

// deliverEvent gives the event to its format, once its times are in the form of the apiserver's.
func (u *Unwrapper) deliverEvent(l *line, e *exportedEvent) {
	for _, key := range [...]string{startKey, endKey} {
		text := e.get(key)
		stamp, rest, ok := clock.Parse(text)
		switch unix, isEpoch := clock.Epoch(text); {
		case text == "", ok && rest == "" && stamp.Zoned:
			continue // the format tells of a time that is missing
		case ok && rest == "" && e.zone == "":
			stamp.Zoned = true // only a store that keeps UTC writes this form
		case isEpoch:
			stamp = clock.Stamp{Local: unix, Zoned: true, Digits: max(clock.Digits(text), len(text)-1) - 10}
		default:
			if stamp, ok = u.localeStamp(l, e, text); !ok {
				return
			}
		}
		layout := "2006-01-02T15:04:05" + strings.TrimSuffix("."+strings.Repeat("0", min(stamp.Digits, 9)), ".") + "Z"
		e.set(key, time.Unix(0, stamp.Unix()).UTC().Format(layout))
	}
	e.set(idKey, e.get(idKey)) // a query can leave it out, and the format goes by that key
	for _, reader := range u.Readers {
		if record, verdict := reader.ParseObject(e.members); u.accept(l, record, verdict) {
			return
		}
	}
}

// localeStamp reads a time that a browser or a spreadsheet printed. If it
// cannot yet, the event is held or reported.
func (u *Unwrapper) localeStamp(l *line, e *exportedEvent, text string) (clock.Stamp, bool) {
	if u.needsState() {
		return clock.Stamp{}, false
	}
	d := &u.dates
	printed, ok := clock.ParseLocale(text)
	if !ok {
		// The text is not quoted: in a damaged event it can be anything, a secret too.
		u.Warn(l.place, "an audit event was skipped: its times are in no known form, or have no seconds; "+timeAdvice)
		return clock.Stamp{}, false
	}
	if order := printed.Order(); order != clock.UnknownOrder {
		d.order = order
		u.releaseUndated()
	}
	stamp, ok := printed.Stamp(d.order)
	switch {
	case !ok && d.gaveUp:
		u.Warn(l.place, fmt.Sprintf("an audit event was skipped: the date in %.64q is ambiguous, since it could be either day or month first; %s",
			text, timeAdvice))
	case !ok:
		e.detach()
		if d.undated = append(d.undated, undatedEvent{*l, e}); len(d.undated) == maxUndated {
			u.giveUpUndated()
		}
	case stamp.Zoned, strings.EqualFold(e.zone, "UTC"):
	case u.Log.Location != nil:
		local := time.Unix(0, stamp.Local).UTC()
		year, month, day := local.Date()
		_, east := time.Date(year, month, day, local.Hour(), local.Minute(), 0, 0, u.Log.Location).Zone()
		stamp.Offset = int64(east) * clock.Second
	case !d.noticed:
		d.noticed = true
		u.Log.Report(l.place, "the export's times name no time zone, so UTC was assumed; use --timezone if that is wrong", true)
	}
	return stamp, ok
}

// detach lets go of the record that the event was read from, which can be large.
func (e *exportedEvent) detach() {
	e.others, e.zone = nil, strings.Clone(e.zone)
	for i := range e.members {
		e.members[i].Raw = strings.Clone(e.members[i].Raw)
	}
}

func (u *Unwrapper) releaseUndated() {
	held := u.dates.undated
	u.dates.undated = nil
	for i := range held {
		u.deliverEvent(&held[i].line, held[i].event)
	}
}

// giveUpUndated reports the events whose dates nothing has settled.
func (u *Unwrapper) giveUpUndated() {
	u.dates.gaveUp = true
	u.releaseUndated()
}

// namesEventTime reports whether text, which nothing could read, has the name of an
// audit event's time outside JSON, as YAML and a table drawn for a terminal do.
func namesEventTime(text string) bool {
	for _, name := range [...]string{endKey, "StageReceivedTime"} {
		if before, after, ok := strings.Cut(text, name); ok && !strings.HasPrefix(after, `"`) && !strings.HasPrefix(after, `\`) && !strings.HasSuffix(before, `"`) {
			return true
		}
	}
	return false
}
