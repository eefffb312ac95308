package interpret

import (
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

func auditOf(s *tree.Span) *tree.Audit {
	a := &tree.Audit{Mutators: names(s, kube.MutatingWebhooksField), Revision: number(s.Field("resourceVersion"))}
	// An annotation counts before the field of an httplog line.
	var annotated, filtered [len(kube.Layers)]time.Duration
	var hasAnnotation [len(kube.Layers)]bool
	for _, f := range s.Fields {
		name, isAnnotation := strings.CutPrefix(f.Key, kube.LatencyField)
		if !isAnnotation && !strings.HasPrefix(f.Key, "fl_") {
			continue
		}
		a.Annotated = a.Annotated || name == kube.LayerTotal
		for i := range kube.Layers {
			switch name {
			case kube.Layers[i].Name:
				annotated[i], hasAnnotation[i] = time.Duration(number(f.Value)), true
			case kube.Layers[i].Filter:
				filtered[i], _ = time.ParseDuration(f.Value) // 0 is left out
			}
		}
	}
	for i, d := range annotated {
		if !hasAnnotation[i] {
			d = filtered[i]
		}
		if name := kube.Layers[i].Name; d > 0 {
			a.Layers = append(a.Layers, tree.Layer{Name: name, Duration: d, Webhook: webhookOf(s, name, a.Mutators)})
		}
	}
	return a
}

// webhookOf returns the webhook that a request's time in that layer points to, or "".
func webhookOf(s *tree.Span, layer string, mutators []string) string {
	var called, failedOpen []string
	switch layer {
	case kube.LayerMutating:
		called, failedOpen = mutators, names(s, kube.FailedOpenMutatingField)
	case kube.LayerValidating:
		failedOpen = names(s, kube.FailedOpenValidatingField)
	}
	switch {
	case len(failedOpen) == 1:
		return failedOpen[0]
	case len(called) == 1:
		return called[0]
	}
	return ""
}

func names(s *tree.Span, key string) []string {
	if list := s.Field(key); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}
