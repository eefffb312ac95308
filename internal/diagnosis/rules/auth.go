package rules

import (
	"sync"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Auth is a wait for authentication or authorization, by an audit event's layer or by the error of their webhook.
var Auth = &Rule{
	ID: "auth", Label: "authn or authz", Culprit: true, Detect: detectAuth, Refine: refineAuth,
	Words: Words{
		Phrase: "authentication or authorization",
		Title:  "Requests waited for authentication or authorization",
		Detail: "RBAC and certificates are checked in memory, so a wait this long is most likely a call to a webhook. Answers from its cache stay quick.",
		Next:   "Give the webhook more replicas, close to the apiserver.",
	},
}

// authAdvice has what to change for each of the two.
var authAdvice = map[string]string{
	"authentication": "It is named in the file of --authentication-token-webhook-config-file. " +
		"Raise --authentication-token-webhook-cache-ttl, so that it is asked less often.",
	"authorization": "It is named in the file of --authorization-webhook-config-file or --authorization-config. " +
		"Put Node and RBAC before it, and raise --authorization-webhook-cache-authorized-ttl (authorizedTTL in that file), so that it is asked less often.",
}

func detectAuth(c *model.Cluster) []Condition {
	busy := sync.OnceValue(func() model.Track { return storesBusy(c) })
	found := []Condition{{Times: always, Places: model.InAuth, Holds: func(w *model.Wait) bool {
		// To check a service account's token can take a read of etcd.
		return w.Printed >= model.Slack && (w.Step == "authorization" || 2*busy().Overlap(w.Interval) < w.Length())
	}}}
	for _, s := range episodes(c, c.Events(kube.AuthWebhookFailed), retryGap, nobody) {
		failures := 0
		for _, e := range s.lines {
			// An extension server's webhook is kube-apiserver itself.
			if e.Reason != kube.ReasonCanceled && e.Process.Service == kube.APIServer {
				failures += e.Count
			}
		}
		// A block begins only when both are done.
		found = append(found, s.condition(failures >= minPersistent), s.ending(model.InRequest|model.InAuth|model.AtOnce, func(w *model.Wait) bool {
			return w.Request.Failure != "" && isSlowOrFailed(w) && (w.Place != model.AtOnce || w.Request.Reason == "")
		}))
	}
	return found
}

func refineAuth(w *Words, s *Summary) {
	which := s.Step
	for _, line := range s.Cited {
		which = line.Subject
	}
	if authAdvice[which] == "" {
		which = "authentication" // impersonation is checked beside it
	} else {
		w.Title = "Requests waited for " + which
	}
	w.Advise("%s", authAdvice[which])
	if len(s.Cited) > 0 {
		w.Title, w.Detail = "The "+which+" webhook hung or refused", "A request that it must decide fails, unless the answer is in the cache."
		w.Say("Calls to it failed %s%s.", s.When, s.Reasons(kube.AuthWebhookFailed))
		w.Next = "Start or repair the webhook's server, and open the way to it. " + authAdvice[which] +
			" If this is an extension server, its webhook is kube-apiserver: add that log."
	}
}
