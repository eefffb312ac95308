package kube

import (
	"slices"
	"strings"
)

// The reasons that only a request's own error gives. They say which part of the apiserver failed it.
const (
	ReasonConversion    = "conversion webhook failed"
	ReasonWebhook       = "admission webhook failed"
	ReasonAggregatedAPI = "aggregated API failed"
	ReasonKMS           = "encryption provider failed"
	ReasonCacheNotReady = "watch cache not ready"
)

// statusSigns are the words with which those parts wrap an error.
var statusSigns = []struct{ sign, reason string }{
	{"conversion webhook for ", ReasonConversion},
	{"failed calling webhook ", ReasonWebhook},
	{"failed calling admission webhook ", ReasonWebhook}, // up to 1.12
	{"error trying to reach service", ReasonAggregatedAPI},
	{"failed to decrypt DEK", ReasonKMS},
	{"failed to encrypt DEK", ReasonKMS},
	{" with keyID ", ReasonKMS},
	{"got unexpected nil transformer", ReasonKMS}, // the plugin has not answered since the start
	{"storage is (re)initializing", ReasonCacheNotReady},
}

// StatusReason returns why a request failed, by the text of its error, or "".
func StatusReason(text string) string {
	if text == "" {
		return ""
	}
	for _, s := range statusSigns {
		if strings.Contains(text, s.sign) {
			return s.reason
		}
	}
	return ReasonOf(text)
}

// IsReason reports whether text is one of the reasons that [StatusReason] returns, and so holds nothing from a log.
func IsReason(text string) bool {
	is := func(s struct{ sign, reason string }) bool { return s.reason == text }
	return text == ReasonNotYetValid || slices.ContainsFunc(statusSigns, is) || slices.ContainsFunc(reasonSigns, is)
}
