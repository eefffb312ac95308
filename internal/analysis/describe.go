package analysis

import (
	"cmp"
	"strconv"
	"strings"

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
	main := t.Main()
	d := Description{Service: keep(facts.Service(t)), Name: nameOf(main)}
	key := ""
	for part := range t.All() {
		for s := range part.Root.All() {
			if k := facts.Key(s); k != "" && (key == "" || part.Emitter == tree.Etcd) {
				key = k
			}
			if d.Failure == "" && s.Error != "" {
				d.Failure = keep(s.Error)
			}
		}
	}
	url := cmp.Or(facts.Path(main), main.Field("url"))
	d.Object, d.Client = keep(cmp.Or(url, key, main.Field("webhook"), main.Field("name"))), keep(clientOf(t.Root))
	d.User = keep(t.Root.Field("user"))
	prefix, resource, namespace := kube.SplitKey(key, t.Emitter == tree.Kubernetes)
	if path, ok := kube.ParseAPIPath(url); ok {
		resource, namespace = path.Resource, path.Namespace
		if key == "" {
			prefix = path.Folder()
		}
	}
	d.prefix, d.resource, d.namespace = keep(prefix), keep(resource), keep(namespace)
	return d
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

// clientOf shortens "kubelet/v1.28.1 (linux/amd64) kubernetes/8dc49c4" to the program,
// and keeps the controller's name that kube-controller-manager puts at the end.
func clientOf(s *tree.Span) string {
	if agent := s.Field("user-agent"); agent != "" {
		program, rest, _ := strings.Cut(agent, "/")
		if _, account, ok := strings.Cut(rest, "/system:serviceaccount:"); ok {
			return program + " (" + account[strings.LastIndexByte(account, ':')+1:] + ")"
		}
		return program
	}
	if remote := s.Field("remote"); strings.Contains(remote, ":") {
		return "etcd client " + remote[:strings.LastIndexByte(remote, ':')]
	}
	return s.Field("client")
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
