package kube

import (
	"cmp"
	"regexp"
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

// builtInGroup matches the path of an API group whose name is not part of its keys.
var builtInGroup = regexp.MustCompile(`^/apis/([a-z]+|(admissionregistration|certificates|coordination|discovery|events|` +
	`(flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)/`)

// Folder returns the key, without its prefix, below which the objects of the path's resource and namespace are stored.
func (p APIPath) Folder() string {
	folder := StorageName(p.Resource)
	if group, ok := strings.CutPrefix(p.Prefix, "/apis/"); ok && !builtInGroup.MatchString(p.Prefix) {
		group, _, _ = strings.Cut(group, "/")
		folder = group + "/" + p.Resource
	}
	return strings.TrimSuffix("/"+folder+"/"+p.Namespace, "/")
}

// SplitKey reads /PREFIX/[GROUP/]RESOURCE[/NAMESPACE]/NAME. The apiserver prints
// keys without the prefix, and folder has none either, so that both logs' keys
// add up. The folder of a key that is not Kubernetes' is its first two.
func SplitKey(key string, fromAPIServer bool) (folder, resource, namespace string) {
	rest, rooted := strings.CutPrefix(key, "/")
	if prefix, after, _ := strings.Cut(rest, "/"); rooted && IsKeyPrefix(prefix) {
		rest = after
	} else if !rooted || !fromAPIServer {
		folders := strings.SplitAfterN(rest, "/", 3)
		if len(folders) == 1 {
			return key, "", ""
		}
		return key[:len(key)-len(folders[len(folders)-1])], "", ""
	}
	parts := strings.SplitN(rest, "/", 5)
	resource, n := parts[0], 1
	if len(parts) > 1 && strings.Contains(resource, ".") {
		resource, n = parts[1], 2
	} else if len(parts) > 1 && resource == "services" {
		resource, n = resource+"/"+parts[1], 2
	}
	if len(parts) > n+1 {
		namespace = parts[n]
		n++
	}
	for name, stored := range storageNames {
		if stored == resource {
			resource = name
		}
	}
	return "/" + strings.Join(parts[:n], "/"), resource, namespace
}
