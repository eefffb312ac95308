package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// AggregatedAPI is the server behind an APIService. kube-apiserver only passes requests on to it, so all their time is that server's.
var AggregatedAPI = &Rule{
	ID: "aggregated-api", Label: "aggregated API", Culprit: true, Detect: detectAggregatedAPIs,
	Subject: func(w *model.Wait) Subject { return Subject{Name: w.Request.APIService()} },
	Words: Words{
		Phrase: "the server behind the APIService", Of: "named",
		Title:  "The server behind the APIService %s hung or refused",
		Detail: "Other APIs do not depend on it, but discovery, garbage collection and the deletion of namespaces do.",
		Next:   "Find its service with `kubectl describe apiservice %[1]s`. %[2]s If it was uninstalled, remove what is left with `kubectl delete apiservice %[1]s`.",
	},
	Refine: func(w *Words, s *Summary) {
		if reasons := s.Reasons(kube.APIServiceFailed); len(reasons) > 0 {
			w.Say("The apiserver's own calls to it failed %s%s.", s.When, reasons)
		} else if s.Failed+s.FastFailures == 0 {
			w.Title = "The server behind the APIService %s was slow"
		}
		w.Next = fmt.Sprintf(w.Next, argument(s.Subject.Name), callAdvice(s.Reasons(kube.APIServiceFailed).Main()))
	},
}

// minUnavailable is how long the apiserver's checks must fail. They do so briefly whenever a pod of that server is replaced.
const minUnavailable = 5 * model.Second

func detectAggregatedAPIs(c *model.Cluster) (found []Condition) {
	const passedOn = model.InRequest | model.AtOnce
	var known []string
	for _, s := range episodes(c, c.Events(kube.APIServiceFailed), retryGap, func(e *model.Event) (Subject, bool) {
		// An apiserver that has just started knows no endpoints yet.
		return Subject{Name: e.Subject}, startups(c, e.Process).Overlap(instant(e)) == 0 || e.Reason != kube.ReasonUnavailable && e.Reason != kube.ReasonNoEndpoints
	}) {
		requests := s.around(retryGap, Logged, passedOn, func(w *model.Wait) bool { return w.Request.APIService() == s.subject.Name && isSlowOrFailed(w) })
		found = append(found, s.condition(s.count >= minPersistent && s.Length() >= minUnavailable), requests)
		known = append(known, s.subject.Name)
	}
	// An audit log has none of those lines.
	other := func(w *model.Wait) (string, bool) {
		name := w.Request.APIService()
		return name, name != "" && w.Process.Service == kube.APIServer && isSlowOrFailed(w) && !slices.Contains(known, name)
	}
	return append(found,
		Condition{Times: always, Places: passedOn, Holds: func(w *model.Wait) bool {
			name, ok := other(w)
			return ok && (w.Request.Reason == kube.ReasonAggregatedAPI || strings.HasSuffix(name, ".metrics.k8s.io"))
		}},
		// A custom resource gets a 503 only from an apiserver that has just started.
		Condition{Strength: Correlated, Times: always, Places: passedOn, Holds: func(w *model.Wait) bool {
			name, ok := other(w)
			_, group, _ := strings.Cut(name, ".")
			return ok && w.Request.Status == http.StatusServiceUnavailable && !kube.IsStoredGroup(group) && startups(c, w.Process).Overlap(w.Interval) == 0
		}},
	)
}
