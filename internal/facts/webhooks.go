package facts

import (
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// The fields of an API request that list webhooks by name, with commas between.
const (
	// MutatingWebhooksField has all that were called. No annotation lists the validating ones.
	MutatingWebhooksField = "mutating-webhooks"
	// These have the webhooks that gave no answer, and whose policy let the request through.
	FailedOpenMutatingField   = "failed-open-mutating-webhooks"
	FailedOpenValidatingField = "failed-open-validating-webhooks"
)

// Webhooks returns the names that an audit event has for [kube.LayerMutating] or [kube.LayerValidating].
func Webhooks(s *tree.Span, layer string) (called, failedOpen []string) {
	names := func(key string) []string {
		return strings.FieldsFunc(s.Field(key), func(r rune) bool { return r == ',' })
	}
	switch layer {
	case kube.LayerMutating:
		return names(MutatingWebhooksField), names(FailedOpenMutatingField)
	case kube.LayerValidating:
		return nil, names(FailedOpenValidatingField)
	}
	return nil, nil
}

// WebhookOf returns the webhook that a request's time in that layer points to: the
// only one that failed open, or else the only one called. Otherwise it returns "".
func WebhookOf(s *tree.Span, layer string) string {
	switch called, failedOpen := Webhooks(s, layer); {
	case len(failedOpen) == 1:
		return failedOpen[0]
	case len(called) == 1:
		return called[0]
	}
	return ""
}
