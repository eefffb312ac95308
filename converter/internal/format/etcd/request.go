package etcd

import (
	"strings"
	"unicode/utf8"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

const (
	tookTooLong   = "apply request took too long"
	failedToApply = "failed to apply request"
)

// operationOfMethod has the name of the trace that a gRPC method prints.
var operationOfMethod = map[string]string{
	"/etcdserverpb.KV/Range": "range", "/etcdserverpb.KV/Put": "put", "/etcdserverpb.KV/DeleteRange": "delete_range",
	"/etcdserverpb.KV/Compact": "compact", "/etcdserverpb.KV/Txn": "transaction",
	"/etcdserverpb.Lease/LeaseGrant": "lease_grant", "/etcdserverpb.Lease/LeaseRevoke": "lease_revoke",
}

// stats reads "request stats", which gives one gRPC call exactly.
func (z *zapEntry) stats() *event {
	start, _, startOK := parseTime(z.start.Raw)
	duration, durationOK := parseDuration(z.duration.Text())
	switch {
	case !startOK:
		return broken(`"request stats" line`, "start time")
	case !durationOK || duration < 0:
		return broken(`"request stats" line`, "time spent")
	}
	s := &tree.Span{Kind: tree.KindRequest, Fields: z.fields()}
	e := &event{span: s, kind: statsLine, ts: start, precision: precision(start, z.ts)}
	e.ts.Local += duration
	if s.Operation = s.Field("response type"); s.Operation == "" {
		s.Operation = "request stats"
	}
	s.Start, s.End = interval(start.Unix(), duration, e.precision)
	content := e.readRequest("request content")
	switch e.operation = operationOfMethod[s.Operation]; {
	case e.operation == "put":
		e.puts = true
	case e.operation == "transaction" && content == "":
		e.operation, s.Error = "", "the transaction failed" // only then is the content left out
	case e.operation == "transaction":
		e.shortAnswer = len(s.Field("response size")) <= 2
	}
	format.Identify(s, start.Local, duration, s.Operation, s.Field("remote"))
	return e
}

// slow reads "apply request took too long" and "failed to apply request".
func (z *zapEntry) slow() *event {
	e := z.timed(z.message, z.duration.Text())
	if e.kind != brokenLine {
		e.describeSlow()
	}
	return e
}

func (e *event) describeSlow() {
	s := e.span
	request := e.readRequest("request")
	e.kind, e.applied = slowLine, s.Field("prefix") == ""
	if _, entry, ok := strings.Cut(request, ">"); ok && e.applied && strings.HasPrefix(request, "header:") {
		request = strings.TrimLeft(entry, " ")
	}
	switch e.operation = format.FieldKey(request); e.operation {
	case "txn", "compare", "success", "failure":
		e.operation = "transaction"
	case "compaction":
		e.operation = "compact"
	case "put":
		e.puts = true
	default:
		if !e.applied {
			e.operation = "range"
		}
	}
	if s.Error == "" && s.Operation == failedToApply {
		s.Error = failedToApply
	}
	e.identify(s.Field("request"))
}

// readRequest returns the field that has the request in protobuf's text
// format, takes any secret out of it, and adds the request's first key.
func (e *event) readRequest(field string) string {
	s := e.span
	request := e.removeSecrets(s.Field(field))
	s.Error = beforeSecrets(s.Error)
	for i := range s.Fields {
		switch f := &s.Fields[i]; f.Key {
		case field:
			f.Value = request
		case "response", "error": // in a line that a crash cut short, these run on into the next
			f.Value = beforeSecrets(f.Value)
		}
	}
	if _, rest, ok := strings.Cut(request, `key:"`); ok {
		if n := jsonscan.StringEnd(rest, 0); n > 0 {
			e.key = jsonscan.Unescape(rest[:n])
			e.binaryKey = !utf8.ValidString(e.key)
		}
	}
	if e.key != "" && !format.HasField(s.Fields, "key") {
		s.Fields = append(s.Fields, tree.Field{Key: "key", Value: e.key})
	}
	e.puts = strings.Contains(request, "request_put:")
	return request
}
