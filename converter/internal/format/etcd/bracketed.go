package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// readBracketed reads the encoding of github.com/pingcap/log, which PD, DM and
// Milvus give to the etcd that they embed:
//
//	[2026/03/04 10:00:01.350 +00:00] [INFO] [trace.go:152] ["trace[7] range"] [duration=250ms]
func readBracketed(text string) (entry zapEntry, ok bool) {
	ts, text, ok := cutBracketedTime(text)
	if !ok {
		return entry, false
	}
	entry = zapEntry{ts: ts, isZap: true}
	var members []jsonscan.Member
	for text = strings.TrimLeft(text, " "); strings.HasPrefix(text, "["); text = strings.TrimLeft(text[1:], " ") {
		var key, value jsonscan.Value
		key, text = cutBracketedText(text[1:], "=]")
		if strings.HasPrefix(text, "=") {
			value, text = cutBracketedText(text[1:], "]")
			members = append(members, jsonscan.Member{Key: key.Raw, Value: value})
		} else if members == nil && key.Raw != "" {
			entry.message = key.Text() // the last of level, caller and message
		}
		if !strings.HasPrefix(text, "]") {
			return entry, false
		}
	}
	entry.read(members)
	return entry, true
}

func cutBracketedTime(text string) (ts clock.Stamp, rest string, ok bool) {
	if len(text) < 32 || text[0] != '[' || text[5] != '/' {
		return ts, "", false
	}
	ts, rest, ok = parseTime(text[1:])
	rest, closed := strings.CutPrefix(rest, "] ")
	return ts, rest, ok && ts.Zoned && closed && strings.HasPrefix(rest, "[")
}

// cutBracketedText reads a quoted string, or else the text up to one of the bytes in ends.
func cutBracketedText(s, ends string) (jsonscan.Value, string) {
	if strings.HasPrefix(s, `"`) {
		if n := jsonscan.StringEnd(s, 1); n >= 0 {
			return jsonscan.Value{Raw: s[1:n], Kind: jsonscan.String}, s[n+1:]
		}
	} else if n := strings.IndexAny(s, ends); n >= 0 {
		return jsonscan.Plain(s[:n]), s[n:]
	}
	return jsonscan.Value{}, ""
}
