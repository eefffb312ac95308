package kube

import "strings"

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
