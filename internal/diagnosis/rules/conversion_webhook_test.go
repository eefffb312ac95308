package rules_test

import (
	"slices"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestConversionWebhook(t *testing.T) {
	const resource, url = "crates.fruit.example.com", "/apis/fruit.example.com/v1/crates"
	failing := func(more ...*tree.Trace) traces {
		kindOnly := tree.Event{Kind: kube.ConversionFailed, Subject: "Crate.fruit.example.com", Detail: "hook.orchard.svc", Reason: kube.ReasonNoEndpoints}
		whole := kindOnly
		whole.Resource = resource
		return slices.Concat(more, byAPIServer(3, 0, kindOnly), byAPIServer(3, 1, whole))
	}
	slowCall := func() *tree.Trace {
		return built.Trace(tree.Kubernetes, "api", built.Span(tree.KindTrace, "Call conversion webhook", 0, 900, "custom-resource-definition", resource))
	}
	built.Check(t, cases{
		"its watch cache cannot fill": {failing(), "conversion-webhook " + resource + " 0s"},
		"a request waits for that":    {failing(answered("List", url, 0, 3000, 504, "")), "conversion-webhook " + resource + " 3s"},
		"a line with only the kind": {
			append(byAPIServer(1, 3000, tree.Event{Kind: kube.ConversionFailed, Subject: "Crate.fruit.example.com"}), answered("List", url, 0, 3000, 500, "")),
			"conversion-webhook Crate.fruit.example.com 3s",
		},
		"and an audit event with the resource": {
			append(byAPIServer(1, 0, tree.Event{Kind: kube.ConversionFailed, Subject: "Crate.fruit.example.com"}), answered("List", url, 0, 0, 500, kube.ReasonConversion)),
			"conversion-webhook " + resource + " 0s",
		},
		"by the audit message": {refused(3, "List", url, 0, 500, kube.ReasonConversion), "conversion-webhook " + resource + " 0s"},
		"a slow call":          {traces{slowCall(), answered("List", url, 0, 900, 200, "")}, "conversion-webhook " + resource + " 900ms"},
		"beside another request": {
			traces{slowCall(), answered("Get", pod, 100, 900, 200, "")}, "conversion-webhook " + resource + " 500ms, unexplained Get pods 400ms",
		},
	})
	says(t, failing(), "hook.orchard.svc", "no endpoints", "`kubectl get crd "+resource)
	if f := first(failing(refused(4, "List", url, 0, 429, kube.ReasonCacheNotReady)...)...); f.FastFailures != 4 {
		t.Errorf("it turned %d away, want 4", f.FastFailures)
	}
}
