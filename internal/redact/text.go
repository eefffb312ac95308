package redact

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/tree"
)

// quoted matches a string in quotes, to the end of the text if it was cut.
const quoted = `"(?:[^"\\]|\\.)*"?`

var (
	// A token is a quoted string, a bracketed IPv6 address, or a run of what names are made of.
	token = regexp.MustCompile(`(?s)` + quoted + `|\[[0-9a-fA-F]*:[^\]\s]*\](?::\d+)?|[^\s"'(),;=\[\]{}<>]+`)
	// A term of protobuf's text form is a label with its value, if that is not a message.
	term = regexp.MustCompile(`(?s)(?:(\w+): ?)?(` + quoted + `|[^\s"<>{}]+)?`)

	constant = regexp.MustCompile(`^([A-Z_]+|-?\d+|[0-9a-f]{16}|true|false)$`)
	goType   = regexp.MustCompile(`^\*\w+\.[A-Z]\w*:?$`)
	// grouped matches a resource type in an error, as in "leases.coordination.k8s.io".
	grouped = regexp.MustCompile(`^[a-z]+(\.[a-z]+)?\.k8s\.io$`)
	// suspect matches what a name written in a program's source does not hold.
	suspect = regexp.MustCompile(`[/"@]|\d\.\d|\w-\w*\d|::`)
)

// text hides an error or other prose, word by word. It keeps the words that
// the errors of Kubernetes, etcd, gRPC and Go are made of.
func (r *Redactor) text(s string) string { return token.ReplaceAllStringFunc(s, r.token) }

func (r *Redactor) token(s string) string {
	if s[0] == '"' {
		return `"` + r.path(unquote(s)) + `"`
	}
	word := strings.TrimRight(s, ".:!?")
	punctuation := s[len(word):]
	switch {
	case vocabulary[strings.ToLower(word)], builtIn[word], grouped.MatchString(word), goType.MatchString(word), quantity.MatchString(word):
		return s
	case strings.Contains(word, "/"):
		return r.path(word) + punctuation
	}
	return r.address(word) + punctuation
}

// operation hides the data that was formatted into a name, as in
// "Get /api/v1/nodes/a" or "List etcd3: key=/pods/ns, limit: 500". The words
// of the name itself come from a program's source.
func (r *Redactor) operation(s string) string {
	name, data, cut := strings.Cut(s, ": ")
	if cut {
		data = ": " + r.text(data)
	}
	if verb, path, ok := strings.Cut(s, " /"); ok && !strings.Contains(verb, " ") {
		return verb + " " + r.path("/"+path) // a decoded URL can hold anything
	}
	if !suspect.MatchString(name) {
		return name + data
	}
	return token.ReplaceAllStringFunc(name, func(word string) string {
		if suspect.MatchString(word) {
			return r.token(word)
		}
		return word
	}) + data
}

// message hides the strings in the text form of an etcd request or response.
func (r *Redactor) message(s string) string {
	if text, ok := strings.CutPrefix(s, "error:"); ok { // capnslog's result
		return "error:" + r.text(text)
	}
	return term.ReplaceAllStringFunc(s, func(whole string) string {
		m := term.FindStringSubmatch(whole)
		label, value := m[1], m[2]
		if value == "" {
			return whole
		}
		head := whole[:len(whole)-len(value)]
		switch {
		case label == "key" && value[0] == '"':
			return head + strconv.Quote(r.key(unquote(value), tree.Etcd))
		case label == "range_end" && value[0] == '"':
			return head + strconv.Quote(r.rangeEnd(unquote(value), tree.Etcd))
		case value[0] == '"':
			return head + strconv.Quote(r.name(unquote(value)))
		case label == "" || label == "name" || label == "user" || label == "username" || label == "role":
			return head + r.name(value) // etcd prints some of these without quotes
		case constant.MatchString(value):
			return whole
		}
		return r.name(whole)
	})
}

func unquote(s string) string {
	if text, err := strconv.Unquote(s); err == nil {
		return text
	}
	return strings.Trim(s, `"`)
}
