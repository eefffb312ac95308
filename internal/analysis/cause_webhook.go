package analysis

import (
	"sort"

	"github.com/log2span/log2span/converter/tree"
)

// Needs: a printed call to a webhook, or an audit event's layer for one.
//
// Ruled out by: a pause of the apiserver meanwhile.
var slowWebhook = rule{
	id: "webhook", label: "webhook", culprit: true,
	places: []place{inWebhook}, subject: func(_ *item, p *piece) string { return p.webhook },
}

// webhookThreshold is the duration from which the apiserver prints a webhook call.
const webhookThreshold = 500 * millisecond

// blameWebhooks finds the calls that Kubernetes before 1.26 prints apart from their request.
func (s *window) blameWebhooks(it *item, p *piece, a *activity) {
	first := sort.Search(len(a.webhooks), func(i int) bool { return a.webhooks[i].start >= it.start-millisecond })
	for _, call := range a.webhooks[first:] {
		if call.start >= p.end {
			break
		}
		if call.end <= it.end+millisecond {
			q := *p
			q.interval, q.cause, q.webhook, q.inferred = call.clip(p.interval), Webhook, call.webhook, true
			s.canvas.paint(q)
		}
	}
}

// timedOut reports whether a webhook call ended without an answer at a whole
// number of seconds, which is how timeoutSeconds is set. The log prints no error.
func timedOut(call *tree.Span) bool {
	const early, late = 20 * millisecond, 50 * millisecond // the clock of the timeout starts before that of the trace
	d := int64(call.Duration()) + early
	return len(call.Children) == 0 && d >= second && d%second <= early+late
}
