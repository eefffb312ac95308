// Package apiserver reads the lines of an API server that are no traces, but
// explain an outage: its start and its stop, and its failures to call etcd and webhooks.
package apiserver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

// Format describes those lines.
var Format = format.Format{
	Markers: []string{
		"] Version: v", `"Version: v`, "mutating admission c", "down kubernetes service", "createTransport", "while dialing",
		"unary invoker", "metav1.Status", "webhook, failing",
	},
	New: func(s *format.Stream) format.Reader { return &reader{stream: s} },
}

// Two lines are no event, but tell of the one before them.
const (
	loadedAdmission = "admission" // only an API server loads it
	restOfDial      = "dial"      // from 1.25 to 1.27, a failure to connect takes several lines
)

type reader struct {
	format.SingleLines
	stream *format.Stream
	// version and dial are the last such lines, if they still lack something.
	version, dial *line
	// isServer is true once the stream has shown an API server's start.
	isServer bool
	// named is the program that the envelopes of the last line's writer name.
	writer *format.Writer
	named  string
}

// A line is one event.
type line struct {
	reader        *reader
	kind, subject string
	field         tree.Field
	logged        format.KlogTime
	zoned         clock.Stamp // instead of logged, in a line of etcd's client
	at            format.Context
}

// ParseText implements format.Reader.
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	logged, message, _ := format.CutKlogHeader(text)
	l := read(message)
	if l.kind == "" {
		return nil, format.Foreign
	}
	l.reader, l.logged = r, logged
	return new(l), format.Whole
}

// read goes by how a message begins, since a client can choose text further on.
func read(message string) line {
	after := func(prefix string) (rest string, ok bool) { return strings.CutPrefix(message, prefix) }
	if version, ok := after("Version: v"); ok {
		return line{kind: kube.APIServerStarted, field: tree.Field{Key: "version", Value: "v" + strings.TrimSpace(version)}}
	}
	if rest, ok := after("Failed calling webhook, failing "); ok {
		mode, rest, _ := strings.Cut(rest, " ")
		name, _, _ := strings.Cut(rest, ":")
		return line{kind: kube.WebhookFailed, subject: name, field: tree.Field{Key: "scope", Value: mode}}
	}
	if rest, ok := after("Loaded "); ok && strings.HasPrefix(rest[clock.Digits(rest):], " mutating admission controller") {
		return line{kind: loadedAdmission}
	}
	if _, ok := after("Shutting down kubernetes service endpoint reconciler"); ok {
		return line{kind: kube.APIServerStopped}
	}
	if _, ok := after("}. Err: connection error: "); ok {
		return dialed(restOfDial, message)
	}
	for _, prefix := range [...]string{`"Unhandled Error" err="`, "[core] "} {
		message = strings.TrimPrefix(message, prefix)
	}
	if _, ok := after("apiserver received an error that is not an metav1.Status: "); ok {
		return failedCall(message)
	}
	if _, ok := after("[Channel #"); ok {
		_, message, _ = strings.Cut(message, "]")
	}
	if strings.HasPrefix(strings.TrimPrefix(message, " "), "grpc: addrConn.createTransport failed to connect to ") {
		return dialed(kube.EtcdUnreachable, message)
	}
	return line{}
}

// dialed reads gRPC's "... Error while dialing: dial tcp 10.0.0.1:2379: connect: connection refused".
// It has no subject if the caller gave up first, as happens at every start.
func dialed(kind, message string) line {
	_, dial, _ := strings.Cut(message, "Error while dialing")
	for _, reason := range [...]string{"connection refused", "i/o timeout", "no route to host", "network is unreachable", "no such host", "no such file"} {
		if _, address, ok := strings.Cut(dial, "dial "); ok && strings.Contains(address, reason) {
			_, address, _ = strings.Cut(address, " ") // tcp or unix
			address, _, _ = strings.Cut(strings.TrimPrefix(address, "lookup "), " ")
			return line{kind: kind, subject: strings.TrimSuffix(address, ":"), field: tree.Field{Key: "error", Value: reason}}
		}
	}
	return line{kind: kind}
}

// failedCall reads an error of a call to etcd. One that says that the caller left, or asked for the impossible, is none.
func failedCall(message string) line {
	if strings.Contains(message, "database space exceeded") {
		return line{kind: kube.Alarm, field: tree.Field{Key: "alarm", Value: "NOSPACE"}}
	}
	for _, reason := range [...]string{"request timed out", "leader changed", "no leader", "too many requests"} {
		if strings.Contains(message, "etcdserver: "+reason) {
			return line{kind: kube.EtcdCallFailed, field: tree.Field{Key: "error", Value: reason}}
		}
	}
	return line{}
}

// ParseObject reads the JSON that etcd's client prints amid klog's text.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	var ours bool
	var ts, failure string
	for i := range members {
		switch m := &members[i]; m.Key {
		case "msg":
			if ours = m.Raw == "retrying of unary invoker failed"; !ours {
				return nil, format.Foreign
			}
		case "ts":
			ts = m.Raw
		case "error":
			failure = m.Raw
		}
	}
	if !ours {
		return nil, format.Foreign
	}
	l := failedCall(failure)
	if l.kind == "" && (strings.Contains(failure, "= DeadlineExceeded") || strings.Contains(failure, "= Unavailable")) {
		l = line{kind: kube.EtcdCallFailed, field: tree.Field{Key: "error", Value: "no answer"}}
	}
	if l.zoned, _, _ = clock.Parse(ts); l.kind == "" || !l.zoned.Zoned {
		return nil, format.Foreign
	}
	l.reader = r
	return &l, format.Whole
}

// Add implements format.Record.
func (l *line) Add(at *format.Context) {
	r := l.reader
	l.at = *at
	if l.zoned.Zoned {
		r.stream.NoteZone(l.zoned)
	}
	if at.Writer != r.writer {
		r.writer, r.named = at.Writer, format.ComponentOf(at.Writer.Source)
	}
	named := r.named
	isServer := strings.HasSuffix(named, "apiserver")
	if !isServer && (named != "" || at.Writer.Container != "") {
		return // other programs print such lines too
	}
	switch l.kind {
	case loadedAdmission:
		r.isServer = true
		l, r.version = r.version, nil
	case kube.APIServerStarted:
		if !isServer {
			l, r.version = nil, l
		}
	case restOfDial:
		first := r.dial
		if first != nil {
			first.subject, first.field = l.subject, l.field
		}
		l, r.dial = first, nil
	case kube.EtcdUnreachable:
		if l.subject == "" {
			l, r.dial = nil, l
		}
	case kube.EtcdCallFailed, kube.Alarm:
		if l.zoned.Zoned && !isServer && !r.isServer {
			return // any client of etcd's prints it
		}
	}
	if l != nil && (l.kind != kube.EtcdUnreachable || isEtcd(l.subject, named == kube.APIServer || r.isServer)) {
		l.emit(cmp.Or(named, kube.APIServer))
	}
}

// isEtcd reports whether an address is a datastore's. Beside that, kube-apiserver
// calls only sockets and a tracing backend with gRPC, but another program may call anything.
func isEtcd(address string, byKubeAPIServer bool) bool {
	isOther := address == "" || strings.HasSuffix(address, ":4317") || strings.ContainsAny(address, "/@") || strings.HasSuffix(address, ".sock")
	return strings.HasSuffix(address, ":2379") || strings.Contains(address, "kine.sock") || byKubeAPIServer && !isOther
}

func (l *line) emit(service string) {
	stream, at := l.reader.stream, &l.at
	var when int64
	switch {
	case l.logged.Month != 0:
		when = l.logged.Yearless()
	case l.zoned.Zoned:
		when = l.zoned.Unix()
	case at.OwnStamp:
		when = at.Stamp
	default:
		return // the words, but not in a line of a log
	}
	t := stream.NewEvent(l.kind, l.subject, when, at)
	s := t.Root
	if l.field.Key != "" {
		s.Fields = append(s.Fields, l.field)
	}
	if slices.Contains([]string{"127.0.0.1:2379", "localhost:2379", "[::1]:2379"}, l.subject) || strings.Contains(l.subject, ".sock") {
		s.Fields = append(s.Fields, tree.Field{Key: "local", Value: "true"})
	}
	*t.Event = *facts.EventOf(s)
	t.Event.Subject = cmp.Or(t.Event.Subject, l.subject)
	t.Emitter, t.Source.Service, t.Source.Member = tree.Kubernetes, service, ""
	if l.logged.Month != 0 {
		stream.EmitYearless(t, l.logged, at.Stamp)
	} else {
		stream.Emit(t)
	}
}
