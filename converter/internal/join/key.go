package join

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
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
	text := s.Field("key")
	if text == "" {
		return fallback
	}
	k := key{text: "/" + strings.Trim(text, "/")}
	if s.Operation == "List etcd3" || s.Operation == "List(recursive=true) etcd3" {
		k.scope = prefix
	}
	return k
}

func urlOf(handler *tree.Span) string {
	if url := handler.Field("url"); url != "" {
		return url
	}
	_, url, _ := strings.Cut(handler.Operation, " ") // up to 1.15
	return url
}

// keyOfURL returns the key that a handler's URL stands for.
func keyOfURL(handler *tree.Span) key {
	parts := slices.AppendSeq(make([]string, 0, 8), strings.SplitSeq(strings.Trim(urlOf(handler), "/"), "/"))
	switch {
	case len(parts) > 2 && parts[0] == "api":
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		parts = parts[3:]
	default:
		return key{}
	}
	namespace := ""
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		namespace, parts = "/"+parts[1], parts[2:]
	}
	k := key{text: "/" + storageName(parts[0]) + namespace}
	switch {
	case len(parts) > 1:
		k.text += "/" + parts[1]
	case strings.HasPrefix(handler.Operation, "Create"):
		k.scope = unnamed
	default:
		k.scope = prefix
	}
	return k
}

// storageName returns the name that a resource has in etcd. The exceptions are
// in Kubernetes' pkg/kubeapiserver/default_storage_factory_builder.go.
func storageName(resource string) string {
	switch resource {
	case "nodes":
		return "minions"
	case "services":
		return "services/specs"
	case "endpoints":
		return "services/endpoints"
	case "replicationcontrollers":
		return "controllers"
	case "ingresses":
		return "ingress"
	case "podsecuritypolicies":
		return "podsecuritypolicy"
	}
	return resource
}

// fits reports whether a request to etcd can be for that key.
func (k key) fits(w *work) bool {
	if w.rangeEnd != "" {
		// A list's range ends just after the "/" of its prefix, on every page.
		return k.scope == prefix && strings.HasSuffix(strings.TrimSuffix(w.rangeEnd, "0"), k.text)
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

// continuation returns the revision and the end of the first key that a list's
// continue token names, or empty strings.
func continuation(token string) (revision, start string) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || !strings.HasPrefix(string(text), "{") {
		return "", ""
	}
	members, _, _ := jsonscan.Members(string(text), nil)
	for _, m := range members {
		switch m.Key {
		case "rv":
			revision = m.Raw[:clock.Digits(m.Raw)] // -1 asks for the latest
		case "start":
			start = m.Text()
		}
	}
	return revision, start
}

// collection returns a key without its last name.
func collection(key string) string { return key[:max(0, strings.LastIndexByte(key, '/'))] }
