package kube

import (
	"cmp"
	"strings"
)

// storageNames lists the resources whose keys are not named after them. They
// are in Kubernetes' pkg/kubeapiserver/default_storage_factory_builder.go.
var storageNames = map[string]string{
	"nodes": "minions", "services": "services/specs", "endpoints": "services/endpoints",
	"replicationcontrollers": "controllers", "ingresses": "ingress", "podsecuritypolicies": "podsecuritypolicy",
}

// StorageName returns the name that a resource has in etcd.
func StorageName(resource string) string { return cmp.Or(storageNames[resource], resource) }

// IsKeyPrefix reports whether name is the --etcd-prefix of Kubernetes or OpenShift.
func IsKeyPrefix(name string) bool {
	return name == "registry" || name == "kubernetes.io" || name == "openshift.io"
}

// isInKeys reports whether the name of an API group is part of its objects' keys. Of
// Kubernetes' own groups that holds only for the two that are served apart from the rest.
func isInKeys(group string) bool {
	return strings.Contains(group, ".") && (!IsStoredGroup(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io")
}

// Folder returns the key, without its prefix, below which the objects of the path's resource and namespace are stored.
func (p APIPath) Folder() string {
	folder := StorageName(p.Resource)
	if group := p.Group(); isInKeys(group) {
		folder = group + "/" + p.Resource
	}
	return strings.TrimSuffix("/"+folder+"/"+p.Namespace, "/")
}

// resourcesByStorageName is the reverse of storageNames.
var resourcesByStorageName = func() map[string]string {
	resources := map[string]string{}
	for resource, stored := range storageNames {
		resources[stored] = resource
	}
	return resources
}()

// A Key is a key in etcd, in its parts.
type Key struct {
	// Folder has no prefix, so that the keys of both logs add up. The folder of a key that is not Kubernetes' is its first two.
	Folder                    string
	Resource, Namespace, Name string
}

// ParseKey reads /PREFIX/[GROUP/]RESOURCE[/NAMESPACE]/NAME. The apiserver prints keys without the prefix.
func ParseKey(key string, fromAPIServer bool) (k Key) {
	rest, rooted := strings.CutPrefix(key, "/")
	switch first, after, nested := strings.Cut(rest, "/"); {
	case rooted && IsKeyPrefix(first):
		rest = after
		key = cmp.Or(key[1+len(first):], "/")
	case rooted && fromAPIServer:
	case nested:
		return Key{Folder: key[:len(key)-len(after)+strings.IndexByte(after, '/')+1]}
	default:
		return Key{Folder: key}
	}
	resource, rest, more := strings.Cut(rest, "/")
	if more && strings.Contains(resource, ".") {
		resource, rest, more = strings.Cut(rest, "/")
	} else if more && resource == "services" {
		var kind string
		kind, rest, more = strings.Cut(rest, "/")
		resource = key[1 : len("/services/")+len(kind)]
	}
	k.Folder, k.Resource, k.Name = key, cmp.Or(resourcesByStorageName[resource], resource), rest
	if namespace, name, namespaced := strings.Cut(rest, "/"); namespaced {
		k.Namespace, k.Name = namespace, name
	}
	if more {
		k.Folder = key[:len(key)-len(k.Name)-1]
	}
	return k
}
