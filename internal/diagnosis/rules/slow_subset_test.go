package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

const widgets = "widgets.example.com"

// mixed returns each verb on each of five resources by two clients, once in 6 s and each at its own
// time, for 24 s. Those that slow picks take 700 ms, and the others as long as given.
func mixed(others int64, slow func(built.Load) bool, fields ...string) traces {
	var loads []built.Load
	for _, client := range []string{"web", "operator"} {
		for _, resource := range []string{"pods", "secrets", "nodes", "services", widgets} {
			for _, verb := range []string{"get", "list", "update"} {
				l := built.Load{Client: client, Verb: verb, Resource: resource, From: int64(len(loads)) * 200, To: 24_000, Every: 6000, Took: others}
				if slow(l) {
					l.Took, l.Fields = 700, fields
				}
				loads = append(loads, l)
			}
		}
	}
	return built.Requests(loads...)
}

func isWrite(l built.Load) bool  { return l.Verb == "update" }
func isWidget(l built.Load) bool { return l.Resource == widgets }

func TestSlowSubset(t *testing.T) {
	built.Check(t, cases{"it has all their time": {mixed(3, isWidget), "slow-subset~ " + widgets + " 8.8s"}})

	const layer = kube.LatencyField
	for name, c := range map[string]struct {
		traces     traces
		want, says string
	}{
		"a custom resource": {mixed(3, isWidget), "slow-subset~ " + widgets, "conversion webhook"},
		"a built-in one":    {mixed(3, func(l built.Load) bool { return l.Resource == "secrets" }), "slow-subset~ secrets", "encryption provider"},
		"writes":            {mixed(3, isWrite), "slow-subset~ writes", "40 of 40 writes were slow"},
		"writes of two resources": {
			mixed(3, func(l built.Load) bool { return isWrite(l) && (isWidget(l) || l.Resource == "pods") }),
			"slow-subset~ pods " + widgets, "writes of pods and " + widgets,
		},
		"lists of one":                {mixed(3, func(l built.Load) bool { return l.Verb == "list" && l.Resource == "pods" }), "slow-subset~ pods", "lists of pods"},
		"a client":                    {mixed(3, func(l built.Load) bool { return l.Client == "web" }), "slow-subset~ web", "requests by web"},
		"a conversion while encoding": {mixed(3, isWidget, layer+kube.LayerSerialize, "690000000"), "slow-subset~ " + widgets, "conversion webhook"},

		"all are slow":              {mixed(3, func(built.Load) bool { return true }), "unexplained", ""},
		"the others are nearly so":  {mixed(300, isWrite), "unexplained", ""},
		"the log has only writes":   {slices.DeleteFunc(mixed(3, isWrite), func(t *tree.Trace) bool { return t.Request.Verb != "update" }), "unexplained", ""},
		"slow ones of every kind":   {mixed(3, func(l built.Load) bool { return l.From%1400 == 0 }), "unexplained", ""},
		"a layer says what it was":  {mixed(3, isWrite, layer+kube.LayerValidating, "700000000"), "webhook", ""},
		"a large list is just that": {mixed(3, func(l built.Load) bool { return l.Verb == "list" && isWidget(l) }, layer+kube.LayerSerialize, "700000000"), "response-write", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := built.Run(diagnosis.Config{}, c.traces...)
			if got := built.Findings(r); len(r.Findings) != 1 || !strings.HasPrefix(got, c.want+" ") || !strings.Contains(r.Findings[0].Detail, c.says) {
				t.Errorf("got %s, want %s and %q: %+v", got, c.want, c.says, r.Findings)
			}
		})
	}
}

func TestWritesAreNoSubsetWhileReadsWaitForEtcd(t *testing.T) {
	key, value := built.Layer(kube.LayerEtcd, 700)
	reads := built.Load{Client: "web", Verb: "get", Resource: "pods", From: 300, To: 25_000, Every: 900, Took: 700, Fields: []string{key, value}}
	if got := built.Findings(built.Run(diagnosis.Config{}, append(mixed(3, isWrite), built.Requests(reads)...)...)); strings.Contains(got, "slow-subset") {
		t.Error(got)
	}
}

func TestAStallDoesNotHideASlowSubset(t *testing.T) {
	var stalled []built.Load
	for i, resource := range []string{"pods", "secrets", "nodes", "services"} {
		verb := []string{"get", "update"}[i%2]
		stalled = append(stalled, built.Load{Client: "web", Verb: verb, Resource: resource, From: 9000, To: 9010, Every: 1, Took: 900})
	}
	all := append(mixed(3, isWidget), built.Requests(stalled...)...)
	if got := built.Findings(built.Run(diagnosis.Config{}, all...)); !strings.Contains(got, "slow-subset~ "+widgets) {
		t.Error(got)
	}
}
