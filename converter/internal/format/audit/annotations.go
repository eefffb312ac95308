package audit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// readAnnotations returns the layers of latency, and the names of webhooks.
func readAnnotations(annotations []jsonscan.Member) (fields []tree.Field) {
	var mutating, openMutating, openValidating nameList
	for _, m := range annotations {
		switch domain, name, _ := strings.Cut(jsonscan.Unescape(m.Key), "/"); domain {
		case "apiserver.latency.k8s.io":
			if ns, ok := clock.Duration(m.Text()); ok && ns >= 0 && len(name) <= 64 && format.FieldKey(name[:min(len(name), 32)]+":") != "" {
				fields = append(fields, tree.Field{Key: kube.LatencyField + name, Value: strconv.FormatInt(ns, 10)})
			}
		case "mutation.webhook.admission.k8s.io":
			mutating.add(textOf(membersOf(m.Value, nil), "webhook"))
		case "failed-open.mutation.webhook.admission.k8s.io":
			openMutating.add(m.Text())
		case "failed-open.validating.webhook.admission.k8s.io":
			openValidating.add(m.Text())
		}
	}
	if len(mutating) == 1 {
		fields = append(fields, mutating.field("mutating-webhook"))
	}
	return append(fields, mutating.field(kube.MutatingWebhooksField),
		openMutating.field(kube.FailedOpenMutatingField), openValidating.field(kube.FailedOpenValidatingField))
}

// A nameList has each name once, though a webhook can be called again in a second round.
type nameList []string

func (l *nameList) add(name string) {
	if name != "" && len(*l) < format.MaxFields && !slices.Contains(*l, name) {
		*l = append(*l, name)
	}
}

// field sorts the names, since an export need not keep the order of annotations.
func (l nameList) field(key string) tree.Field {
	slices.Sort(l)
	return tree.Field{Key: key, Value: strings.Join(l, ",")}
}
