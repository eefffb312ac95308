package envelope

import (
	"net/netip"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
)

// peelToolPrefix removes what command-line tools put before each line:
//
//	[pod/etcd-cp-1/etcd]      kubectl logs --prefix
//	shelf-etcd   |            docker compose, docker service logs
//	192.0.2.31:               talosctl
//	cp-1/etcd.log:20417:      grep, also "-20418-" for context lines
//	* or >                    minikube logs, quoted mail
func peelToolPrefix(u *Unwrapper, l *line) bool {
	word, rest := cutWord(l.text)
	if word == "*" || word == ">" || word == "|" {
		u.peel(l, rest)
		return true
	}
	if names, ok := strings.CutPrefix(word, "[pod/"); ok && strings.HasSuffix(names, "]") {
		l.writer.Pod, l.writer.Container, _ = strings.Cut(strings.TrimSuffix(names, "]"), "/")
		u.peel(l, rest)
		return true
	}
	if after := strings.TrimLeft(rest, " "); (after == "|" || strings.HasPrefix(after, "| ")) && isName(word) {
		l.writer.Container = word
		u.peel(l, after[1:])
		return true
	}
	if node, ok := strings.CutSuffix(word, ":"); ok && strings.ContainsAny(node, ".:") {
		if _, err := netip.ParseAddr(node); err == nil {
			l.writer.Host = node
			u.peel(l, rest)
			return true
		}
	}
	if path, rest, ok := cutGrep(l.text); ok {
		if path != "" {
			l.notePath(path)
			l.writer.Tag = path
		}
		u.peel(l, rest)
		return true
	}
	return false
}

// cutGrep reads a file's name, a line number or both. Names hold dashes too,
// so the name is taken to end with its extension.
func cutGrep(s string) (path, rest string, ok bool) {
	cutNumber := func(s string) (string, bool) {
		n := clock.Digits(s)
		if _, _, isTime := clock.Parse(s); isTime || n == 0 || n == len(s) || (s[n] != ':' && s[n] != '-') {
			return s, false
		}
		if _, _, _, isTime := clock.TimeOfDay(s); isTime {
			return s, false
		}
		return s[n+1:], true
	}
	word := s[:min(len(s), 512)]
	if n := strings.IndexAny(word, " \t\"{"); n >= 0 {
		word = word[:n]
	}
	for _, extension := range [...]string{".log", ".txt", ".json"} {
		n := strings.LastIndex(word, extension)
		if n <= 0 {
			continue
		}
		n += len(extension)
		// Rotation adds suffixes such as ".1", ".gz" and ".20240130-051846".
		for n < len(word) && word[n] == '.' {
			rest := strings.TrimLeft(word[n+1:], "0123456789abcdefghijklmnopqrstuvwxyz")
			if len(word)-n-1-len(rest) == 8 && len(rest) > 7 && rest[0] == '-' && clock.Digits(rest[1:]) == 6 {
				rest = rest[7:]
			}
			n = len(word) - len(rest)
		}
		if n < len(word) && (word[n] == ':' || word[n] == '-') {
			rest, _ = cutNumber(s[n+1:])
			return s[:n], rest, true
		}
	}
	rest, ok = cutNumber(s)
	return "", rest, ok
}
