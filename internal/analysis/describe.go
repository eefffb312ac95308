package analysis

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/safetext"
)

// maxText bounds each piece of log text that is kept, in bytes before escaping.
const maxText = 160

// keep returns s short, safe to print, and apart from the buffer it was read into.
func keep(s string) string {
	if len(s) > maxText {
		return safetext.Line(strings.ToValidUTF8(s[:maxText], "") + "…")
	}
	return safetext.Line(strings.Clone(s))
}

// keepPath leaves a file's name whole: it is the way back to the evidence, and all its traces share it.
func keepPath(s string) string { return safetext.Line(s) }

// A Description says what a request was. Its text is short and safe to print.
type Description struct {
	Service, Name string
	// Object is the URL or the etcd key.
	Object string
	// Client is the program that asked or, failing that, its address.
	Client string
	// Failure is the first error in any of its traces.
	Failure string

	resource  string
	namespace string
	prefix    string // of its etcd key
}

// Describe describes an outermost trace.
func Describe(t *tree.Trace) Description {
	main := t.Main()
	d := Description{Service: keep(mapping.Source(t).Service), Name: nameOf(main)}
	key := ""
	for part := range t.All() {
		for s := range part.Root.All() {
			if k := keyOf(s); k != "" && (key == "" || part.Emitter == tree.Etcd) {
				key = k
			}
			if d.Failure == "" && s.Error != "" {
				d.Failure = keep(s.Error)
			}
		}
	}
	url := urlOf(main)
	d.Object, d.Client = keep(cmp.Or(url, key, main.Field("webhook"), main.Field("name"))), keep(clientOf(t.Root))
	prefix, resource, namespace := splitKey(key, t.Emitter == tree.Kubernetes)
	if path, ok := mapping.ParseAPIPath(url); ok {
		resource, namespace = path.Resource, path.Namespace
		if key == "" {
			prefix = prefixOf(path)
		}
	}
	d.prefix, d.resource, d.namespace = keep(prefix), keep(resource), keep(namespace)
	return d
}

// nameOf is the span's name, except that a "took too long" line is named for what did.
func nameOf(s *tree.Span) string {
	if s.Operation == "apply request took too long" {
		return keep(cmp.Or(strings.TrimSpace(s.Field("prefix")), "apply"))
	}
	return keep(mapping.Name(s))
}

// collection names what a list of the request's resource would read.
func (d *Description) collection() string {
	if d.namespace == "" {
		return d.resource
	}
	return d.resource + " in " + d.namespace
}

func keyOf(s *tree.Span) string { return cmp.Or(s.Field("key"), s.Field("range_begin")) }

func urlOf(s *tree.Span) string {
	if _, rest, _ := strings.Cut(s.Operation, " "); strings.HasPrefix(rest, "/") { // up to Kubernetes 1.15
		return rest
	}
	return s.Field("url")
}

// clientOf shortens "kubelet/v1.28.1 (linux/amd64) kubernetes/8dc49c4" to the program,
// and keeps the controller's name that kube-controller-manager puts at the end.
func clientOf(s *tree.Span) string {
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

// storedAs lists the resources whose keys are not named after them.
var storedAs = map[string]string{
	"minions": "nodes", "services/specs": "services", "services/endpoints": "endpoints",
	"controllers": "replicationcontrollers", "ingress": "ingresses",
}

// builtInGroup matches the path of an API group whose name is not part of its keys.
var builtInGroup = regexp.MustCompile(`^/apis/([a-z]+|(admissionregistration|certificates|coordination|discovery|events|` +
	`(flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)/`)

// prefixOf returns the key prefix of a request that printed no key, as a Get does not.
func prefixOf(path mapping.APIPath) string {
	folder := path.Resource
	if group, ok := strings.CutPrefix(path.Prefix, "/apis/"); ok && !builtInGroup.MatchString(path.Prefix) {
		group, _, _ = strings.Cut(group, "/")
		folder = group + "/" + folder
	}
	for stored, resource := range storedAs {
		if resource == folder {
			folder = stored
		}
	}
	return strings.TrimSuffix("/"+folder+"/"+path.Namespace, "/")
}

// splitKey reads /registry/[group/]resource[/namespace]/name. The apiserver prints
// keys without /registry, and so does prefix, so that both logs' keys add up. The
// prefix of a key that is not Kubernetes' is its first two folders.
func splitKey(key string, fromAPIServer bool) (prefix, resource, namespace string) {
	rest, ok := strings.CutPrefix(key, "/registry/")
	if !ok {
		rest, ok = strings.CutPrefix(key, "/kubernetes.io/") // OpenShift
	}
	if !ok && fromAPIServer {
		rest, ok = strings.CutPrefix(key, "/")
	}
	if !ok {
		folders := strings.SplitAfterN(strings.TrimPrefix(key, "/"), "/", 3)
		if len(folders) == 1 {
			return key, "", ""
		}
		return key[:len(key)-len(folders[len(folders)-1])], "", ""
	}
	parts := strings.SplitN(rest, "/", 5)
	n := 1
	if resource = parts[0]; len(parts) > 1 && strings.Contains(resource, ".") {
		resource, n = parts[1], 2
	} else if len(parts) > 1 && resource == "services" {
		resource, n = resource+"/"+parts[1], 2
	}
	if len(parts) > n+1 {
		namespace = parts[n]
		n++
	}
	return "/" + strings.Join(parts[:n], "/"), cmp.Or(storedAs[resource], resource), namespace
}

// A read is large from either of these. 500 is the page size of kubectl and client-go.
const (
	largeKeys  = 500
	largeBytes = 1 << 20
	// hugeKeys is the count from which walking etcd's index takes a noticeable time.
	hugeKeys = 10_000
)

// A size is how much a read returned, as far as the log says.
type size struct{ keys, bytes int64 }

func (z size) large() bool { return z.keys >= largeKeys || z.bytes >= largeBytes }

func (z size) max(o size) size { return size{max(z.keys, o.keys), max(z.bytes, o.bytes)} }

func sizeOf(root *tree.Span) (z size) {
	number := func(text string) int64 {
		text, _, _ = strings.Cut(text, " ")
		n, _ := strconv.ParseInt(text, 10, 64) // 0 is "not known"
		return n
	}
	for s := range root.All() {
		for _, f := range s.Fields {
			switch f.Key {
			case "response_count", "response count", "count":
				z.keys = max(z.keys, number(f.Value))
			case "response size", "size":
				z.bytes = max(z.bytes, number(f.Value))
			case "response":
				_, keys, _ := strings.Cut(f.Value, "range_response_count:")
				_, bytes, _ := strings.Cut(f.Value, "size:")
				z = z.max(size{number(keys), number(bytes)})
			}
		}
	}
	return z
}
