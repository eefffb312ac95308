package rules

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// ConversionWebhook is a printed call to a custom resource's conversion webhook, or a line that says that one failed.
var ConversionWebhook = &Rule{
	ID: "conversion-webhook", Label: "conversion webhook", Culprit: true, Detect: detectConversions, Refine: refineConversion,
	Subject: func(w *model.Wait) Subject { return Subject{Name: cmp.Or(w.Webhook, w.Request.QualifiedResource())} },
	Words: Words{
		Phrase: "the conversion webhook", Of: "of",
		Title:  "The conversion webhook of %s was slow",
		Detail: "It is called for every object that is stored in another version than the one asked for.",
		Next:   "Give its pods more CPU. Have clients use the stored version, and rewrite the objects that are stored in an older one.",
	},
}

func detectConversions(c *model.Cluster) []Condition {
	resources := convertedResources(c)
	lines := episodes(c, c.Events(kube.ConversionFailed), retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{Name: cmp.Or(resources[e.Subject], e.Subject)}, true
	})
	found := []Condition{failedFor(kube.ReasonConversion), {Times: always, Places: model.InWebhook, Holds: isConversion}}
	for _, s := range lines {
		// Its watch cache cannot fill meanwhile, so a request waits or is turned away.
		requests := s.around(refusalGap, Correlated, failing, func(w *model.Wait) bool { return isFor(w, s.subject.Name) && isSlowOrFailed(w) })
		found = append(found, s.condition(true), requests)
	}
	for _, r := range c.Requests {
		// A call is a block of its own, whichever request it was for.
		if call := &r.Waits[0]; isConversion(call) && len(r.Parts) == 1 {
			found = append(found, Condition{
				Subject: Subject{Name: call.Webhook}, Strength: Correlated, Times: model.Track{r.Interval}, Process: call.Process,
				Places: model.ForEtcd&^model.InCall | model.InAdmission | model.InCompute | model.InResponse | model.InGap,
				Holds:  func(w *model.Wait) bool { return isFor(w, call.Webhook) },
			})
		}
	}
	return found
}

// convertedResources returns the resource of each kind, which is all that some lines have. Another line or a request that failed can show it.
func convertedResources(c *model.Cluster) map[string]string {
	resources := map[string]string{}
	for _, e := range c.Events(kube.ConversionFailed) {
		resources[e.Subject] = cmp.Or(resources[e.Subject], e.Resource)
	}
	for kind := range resources {
		note := func(r *model.Request) {
			if r != nil && r.Reason == kube.ReasonConversion && r.Role.IsRequest() && isFor(&r.Waits[0], kind) {
				resources[kind] = cmp.Or(resources[kind], r.QualifiedResource())
			}
		}
		for _, r := range c.Requests {
			note(r)
		}
		for _, e := range c.Events(kube.RequestFailed) {
			note(e.Request)
		}
	}
	return resources
}

func isConversion(w *model.Wait) bool {
	return w.Place == model.InWebhook && w.Request.Role == kube.OtherWebhook
}

// isFor reports whether a wait's request is for a resource such as "crates.fruit.example.com", or for the plural of a kind.
func isFor(w *model.Wait, resource string) bool {
	name, group, _ := strings.Cut(resource, ".")
	own, ownGroup, _ := strings.Cut(w.Request.QualifiedResource(), ".")
	if !w.Request.Role.IsRequest() { // a key need not show the group
		return own == name
	}
	kind := strings.ToLower(name)
	return ownGroup == group && (own == name || kind != name && strings.HasPrefix(own, strings.TrimSuffix(kind, "y")))
}

func refineConversion(w *Words, s *Summary) {
	name := s.Subject.Name
	if name != strings.ToLower(name) {
		name = "" // a kind, which is not its definition's name
	}
	find := "Find its service with `kubectl get crd " + argument(name) + " -o jsonpath='{.spec.conversion}'`. "
	if len(s.Cited)+s.Failed+s.FastFailures == 0 {
		w.Next = find + w.Next
		return
	}
	w.Title = "The conversion webhook of %s failed"
	w.Detail = "Its objects cannot be listed or watched meanwhile, which also stops garbage collection and the deletion of namespaces."
	w.Next = find + callAdvice(s.Reasons(kube.ConversionFailed).Main()) + " Do not delete the definition to get rid of it: that deletes its objects."
	if len(s.Cited) > 0 {
		w.Say("Calls to %s failed %s%s.", cmp.Or(webhookHost(s.Cited[0].Event), "it"), s.When, s.Reasons(kube.ConversionFailed))
	}
}

func webhookHost(e *model.Event) string {
	if e.Kind != kube.ConversionFailed || e.Detail == e.Reason {
		return ""
	}
	return e.Detail
}
