package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func call(from, to int64, answered bool) *tree.Span {
	s := built.Span(tree.KindNested, "Call validating webhook", from, to, "webhook", "policy")
	if answered {
		s.Children = []*tree.Span{built.Step("Request completed", from, to)}
	}
	return s
}

func TestWebhook(t *testing.T) {
	layer := func(name string, at int64, fields ...string) *tree.Trace {
		key, value := built.Layer(name, 1000)
		return built.Audited("kubectl", at, at+1000, append(fields, key, value)...)
	}
	mutated := func(at int64, names string) *tree.Trace {
		return layer(kube.LayerMutating, at, kube.MutatingWebhooksField, names)
	}
	built.Check(t, cases{
		"inside an update": {
			traces{built.Block("Update", 0, 1000, built.Step("About to Encode", 0, 800), call(0, 800, true), built.Step("Txn call completed", 800, 1000))},
			"webhook policy 800ms, etcd-wait kube-apiserver 200ms",
		},
		"printed apart, before 1.26": {
			traces{built.Block("Create", 0, 900, built.Step("Object stored in database", 0, 900)), built.Trace(tree.Kubernetes, "api", call(0, 900, true))},
			"webhook policy 900ms",
		},
		"a timeout in a request with no layers": {
			traces{built.Audited("kubectl", 0, 2010), built.ServerEvent(kube.WebhookFailed, "limits", 2005)}, "webhook limits 2.01s",
		},
		"a call that failed at once": {
			traces{built.Audited("kubectl", 0, 2500), built.ServerEvent(kube.WebhookFailed, "limits", 5)}, "unexplained Update pods 2.5s",
		},
		"a layer that names none":         {traces{layer(kube.LayerValidating, 0)}, "webhook 1s"},
		"the one that all slow ones call": {traces{mutated(0, "guard,defaults"), mutated(2000, "guard,labels")}, "webhook~ guard 2s"},
		"two that all call":               {traces{mutated(0, "guard,defaults"), mutated(2000, "guard,defaults")}, "webhook 2s"},
		"one that failed open nearby": {
			traces{layer(kube.LayerValidating, 0), layer(kube.LayerValidating, 2000, kube.FailedOpenValidatingField, "limits")}, "webhook limits 2s",
		},
	})
}

func TestWebhookTimeout(t *testing.T) {
	for _, c := range []struct {
		ms             int64
		answered, want bool
	}{{10_002, false, true}, {10_002, true, false}, {10_400, false, false}} {
		if f := first(built.Block("Create", 0, c.ms, call(0, c.ms, c.answered))); strings.Contains(f.Title, "timed-out") != c.want {
			t.Errorf("%+v: %s", c, f.Title)
		}
	}
}

func TestWebhookThatCannotBeCalled(t *testing.T) {
	failing := func(policy string, more ...*tree.Trace) traces {
		return append(more, byAPIServer(3, 0, tree.Event{Kind: kube.WebhookFailed, Subject: "policy", Detail: policy, Reason: kube.ReasonNoEndpoints})...)
	}
	built.Check(t, cases{
		"failing closed":       {failing("closed", answered("Create", pod, 1000, 1000, 500, kube.ReasonWebhook)), "webhook policy 0s"},
		"failing open":         {failing("open"), ""},
		"by the audit message": {refused(3, "Create", pod, 0, 500, kube.ReasonWebhook), "webhook 0s"},
	})
	says(t, failing("closed"), "no endpoints", "failurePolicy", "Its entry is policy")
}
