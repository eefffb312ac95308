package render

import (
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
)

// The gates that are not a cause's ID.
const (
	GateOutage     = "outage"
	GateFinding    = "finding"
	GateSLO        = "slo"
	GateRegression = "regression"
)

// Gates returns all that a report can be made to fail on.
func Gates() []string {
	gates := []string{GateOutage, GateFinding, GateSLO, GateRegression}
	for _, cause := range diagnosis.Causes {
		gates = append(gates, cause.ID)
	}
	return gates
}

// The causes that only some logs can show, whatever else is given.
var (
	causesInEtcd = strings.Fields(`wal-sync member-slow quorum-slow leader-change frozen-etcd defragmentation compaction follower-behind
		raft-wait backend-wait etcd-no-steps`)
	causesInAPIServer = strings.Fields(`webhook apf-queue response-write auth aggregated-api conversion-webhook kms apiserver-starting
		etcd-unreachable etcd-wait slow-list watch-cache apiserver`)
	causesInTraffic = strings.Fields(`overload slow-subset`)
)

// Failure says what the logs of the document's own cluster show that fails one of [Gates], or returns "".
func (d *Document) Failure(gate string) string {
	switch {
	case gate == GateSLO:
		return d.missedObjectives()
	case gate == GateRegression && d.Baseline != nil:
		return strings.Join(d.Baseline.Regressions, " ")
	case d.Health == totals.Outage && (gate == GateOutage || gate == GateFinding):
		return d.HealthReason
	}
	for _, f := range d.Findings {
		if gate == GateFinding || gate == f.Cause.ID {
			return f.Title
		}
	}
	return ""
}

// Doubt says why the logs cannot tell whether they pass a gate, or returns "".
func (d *Document) Doubt(gate string) string {
	lacks := func(service string) bool {
		return !slices.ContainsFunc(d.Coverage, func(c totals.Coverage) bool { return c.Service == service && c.ShowsRequests })
	}
	switch {
	case gate == GateSLO && (d.Traffic == nil || d.Traffic.Judged == 0),
		slices.Contains(causesInTraffic, gate) && (d.Traffic == nil || d.Traffic.Timed == 0):
		return "that needs the durations of all requests, which an audit log or httplog lines have"
	case gate == GateSLO:
		return ""
	case d.Health == totals.Unknown:
		return d.HealthReason
	case slices.Contains(causesInEtcd, gate) && lacks(kube.Etcd):
		return "that needs etcd's log"
	case slices.Contains(causesInAPIServer, gate) && lacks(kube.APIServer):
		return "that needs a log of the apiserver that shows requests"
	case gate == GateRegression && d.Baseline == nil:
		return "a baseline is compared with one cluster only"
	case gate == GateRegression && d.Baseline.Health.Before == totals.Unknown:
		return "the baseline's logs could not have shown trouble"
	}
	return ""
}
