package analysis

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/text"
)

// maxText bounds each piece of log text that is kept, in bytes before escaping.
const maxText = 160

// keep returns s short, safe to print, and apart from the buffer it was read into.
func keep(s string) string {
	if len(s) > maxText {
		return text.Safe(strings.ToValidUTF8(s[:maxText], "") + "…")
	}
	return text.Safe(strings.Clone(s))
}

// keepPath leaves a file's name whole: it is the way back to the evidence, and all its traces share it.
func keepPath(s string) string { return text.Safe(s) }

// A Description says what a request was. Its text is short and safe to print.
type Description struct {
	Service, Name string
	// Object is the URL or the etcd key.
	Object string
	// Client is the program that asked or, failing that, its address.
	Client string
	// User is the name that it authenticated as.
	User string
	// Failure is the first error in any of its traces.
	Failure string

	resource  string
	namespace string
	prefix    string // of its etcd key
}

// Describe describes an outermost trace.
func Describe(t *tree.Trace) Description {
	object := facts.ObjectOf(t)
	d := Description{
		Service: keep(facts.Service(t)), Name: nameOf(t.Main()), Object: keep(object.Name),
		Client: keep(facts.Client(t.Root)), User: keep(t.Root.Field("user")),
		prefix: keep(object.Prefix), resource: keep(object.Resource), namespace: keep(object.Namespace),
	}
	if t.Root.Kind == tree.KindAPI && t.Root.Incomplete && t.Root.Duration() < time.Minute {
		return d // the log ended before it could time out
	}
	for part := range t.All() {
		for s := range part.Root.All() {
			if d.Failure == "" && s.Error != "" {
				d.Failure = keep(s.Error)
			}
		}
	}
	return d
}

// harmed reports whether the request failed, and not because its client left or lost a race.
func (d *Description) harmed() bool {
	kind := mapping.ErrorType(d.Failure)
	return d.Failure != "" && kind != "canceled" && kind != "conflict"
}

// nameOf is the span's name, except that a "took too long" line is named for what did.
func nameOf(s *tree.Span) string {
	if s.Role == kube.SlowRead || s.Role == kube.SlowApply {
		return keep(cmp.Or(strings.TrimSpace(s.Field("prefix")), "apply"))
	}
	return keep(mapping.Name(s))
}

// collection names what a list of the request's resource would read.
func (d *Description) collection() string {
	if d.namespace == "" {
		return d.resource
	}
	return d.resource + " in " + d.namespace
}

// A read is large from either of these. 500 is the page size of kubectl and client-go.
const (
	largeKeys  = 500
	largeBytes = 1 << 20
	// hugeKeys is the count from which walking etcd's index takes a noticeable time.
	hugeKeys = 10_000
)

// A Size is how much a read returned, as far as the log says.
type Size struct{ Keys, Bytes int64 }

// Large reports whether the size alone can make a read slow.
func (z Size) Large() bool { return z.Keys >= largeKeys || z.Bytes >= largeBytes }

func (z Size) max(o Size) Size { return Size{max(z.Keys, o.Keys), max(z.Bytes, o.Bytes)} }

func sizeOf(root *tree.Span) (z Size) {
	number := func(text string) int64 {
		text, _, _ = strings.Cut(text, " ")
		n, _ := strconv.ParseInt(text, 10, 64) // 0 is "not known"
		return n
	}
	for s := range root.All() {
		for _, f := range s.Fields {
			switch f.Key {
			case "response_count", "response count", "count":
				z.Keys = max(z.Keys, number(f.Value))
			case "response size", "size":
				z.Bytes = max(z.Bytes, number(f.Value))
			case "response":
				_, keys, _ := strings.Cut(f.Value, "range_response_count:")
				_, bytes, _ := strings.Cut(f.Value, "size:")
				z = z.max(Size{number(keys), number(bytes)})
			}
		}
	}
	return z
}
