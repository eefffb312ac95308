package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// readConsole reads zap's console encoding. Its columns are set apart by tabs,
// which a terminal turns into spaces:
//
//	2026-03-04T10:00:01.350Z  info  traceutil/trace.go:171  trace[7] range  {"duration": ...}
//	2026-03-04T10:00:01.350Z  INFO  m0  trace[7] range  {"duration": ...}
func readConsole(text string) (entry zapEntry, ok bool) {
	ts, level, text, ok := cutConsole(text)
	if !ok {
		return entry, false
	}
	columns, fields := text, ""
	if n := strings.Index(text, `{"`); n >= 0 {
		columns, fields = text[:n], text[n:]
	}
	entry = zapEntry{ts: ts, isZap: true, level: level}
	entry.caller, entry.message = lastColumns(columns)
	if fields != "" {
		members, _, status := jsonscan.Members(fields, nil)
		if status != jsonscan.Whole {
			return entry, false
		}
		entry.read(members)
	}
	return entry, true
}

// cutConsole reads the time and the level from the front of text.
func cutConsole(text string) (ts clock.Stamp, level, rest string, ok bool) {
	ts, text, ok = clock.Parse(text)
	if !ok || !ts.Zoned {
		return ts, "", "", false
	}
	level, rest = cutColumn(text)
	switch strings.ToLower(level) {
	case "debug", "info", "warn", "error", "fatal", "panic":
	default:
		return ts, "", "", false
	}
	// Other loggers print a time and a level too, but neither tabs nor a caller.
	first, after := cutColumn(rest)
	second, _ := cutColumn(after)
	return ts, level, rest, isCaller(first) || isCaller(second) || strings.HasPrefix(rest, "\t") || strings.Contains(rest, `  {"`)
}

func cutColumn(s string) (word, rest string) {
	s = strings.TrimLeft(s, " \t")
	n := max(0, strings.IndexAny(s, " \t"))
	return s[:n], s[n:]
}

func isCaller(word string) bool { return strings.Contains(word, ".go:") }

// lastColumns returns the caller, if there is one, and the message. A logger's name may precede both.
func lastColumns(columns string) (caller, message string) {
	rest := columns
	for range 2 {
		var word string
		word, rest = cutColumn(rest)
		if isCaller(word) {
			return word, strings.TrimSpace(rest)
		}
	}
	columns = strings.TrimSpace(columns)
	if name, rest := cutColumn(columns); name != "" && (rest[0] == '\t' || strings.HasPrefix(rest, "  ") || strings.HasPrefix(rest, " trace[")) {
		return "", strings.TrimSpace(rest)
	}
	return "", columns
}
