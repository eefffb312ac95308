package interpret

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

func setRequest(t *tree.Trace) {
	r, root := new(tree.Request), t.Root
	readSpans(r, root, t.Emitter)
	if t.Emitter == tree.Etcd {
		t.Main().Call = etcdCall(t)
		remote := root.Field("remote")
		r.Address = remote[:max(0, strings.LastIndexByte(remote, ':'))]
	} else {
		readHandler(r, root)
	}
	if r.Resource == "" && r.Key != "" {
		key := kube.ParseKey(r.Key, t.Emitter == tree.Kubernetes)
		r.Resource, r.Namespace, r.Name = key.Resource, key.Namespace, cmp.Or(r.Name, key.Name)
	}
	if root.Kind == tree.KindAPI {
		r.Audit = auditOf(root)
		if t.Request != nil && t.Request.Audit != nil {
			r.Audit.Silence = t.Request.Audit.Silence // no field has it
		}
	}
	t.Request = r
}

// readSpans takes the key and the size from s and its descendants, and sets the calls of the apiserver's.
func readSpans(r *tree.Request, s *tree.Span, from tree.Emitter) {
	var key string
	for _, f := range s.Fields {
		switch f.Key {
		case "key":
			key = cmp.Or(f.Value, key)
		case "range_begin":
			key = cmp.Or(key, f.Value)
		case "response_count", "response count", "count":
			r.Size.Keys = max(r.Size.Keys, number(f.Value))
		case "response size", "size":
			r.Size.Bytes = max(r.Size.Bytes, number(f.Value))
		case "response":
			r.Size.Keys = max(r.Size.Keys, numberAfter(f.Value, "range_response_count:"))
			r.Size.Bytes = max(r.Size.Bytes, numberAfter(f.Value, "size:"))
		}
	}
	if s.Error != "" && r.Reason == "" && s.Kind != tree.KindAPI && s.Kind != tree.KindEvent {
		r.Reason = kube.StatusReason(s.Error)
	}
	// Of etcd's spans the innermost knows best, since its call may be another's.
	if key != "" && (r.Key == "" || from == tree.Etcd) {
		r.Key = key
	}
	if from != tree.Etcd && (s.Role.IsStorage() || s.Role.IsCache() || s.Role.IsWebhook()) {
		s.Call = apiserverCall(s)
	}
	for _, c := range s.Children {
		readSpans(r, c, from)
	}
}

// readHandler reads the outermost span of any program but etcd.
func readHandler(r *tree.Request, s *tree.Span) {
	var verb string
	for _, f := range s.Fields {
		switch f.Key {
		case "audit-id":
			r.AuditID = f.Value
		case "verb":
			verb = f.Value
		case "url":
			r.Path = cmp.Or(r.Path, f.Value)
		case "name":
			r.Name = f.Value
		case "user-agent":
			r.Client = cmp.Or(r.Client, kube.ClientOf(f.Value))
		case "user":
			r.User = f.Value
		case "client":
			r.Address = f.Value
		case "code":
			r.Status = max(0, clock.Number(f.Value))
		case "failure":
			r.Reason = f.Value
		case "hijacked":
			r.Stream = f.Value == "true"
		}
	}
	name, path, inName := strings.Cut(s.Operation, " ")
	if inName && s.Role.IsRequest() { // up to Kubernetes 1.15
		r.Path = path
	}
	parts, _ := kube.ParseAPIPath(r.Path)
	parts.Name = cmp.Or(r.Name, parts.Name)
	r.Resource, r.Subresource, r.Namespace, r.Name = parts.Resource, parts.Subresource, parts.Namespace, parts.Name
	if s.Role.IsRequest() {
		r.Verb = kube.AuditVerb(cmp.Or(verb, name), parts) // a block has no verb up to Kubernetes 1.25
	}
	r.Stream = r.Stream || verb == "WATCH" || verb == "CONNECT" || s.Role == kube.WatchStream ||
		r.Status == http.StatusSwitchingProtocols || kube.IsLongRunning(r.Path)
}

// number returns the number with which text begins, or 0.
func number(text string) (n int64) {
	for i := range clock.Digits(text) {
		if n > (math.MaxInt64-9)/10 {
			return math.MaxInt64
		}
		n = n*10 + int64(text[i]-'0')
	}
	return n
}

// numberAfter returns the number that follows a label in protobuf's text format, which leaves out a zero.
func numberAfter(text, label string) int64 {
	_, rest, _ := strings.Cut(text, label)
	return number(rest)
}
