package model

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// An object is what a request was about.
type object struct {
	// Name is its URL or its etcd key, and Prefix the folder of that key.
	Name, Prefix        string
	Resource, Namespace string
}

// objectOf returns the object of an outermost trace.
func objectOf(t *tree.Trace) (o object) {
	r := t.Request
	if r == nil {
		return o
	}
	key, webhook := r.Key, ""
	for _, part := range t.Joined {
		if part.Request.Key != "" && (key == "" || part.Emitter == tree.Etcd) {
			key = part.Request.Key
		}
	}
	if call := t.Root.Call; call != nil {
		webhook = call.Webhook
	}
	stored := kube.ParseKey(key, t.Emitter == tree.Kubernetes)
	o = object{Name: cmp.Or(r.Path, key, webhook, r.Name), Prefix: stored.Folder, Resource: stored.Resource, Namespace: stored.Namespace}
	if parts, ok := kube.ParseAPIPath(r.Path); ok {
		o.Resource, o.Namespace = parts.Resource, parts.Namespace
		if key == "" {
			o.Prefix = parts.Folder()
		}
	}
	return o
}

// IsSymptom reports whether t is the work of a client of the control plane, such as an informer's list.
func IsSymptom(t *tree.Trace) bool {
	role := t.Root.Role
	return t.Emitter == tree.Kubernetes && (role.OfOtherComponent() || !role.OfAPIServer() && !strings.HasSuffix(t.Service(), "apiserver"))
}
