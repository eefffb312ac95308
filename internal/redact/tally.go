package redact

import (
	"cmp"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// verbs are Kubernetes' and HTTP's. A client can send any other as its method.
var verbs = setOf("get list watch create update patch delete deletecollection proxy connect post put head options")

// Kind returns a kind of request with the hashes that its names have in a trace.
func (r *Redactor) Kind(k tally.Kind) *tally.Kind {
	k.User, k.UserAgent, k.Address = r.names(k.User), r.userAgent(k.UserAgent), r.address(k.Address)
	k.Client, k.Subresource, k.Shown = cmp.Or(kube.ClientOf(k.UserAgent), k.Address), r.keepKnown(subresources, k.Subresource), &k
	k.Verb = r.keepKnown(verbs, k.Verb)
	if path := "/apis/" + cmp.Or(k.Group, "core") + "/v1/" + k.Resource; k.Resource != "" && r.url(path) != path {
		k.Resource = r.name(k.Resource)
	}
	if !apiPrefix.MatchString("/apis/" + k.Group + "/v1") {
		k.Group = r.name(k.Group)
	}
	return &k
}

// Counted returns a counted request without its names. from is its batch, redacted.
func (r *Redactor) Counted(request tally.Request, from *tree.Trace) *tally.Request {
	if request.Resource == "" {
		request.Name = r.url(request.Name)
	} else {
		request.Name = r.names(request.Name)
	}
	request.Kind, request.From, request.Namespace = request.Shown, from, r.name(request.Namespace)
	return &request
}
