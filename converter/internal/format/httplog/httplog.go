// Package httplog reads the line that an API server prints at the end of each
// request from -v=3 on, in k8s.io/apiserver's pkg/server/httplog.
package httplog

import (
	"cmp"
	"net"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/apirequest"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/tally"
)

// ownCaller is the usual file in a line's header. The line is printed by a deferred
// call, so the header can name any other, such as wrap.go or panic.go.
const ownCaller = "httplog.go:"

// Format describes httplog's lines.
var Format = format.Format{
	Markers: []string{ownCaller, " verb=", `"srcIP`, "] GET /", "] POST /", "] PUT /", "] PATCH /", "] DELETE /", "] HEAD /", "] OPTIONS /"},
	New:     func(s *format.Stream) format.Reader { return &reader{stream: s} },
}

type reader struct {
	format.SingleLines
	stream *format.Stream
}

// A line is one request.
type line struct {
	reader  *reader
	request apirequest.Request
	latency int64 // -1 if it could not be read
	// The end is in the header or, with JSON logging, in Unix time.
	logged format.KlogTime
	unix   int64
	quote  string
	// wanted is true if it is slow or has failed, and so becomes a trace.
	wanted bool
	record *tally.Record // nil unless requests are counted
}

// ParseText reads a line in any of its forms:
//
//	"HTTP" verb="GET" URI="/x" latency="1.2s" userAgent="demo/1" audit-ID="a1" srcIP="10.0.0.7:40112" resp=200
//	verb="GET" URI="/x" latency=1.2s resp=200 UserAgent="demo/1" srcIP="10.0.0.7:40112":    (1.18)
//	GET /x: (1.2s) 200 [demo/1 10.0.0.7:40112]                                              (up to 1.17)
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	logged, message, ok := format.CutKlogHeader(text)
	if !ok {
		return nil, format.Foreign
	}
	isOwn := strings.Contains(text[:len(text)-len(message)], ownCaller)
	var room [16]jsonscan.Member
	var pairs []jsonscan.Member
	if message = strings.TrimPrefix(message, `"HTTP" `); strings.HasPrefix(message, "verb=") {
		pairs, _ = jsonscan.Pairs(message, room[:0])
	} else {
		pairs = pairsOfOldForm(message, room[:0])
	}
	// Every form begins with these three, which tell it from other lines about a request.
	if pairs == nil || !isOwn && (len(pairs) < 3 || pairs[1].Key != "URI" || pairs[2].Key != "latency") {
		return nil, format.Foreign
	}
	return r.read(pairs, line{logged: logged})
}

func pairsOfOldForm(message string, into []jsonscan.Member) []jsonscan.Member {
	verb, rest, _ := strings.Cut(message, " ")
	if !strings.HasPrefix(rest, "/") || verb != strings.ToUpper(verb) {
		return nil
	}
	uri, rest, found := strings.Cut(rest, ": (")
	latency, rest, _ := strings.Cut(rest, ") ")
	if !found || strings.Contains(uri, " ") {
		return nil
	}
	add := func(key, value string) { into = append(into, jsonscan.Member{Key: key, Value: jsonscan.Plain(value)}) }
	add("verb", verb)
	add("URI", uri)
	add("latency", latency)
	add("resp", rest[:clock.Digits(rest)])
	if _, caller, ok := strings.Cut(rest, "["); ok {
		caller = strings.TrimSuffix(caller, "]")
		n := strings.LastIndexByte(caller, ' ')
		add("userAgent", strings.Trim(caller[:max(0, n)], "[]")) // the oldest releases print a list
		add("srcIP", caller[n+1:])
	}
	return into
}

// ParseObject reads a line of --logging-format=json.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	if jsonscan.Find(members, "msg").Raw != "HTTP" {
		return nil, format.Foreign
	}
	unix, _ := clock.Epoch(jsonscan.Find(members, "ts").Raw)
	if unix == 0 {
		return nil, format.Foreign
	}
	return r.read(members, line{unix: unix})
}

func (r *reader) read(pairs []jsonscan.Member, l line) (format.Record, format.Verdict) {
	l.reader, l.latency = r, -1
	for _, m := range pairs {
		switch m.Key {
		case "resp":
			l.request.Code = max(0, clock.Number(m.Raw))
		case "latency":
			if latency, ok := clock.Duration(m.Raw); ok {
				l.latency = latency
			}
		}
	}
	l.wanted = l.latency < 0 || l.latency >= r.stream.APIMinDuration || apirequest.Failed(l.request.Code)
	if !l.wanted && r.stream.Tally == nil {
		return nil, format.Noise
	}
	request := &l.request
	for _, m := range pairs {
		if r.stream.Quote && l.wanted {
			l.quote += " " + m.Key + "=" + cmp.Or(apirequest.Quotable(m), "…")
		}
		switch m.Key {
		case "verb":
			request.Verb = m.Text()
		case "URI":
			request.URI = m.Text()
		case "audit-ID":
			request.AuditID = m.Text()
		case "userAgent", "UserAgent":
			request.UserAgent = m.Text()
		case "srcIP":
			request.Client, _, _ = net.SplitHostPort(m.Text()) // empty if it is no address
		default:
			if l.wanted && (m.Key == "hijacked" || strings.HasPrefix(m.Key, "fl_") || strings.HasPrefix(m.Key, "apf_")) {
				request.More = append(request.More, tree.Field{Key: m.Key, Value: m.Text()})
			}
		}
	}
	l.quote = strings.TrimPrefix(l.quote, " ")
	if printed := l.printed(); r.stream.Tally != nil && printed >= clock.Day { // else its header has no valid date
		l.record = request.Record(printed-l.latency, printed)
	}
	return new(l), format.Whole
}

// printed returns the time in the line's header, which has no year unless it is JSON.
func (l *line) printed() int64 {
	if l.unix == 0 {
		return l.logged.Yearless()
	}
	return l.unix / clock.Micro * clock.Micro
}

// Add implements format.Record.
func (l *line) Add(at *format.Context) {
	stream := l.reader.stream
	if named := format.ComponentOf(at.Writer.Source); named != "" && !strings.HasSuffix(named, "server") {
		return // the kubelet and the controllers print such lines of their own endpoints
	}
	if l.latency < 0 {
		stream.Warn(at.Place, "an httplog line was skipped: its latency is missing or not valid")
		return
	}
	if l.record != nil && strings.HasSuffix(format.ServerOf(at.Writer.Source), "apiserver") { // an operator serves only its metrics and probes
		stream.CountLine(l.record, at, l.unix == 0)
	}
	if !l.wanted {
		return
	}
	printed := l.printed()
	// The header's clock is read after the latency has been.
	end := tree.Time{At: printed, Min: printed - format.PrintAllowance, Max: printed + clock.Micro}
	start := tree.Time{At: end.At - l.latency, Min: end.Min - l.latency, Max: end.Max - l.latency}
	switch t := apirequest.Trace(stream, at, l.request.Span(start, end), start.At, "httplog", l.quote); {
	case t == nil:
	case l.unix == 0:
		stream.EmitYearless(t, l.logged, at.Stamp)
	default:
		stream.Emit(t)
	}
}
