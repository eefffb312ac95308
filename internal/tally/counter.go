package tally

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// remembered is how long the ID of a request that has ended is kept, at least. The lines of
	// two logs about one end are milliseconds apart, or seconds in a process that is starved.
	remembered = int64(10 * time.Second)
	// patience is how long a request waits for a line that tells more of it, such as its end in another log.
	patience   = int64(10 * time.Minute)
	maxWaiting = 32 << 10
	maxKinds   = 32 << 10
)

// A Kind is all that many requests have in common.
type Kind struct {
	Class
	User, UserAgent, Address string
	Options                  Options
	// Shown is the kind as it may be shown: itself, unless it is redacted.
	Shown *Kind

	// shared is the class of Shown.
	shared *sharedClass
}

// A sharedClass is the one copy of a class that its kinds share, so that 5,000 nodes need one cell.
type sharedClass struct {
	Class
	// load and cell are where a Slice last had it.
	load, cell int
}

// A Request is one request, counted once.
type Request struct {
	*Kind
	// From is the trace of the batch, which tells the log and the process. Line is in its file.
	From *tree.Trace
	Line int
	// Name is the path if there is no Resource.
	Namespace, Name string
	// Selector is a hash of the label and field selectors, or 0.
	Selector uint32
	// At is when it ended or, for a stream or a request with no end, when it was first seen.
	At   int64
	Code int

	id uint64
	// elapsed is the time from its start to At, or unknown.
	elapsed int64
	marks   Marks
}

// Took returns its duration, which is negative if it has none.
func (r *Request) Took() time.Duration {
	if r.Options&Stream != 0 || r.marks&(Received|Opened|Untimed) != 0 {
		return unknown
	}
	return time.Duration(r.elapsed)
}

// A waiter is a request that is counted only if no better line of it comes.
type waiter struct {
	Request
	seen sighting
}

// A Counter takes batches in order of time, from any number of logs, and gives each request once.
// Of an audit event and an httplog line it takes the event. It is not safe for concurrent use.
type Counter struct {
	hide func(Kind) *Kind
	each func(*Request)

	// ended has the requests that have lately ended, and open those that are counted and have not.
	ended, open sightings
	agedAt      int64
	waiting     map[uint64]*waiter
	// queue has the waiters in the order in which they came, also those that no longer wait.
	queue []*waiter
	// audited has the time of each process's latest audit event, by the name that its logs share.
	audited map[string]int64

	kinds   map[string]*Kind
	classes map[Class]*sharedClass
	inBatch []*Kind
	request Request
}

// NewCounter returns a Counter that calls each, which must not keep the request or its two names.
// hide, if it is not nil, returns a kind as it may be shown.
func NewCounter(hide func(Kind) *Kind, each func(*Request)) *Counter {
	return &Counter{
		hide: hide, each: each, waiting: map[uint64]*waiter{}, audited: map[string]int64{},
		kinds: map[string]*Kind{}, classes: map[Class]*sharedClass{},
	}
}

// Add takes the batch out of t.
func (c *Counter) Add(t *tree.Trace) {
	batch, step := unpacker(t.Tally), StepOf(t.Root.End.At)
	t.Tally, c.inBatch = "", c.inBatch[:0]
	if step >= c.agedAt+remembered || step < c.agedAt-patience { // or else an older log has begun
		c.ended.age()
		c.agedAt = step
	}
	r, log, server := &c.request, xxh3.HashString(t.Origin.Log), cmp.Or(t.Origin.SameAs, t.Origin.Log)
	audited := step <= c.audited[server]+remembered
	for batch != "" {
		number := batch.number()
		if number == len(c.inBatch) {
			c.inBatch = append(c.inBatch, c.kind(batch.text()))
		}
		r.Kind, r.From = c.inBatch[number], t
		batch.request(r, step, t.Origin.Line)
		c.take(r, log, audited)
	}
	if r.marks&HTTPLog == 0 {
		if len(c.audited) >= maxKinds {
			clear(c.audited)
		}
		c.audited[server] = step
	}
}

func (c *Counter) kind(packed string) *Kind {
	k := c.kinds[packed]
	if k != nil {
		return k
	}
	if len(c.kinds) >= maxKinds {
		clear(c.kinds)
		clear(c.classes)
	}
	packed = strings.Clone(packed)
	k = unpacker(packed).kind()
	k.Client, k.Shown = cmp.Or(kube.ClientOf(k.UserAgent), k.Address), k
	if c.hide != nil {
		k.Shown = c.hide(*k)
	}
	if k.shared = c.classes[k.Shown.Class]; k.shared == nil {
		k.shared = &sharedClass{Class: k.Shown.Class}
		c.classes[k.Shown.Class] = k.shared
	}
	c.kinds[packed] = k
	return k
}

// take counts a record's request, unless that has been done. audited is true if its server has an audit log too.
func (c *Counter) take(r *Request, log uint64, audited bool) {
	seen := sighting{log: (log + uint64(r.marks&HTTPLog)) | 1}
	if r.elapsed != unknown {
		seen.start = r.At - r.elapsed
	}
	known, ended, open := c.find(r.id)
	if (ended || open || c.waiting[r.id] != nil) && !known.same(seen) { // a client has used the ID again
		r.id ^= uint64(seen.start) * 0x9e3779b97f4a7c15
		_, ended, open = c.find(r.id)
	}
	isEnd, doubled := r.marks&(Received|Opened) == 0, audited && r.marks&HTTPLog != 0
	switch {
	case ended, open && !isEnd:
	case open:
		c.open.remove(r.id)
		c.ended.add(r.id, seen)
	case doubled && r.marks&Anonymous != 0: // up to 1.21 nothing ties the line to its event
	case r.marks&Received != 0, doubled && r.Code == http.StatusGatewayTimeout: // the event waits for the handler
		c.wait(r, seen)
	default:
		delete(c.waiting, r.id)
		c.count(r, seen, isEnd)
	}
}

// find returns what is known of an ID, and whether it has been counted as ended or as open.
func (c *Counter) find(id uint64) (known sighting, ended, open bool) {
	if known, ended = c.ended.find(id); ended {
		return known, true, false
	}
	if w := c.waiting[id]; w != nil {
		return w.seen, false, false
	}
	known, open = c.open.find(id)
	return known, false, open
}

func (c *Counter) count(r *Request, seen sighting, ended bool) {
	if ended {
		c.ended.add(r.id, seen)
	} else {
		c.open.add(r.id, seen)
	}
	c.each(r)
}

func (c *Counter) wait(r *Request, seen sighting) {
	if w := c.waiting[r.id]; w != nil {
		if r.marks&HTTPLog != 0 { // the audit event has the user, and this line the end
			w.At, w.elapsed, w.Code, w.marks = r.At, r.elapsed, r.Code, r.marks
		}
		return
	}
	w := &waiter{*r, seen}
	w.Namespace, w.Name = strings.Clone(r.Namespace), strings.Clone(r.Name)
	c.waiting[r.id], c.queue = w, append(c.queue, w)
}

// Overdue counts the first of the requests that have waited long enough by that time, and reports whether there was one.
func (c *Counter) Overdue(now int64) bool {
	for len(c.queue) > 0 {
		w := c.queue[0]
		waits := c.waiting[w.id] == w
		if waits && w.At > now-patience && len(c.queue) <= maxWaiting {
			return false
		}
		c.queue[0], c.queue = nil, c.queue[1:]
		if waits {
			delete(c.waiting, w.id)
			c.count(&w.Request, w.seen, false)
			return true
		}
	}
	return false
}
