package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

var (
	apiPrefix = regexp.MustCompile(`^/(o?api|apis/[a-z0-9.-]+)/v\d\w*(/watch)?$`)
	plural    = regexp.MustCompile(`^[a-z][a-z0-9]*$`)
)

// url keeps the API group, the version, the resource and a known subresource.
func (r *Redactor) url(path string) string {
	if path == "/readyz" || path == "/livez" || path == "/healthz" || apiPrefix.MatchString(path) {
		return path
	}
	if profile, ok := strings.CutPrefix(path, "/debug/pprof/"); ok { // which shows that it is long by design
		return "/debug/pprof/" + r.names(profile)
	}
	p, ok := kube.ParseAPIPath(path)
	if !ok || !apiPrefix.MatchString(p.Prefix) {
		return r.names(path)
	}
	// In the metrics APIs that autoscalers read, the resource can be a metric, named after a queue or a topic.
	isMetric := strings.HasPrefix(p.Prefix, "/apis/external.metrics.k8s.io/") ||
		strings.HasPrefix(p.Prefix, "/apis/custom.metrics.k8s.io/") && !builtIn[p.Resource] && p.Resource != "metrics"
	if isMetric || !plural.MatchString(p.Resource) {
		p.Resource = r.name(p.Resource)
	}
	out := p.Prefix
	if p.Namespace != "" {
		out += "/namespaces/" + r.name(p.Namespace)
	}
	for _, part := range []string{p.Resource, r.name(p.Name), r.keepKnown(subresources, p.Subresource), r.names(p.Rest)} {
		if part != "" {
			out += "/" + part
		}
	}
	return out
}

// hiddenInURL reports whether f repeats a part of url that is gone from hidden, its redacted form.
func hiddenInURL(f tree.Field, url, hidden string) bool {
	switch f.Key {
	case "resource", "api-group", "api-version":
		return strings.Contains(url, f.Value) && !slices.Contains(strings.Split(hidden, "/"), f.Value)
	}
	return false
}

// key keeps the resource type of a Kubernetes key:
//
//	[/PREFIX][/GROUP]/RESOURCE[/NAMESPACE]/NAME
//
// The apiserver prints no prefix. Other users of etcd have no such layout, and
// their keys are hashed part by part.
func (r *Redactor) key(key string, from tree.Emitter) string {
	if key == "compact_rev_key" {
		return key
	}
	// The next page of a list starts at the last key plus NUL.
	bare := strings.TrimRight(key, "\x00")
	parts := strings.Split(bare, "/")
	first, last := typeOfKey(parts, from)
	for i, p := range parts {
		if i < first || i > last {
			parts[i] = r.name(p)
		}
	}
	return strings.Join(parts, "/") + key[len(bare):]
}

// typeOfKey returns the first and last of the parts that name no object; last
// is below first if there is none.
func typeOfKey(parts []string, from tree.Emitter) (first, last int) {
	if len(parts) < 2 || parts[0] != "" {
		return 0, -1
	}
	first, last = 1, 1
	switch {
	case kube.IsKeyPrefix(parts[1]):
		last = 2
	case from == tree.Etcd:
		// Under a prefix of its own, only a built-in type is known to be one.
		for first < len(parts) && !builtIn[parts[first]] {
			first++
		}
		last = first
	}
	if last+1 < len(parts) {
		isGroup := strings.Contains(parts[last], ".")
		isService := parts[last] == "services" && (parts[last+1] == "specs" || parts[last+1] == "endpoints")
		if isGroup || isService {
			last++
		}
	}
	return first, last
}

// rangeEnd handles the end of a list, which is its prefix with "0" for the last "/".
func (r *Redactor) rangeEnd(key string, from tree.Emitter) string {
	if prefix, ok := strings.CutSuffix(key, "0"); ok {
		return r.key(prefix, from) + "0"
	}
	return r.key(key, from)
}

// path hides a URL path, a key or a "namespace/name", whichever s is.
func (r *Redactor) path(s string) string {
	if strings.HasPrefix(s, "/api/") || strings.HasPrefix(s, "/apis/") || strings.HasPrefix(s, "/oapi/") {
		return r.url(s)
	}
	// Out of its field, a key is known only by its prefix or a built-in type.
	return r.key(s, tree.Etcd)
}
