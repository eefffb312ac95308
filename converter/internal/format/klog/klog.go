// Package klog reads the Trace[...] blocks that k8s.io/utils/trace prints, in
// all three of its layouts, and places their steps and nested traces in time.
package klog

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// Format describes Kubernetes traces. The second marker finds layout A, whose
// lines have no number, and a first line broken before its number.
var Format = format.Format{
	Markers: []string{"Trace[", "trace.go:", `Trace "`},
	New:     func(s *format.Stream) format.Reader { return &reader{stream: s, byNumber: map[string][]*block{}} },
}

// ParseText implements format.Reader.
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	logged, text, hasHeader := format.CutKlogHeader(text)
	number, rest, ok := cutNumber(text)
	switch {
	case ok:
	case strings.HasPrefix(text, `Trace "`) && strings.Contains(text, " (started "):
		rest = text[len("Trace "):]
	case hasHeader && !quotesLog(text):
		return nil, format.Noise
	default:
		return nil, format.Foreign
	}
	if ok && strings.Contains(rest, text[:len(text)-len(rest)]) {
		return r.unflatten(number, text[:len(text)-len(rest)], rest, logged), format.Whole
	}
	l := r.newLine(number, rest, logged)
	if l.kind == partial || l.layout == layoutA {
		return l, format.Partial
	}
	return l, format.Whole
}

// quotesLog reports whether the message of a klog line may hold another
// program's line, as those of minikube and of test runners do. Quoted text
// does not count, since any client can put a trace in its user agent.
func quotesLog(message string) bool {
	before, _, _ := strings.Cut(message, `"`)
	return format.HoldsAny(before, "Trace[", " | ") || strings.HasSuffix(before, "{")
}

func (r *reader) newLine(number, text string, logged format.KlogTime) *line {
	l := &line{reader: r, number: number, text: text, logged: logged}
	l.parse()
	return l
}

// Add implements format.Record.
func (l *line) Add(at *format.Context) { l.reader.add(l, at) }

// flattened is a block whose newlines were replaced by something else.
type flattened []*line

func (r *reader) unflatten(number, prefix, text string, logged format.KlogTime) flattened {
	var lines flattened
	for part := range strings.SplitSeq(text, prefix) {
		for _, newline := range [...]string{" ", `\n`, "<br>"} {
			part = strings.TrimSuffix(part, newline)
		}
		lines = append(lines, r.newLine(number, part, logged))
		if len(lines) > maxBlockLines {
			break
		}
	}
	return lines
}

// Add implements format.Record.
func (f flattened) Add(at *format.Context) {
	for _, l := range f {
		l.Add(at)
	}
}

// ParseObject implements format.Reader. JSON logging is an envelope around the text.
func (r *reader) ParseObject([]jsonscan.Member) (format.Record, format.Verdict) {
	return nil, format.Foreign
}

// Find implements format.Reader.
func (r *reader) Find(text string) int {
	at := strings.Index(text, "Trace[")
	if at < 0 {
		if at = strings.Index(text, `] Trace "`); at < 0 {
			return -1
		}
		at += len("] ")
	} else if _, _, ok := cutNumber(text[at:]); !ok {
		return -1
	}
	if strings.HasSuffix(text[:at], "] ") {
		for i := at - 1; i >= max(0, at-200); i-- {
			if _, rest, ok := format.CutKlogHeader(text[i:]); ok && len(rest) == len(text)-at {
				return i
			}
		}
	}
	return at
}
