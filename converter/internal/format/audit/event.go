package audit

import (
	"net/http"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/apirequest"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// The stages. A panic is written instead of ResponseComplete.
const (
	received = "RequestReceived"
	started  = "ResponseStarted"
	complete = "ResponseComplete"
	panicked = "Panic"
)

// An event is one line. Its request is read only if it can become a trace.
type event struct {
	reader     *reader
	stage      string
	auditID    string // shares the line's memory
	verb       string
	stream     bool // it is long by design
	key        uint64
	start, end clock.Stamp // Local is 0 if it could not be read
	span       *tree.Span
	quote      string
	record     *tally.Record // nil unless requests are counted
}

// keyOf identifies a request in all its stages. A client can use an ID again, but not at the same microsecond.
// No key is 0.
func keyOf(auditID string, micros int64) uint64 {
	return max(1, xxh3.HashStringSeed(auditID, uint64(micros)))
}

// anyTime stands for the microseconds of an event whose times cannot be read.
const anyTime = -1

// microsOf returns the microseconds since the last whole minute.
func microsOf(unix int64) int64 { return unix % clock.Minute / clock.Micro }

// readEvent reads an event's members. The envelopes have given an export's columns these names.
func (r *reader) readEvent(members []jsonscan.Member) *event {
	e := &event{reader: r}
	var request apirequest.Request
	var user, addresses, object, status, annotations jsonscan.Value
	for _, m := range members {
		switch m.Key {
		case "auditID":
			request.AuditID = m.Text()
		case "stage":
			e.stage = m.Raw
		case "requestURI":
			request.URI = m.Text()
		case "verb":
			request.Verb = m.Text()
		case "userAgent":
			request.UserAgent = m.Text()
		case "user":
			user = m.Value
		case "sourceIPs":
			addresses = m.Value
		case "objectRef":
			object = m.Value
		case "responseStatus":
			status = m.Value
		case "annotations":
			annotations = m.Value
		case "requestReceivedTimestamp":
			e.start, _, _ = clock.Parse(m.Raw)
		case "stageTimestamp":
			e.end, _, _ = clock.Parse(m.Raw)
		}
	}
	path, _, _ := strings.Cut(request.URI, "?")
	e.auditID, e.verb, e.stream = request.AuditID, request.Verb, request.Verb == "watch" || kube.IsLongRunning(path)
	e.key = keyOf(request.AuditID, microsOf(e.start.Unix()))
	var room [8]jsonscan.Member
	inner := membersOf(status, room[:0])
	request.Code = max(0, clock.Number(strings.TrimSuffix(strings.TrimSpace(textOf(inner, "code")), ".0"))) // some exports write 200.0
	request.Throttled = request.Code == http.StatusTooManyRequests && !citesBudget(inner)
	switch {
	case e.stage == panicked:
		request.Failure = "the handler panicked"
	case textOf(inner, "message") == "Connection closed early" && request.Verb != "watch":
		request.Failure = "the connection closed early"
	}
	wanted := e.wanted(&request)
	if !wanted && r.stream.Tally == nil {
		return e
	}
	if apirequest.Failed(request.Code) {
		request.Reason = kube.StatusReason(textOf(inner, "message"))
	}
	request.User = textOf(membersOf(user, room[:0]), "username")
	inner = membersOf(object, room[:0])
	request.Name, request.ResourceVersion = textOf(inner, "name"), textOf(inner, "resourceVersion")
	request.Client = firstAddress(addresses.Text())
	if r.stream.Tally != nil {
		e.record = request.Record(e.start.Unix(), e.end.Unix())
		e.record.Marks |= marksOf(e.stage, request.Code, request.Verb)
	}
	if !wanted {
		return e
	}
	request.More = readAnnotations(membersOf(annotations, room[:0]))
	e.span = request.Span(timeOf(e.start, e.end), timeOf(e.end, e.start))
	if r.stream.Quote {
		e.quote = format.QuoteObject(members, apirequest.Quotable)
	}
	return e
}

// wanted reports whether the event can become a trace.
func (e *event) wanted(request *apirequest.Request) bool {
	switch {
	case e.start.Local == 0 || e.end.Unix() < e.start.Unix():
		return false
	case e.stage == received:
		return true
	case e.stage == started && !endsAtOnce(request.Code, request.Verb):
		return false
	}
	return e.end.Unix()-e.start.Unix() >= e.reader.stream.APIMinDuration || request.Failed()
}

// endsAtOnce reports whether the stage ResponseStarted is the end of its request, which then gets no other event.
func endsAtOnce(code int, verb string) bool {
	return code == http.StatusUnauthorized || code == http.StatusBadRequest && verb != "watch"
}

// firstAddress returns the client's own address in a list, where it comes before any proxy's.
func firstAddress(list string) string {
	if strings.HasPrefix(list, "[") {
		for first := range jsonscan.Elements(list) {
			return first.Text()
		}
	}
	return ""
}

// citesBudget reports whether a status is that of a refused eviction. Flow control
// gives a bare code, and older releases keep the status without its message.
func citesBudget(status []jsonscan.Member) bool {
	message := textOf(status, "message")
	return strings.Contains(message, "disruption budget") || message == "" && textOf(status, "status") == "Failure"
}

// timeOf returns a printed time, which was cut to its last digit. An export can drop trailing zeros, though hardly of both times.
func timeOf(s, other clock.Stamp) tree.Time {
	unit := max(min(s.Unit(), other.Unit()), clock.Micro)
	return tree.Time{At: s.Unix(), Min: s.Unix(), Max: s.Unix() + unit}
}

// membersOf returns the members of an object, which an export may have put in a string.
func membersOf(v jsonscan.Value, into []jsonscan.Member) []jsonscan.Member {
	text := v.Text()
	if !strings.HasPrefix(text, "{") {
		return nil
	}
	members, _, _ := jsonscan.Members(text, into)
	return members
}

func textOf(members []jsonscan.Member, key string) string { return jsonscan.Find(members, key).Text() }

// Add implements format.Record.
func (e *event) Add(at *format.Context) {
	r := e.reader
	if e.start.Local == 0 || e.end.Unix() < e.start.Unix() {
		r.stream.Warn(at.Place, "an audit event was skipped: its two times are missing, out of order, or not in the form 2026-03-04T10:00:01.100000Z")
		if e.stage != received {
			r.damaged.add(always, keyOf(e.auditID, anyTime))
		}
		return
	}
	start, end := e.start.Unix(), e.end.Unix()
	switch {
	case e.stage == received:
		r.receive(&opened{key: e.key, start: start, at: *at, event: e})
	case e.stage == started:
		r.answer(instant(start), e.key)
	case e.stream: // it can have begun hours ago, and is never taken for a hang
		delete(r.open, e.key)
	default:
		r.end(instant(start), e.key)
		if end-start >= r.stream.APIMinDuration {
			r.logs.noteEnd(e.key, start)
		}
	}
	if e.record != nil && e.stage != received { // a receipt counts only if no end follows: see countOpen
		r.stream.Tally.Add(e.record, at)
	}
	if e.span != nil && e.stage != received {
		if t := e.trace(at, ""); t != nil {
			r.stream.Emit(t)
		}
	}
	if at.End >= r.offset { // else the line is read again, for the sake of one after it
		r.noteTime(end, parsed)
		r.offset = at.End
	}
	r.log.events++
	r.log.source = at.Writer.Source
	r.stream.NoteDate(end)
}

func (e *event) trace(at *format.Context, detail string) *tree.Trace {
	return apirequest.Trace(e.reader.stream, at, e.span, e.span.Start.At, "audit"+detail, e.quote)
}
