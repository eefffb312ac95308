// Package kine reads the "Slow SQL" lines of kine, the shim that lets k3s and
// k0s keep their data in a SQL database. It prints one for each statement that
// takes a second or more, in pkg/metrics/metrics.go.
//
// A statement's text and arguments can hold keys and Secrets, so only its kind is kept.
package kine

import (
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const marker = "Slow SQL"

// Format describes kine's logs.
var Format = format.Format{
	Markers: []string{marker},
	New:     func(s *format.Stream) format.Reader { return &reader{stream: s} },
}

type reader struct {
	format.SingleLines
	stream *format.Stream
}

// A statement is one line, with its values as they were printed.
type statement struct {
	reader                 *reader
	sql, started, duration string
}

// ParseObject reads logrus's fields, from JSON or logfmt. From 0.16 the times are fields.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	return r.parse(jsonscan.Find(members, "msg").Raw, jsonscan.Find(members, "started").Raw, jsonscan.Find(members, "duration").Raw)
}

// ParseText reads a message on its own, or in logrus's coloured form:
//
//	INFO[0081] Slow SQL: SELECT ...  duration=2.1s name=Get started="2026-03-04T10:00:01.1Z"
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	if len(text) > 5 && text[4] == '[' && (strings.HasPrefix(text, "INFO") || strings.HasPrefix(text, "WARN")) {
		_, text, _ = strings.Cut(text, "] ")
	}
	if !strings.HasPrefix(text, marker) {
		return nil, format.Foreign
	}
	return r.parse(text, lastField(text, "started"), lastField(text, "duration"))
}

// Find implements format.Reader. vCluster prints the message again through its own logger.
func (r *reader) Find(text string) int {
	for _, opening := range [...]string{marker + " (started: ", marker + ": "} {
		if at := strings.Index(text, opening); at >= 0 {
			return at
		}
	}
	return -1
}

// lastField returns a field that follows the message, as logrus or zap's console encoding prints it.
func lastField(text, key string) string {
	for _, label := range [...]string{" " + key + "=", `"` + key + `": `} {
		if n := strings.LastIndex(text, label); n >= 0 {
			value, _, _ := strings.Cut(text[n+len(label):], " ")
			return strings.Trim(value, `",}`)
		}
	}
	return ""
}

// parse reads either form of the message:
//
//	Slow SQL (started: 2026-03-04 10:00:01.1 +0000 UTC m=+81.5) (total time: 2.1s): INSERT INTO ...
//	Slow SQL: INSERT INTO ...
func (r *reader) parse(message, started, duration string) (format.Record, format.Verdict) {
	if sql, ok := strings.CutPrefix(message, marker+": "); ok {
		return &statement{r, sql, started, duration}, format.Whole
	}
	rest, ok := strings.CutPrefix(message, marker+" (started: ")
	if !ok {
		return nil, format.Foreign
	}
	started, rest, _ = strings.Cut(rest, ") (total time: ")
	duration, sql, closed := strings.Cut(rest, "):")
	if !closed {
		duration = ""
	}
	return &statement{r, sql, started, duration}, format.Whole
}

// Add implements format.Record.
func (s *statement) Add(at *format.Context) {
	stream := s.reader.stream
	start, rest, ok := clock.Parse(s.started)
	if ok && !start.Zoned {
		start.Offset, _, start.Zoned = clock.Zone(strings.TrimPrefix(rest, " "))
	}
	duration, durationOK := clock.Duration(s.duration)
	if ns, err := strconv.ParseInt(s.duration, 10, 64); err == nil { // as JSON has it
		duration, durationOK = ns, ns <= clock.MaxDuration
	}
	if !ok || !start.Zoned || !durationOK || duration < 0 {
		stream.Warn(at.Place, `a "Slow SQL" line was skipped: its start or its duration is missing or not valid`)
		return
	}
	root := &tree.Span{
		Kind: tree.KindRecord, Role: kube.Statement, Operation: kindOf(s.sql),
		Start: bounds.Exactly(start.Unix()), End: bounds.Exactly(start.Unix() + duration),
	}
	format.Identify(root, start.Local, duration, root.Operation)
	t := &tree.Trace{ID: format.TraceID(root.ID), Root: root, Source: at.Writer.Source, Origin: stream.Origin(at.Place, at.Writer)}
	t.Source.Service, t.Source.Member = kube.Kine, ""
	interpret.Trace(t)
	stream.NoteZone(start)
	stream.Emit(t)
}

// kindOf returns the first word of a statement, if that is one of SQL's.
func kindOf(sql string) string {
	sql = strings.NewReplacer(`\n`, " ", `\t`, " ", "(", " ").Replace(sql[:min(len(sql), 64)])
	word, _, _ := strings.Cut(strings.TrimSpace(sql), " ")
	if word = strings.ToUpper(word); kube.IsStatement(word) {
		return word
	}
	return "SQL"
}
