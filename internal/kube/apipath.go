package kube

import "strings"

// An APIPath is the path of a Kubernetes API request, in its parts.
type APIPath struct {
	Prefix                                 string // "/api/v1" or "/apis/GROUP/VERSION", with any "/watch"
	Namespace, Resource, Name, Subresource string
	Rest                                   string // what follows the subresource, as in a proxy's path
}

// ParseAPIPath splits a path as the apiserver's RequestInfoFactory does. It
// reports false for a path that names no resource.
func ParseAPIPath(path string) (p APIPath, ok bool) {
	rest, ok := strings.CutPrefix(path, "/")
	next := func() (segment string) {
		segment, rest, _ = strings.Cut(rest, "/")
		return segment
	}
	switch next() {
	case "apis":
		next()
	case "api", "oapi":
	default:
		ok = false
	}
	next()
	rest = strings.TrimPrefix(rest, "watch/")
	if !ok || rest == "" {
		return APIPath{}, false
	}
	p.Prefix = path[:len(path)-len(rest)-1]
	p.Resource, p.Name, p.Subresource = next(), next(), next()
	if p.Resource == "namespaces" && p.Subresource != "" && p.Subresource != "status" && p.Subresource != "finalize" {
		p.Namespace, p.Resource = p.Name, p.Subresource
		p.Name, p.Subresource = next(), next()
	}
	p.Rest = rest
	return p, p.Resource != ""
}

// IsLongRunning reports whether a request for that path lasts for as long as its client likes.
func IsLongRunning(path string) bool {
	p, _ := ParseAPIPath(path)
	switch p.Subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return true
	}
	return strings.HasSuffix(p.Prefix, "/watch") || strings.HasPrefix(path, "/debug/pprof/")
}
