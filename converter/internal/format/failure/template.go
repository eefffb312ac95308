package failure

import (
	"regexp"
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

const (
	maxTemplate = 160
	// maxWord is longer than the words of a message, and shorter than a generated secret.
	maxWord = 24
	hidden  = "…"
)

// template returns a message without its variable parts, which are also those that can be secret:
// what is quoted or in brackets, any word that is not plain, and all that follows the label of a credential.
func template(message string) string {
	out := make([]byte, 0, maxTemplate+maxWord)
	for rest := strings.TrimSpace(message); rest != "" && rest[0] != '\n'; {
		var token string
		token, rest = cutToken(rest)
		switch {
		case len(out) >= maxTemplate, token == "{", isCredential(token, rest):
			return strings.TrimSuffix(string(out), hidden) + hidden
		case isPlain(token):
			out = append(out, token...)
		case len(out) >= len(hidden)+1 && string(out[len(out)-len(hidden)-1:len(out)-1]) == hidden:
			out = out[:len(out)-1] // a list of any length is one ellipsis
		case len(out) < len(hidden) || string(out[len(out)-len(hidden):]) != hidden:
			out = append(out, hidden...)
		}
	}
	return string(out)
}

// cutToken returns a quoted or bracketed text, a word, or one byte of punctuation.
func cutToken(s string) (token, rest string) {
	end := 0
	switch s[0] {
	case '"':
		end = jsonscan.StringEnd(s, 1) + 1
	case '[':
		end = strings.IndexByte(s, ']') + 1
	default:
		for end < len(s) && !endsWord[s[end]] && (s[end] != ':' || end+1 < len(s) && s[end+1] != ' ') {
			end++
		}
		end = max(1, end)
	}
	if end == 0 {
		return s, ""
	}
	return s[:end], s[end:]
}

var endsWord = [256]bool{' ': true, '\n': true, '\t': true, '"': true, '[': true, '{': true, '(': true, ')': true, ',': true, ';': true}

// isPlain reports whether a token is punctuation, or a word such as a programmer writes into a message.
func isPlain(token string) bool {
	switch token {
	case " ", ":", ",", ";", "(", ")", "x509", "http2", "i/o", "net/http":
		return true
	}
	capitals := 0
	for _, c := range []byte(strings.TrimPrefix(strings.TrimRight(token, ".!?"), "*v1.")) {
		switch {
		case c >= 'A' && c <= 'Z':
			capitals++
		case (c < 'a' || c > 'z') && c != '\'' && c != '-':
			return false
		}
	}
	return len(token) <= maxWord && capitals <= 5 && strings.Count(token, "-") <= 1
}

// isCredential reports whether a secret may follow a word.
func isCredential(word, rest string) bool {
	if !strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, " =") {
		return word == "Bearer" || word == "Basic"
	}
	word = strings.ToLower(word)
	return strings.HasSuffix(word, "token") || strings.HasSuffix(word, "password") || strings.HasSuffix(word, "secret") || word == "value"
}

// secretFrom matches what can be followed by a secret in a line that is quoted: a credential's label, a URL's user or query, or a stored value.
var secretFrom = regexp.MustCompile(`(?i)(token|password|secret|value)\\*"?[:=]|bearer [\w.-]{8}|\?\w+=|://[^/\s@]+@`)

// withoutSecrets returns a line up to where it may hold a secret.
func withoutSecrets(line string) string {
	for from := 0; ; {
		at := secretFrom.FindStringIndex(line[from:])
		if at == nil {
			return line
		}
		if sign := line[from+at[0] : from+at[1]]; sign != "?timeout=" && sign != "Secret:" { // a kind, as in "*core.Secret: "
			return line[:from+at[0]] + hidden
		}
		from += at[1]
	}
}
