package redact

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
)

func TestFieldsHideWhatTheURLHides(t *testing.T) {
	r := New("k")
	for _, marked := range [][4]string{
		{"/apis/external.metrics.k8s.io/v1beta1/namespaces/«shop»/«s0-rabbitmq-payroll»", "external.metrics.k8s.io", "«s0-rabbitmq-payroll»", ""},
		{"/apis/external.metrics.k8s.io/v1beta1/namespaces/«shop»/«payroll»", "external.metrics.k8s.io", "«payroll»", ""},
		{"/apis/custom.metrics.k8s.io/v1beta1/namespaces/«shop»/pods/«%2A»/«acme_orders»", "custom.metrics.k8s.io", "pods", "«acme_orders»"},
		{"/apis/custom.metrics.k8s.io/v1beta1/«payroll»", "custom.metrics.k8s.io", "«payroll»", ""},
		{"/«apis»/«Acme»/«v1»/«payroll»", "«Acme»", "«payroll»", ""},
		{"/apis/apps/v1/namespaces/«shop»/deployments/«deployments»/scale", "apps", "deployments", "scale"},
	} {
		var span tree.Span
		for i, key := range []string{"url", "api-group", "resource", "subresource"} {
			span.Fields = append(span.Fields, tree.Field{Key: key, Value: bare(marked[i])})
		}
		for i, got := range r.span(&span, tree.Kubernetes).Fields {
			if want := expand(r, marked[i]); got.Value != want {
				t.Errorf("%s of %s is %q, want %q", got.Key, marked[0], got.Value, want)
			}
		}
	}
}

func TestVersionLosesItsBuilder(t *testing.T) {
	r := New("k")
	if got, want := r.field(tree.Field{Key: "version", Value: "v1.30.1-acme.3"}, tree.Kubernetes), expand(r, "v1.30.1-«-acme.3»"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
