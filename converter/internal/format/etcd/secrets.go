package etcd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// This file keeps credentials and stored values out of fields and quoted lines.

const removed = `"[removed]"`

var (
	// authLabels are all that is kept of an auth request: who, which role, and which keys.
	authLabels = []string{"name", "user", "role", "permType", "key", "range_end", "no_password"}

	// secretLabels are removed from any other request. Val and PrevValue are the
	// v2 API's stored values, among which are its users' password hashes.
	secretLabels = []string{"simple_token", "token", "password", "hashedPassword", "value", "Val", "PrevValue"}

	// secretSigns are where a secret begins in a whole line, however often that has been escaped.
	secretSigns = []string{
		"token:", `token":`, `token\":`, "token=", "assword:", `assword":`, `assword\":`, "value:", "Val:", "PrevValue:",
	}

	// loggerKeys are all that is quoted of an error, whose other keys can hold anything.
	loggerKeys = []string{"level", "ts", "caller", "msg"}

	// requestKeys are etcd's own keys in a line about a request. Any other is a shipper's, and can hold a copy of the line.
	requestKeys = []string{
		"level", "ts", "caller", "msg", "took", "expected-duration", "prefix", "request", "response", "error", "key",
		"start time", "time spent", "remote", "response type", "request count", "request size", "response count", "response size",
		"request content",
	}

	// A term of protobuf's text format is an optional label, and then the start of a
	// message, a string, a string that is cut short, or a word. etcd prints some strings as words.
	term = regexp.MustCompile(`(?s)(?:(\w+):)?(?:(<)|("(?:[^"\\]|\\.)*")|(".*)|(?:[^\s"<>\\]|\\.)+)`)
)

// removeSecrets returns a request without its secrets, and notes in e that the rest of its line needs care.
func (e *event) removeSecrets(request string) string {
	inAuth := strings.HasPrefix(e.span.Operation, "/etcdserverpb.Auth/")
	if !inAuth && !format.HoldsAny(request, "auth_", "authenticate", "token:", "assword:", "value:", "Val") {
		return request // which spares most requests the regular expression
	}
	// etcd keeps its members and its version under /0, which is no user's data.
	clusterData := strings.Contains(request, ` Path:"/0/`)
	lastLabel := ""
	request = term.ReplaceAllStringFunc(request, func(whole string) string {
		m := term.FindStringSubmatch(whole)
		label, opens, cutShort := m[1], m[2] != "", m[4] != ""
		if label != "" {
			lastLabel = label
		}
		switch {
		case opens:
			inAuth = inAuth || strings.HasPrefix(label, "auth")
			return whole
		case inAuth && slices.Contains(authLabels, label) && !cutShort,
			!inAuth && !slices.Contains(secretLabels, label),
			!inAuth && clusterData && label == "Val":
			return whole
		}
		if e.secretAt == "" {
			e.secretAt = lastLabel + ":"
		}
		if label == "" {
			return removed
		}
		return label + ":" + removed
	})
	if e.private = inAuth || e.secretAt != ""; e.private {
		e.span.Fields = slices.DeleteFunc(e.span.Fields, func(f tree.Field) bool { return !slices.Contains(requestKeys, f.Key) })
	}
	return request
}

// quoteObject returns the text of a JSON line, for quote.
func (e *event) quoteObject(members []jsonscan.Member) string {
	return format.QuoteObject(members, func(m jsonscan.Member) string {
		if e.private && !slices.Contains(requestKeys, m.Key) || e.errorFrom != "" && !slices.Contains(loggerKeys, m.Key) {
			return ""
		}
		return format.Printed(m)
	})
}

// quote returns the line, up to its first secret.
func (e *event) quote() tree.Line {
	if e.errorFrom != "" {
		e.text = cutAfter(cutAfter(e.text, "\t{"), " {") // the keys of the console encoding
	}
	return format.Quote(e.place.Line, beforeSecrets(cutAfter(e.text, e.secretAt)))
}

func beforeSecrets(text string) string {
	for _, sign := range secretSigns {
		text = cutAfter(text, sign)
	}
	return text
}

func cutAfter(text, sign string) string {
	if before, _, found := strings.Cut(text, sign); found && sign != "" {
		return before + sign + "…"
	}
	return text
}
