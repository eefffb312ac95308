package facts

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Client returns the program that made a request or, failing that, its address. It shortens
// "kubelet/v1.28.1 (linux/amd64) kubernetes/8dc49c4" to the program, and keeps the controller's
// name that kube-controller-manager puts at the end.
func Client(s *tree.Span) string {
	if agent := s.Field("user-agent"); agent != "" {
		program, rest, _ := strings.Cut(agent, "/")
		if _, account, ok := strings.Cut(rest, "/system:serviceaccount:"); ok {
			return program + " (" + account[strings.LastIndexByte(account, ':')+1:] + ")"
		}
		return program
	}
	if remote := s.Field("remote"); strings.Contains(remote, ":") {
		return "etcd client " + remote[:strings.LastIndexByte(remote, ':')]
	}
	return s.Field("client")
}

// An Object is what a request was about.
type Object struct {
	// Name is its URL or its etcd key, and Prefix the folder of that key.
	Name, Prefix        string
	Resource, Namespace string
}

// ObjectOf returns the object of an outermost trace.
func ObjectOf(t *tree.Trace) (o Object) {
	key := ""
	for part := range t.All() {
		for s := range part.Root.All() {
			if k := Key(s); k != "" && (key == "" || part.Emitter == tree.Etcd) {
				key = k
			}
		}
	}
	main := t.Main()
	url := cmp.Or(Path(main), main.Field("url"))
	o.Name = cmp.Or(url, key, main.Field("webhook"), main.Field("name"))
	stored := kube.ParseKey(key, t.Emitter == tree.Kubernetes)
	o.Prefix, o.Resource, o.Namespace = stored.Folder, stored.Resource, stored.Namespace
	if parts, ok := kube.ParseAPIPath(url); ok {
		o.Resource, o.Namespace = parts.Resource, parts.Namespace
		if key == "" {
			o.Prefix = parts.Folder()
		}
	}
	return o
}

// IsSymptom reports whether t is the work of a client of the control plane, such as an informer's list.
func IsSymptom(t *tree.Trace) bool {
	role := RoleOf(t.Root)
	return t.Emitter == tree.Kubernetes && (role.OfOtherComponent() || !role.OfAPIServer() && !strings.HasSuffix(Service(t), "apiserver"))
}
