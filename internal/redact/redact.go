// Package redact replaces the names in a trace with stable hashes, so that the
// trace can be shared. It keeps only text that it recognises as harmless, such
// as resource types, verbs and sizes, and hashes everything else: a field that
// a future release adds is hidden, not leaked.
//
// A name gives the same hash wherever it stands, so a URL still matches its
// etcd key, and traces still group by object, namespace and client.
package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A Redactor hides names. It is not safe for concurrent use.
type Redactor struct {
	mac    hash.Hash
	recent map[string]string
}

// maxRecent bounds the cache of hashes.
const maxRecent = 8192

// New returns a Redactor. Whoever knows the key can confirm a guessed name or
// try every IPv4 address, so an empty key means a random one, which lasts as
// long as the process.
func New(key string) *Redactor {
	if key == "" {
		key = processKey()
	}
	return &Redactor{mac: hmac.New(sha256.New, []byte(key)), recent: make(map[string]string)}
}

// Trace returns a redacted copy of t and of the traces joined to it. IDs and
// times stay as they are.
func (r *Redactor) Trace(t *tree.Trace) *tree.Trace {
	out := *t
	out.Root, out.Request = r.span(t.Root, t.Emitter), nil
	out.Source = tree.Source{
		Service:   r.keepKnown(programs, t.Source.Service),
		Host:      r.name(t.Source.Host),
		Namespace: r.name(t.Source.Namespace),
		Pod:       r.name(t.Source.Pod),
		Container: r.keepKnown(programs, t.Source.Container),
		Member:    t.Source.Member,
		Cluster:   r.name(t.Source.Cluster),
	}
	if t.Event != nil {
		out.Event = new(r.event(*t.Event))
	}
	out.Lines, out.During = nil, nil // no rule can find every name in a raw line
	for _, e := range t.During {
		out.During = append(out.During, r.event(e))
	}
	out.Origin.Log, out.Origin.File = r.name(t.Origin.Log), r.name(t.Origin.File)
	out.Origin.Node, out.Origin.SameAs = r.name(t.Origin.Node), r.name(t.Origin.SameAs)
	converter.Interpret(&out) // the request and the calls are read again, so they have only what the fields now have
	out.Joined = nil
	for _, j := range t.Joined {
		out.Joined = append(out.Joined, r.Trace(j))
	}
	return &out
}

func (r *Redactor) span(s *tree.Span, from tree.Emitter) *tree.Span {
	out := *s
	if s.Kind != tree.KindRequest && s.Kind != tree.KindEvent { // a gRPC method, or a word of ours
		out.Operation = r.operation(s.Operation)
	}
	out.Error = r.text(s.Error)
	out.Fields, out.Children, out.Call = nil, nil, nil
	url, hiddenURL := s.Field("url"), ""
	if url != "" {
		hiddenURL = r.url(url)
	}
	for _, f := range s.Fields {
		key, value := f.Key, r.field(f, from)
		if hiddenInURL(f, url, hiddenURL) {
			value = r.name(f.Value)
		}
		if !fieldKey.MatchString(key) {
			key = r.name(key)
		}
		out.Fields = append(out.Fields, tree.Field{Key: key, Value: value})
	}
	for _, c := range s.Children {
		out.Children = append(out.Children, r.span(c, from))
	}
	return &out
}

// name returns the hash of one name. The result is a valid Kubernetes name and
// never a number, so whatever parses keys and URLs reads it as it would the original.
func (r *Redactor) name(s string) string {
	if s == "" {
		return ""
	}
	if hashed, ok := r.recent[s]; ok {
		return hashed
	}
	r.mac.Reset()
	r.mac.Write([]byte(s))
	hashed := "x" + hex.EncodeToString(r.mac.Sum(nil)[:6])
	if len(r.recent) == maxRecent {
		clear(r.recent)
	}
	if len(s) <= 253 { // the longest object name
		r.recent[strings.Clone(s)] = hashed
	}
	return hashed
}

// Name returns the hash that stands for a name in any redacted trace.
func (r *Redactor) Name(s string) string { return r.name(s) }

// names hashes each part of a path such as "namespace/name".
func (r *Redactor) names(path string) string { return r.each(path, "/") }

// each hashes the names of a list one by one, so that they match the same names elsewhere.
func (r *Redactor) each(list, separator string) string {
	parts := strings.Split(list, separator)
	for i, p := range parts {
		parts[i] = r.name(p)
	}
	return strings.Join(parts, separator)
}
