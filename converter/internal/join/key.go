package join

import (
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A key is what a block shows of the etcd key behind it. Only the end of the
// key is compared, so neither --etcd-prefix nor the group in a custom
// resource's key has to be known.
type key struct {
	text  string // "/pods/shop/web-1", or "" if the block shows none
	scope scope
}

type scope uint8

const (
	object   scope = iota
	unnamed        // an object directly below text: a Create's URL lacks the name
	prefix         // a list of all below text
	revision       // the resource's own key, by which the watch cache asks for etcd's revision
)

// keyOfStorage returns the key of a storage or cacher trace.
func keyOfStorage(s *tree.Span, fallback key) key {
	text := s.Call.Key
	if text == "" {
		return fallback
	}
	k := key{text: "/" + strings.Trim(text, "/")}
	if s.Role == kube.StorageList {
		k.scope = prefix
	}
	return k
}

// keyOfURL returns the key that a handler's URL stands for.
func keyOfURL(handler *tree.Trace) key {
	path, ok := kube.ParseAPIPath(pathOf(handler))
	if !ok {
		return key{}
	}
	k := key{text: strings.TrimSuffix("/"+kube.StorageName(path.Resource)+"/"+path.Namespace, "/")}
	switch {
	case path.Name != "":
		k.text += "/" + path.Name
	case handler.Root.Role == kube.Create:
		k.scope = unnamed
	default:
		k.scope = prefix
	}
	return k
}

// pathOf returns the path of a trace that is a whole API request, and else "".
func pathOf(t *tree.Trace) string {
	if !t.Root.Role.IsRequest() {
		return ""
	}
	return t.Request.Path
}

// fits reports whether a request to etcd can be for that key.
func (k key) fits(w *call) bool {
	if w.RangeEnd != "" {
		// A list's range ends just after the "/" of its prefix, on every page.
		return k.scope == prefix && strings.HasSuffix(strings.TrimSuffix(w.RangeEnd, "0"), k.text)
	}
	switch k.scope {
	case object:
		return strings.HasSuffix(w.key, k.text)
	case revision:
		resource := w.key[len(collection(w.key)):]
		isObject := collection(k.text) != "" && strings.HasSuffix(w.key, k.text)
		return strings.Contains(k.text+"/", resource+"/") && !isObject
	}
	if strings.HasSuffix(collection(w.key), k.text) {
		return true // a new object, a list by name, or one of a collection being deleted
	}
	// A list from the cache first asks for the revision, by the resource's own key.
	return k.scope == prefix && (strings.HasSuffix(w.key, k.text) ||
		collection(k.text) != "" && strings.HasSuffix(w.key, collection(k.text)))
}

// collection returns a key without its last name.
func collection(key string) string { return key[:max(0, strings.LastIndexByte(key, '/'))] }
