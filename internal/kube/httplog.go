package kube

import (
	"bytes"
	"regexp"
)

var httplogLine = regexp.MustCompile(`\] (\S*HTTP\S* )?verb=\S+ URI=|\] [A-Z]{3,7} /\S*: \(\d|"srcIP`)

// HasHTTPLog reports whether text, in any wrapper, has the line that an API
// server prints for every request from -v=3 on.
func HasHTTPLog(text []byte) bool {
	// The pattern is slow, so it is tried only near a part of it.
	for _, part := range [...]string{" verb=", "] GET /", "] PUT /", "] POST /", `"srcIP`} {
		if at := bytes.Index(text, []byte(part)); at >= 0 && httplogLine.Match(text[max(0, at-32):min(len(text), at+2048)]) {
			return true
		}
	}
	return false
}

// RequestsCounted is the kind of the event that carries a batch of requests to be counted. Nothing has happened.
const RequestsCounted = "requests-counted"
