// Package apirequest makes the span of an API request from what an audit event
// or an httplog line says of it. It is an allow-list: only the values named
// here leave those lines, which can hold bodies, tokens and commands.
package apirequest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Request is one request to an API server. What its line does not show is empty.
type Request struct {
	AuditID string
	// Verb is Kubernetes' or HTTP's, in either case.
	Verb                    string
	URI                     string
	User, UserAgent, Client string
	// Name and ResourceVersion are the object's, which a body can give where the URI does not.
	Name, ResourceVersion string
	Code                  int
	// Failure is a few words of ours on a request that failed whatever its code.
	Failure string
	// Reason is why the server failed it, in the words of [kube.StatusReason].
	Reason string
	// Throttled is true if the line shows that a 429 came from the server's flow control.
	Throttled bool
	// More are further fields, which the caller has found to be harmless.
	More []tree.Field
}

// Failed reports whether that status code can be the server's failure, and not an answer to the question.
func Failed(code int) bool {
	return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests
}

// Failed reports whether the server failed the request. An eviction gets 429
// whenever a disruption budget forbids it, as all through a drain, and that is an answer.
func (r *Request) Failed() bool {
	if r.Code == http.StatusTooManyRequests && !r.Throttled {
		path, _, _ := strings.Cut(r.URI, "?")
		if parts, _ := kube.ParseAPIPath(path); parts.Subresource == "eviction" {
			return r.Failure != ""
		}
	}
	return Failed(r.Code) || r.Failure != ""
}

// Span returns the request's span. It shares no memory with the line.
func (r *Request) Span(start, end tree.Time) *tree.Span {
	path, query, _ := strings.Cut(r.URI, "?")
	parts, _ := kube.ParseAPIPath(path)
	operation, role, verb := kube.OperationOf(r.upperVerb(parts, query))
	s := &tree.Span{Kind: tree.KindAPI, Role: tree.Role(role), Operation: operation, Start: start, End: end, Error: r.Failure}
	if s.Error == "" && r.Failed() {
		s.Error = strconv.Itoa(r.Code) + " " + http.StatusText(r.Code)
	}
	var room [24]tree.Field
	fields := append(room[:0],
		tree.Field{Key: "audit-id", Value: r.AuditID}, tree.Field{Key: "verb", Value: verb}, tree.Field{Key: "url", Value: path},
		tree.Field{Key: "resource", Value: parts.Resource}, tree.Field{Key: "subresource", Value: parts.Subresource},
		tree.Field{Key: "namespace", Value: parts.Namespace}, tree.Field{Key: "name", Value: cmp.Or(parts.Name, r.Name)},
		tree.Field{Key: "user", Value: r.User}, tree.Field{Key: "user-agent", Value: r.UserAgent}, tree.Field{Key: "client", Value: r.Client},
	)
	if r.Code != 0 {
		fields = append(fields, tree.Field{Key: "code", Value: strconv.Itoa(r.Code)}, tree.Field{Key: "failure", Value: r.Reason})
	}
	if s.Role == kube.List {
		r.ResourceVersion = parameter(query, "resourceVersion")
		fields = appendNumber(fields, "limit", parameter(query, "limit"))
	}
	s.Fields = detach(append(appendNumber(fields, "resourceVersion", r.ResourceVersion), r.More...))
	return s
}

func parameter(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

func appendNumber(fields []tree.Field, key, value string) []tree.Field {
	if clock.Digits(value) != len(value) {
		return fields
	}
	return append(fields, tree.Field{Key: key, Value: value})
}

// detach drops the empty fields, and copies the rest out of their line, in one piece.
func detach(fields []tree.Field) []tree.Field {
	const longest = 4096 // twice what is exported
	kept, size := fields[:0], 0
	for _, f := range fields {
		if f.Value != "" && len(kept) < format.MaxFields && !format.HasField(kept, f.Key) {
			f.Value = f.Value[:min(len(f.Value), longest)]
			kept, size = append(kept, f), size+len(f.Key)+len(f.Value)
		}
	}
	var all strings.Builder
	all.Grow(size)
	detached := make([]tree.Field, len(kept)) // the rest of the old array still points into the line
	for i, f := range kept {
		all.WriteString(f.Key)
		all.WriteString(f.Value)
		text := all.String()[all.Len()-len(f.Key)-len(f.Value):]
		detached[i] = tree.Field{Key: text[:len(f.Key)], Value: text[len(f.Key):]}
	}
	return detached
}

// Quotable returns what may be quoted of a line's member, or "".
func Quotable(m jsonscan.Member) string {
	inner := func(allowed string) string {
		if !strings.HasPrefix(m.Text(), "{") {
			return ""
		}
		members, _, _ := jsonscan.Members(m.Text(), nil)
		return format.QuoteObject(members, func(m jsonscan.Member) string {
			if m.Key != allowed || !m.Scalar() {
				return ""
			}
			return format.Printed(m)
		})
	}
	switch strings.ToLower(m.Key) {
	case "auditid", "audit-id", "stage", "verb", "useragent", "srcip", "latency", "resp",
		"requestreceivedtimestamp", "stagetimestamp", "requestreceivedtime", "stagereceivedtime":
		return format.Printed(m)
	case "requesturi", "uri":
		if path, _, found := strings.Cut(m.Raw, "?"); found {
			m.Raw = path + "?…"
		}
		return format.Printed(m)
	case "user":
		return inner("username")
	case "responsestatus":
		return inner("code")
	}
	return ""
}

// Trace returns the trace of a span that [Request.Span] made, or nil if it is
// known to be too short to be wanted. One that is short and failed is an event.
// printedStart and detail tell it from other lines of the same audit-id. quote can be empty.
func Trace(stream *format.Stream, at *format.Context, s *tree.Span, printedStart int64, detail, quote string) *tree.Trace {
	t := &tree.Trace{Root: s, Emitter: tree.Kubernetes, Source: at.Writer.Source, Origin: stream.Origin(at.Place, at.Writer)}
	if int64(s.Duration()) < stream.APIMinDuration && !s.Incomplete {
		if s.Error == "" {
			return nil
		}
		s.Kind, t.Event = tree.KindEvent, &tree.Event{Kind: kube.RequestFailed}
	}
	if quote != "" {
		t.Lines = []tree.Line{format.Quote(at.Line, quote)}
	}
	interpret.Trace(t)
	auditID := t.Request.AuditID
	format.Identify(s, printedStart, 0, auditID, t.Request.Path, detail)
	t.Source.Service, t.Source.Member = format.ServerOf(t.Source), ""
	var isUUID bool
	switch t.ID, isUUID = format.ParseUUID(auditID); {
	case isUUID:
	case auditID != "":
		t.ID = xxh3.HashString128(auditID).Bytes()
	default:
		t.ID = format.TraceID(s.ID)
	}
	return t
}
