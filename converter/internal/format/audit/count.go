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

// These bound what one core remembers. A cluster of 5,000 nodes has about four callers for each.
const (
	maxCallers = 24 << 10
	maxRecords = 4 << 10
	longestURI = 1 << 10
)

// A counter packs the records of the events that a screen takes. It seldom parses: most
// requests repeat an earlier one from the URI to the user agent, and nearly all do from the verb on.
type counter struct {
	batches format.Batches
	done    []format.Batch
	records map[uint64]*tally.Record
	callers map[uint64]tally.Caller
	// second is the last whole second that was printed, and unix its time.
	second [len("2026-03-04T10:00:01")]byte
	unix   int64
	at     format.Context
}

func newCounter() *counter {
	c := &counter{records: map[uint64]*tally.Record{}, callers: map[uint64]tally.Caller{}, at: format.Context{Writer: new(format.Writer)}}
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
	asked, object, found := strings.Cut(rest, `Ref":{`) // its first letter is rare
	asked, hasObject := strings.CutSuffix(asked, `,"object`)
	if !hasObject {
		asked, _, found = strings.Cut(rest, `,"responseStatus":`)
	}
	if !found || e.auditID == "" || !c.readTime(e.end) {
		return false
	}
	r := c.recordOf(asked)
	if r == nil {
		return false
	}
	name := r.Name
	if name == "" && hasObject { // a body or a field selector can give it
		object, _, _ = strings.Cut(object, "}")
		if _, value, named := strings.Cut(object, `me":"`); named { // no other key there ends so
			r.Name = jsonscan.Unescape(value[:max(0, jsonscan.StringEnd(value, 0))])
		}
	}
	r.ID, r.Code, r.Marks = tally.ID(e.auditID), e.code, marksOf(stage, e.code, r.Verb)
	r.At = c.unix + int64(clock.Number(e.end[20:26]))*clock.Micro
	r.Start, c.at.Place = r.At-e.took, at
	c.batches.Add(r, &c.at)
	r.Name = name
	return true
}

// recordOf returns a record with the caller and the target in the members from `,"requestURI":` up to
// the object or the status, or nil if they have another form.
func (c *counter) recordOf(members string) *tally.Record {
	hash := xxh3.HashString(members)
	if known := c.records[hash]; known != nil {
		return known
	}
	rest, ok := strings.CutPrefix(members, `,"requestURI":"`)
	end := jsonscan.StringEnd(rest, 0)
	if !ok || end < 0 || end > longestURI {
		return nil
	}
	if len(c.records) >= maxRecords {
		clear(c.records)
	}
	r := &tally.Record{Caller: c.callerOf(rest[end+1:])}
	r.Target = tally.TargetOf(r.Verb, strings.Clone(jsonscan.Unescape(rest[:end])))
	c.records[hash] = r
	return r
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

// callerOf returns the caller in the members from `,"verb":` up to the object or the status.
func (c *counter) callerOf(members string) tally.Caller {
	hash := xxh3.HashString(members)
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
