package audit

import (
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/internal/tally"
)

// maxCallers bounds those that one core remembers. A cluster of 5,000 nodes has about four for each.
const maxCallers = 24 << 10

// A counter packs the records of the events that a screen takes. It parses
// only the URI: the text from the verb to the user agent is nearly always one that it has seen.
type counter struct {
	// brief leaves out users, addresses, names and queries.
	brief   bool
	batches format.Batches
	done    []format.Batch
	record  tally.Record
	callers map[uint64]tally.Caller
	// second is the last whole second that was printed, and unix its time.
	second [len("2026-03-04T10:00:01")]byte
	unix   int64
	at     format.Context
}

func newCounter(brief bool) *counter {
	c := &counter{brief: brief, callers: map[uint64]tally.Caller{}, at: format.Context{Writer: new(format.Writer)}}
	c.batches.Done = func(b format.Batch) { c.done = append(c.done, b) }
	return c
}

// A screenedEvent is what a screen has found in a line.
type screenedEvent struct {
	auditID string
	// text is the event from its stage on, and end its stageTimestamp.
	text, end string
	took      int64
	code      int
}

// add counts an event, and reports whether it has the usual form.
func (c *counter) add(e *screenedEvent, at format.Place) bool {
	stage, rest, _ := strings.Cut(e.text, `"`)
	rest, ok := strings.CutPrefix(rest, `,"requestURI":"`)
	uriEnd := jsonscan.StringEnd(rest, 0)
	if !ok || uriEnd < 0 || e.auditID == "" || !c.readTime(e.end) {
		return false
	}
	r, uri, rest := &c.record, rest[:uriEnd], rest[uriEnd+1:]
	if briefly := c.brief && c.readBriefly(uri, rest); !briefly && !c.read(uri, rest) {
		return false
	}
	r.ID, r.Code, r.Marks = tally.ID(e.auditID), e.code, marksOf(stage, e.code, r.Verb)
	r.At = c.unix + int64(clock.Number(e.end[20:26]))*clock.Micro
	r.Start, c.at.Place = r.At-e.took, at
	c.batches.Add(r, &c.at)
	return true
}

// read fills in the record's caller and target, given the members after the URI.
func (c *counter) read(uri, rest string) bool {
	who, object, found := strings.Cut(rest, `Ref":{`) // its first letter is rare
	who, hasObject := strings.CutSuffix(who, `,"object`)
	if !hasObject {
		who, _, found = strings.Cut(rest, `,"responseStatus":`)
	}
	if !found {
		return false
	}
	r := &c.record
	r.Caller = c.callerOf(xxh3.HashString(who), who)
	r.Target = tally.TargetOf(r.Verb, jsonscan.Unescape(uri))
	if r.Name == "" && hasObject { // a body or a field selector can give it
		object, _, _ = strings.Cut(object, "}")
		if _, name, named := strings.Cut(object, `me":"`); named { // no other key there ends so
			r.Name = jsonscan.Unescape(name[:max(0, jsonscan.StringEnd(name, 0))])
		}
	}
	return true
}

// readBriefly is read for only the verb, the program and the resource, in which 5,000 nodes are all alike.
// It reports false if the user agent names no program, since the client is then known by its address.
func (c *counter) readBriefly(uri, rest string) bool {
	who, agent, _ := strings.Cut(rest, `Agent":"`)
	verb, _, hasUser := strings.Cut(who, `user":`)
	end := jsonscan.StringEnd(agent, 0)
	isOwn := hasUser && strings.HasSuffix(who, `,"user`) && !strings.Contains(who, `Ref":{`) // a body can have that key too
	if !isOwn || end <= 0 || agent[0] == '/' || agent[0] == '\\' {
		return false
	}
	r, hash := &c.record, xxh3.HashStringSeed(agent[:end], xxh3.HashString(verb))
	if r.Caller = c.callers[hash]; r.Verb == "" {
		r.Caller = c.callerOf(hash, verb+`userAgent":"`+agent[:end+1])
	}
	path, _, _ := strings.Cut(uri, "?")
	r.Target = tally.TargetOf(r.Verb, jsonscan.Unescape(path))
	r.Namespace, r.Name = "", ""
	return true
}

func (c *counter) readTime(printed string) bool {
	if printed[:len(c.second)] == string(c.second[:]) {
		return true
	}
	at, _, ok := clock.Parse(printed)
	if ok {
		c.unix = at.Local - at.Local%clock.Second
		copy(c.second[:], printed)
	}
	return ok
}

// callerOf returns the caller in the members from `,"verb":` up to the object or the status, given a hash of them.
func (c *counter) callerOf(hash uint64, members string) tally.Caller {
	caller, known := c.callers[hash]
	if known {
		return caller
	}
	if len(c.callers) >= maxCallers {
		clear(c.callers)
	}
	var room, inner [8]jsonscan.Member
	all, _, _ := jsonscan.Members(members, room[:0]) // which takes the comma for the opening brace
	user := textOf(membersOf(jsonscan.Plain(textOf(all, "user")), inner[:0]), "username")
	caller = tally.NewCaller(textOf(all, "verb"), user, textOf(all, "userAgent"), firstAddress(textOf(all, "sourceIPs")))
	c.callers[hash] = caller
	return caller
}

// finish returns the batches of a run of lines.
func (c *counter) finish() []format.Batch {
	c.batches.Release(math.MaxInt64)
	done := c.done
	c.done = nil
	return done
}

// marksOf returns those of an event.
func marksOf(stage string, code int, verb string) tally.Marks {
	switch {
	case stage == received:
		return tally.Received
	case stage == started && !endsAtOnce(code, verb):
		return tally.Opened
	}
	return 0
}

// countOpen counts a request whose end its log does not show, unless another log is known to.
func (r *reader) countOpen(o *opened) {
	if r.stream.Tally != nil && (r.logs.deferred || !r.logs.hasEnd(o.key, o.start)) {
		if e := r.parse(o); e.record != nil {
			r.stream.Tally.Add(e.record, &o.at)
		}
	}
}
