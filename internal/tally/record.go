package tally

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/internal/kube"
)

// LongestText bounds what is kept of a name or a user agent, which a client chooses.
const LongestText = 512

// A Record is what one line shows of a request. A request can have several.
type Record struct {
	// ID is the same in all records of a request: see [ID].
	ID uint64
	Caller
	Target
	// At is the time of the line. Start is when the request came, or 0 if the line does not tell.
	At, Start int64
	Code      int
	Marks     Marks
}

// Marks say which line of a request a record is. With none, it is an audit event at the request's end.
type Marks uint8

// The marks.
const (
	// Received is a request that is not seen to end in its own log.
	Received Marks = 1 << iota
	// Opened is a stream whose response has begun.
	Opened
	// Untimed is the end of a request, in a format that gives no duration.
	Untimed
	// HTTPLog is an httplog line, which names no user.
	HTTPLog
	// Anonymous is a line without an audit ID.
	Anonymous
)

// ID returns the ID of a request's records.
func ID(auditID string) uint64 { return xxh3.HashString(auditID) }

// Identify gives r the ID of its audit ID or, if that is empty, one of what else its line shows.
func (r *Record) Identify(auditID, uri string) {
	if r.ID = ID(auditID); auditID == "" {
		r.ID = xxh3.HashStringSeed(uri, r.Caller.hash^uint64(cmp.Or(r.Start, r.At)))
		r.Marks |= Anonymous
	}
}

// A Caller is who sent a request, and with which verb. It shares no memory with the line.
type Caller struct {
	// Verb is as an audit event has it.
	Verb   string
	packed string
	hash   uint64
}

// NewCaller returns a Caller. What the line does not show is empty.
func NewCaller(verb, user, userAgent, address string) Caller {
	var room [256]byte
	verb = verb[:min(len(verb), 64)] // its length then takes one byte
	packed := string(appendTexts(room[:0], verb, user, userAgent, address))
	return Caller{Verb: packed[1 : 1+len(verb)], packed: packed, hash: xxh3.HashString(packed)}
}

// A Target is what a request asked for. It shares the memory of the line.
type Target struct {
	Group, Resource, Subresource string
	// Name is the path if there is no Resource.
	Namespace, Name string
	Options         Options
	// Selector is a hash of the label and field selectors, or 0.
	Selector uint32

	// hash is that of the first three.
	hash uint64
}

// Options are what a request's URI says of how it is served.
type Options uint8

// The options.
const (
	// Stream is a request that lasts for as long as its client likes, such as a watch or an exec.
	Stream Options = 1 << iota
	// Paged is a list with a limit.
	Paged
	// Versioned is a request with a resourceVersion, which lets the watch cache answer.
	Versioned
	// Continued is a later page of a list.
	Continued
	// NoQuery says that the log does not show the query, and so none of the three above.
	NoQuery
)

// TargetOf returns the target of a request with that verb, as an audit event has it, and that URI.
func TargetOf(verb, uri string) (t Target) {
	path, query, _ := strings.Cut(uri, "?")
	parts, isResource := kube.ParseAPIPath(path)
	t = Target{Resource: parts.Resource, Subresource: parts.Subresource, Namespace: parts.Namespace, Name: parts.Name}
	if verb == "watch" || (!isResource || t.Subresource != "") && kube.IsLongRunning(path) {
		t.Options = Stream
	}
	t.Group = parts.Group()
	if strings.Contains(t.Name, "%") {
		decoded, _ := url.PathUnescape(t.Name) // empty if it is not valid
		t.Name = cmp.Or(decoded, t.Name)
	}
	switch {
	case !isResource:
		t.Name = path
	case t.Resource == "namespaces": // as an audit event has it
		t.Namespace = t.Name
	}
	t.hash = xxh3.HashStringSeed(t.Subresource, xxh3.HashStringSeed(t.Resource, xxh3.HashString(t.Group)))
	if verb == "list" || verb == "watch" {
		t.readQuery(query)
	}
	return t
}

func (t *Target) readQuery(query string) {
	for pair := range strings.SplitSeq(query, "&") {
		switch key, value, _ := strings.Cut(pair, "="); {
		case value == "":
		case key == "limit" && value != "0":
			t.Options |= Paged
		case key == "continue":
			t.Options |= Continued
		case key == "resourceVersion":
			t.Options |= Versioned
		case key == "labelSelector", key == "fieldSelector":
			t.Selector ^= uint32(xxh3.HashString(pair))
		}
	}
}
