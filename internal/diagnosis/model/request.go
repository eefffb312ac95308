package model

import (
	"cmp"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/text"
)

// GapName stands for a step where the log printed none.
const GapName = "(unaccounted)"

// MinSlow is the length from which a request can be slow. etcd prints nothing shorter.
const MinSlow = 100 * Millisecond

// A Request is work that a client waited for, cut into waits.
type Request struct {
	Interval
	Description
	ID tree.TraceID
	// Role is that of its outermost span.
	Role tree.Role
	// Indirect is true for a line that is no request itself, but proves that requests had to wait: a slow sync, a read loop.
	Indirect bool
	Read     Size
	// Mutators are the mutating webhooks that it called, by its audit event.
	Mutators []string
	// Parts are its traces, the outermost first. Waits cover its interval exactly once.
	Parts []Part
	Waits []Wait
	Steps []Step
}

// IsList reports whether r reads a collection.
func (r *Request) IsList() bool {
	return r.Role == kube.List || r.Role == kube.StorageList || r.Role == kube.CacheList
}

// Process returns the process that logged the outermost trace.
func (r *Request) Process() *Process { return r.Parts[0].Process }

// A Line is a place in a log, with the name and the duration that it prints.
type Line struct {
	File   string
	Number int
	Name   string
	Took   time.Duration
}

func lineOf(t *tree.Trace) Line {
	return Line{File: t.Origin.File, Number: t.Origin.Line, Name: nameOf(t.Main()), Took: t.Main().Duration()}
}

// A Part is one of the traces of a request.
type Part struct {
	Line
	Process *Process
	// Skew puts the times of its process on the clock of the request.
	Skew int64
	// Failure is the first error in any of its spans.
	Failure string
	// Main is the span that stands for it in a link.
	Main tree.SpanID
}

// A Wait is a stretch of a request's time in one place, on the clock of the process that logged it.
type Wait struct {
	Interval
	*Part
	Request *Request
	Span    tree.SpanID
	// Step is what the log calls it, and Printed the duration of that step, of which the wait may be a part.
	Step    string
	Printed int64
	// Webhook is the one that was called, if the request's own lines name it.
	Webhook string
	Place   Place
	Role    tree.Role
	// Unanswered is true for a call to a webhook that printed no reply.
	Unanswered bool
}

// ReadsData reports whether the wait grows with the amount that is read.
func (w *Wait) ReadsData() bool {
	switch {
	case w.Place == InStore: // its first step also waits for the lock
		return w.Role != kube.StepIndex || w.Request.Read.Keys >= hugeKeys
	case w.Place.In(InGap | InCompute):
		return w.Request.IsList() || w.Process.IsEtcd()
	}
	return w.Place.In(InList | InOpaque)
}

// IsLargeRead reports whether the wait is the reading of what its own lines show to be large.
func (w *Wait) IsLargeRead() bool { return w.Request.Read.Large() && w.ReadsData() }

// A Step is the duration of a printed step or nested trace, or of all the gaps of a trace.
type Step struct {
	Service, Name string
	Length        int64
}

// A Description says what a request was. Its text is short and safe to print.
type Description struct {
	Service, Name string
	// Object is the URL or the etcd key.
	Object string
	// Client is the program that asked or, failing that, its address. User is the name that it authenticated as.
	Client, User string
	// Failure is the first error in any of its traces.
	Failure string
	// Reason is why the server failed it, in the words of package kube. Verb and Status are those of an API request.
	Reason, Verb string
	Status       int

	Resource, Namespace, KeyPrefix string
}

// Describe describes an outermost trace.
func Describe(t *tree.Trace) Description {
	object := objectOf(t)
	d := Description{
		Service: Clean(t.Service()), Name: nameOf(t.Main()), Object: Clean(object.Name),
		Client: Clean(t.Client()), User: Clean(t.Request.User), Verb: t.Request.Verb, Status: t.Request.Status,
		KeyPrefix: Clean(object.Prefix), Resource: Clean(object.Resource), Namespace: Clean(object.Namespace),
	}
	if t.Unfinished() && t.Root.Duration() < time.Minute {
		return d // the log ended before it could time out
	}
	for part := range t.All() {
		d.Failure, d.Reason = cmp.Or(d.Failure, failureOf(part)), cmp.Or(d.Reason, part.Request.Reason)
	}
	return d
}

func failureOf(t *tree.Trace) string {
	for s := range t.Root.All() {
		if s.Error != "" {
			return Clean(s.Error)
		}
	}
	return ""
}

// Harmed reports whether the request failed, and not because its client left or lost a race.
func (d *Description) Harmed() bool {
	if d.Failure == "" {
		return false
	}
	kind := mapping.ErrorType(d.Failure)
	return kind != "canceled" && kind != "conflict"
}

// Collection names what a list of the request's resource would read.
func (d *Description) Collection() string {
	if d.Namespace == "" {
		return d.Resource
	}
	return d.Resource + " in " + d.Namespace
}

// nameOf is the span's name, except that a "took too long" line is named for what did.
func nameOf(s *tree.Span) string {
	switch s.Role {
	case kube.SlowRead:
		return "read-only range"
	case kube.SlowApply:
		return "apply"
	}
	return Clean(mapping.Name(s))
}

// Clean returns a text from a log short and safe to print.
func Clean(s string) string {
	const longest = 160 // bytes, before escaping
	if len(s) > longest {
		s = strings.ToValidUTF8(s[:longest], "") + "…"
	}
	return text.Safe(s)
}

const (
	// A read is large from either of these. 500 is the page size of kubectl and client-go.
	largeKeys  = 500
	largeBytes = 1 << 20
	// hugeKeys is the count from which walking etcd's index takes a noticeable time.
	hugeKeys = 10_000
)

// A Size is how much a read returned, as far as the log says.
type Size tree.Size

// Large reports whether the size alone can make a read slow.
func (z Size) Large() bool { return z.Keys >= largeKeys || z.Bytes >= largeBytes }

// Max returns the greater of each figure.
func (z Size) Max(o Size) Size { return Size{max(z.Keys, o.Keys), max(z.Bytes, o.Bytes)} }

// String returns the figures that are known.
func (z Size) String() string {
	var parts []string
	if z.Keys > 0 {
		parts = append(parts, text.Count(z.Keys, "object"))
	}
	if z.Bytes > 0 {
		parts = append(parts, text.Bytes(z.Bytes))
	}
	return text.List(parts)
}
