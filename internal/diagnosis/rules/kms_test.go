package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestKMS(t *testing.T) {
	failure := func(more ...*tree.Trace) traces {
		return append(more, byAPIServer(1, 3001, tree.Event{Kind: kube.KMSFailed, Subject: "/run/kms.sock", Reason: kube.ReasonNoFile})...)
	}
	list := func(key string) *tree.Trace {
		return built.Trace(tree.Kubernetes, "api", built.Span(tree.KindTrace, "List(recursive=true) etcd3", 0, 3000, "key", key))
	}
	built.Check(t, cases{
		"a line alone":         {failure(), "kms 0s"},
		"a list of secrets":    {failure(list("/secrets")), "kms 3s"},
		"a list of pods":       {failure(list("/pods")), "kms 0s, slow-list pods 3s"},
		"by the audit message": {refused(3, "Get", pod, 0, 500, kube.ReasonKMS), "kms 0s"},
		"a slow call":          {traces{built.Block("Get", 0, 900, built.Span(tree.KindNested, "TransformFromStorage with envelopeTransformer", 0, 900))}, "kms 900ms"},
	})
	says(t, failure(), "/run/kms.sock", "no such file", "Start the KMS plugin")
	says(t, byAPIServer(1, 0, tree.Event{Kind: kube.KMSFailed, Reason: kube.ReasonNoKey}), "their key is not in", "every list that includes it", "Put the provider and the key")
}
