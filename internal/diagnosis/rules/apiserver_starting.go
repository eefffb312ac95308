package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// APIServerStarting is a new apiserver whose requests waited for its caches, while none waited in etcd or for a webhook.
// A start that holds nobody up is no finding.
var APIServerStarting = &Rule{
	ID: "apiserver-starting", Label: "apiserver starting", Culprit: true, Detect: detectStarts,
	Words: Words{
		Phrase: "the start of the apiserver", Of: "on",
		Title:  "%s had just started, and requests waited for its caches",
		Detail: "Admission waits up to 10 s for its informers, and a read waits for the watch cache. That passes by itself.",
		Next: "Have the load balancer check /readyz, so that it sends no request to an apiserver that is not ready. " +
			"If the start was not planned, read the end of the log before it.",
	},
	Refine: nameService,
}

const (
	// minWarmUp is how long a step that needs an informer or a watch cache must wait.
	minWarmUp = model.Second
	// longestWarmUp allows for the caches of a large cluster.
	longestWarmUp = 2 * model.Minute
	// probeGap is the longest pause between the health checks of one start. The kubelet's come every second.
	probeGap = 2 * model.Second
)

func detectStarts(c *model.Cluster) (found []Condition) {
	for _, e := range c.EventsIn(kube.APIServerStarted, c.Window.Widened(longestWarmUp), nil) {
		p, early := e.Process, model.Interval{Start: e.Start, End: e.Start + startup}
		times := slices.DeleteFunc(p.Waiting(model.InAdmission|model.InCache), func(v model.Interval) bool { return v.Length() < minWarmUp })
		// An audit event has no steps, but the health checks show for how long it was not ready.
		if e.Previous == nil || e.Previous.Last != nil {
			var unready model.Track
			for _, probe := range c.EventsIn(kube.ProbeFailed, early, p) {
				unready.Add(instant(probe))
			}
			times = model.Union(times, unready.Bridged(probeGap)[:min(1, len(unready))])
		}
		if len(times) == 0 {
			continue
		}
		otherwise := model.Union(storesBusy(c), p.Waiting(model.InCall|model.InWebhook))
		for _, failure := range c.EventsOf(kube.ConversionFailed, kube.KMSFailed, kube.AuthWebhookFailed) { // they keep a cache from filling
			otherwise.Add(failure.Widened(refusalGap))
		}
		times = slices.DeleteFunc(times, func(v model.Interval) bool {
			return v.Start < early.Start || v.Start > early.End || 2*otherwise.Overlap(v) >= v.Length()
		}).And(model.Track{{Start: e.Start, End: e.Start + longestWarmUp}})
		found = append(found, Condition{
			Subject: Subject{Process: p}, Strength: Correlated, Times: times, Evidence: []*model.Event{e}, Whole: true,
			Process: p, Places: model.InAdmission | model.InCache | model.InStorage | model.InList | model.InRequest | model.InGap,
			Holds: func(w *model.Wait) bool {
				return w.Length() >= model.Slack && 2*times.Overlap(w.Interval) >= w.Length() && !w.IsLargeRead()
			},
		})
	}
	return found
}
