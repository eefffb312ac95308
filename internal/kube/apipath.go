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

// Group returns the API group, which is "" for the core API.
func (p APIPath) Group() string {
	rest, named := strings.CutPrefix(p.Prefix, "/apis/")
	if !named {
		return ""
	}
	group, _, _ := strings.Cut(rest, "/")
	return group
}

// IsStoredGroup reports whether kube-apiserver itself serves an API group from etcd. The groups of
// custom resources and of aggregated APIs are not, nor are those of reviews, which store nothing.
func IsStoredGroup(group string) bool {
	switch group {
	case "", "apps", "autoscaling", "batch", "extensions", "policy",
		"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "certificates.k8s.io",
		"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io",
		"networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io",
		"storage.k8s.io", "storagemigration.k8s.io":
		return true
	}
	return false
}

// ResourceName returns a resource as kubectl names it: "pods", "leases.coordination.k8s.io".
func ResourceName(resource, group string) string {
	if group == "" {
		return resource
	}
	return resource + "." + group
}
