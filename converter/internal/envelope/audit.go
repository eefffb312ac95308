package envelope

import (
	"bytes"
	"strings"
)

// An audit event can hold the bodies of its request and its response, of any
// size. They lie between its status and its times, and are never read.
const (
	auditOpening = `{"kind":"Event","apiVersion":"audit.k8s.io/`
	afterBodies  = `,"requestReceivedTimestamp":"`
	// auditEnds is how much of each end of a long event is kept.
	auditEnds = 128 << 10
)

// bodiesBegin returns where the first body in text begins, or -1.
func bodiesBegin(text string) int {
	for from := 0; ; {
		n := strings.Index(text[from:], `Object":`)
		if n < 0 {
			return -1
		}
		from += n
		for _, key := range [...]string{`,"request`, `,"response`} {
			if strings.HasSuffix(text[:from], key) {
				return from - len(key)
			}
		}
		from++
	}
}

// withoutBodies returns an audit event without its bodies, and any other text as it is.
func withoutBodies(text string) string {
	if !strings.HasPrefix(text, auditOpening) {
		return text
	}
	from := bodiesBegin(text)
	if from < 0 {
		return text
	}
	to := strings.LastIndex(text[from:], afterBodies)
	if to < 0 || strings.Contains(text[from:from+to], auditOpening) {
		return text[:from] // it was cut, and may be glued to the next
	}
	return text[:from] + text[from+to:]
}

// Shorten drops the middle of text, in place, if that is the start of a long
// line with an audit event and the middle is part of its bodies.
func Shorten(text []byte) []byte {
	if len(text) <= 4*auditEnds {
		return text
	}
	const longestPrefix = 256
	if !bytes.Contains(text[:longestPrefix], []byte(auditOpening)) || bodiesBegin(string(text[:auditEnds])) < 0 {
		return text
	}
	return append(text[:auditEnds], text[len(text)-auditEnds:]...)
}
