package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
)

const recordRequests = "Give kube-apiserver an audit policy that records requests, such as deploy/audit-policy.yaml. " +
	"One of level None, which is RKE2's default, records nothing."

func showsRequests(c totals.Coverage) bool { return c.Service == kube.APIServer && c.ShowsRequests }

// checkAudit reports whether an audit log with events is among the logs. The flags do not prove that, since the policy may record nothing.
func (d *doctor) checkAudit(r *totals.Report) bool {
	named := d.node.auditLog()
	if named == "-" {
		if !slices.ContainsFunc(r.Coverage, showsRequests) && r.Cluster.Logs(kube.APIServer) > 0 {
			d.note(Limited, recordRequests, "the apiserver should print audit events in its own log, which has none")
		}
		return false // the checks of that log follow
	}
	paths := slices.DeleteFunc(slices.Clone(d.readable), func(path string) bool {
		if named != "" {
			return filepath.Base(path) != filepath.Base(named)
		}
		return !strings.HasSuffix(path, "audit.log") // as the presets name it
	})
	hasEvents := func(c totals.Coverage) bool {
		return showsRequests(c) && slices.ContainsFunc(c.Files, func(file string) bool { return slices.Contains(paths, file) })
	}
	switch {
	case slices.ContainsFunc(r.Coverage, hasEvents):
		d.note(OK, "", "the apiserver writes an audit log")
		return true
	case len(paths) > 0:
		d.note(Limited, recordRequests, "the audit log %s has no event", paths[0])
		d.emptyAudit = true
	case named != "":
		d.note(Limited, "Add the audit log to what is followed: in the chart, auditLog.path.", "the apiserver writes an audit log, %s, which is not among these", named)
	}
	return false
}
