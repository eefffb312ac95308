package top

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/internal/tally"
)

// A habit is something that hurts when a client does it again and again.
type habit struct {
	id      string
	matches func(*tally.Request) bool
	// scope is what the requests of one loop have in common, besides their caller.
	scope scope
	// A loop has at least that many requests, which on average come at least that often.
	least int
	every time.Duration
	// what follows the count, and advice says what to change.
	what, advice string
}

type scope uint8

const (
	anything     scope = iota
	sameResource       // and verb
	sameObject         // or the same list, with the same selectors
)

var habits = []*habit{
	{
		id: "uncached-list", scope: sameResource, least: 10, every: time.Minute,
		matches: func(r *tally.Request) bool {
			return r.Verb == "list" && r.Name == "" && r.Options&(tally.Paged|tally.Versioned|tally.NoQuery) == 0 && succeeded(r) && isStored(r)
		},
		what: "lists with no limit and no resourceVersion",
		advice: "Each returns the whole collection at once and, before Kubernetes 1.31, reads it from etcd and not from the cache. " +
			"Use an informer, or set resourceVersion=0, or read pages with limit=500.",
	},
	{
		// Leader election reads its lease every 2 s by design, and an informer lists again only after an error.
		id: "polling", scope: sameObject, least: 10, every: time.Minute,
		matches: func(r *tally.Request) bool {
			isRead := r.Verb == "get" || r.Verb == "list" && r.Options&tally.Continued == 0
			return isRead && r.Subresource == "" && r.Resource != "leases" && succeeded(r) && isStored(r)
		},
		what:   "reads that repeat an earlier one",
		advice: "Watch it, or read it from an informer's cache: the apiserver then sends only what has changed.",
	},
	{
		// client-go keeps a watch for 5 to 10 minutes.
		id: "watch-restart", scope: sameObject, least: 10, every: 10 * time.Second,
		matches: func(r *tally.Request) bool { return r.Verb == "watch" && succeeded(r) },
		what:    "watches that restart at once",
		advice: "Keep a watch open for minutes, resume it from the last resourceVersion, and back off after an error. " +
			"Look for a short timeoutSeconds, or a proxy that closes the connection.",
	},
	{
		// The busiest of Kubernetes' own objects, a leader's lease, is written every 2 s.
		id: "hot-write", scope: sameObject, least: 20, every: time.Second,
		matches: func(r *tally.Request) bool { return (r.Verb == "update" || r.Verb == "patch") && succeeded(r) },
		what:    "writes of the same object in a loop",
		advice: "Every change is a new revision in etcd and an event for each watcher. Write only what has changed, " +
			"and look for a timestamp in the status, or for two controllers that undo each other.",
	},
	{
		// A few conflicts are how optimistic locking works.
		id: "conflict", scope: sameResource, least: 10, every: 10 * time.Second,
		matches: hasStatus(http.StatusConflict),
		what:    "writes that ended in a conflict (409)",
		advice:  "Use a patch or server-side apply, read the object again before a retry, and back off. Before a create, look in the cache.",
	},
	{
		// An informer that is refused backs off to about once a minute.
		id: "forbidden", scope: sameResource, least: 10, every: time.Minute,
		matches: hasStatus(http.StatusForbidden),
		what:    "requests that were forbidden (403)",
		advice:  "A retry does not help. Grant the permission, or fix what an admission rule or a quota refuses, or stop the client.",
	},
	{
		id: "not-found", scope: sameObject, least: 10, every: time.Minute,
		matches: hasStatus(http.StatusNotFound),
		what:    "requests for something that does not exist (404)",
		advice:  "Create it, or remove the reference to it. To wait for an object, watch it.",
	},
	{
		// An eviction gets 429 while a disruption budget forbids it, and is meant to be retried.
		id: "rejected", scope: anything, least: 10, every: 10 * time.Second,
		matches: func(r *tally.Request) bool {
			return r.Code == http.StatusTooManyRequests && r.Subresource != "eviction"
		},
		what:   "requests that were rejected (429)",
		advice: "Lower the client's QPS and honour Retry-After. If it needs this rate, give its priority level more shares.",
	},
}

func succeeded(r *tally.Request) bool {
	return r.Code >= http.StatusOK && r.Code < http.StatusMultipleChoices
}

func hasStatus(code int) func(*tally.Request) bool {
	return func(r *tally.Request) bool { return r.Code == code }
}

// isStored reports whether the resource has a cache and can be watched, which those of the metrics APIs cannot.
func isStored(r *tally.Request) bool {
	return r.Resource != "" && r.Resource != "componentstatuses" && !strings.HasSuffix(r.Group, "metrics.k8s.io")
}

// isOwn reports whether the apiserver sent a request to itself, which nobody can change.
func isOwn(k *tally.Kind) bool { return k.Client == "kube-apiserver" || k.User == "system:apiserver" }

const (
	// maxLoops bounds those that are followed at once. Beyond it, the ones that are still short are forgotten.
	maxLoops = 64 << 10
	// maxFound bounds the pairs of a habit and a client.
	maxFound = 4096
)

// Habits finds them in requests that come in about the order of time.
type Habits struct {
	loops  map[uint64]loop
	found  map[foundKey]*Habit
	floods floods
	swept  int64
	packed []byte
}

// A loop is the requests of one caller that fit a habit and follow each other closely.
// Its times are those of steps, within which requests come in no fixed order.
type loop struct {
	habit       *habit
	first, last int64
	count       int
	// example is set once the loop has enough requests.
	example *Habit
}

// isOver reports whether a loop has paused for too long by then.
func (l *loop) isOver(now int64) bool { return now-l.last > 3*int64(l.habit.every)+tally.Step }

type foundKey struct{ id, client string }

// A Habit is what one client does that hurts.
type Habit struct {
	ID     string `json:"habit"`
	Client string `json:"client"`
	Count  int    `json:"count"`
	// What says what is counted, and Advice what to change.
	What   string `json:"what"`
	Advice string `json:"advice"`
	// User and Example are those of the longest loop, such as "list pods in shop".
	User    string `json:"user"`
	Example string `json:"example"`
	// FlowSchema is a manifest that would contain a flood.
	FlowSchema string `json:"flow_schema,omitempty"`

	longest int
}

// NewHabits returns a Habits that has seen no request.
func NewHabits() *Habits {
	return &Habits{loops: map[uint64]loop{}, found: map[foundKey]*Habit{}}
}

// Add takes a request.
func (h *Habits) Add(r *tally.Request) {
	h.floods.add(r)
	if isOwn(r.Kind) {
		return
	}
	now := tally.StepOf(r.At)
	if now > h.swept+int64(time.Minute) || len(h.loops) >= maxLoops {
		h.sweep(now)
	}
	for i, habit := range habits {
		if !habit.matches(r) {
			continue
		}
		key := h.keyOf(r, i, habit.scope)
		l, known := h.loops[key]
		if !known || l.isOver(now) {
			h.end(l)
			l = loop{habit: habit, first: now, last: now}
		}
		l.first, l.last, l.count = min(l.first, now), max(l.last, now), l.count+1
		if l.count == habit.least {
			l.example = &Habit{ID: habit.id, Client: r.Client, User: r.User, Example: describe(r, habit.scope), What: habit.what, Advice: habit.advice}
		}
		h.loops[key] = l
	}
}

func (h *Habits) keyOf(r *tally.Request, habit int, s scope) uint64 {
	h.packed = h.packed[:0]
	add := func(texts ...string) {
		for _, text := range texts {
			h.packed = append(append(h.packed, text...), 0)
		}
	}
	add(r.Client, r.User, r.Address) // the pods of a DaemonSet differ only in their address
	seed := uint64(habit)
	if s >= sameResource {
		add(r.Verb, r.Group, r.Resource, r.Subresource)
	}
	if s == sameObject || s == sameResource && r.Resource == "" {
		add(r.Namespace, r.Name)
		seed |= uint64(r.Selector) << 32
	}
	return xxh3.HashSeed(h.packed, seed)
}

// describe says what the requests of a loop have in common.
func describe(r *tally.Request, s scope) string {
	what := r.Verb + " " + strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")
	switch {
	case s == anything:
		return ""
	case r.Resource == "":
		return what + r.Name
	case s == sameResource:
		return what
	case r.Name != "":
		what += " " + r.Name
	}
	if r.Namespace != "" && r.Resource != "namespaces" {
		what += " in " + r.Namespace
	}
	return what
}

// sweep ends the loops that are over and, if that leaves too many, those that are short.
func (h *Habits) sweep(now int64) {
	h.swept = now
	for _, ends := range []func(loop) bool{
		func(l loop) bool { return l.isOver(now) }, func(l loop) bool { return l.count == 1 }, func(loop) bool { return true },
	} {
		for key, l := range h.loops {
			if ends(l) {
				h.end(l)
				delete(h.loops, key)
			}
		}
		if len(h.loops) <= maxLoops/2 {
			return
		}
	}
}

// end adds a loop to its client's habit, if it was long and fast enough.
func (h *Habits) end(l loop) {
	if l.example == nil || l.last-l.first > int64(l.count)*int64(l.habit.every) {
		return
	}
	key := foundKey{l.example.ID, l.example.Client}
	found := h.found[key]
	if found == nil {
		if len(h.found) == maxFound {
			return
		}
		found = l.example
		h.found[key] = found
	}
	found.Count += l.count
	if cmp.Or(l.count-found.longest, cmp.Compare(found.Example, l.example.Example), cmp.Compare(found.User, l.example.User)) > 0 {
		found.longest, found.Example, found.User = l.count, l.example.Example, l.example.User
	}
}

// Found ends all loops, and returns the floods and then the other habits, by their counts.
func (h *Habits) Found() []*Habit {
	for _, l := range h.loops {
		h.end(l)
	}
	clear(h.loops)
	return append(h.floods.found(), slices.SortedFunc(maps.Values(h.found), compareHabits)...)
}

func compareHabits(a, b *Habit) int {
	return cmp.Or(b.Count-a.Count, cmp.Compare(a.ID, b.ID), cmp.Compare(a.Client, b.Client), cmp.Compare(a.User, b.User))
}
