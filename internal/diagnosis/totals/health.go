package totals

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/rules"
)

// Health is the state of the control plane at its worst in the logs.
type Health string

// The values of Health.
const (
	Outage   Health = "outage"
	Degraded Health = "degraded"
	Healthy  Health = "healthy"
	// Unknown is for logs that could not have shown trouble.
	Unknown Health = "unknown"
)

func (t *tally) health(*rules.Rule) Health {
	if len(t.outages) > 0 {
		return Outage
	}
	return Degraded
}

func (f *Folder) health() (health Health, reason string) {
	r := &f.report
	switch {
	case len(r.Findings) > 0:
		return r.Findings[0].Health, r.Findings[0].Title + "."
	case slices.ContainsFunc(r.Coverage, func(c Coverage) bool { return c.ShowsRequests }):
		return Healthy, "The logs would show slow requests and failures, and show none that matter."
	}
	return Unknown, "These logs cannot show whether requests were slow."
}
