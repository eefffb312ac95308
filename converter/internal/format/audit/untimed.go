package audit

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/internal/tally"
)

// A noDuration is a line of an audit log that tells when a request came, but not for how long it ran.
// It becomes no span, but it is counted.
type noDuration struct {
	reader *reader
	why    string
	record tally.Record // its time is 0 if that is the envelope's
	// auditID and uri identify it.
	auditID, uri string
}

// readLegacy reads a line of --audit-log-format=legacy, from its first pair on.
func (r *reader) readLegacy(text string) *noDuration {
	pairs, _ := jsonscan.Pairs(text, nil)
	verb, uri := textOf(pairs, "method"), textOf(pairs, "uri")
	n := &noDuration{reader: r, why: "the legacy audit format prints the time of receipt at every stage", auditID: textOf(pairs, "id"), uri: uri}
	n.record = tally.Record{
		Caller: tally.NewCaller(verb, textOf(pairs, "user"), textOf(pairs, "user-agent"), textOf(pairs, "ip")),
		Target: tally.TargetOf(verb, uri), Code: max(0, clock.Number(textOf(pairs, "response"))), Marks: tally.Untimed,
	}
	if stage := textOf(pairs, "stage"); stage == received || stage == "" && n.record.Code == 0 {
		n.record.Marks = tally.Received
	}
	return n
}

// httpStatus has the HTTP status of each code of google.rpc.Code, which is what GKE keeps of a response.
var httpStatus = [...]int{
	http.StatusOK, 499, http.StatusInternalServerError, http.StatusBadRequest, http.StatusGatewayTimeout, http.StatusNotFound,
	http.StatusConflict, http.StatusForbidden, http.StatusTooManyRequests, http.StatusBadRequest, http.StatusConflict,
	http.StatusBadRequest, http.StatusNotImplemented, http.StatusInternalServerError, http.StatusServiceUnavailable,
	http.StatusInternalServerError, http.StatusUnauthorized,
}

// readGKE reads an entry of Cloud Logging. A stream has two, the first and the last of its operation.
func (r *reader) readGKE(entry []jsonscan.Member) *noDuration {
	object := func(members []jsonscan.Member, key string) []jsonscan.Member {
		return membersOf(jsonscan.Plain(textOf(members, key)), nil)
	}
	payload, operation := object(entry, "protoPayload"), object(entry, "operation")
	method, from := textOf(payload, "methodName"), object(payload, "requestMetadata")
	verb := method[strings.LastIndexByte(method, '.')+1:]
	n := &noDuration{reader: r, why: "GKE's audit entries have one timestamp", auditID: cmp.Or(textOf(operation, "id"), textOf(entry, "insertId"))}
	n.uri = pathOfGKE(textOf(payload, "resourceName"))
	user := textOf(object(payload, "authenticationInfo"), "principalEmail")
	n.record = tally.Record{
		Caller: tally.NewCaller(verb, user, textOf(from, "callerSuppliedUserAgent"), textOf(from, "callerIp")),
		Target: tally.TargetOf(verb, n.uri), Marks: tally.Untimed,
	}
	n.record.Options |= tally.NoQuery
	if code := max(0, clock.Number(textOf(object(payload, "status"), "code"))); code < len(httpStatus) {
		n.record.Code = httpStatus[code]
	}
	if textOf(operation, "first") == "true" && textOf(operation, "last") != "true" {
		n.record.Marks = tally.Received
		if n.record.Options&tally.Stream != 0 {
			n.record.Marks = tally.Opened
		}
	}
	if at, _, ok := clock.Parse(textOf(entry, "timestamp")); ok {
		n.record.At = at.Unix()
	}
	return n
}

// pathOfGKE returns the path of a resourceName such as "core/v1/namespaces/shop/pods/web-0" or "readyz".
func pathOfGKE(name string) string {
	group, rest, _ := strings.Cut(name, "/")
	switch {
	case group == "core":
		return "/api/" + rest
	case group != "api" && group != "openapi" && len(rest) > 1 && rest[0] == 'v' && clock.IsDigit(rest[1]):
		return "/apis/" + name
	}
	return "/" + strings.TrimPrefix(name, "/")
}

// Add implements format.Record.
func (n *noDuration) Add(at *format.Context) {
	r := n.reader
	if !r.explained {
		r.explained = true
		r.stream.Report(at.Place, n.why+", so no request has a duration, and none becomes a span", true)
	}
	if r.stream.Tally == nil {
		return
	}
	if n.record.At == 0 {
		n.record.At = at.Stamp
	}
	if n.record.At == 0 {
		r.stream.Warn(at.Place, "an audit event was not counted: its time is missing")
		return
	}
	n.record.Identify(n.auditID, n.uri)
	r.stream.Tally.Add(&n.record, at)
}
