package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func unavailable(n int, name, reason string) traces {
	return byAPIServer(n, 0, tree.Event{Kind: kube.APIServiceFailed, Subject: name, Reason: reason})
}

func TestAggregatedAPI(t *testing.T) {
	const name, url = "v1.fruit.example.com", "/apis/fruit.example.com/v1/pods"
	down := func(more ...*tree.Trace) traces { return append(more, unavailable(9, name, kube.ReasonNoAnswer)...) }
	built.Check(t, cases{
		"its checks fail":        {down(), "aggregated-api " + name + " 0s"},
		"briefly":                {unavailable(3, name, kube.ReasonNoAnswer), ""},
		"just after a start":     {append(unavailable(9, name, kube.ReasonUnavailable), started(-1000, "v1.34.3")), ""},
		"a request hung":         {down(answered("List", url, -9000, -4000, 504, "")), "aggregated-api " + name + " 5s"},
		"another API's":          {down(answered("List", "/api/v1/pods", 0, 20_000, 504, "")), "unexplained List pods 20s, aggregated-api " + name + " 0s"},
		"by the audit message":   {traces{answered("List", url, 0, 5000, 503, kube.ReasonAggregatedAPI)}, "aggregated-api " + name + " 5s"},
		"by a 503 alone":         {refused(3, "List", url, 0, 503, ""), "aggregated-api~ " + name + " 0s"},
		"by one":                 {refused(1, "List", url, 0, 503, ""), ""},
		"a built-in API's 503":   {refused(9, "List", "/apis/apps/v1/deployments", 0, 503, ""), ""},
		"a 503 at a start":       {append(refused(9, "List", url, 1000, 503, ""), started(0, "v1.34.3")), ""},
		"slow metrics":           {traces{answered("List", "/apis/metrics.k8s.io/v1beta1/pods", 0, 900, 200, "")}, "aggregated-api v1beta1.metrics.k8s.io 900ms"},
		"a slow custom resource": {traces{answered("List", url, 0, 900, 200, "")}, "unexplained List pods 900ms"},
	})
}

func TestNamesInCommandsStayText(t *testing.T) {
	for name, want := range map[string]string{
		"v1.example.com": "v1.example.com`", "a;reboot": "'a;reboot'`", "it's $(id)": `'it'\''s $(id)'`, "--all": "NAME`", "a`id`": "NAME`",
	} {
		says(t, unavailable(9, name, kube.ReasonNoEndpoints), "Nothing is serving", "`kubectl delete apiservice "+want)
	}
}
