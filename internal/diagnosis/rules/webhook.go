package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Webhook is a printed call to an admission webhook, or an audit event's layer for such calls.
var Webhook = &Rule{
	ID: "webhook", Label: "webhook", Culprit: true, Detect: detectWebhooks, Words: webhookWords,
	Subject: func(w *model.Wait) Subject { return Subject{Name: w.Webhook} },
	Refine: func(w *Words, s *Summary) {
		if reasons := s.Reasons(kube.WebhookFailed); w.Phrase == failedClosedWords.Phrase {
			w.Next = callAdvice(reasons.Main()) + " " + w.Next
			if len(reasons) > 0 {
				w.Say("Calls to it failed %s%s.", s.When, reasons)
			}
		}
		if s.Subject.Name != "" {
			w.Advise("Its entry is %s, in a ValidatingWebhookConfiguration or a MutatingWebhookConfiguration.", argument(s.Subject.Name))
		}
	},
}

var failedClosedWords = Words{
	Phrase: "an admission webhook that failed", Of: "named",
	Title: "A webhook failed, and with it the requests that it must admit: %s",
	Next:  "If you can do without its checks for now, set its failurePolicy to Ignore.",
}

var webhookWords = Words{
	Phrase: "a slow webhook", Of: "named",
	Title: "Slow webhook: %s",
	Next:  "Give its pods more CPU or replicas, narrow its rules and namespaceSelector, and lower its timeoutSeconds.",
}

var timedOutWords = Words{
	Phrase: "a webhook that timed out", Of: "named",
	Title:  "Slow or timed-out webhook: %s",
	Detail: "Calls timed out: they ended unanswered, at a whole number of seconds.", Next: webhookWords.Next,
}

const (
	// The clock of a timeout starts a little before that of the trace, and the trace ends a little after it.
	timeoutEarly   = 20 * model.Millisecond
	timeoutLate    = 50 * model.Millisecond
	longestTimeout = 30 * model.Second
	// A webhook is held to have been slow from the time at which the apiserver prints a call.
	slowCall = 500 * model.Millisecond
)

// timedOut reports whether a call ended without an answer at a whole number of
// seconds, which is how timeoutSeconds is set. The log prints no error.
func timedOut(w *model.Wait) bool { return w.Unanswered && isTimeout(w.Printed) }

func isTimeout(length int64) bool {
	length += timeoutEarly
	return length >= model.Second && length%model.Second <= timeoutEarly+timeoutLate
}

func detectWebhooks(c *model.Cluster) []Condition {
	found := []Condition{
		{Times: always, Places: model.InWebhook, Holds: timedOut, Words: &timedOutWords},
		{Times: always, Places: model.InWebhook, Holds: func(w *model.Wait) bool { return !timedOut(w) }},
	}
	for _, e := range c.EventsIn(kube.WebhookFailed, c.Window, nil) {
		found = append(found, afterTimeout(e))
	}
	found = append(found, failedClosed(c)...)
	slow := map[string][]*model.Wait{} // by layer
	for _, r := range c.Requests {
		for i := range r.Waits {
			switch w := &r.Waits[i]; {
			case w.Place != model.InWebhook, isConversion(w):
			case r.Role.IsWebhook():
				found = append(found, printedApart(w))
			case (w.Step == kube.LayerMutating || w.Step == kube.LayerValidating) && w.Printed >= slowCall:
				slow[w.Step] = append(slow[w.Step], w)
			}
		}
	}
	for _, layer := range [...]string{kube.LayerMutating, kube.LayerValidating} {
		if name := commonWebhook(slow[layer]); name != "" {
			found = append(found, Condition{
				Subject: Subject{Name: name}, Strength: Correlated, Times: always, Places: model.InWebhook,
				Holds: func(w *model.Wait) bool {
					return w.Step == layer && w.Webhook == "" && (layer != kube.LayerMutating || slices.Contains(w.Request.Mutators, name))
				},
			})
		}
	}
	return found
}

// afterTimeout returns the condition of a line that says that a call failed. It names no request. A call
// that is refused fails at once and holds nobody up, so the wait must also have a timeout's length.
func afterTimeout(e *model.Event) Condition {
	return Condition{
		Subject: Subject{Name: e.Subject}, Times: model.Track{{Start: e.Start - longestTimeout, End: e.End}}, Whole: true, Words: &timedOutWords,
		Evidence: []*model.Event{e}, Process: e.Process, Places: model.InWebhook | model.InRequest,
		Holds: func(w *model.Wait) bool {
			return (w.Webhook == "" || w.Webhook == e.Subject) && isTimeout(w.Printed) && w.Request.Touches(e.Interval)
		},
	}
}

// failedClosed returns the conditions of the webhooks that cannot be called, and whose failurePolicy then fails the request.
func failedClosed(c *model.Cluster) []Condition {
	found := []Condition{failedFor(kube.ReasonWebhook)}
	for _, s := range episodes(c, c.Events(kube.WebhookFailed), retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{Name: e.Subject}, e.Detail == "closed" && e.Reason != kube.ReasonCanceled
	}) {
		found = append(found, s.condition(s.count >= minPersistent), s.ending(model.AtOnce, func(w *model.Wait) bool {
			return w.Request.Reason == kube.ReasonWebhook || w.Request.Reason == "" && w.Request.Writes() && !w.Request.Rejected()
		}))
	}
	for i := range found {
		found[i].Words = &failedClosedWords
	}
	return found
}

// printedApart returns the condition of a call that is a block of its own, as before Kubernetes 1.26.
func printedApart(call *model.Wait) Condition {
	return Condition{
		Subject: Subject{Name: call.Webhook}, Strength: Correlated, Times: model.Track{call.Interval},
		Process: call.Process, Places: model.InStorage | model.InAdmission,
		Holds: func(w *model.Wait) bool {
			return w.Request.Widened(model.Millisecond).Clip(call.Interval) == call.Interval
		},
	}
}

// commonWebhook returns the one webhook that the slow waits of a layer point to, or "". A layer
// sums up all webhooks of its kind, but an event can name the only one called, or one that failed open.
func commonWebhook(waits []*model.Wait) string {
	var named []string
	for _, w := range waits {
		if w.Webhook != "" && !slices.Contains(named, w.Webhook) {
			named = append(named, w.Webhook)
		}
	}
	if len(named) == 0 && len(waits) > 0 && waits[0].Step == kube.LayerMutating {
		named = slices.Clone(waits[0].Request.Mutators)
		for _, w := range waits {
			named = slices.DeleteFunc(named, func(name string) bool { return !slices.Contains(w.Request.Mutators, name) })
		}
	}
	if len(named) != 1 {
		return ""
	}
	return model.Clean(named[0])
}
