//go:build integration

package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const corpus = "../../../shared/corpus/"

func TestReportOnInjectedFaults(t *testing.T) {
	for fault, claim := range map[string]string{
		"single-disk": "member-slow cp-1", "leader-disk": "member-slow cp-1", "follower-disk": "member-slow cp-1",
		"peer-network": "quorum-slow peers", "apiserver-starved": "paused-process cp-1", "apf-queueing": "apf-queue inventory",
		"slow-client": "response-write inventory", "healthy": "",
	} {
		t.Run(fault, func(t *testing.T) {
			checkFault(t, corpus+"faults/"+fault+"/cp-*/*.log.gz", claim)
			if strings.HasPrefix(claim, "member") || strings.HasPrefix(claim, "quorum") {
				claim = ""
			}
			if got := strings.Join(reportOf(t, corpus+"faults/"+fault+"/cp-*/audit.log.gz").claims(), ", "); got != claim {
				t.Errorf("the audit logs alone claim %q", got)
			}
		})
	}
}

// The expectations are those of the bundles' README, which are model-labelled.
func TestReportOnBundles(t *testing.T) {
	for bundle, c := range map[string]struct {
		cause, member, began string
		changes              []string
	}{
		"aws":   {"member-down", "ip-10-0-187-218", "09:25:59", []string{"09:27:17"}},
		"azure": {"wal-sync", "master-2", "15:04:15", []string{"14:58:48", "15:01:18"}},
	} {
		t.Run(bundle, func(t *testing.T) {
			path := corpus + "bundles/must-gather-" + bundle + ".tar.xz"
			r := reportOf(t, path)
			first := r.Findings[0]
			if first.Cause != c.cause || !strings.Contains(first.Subjects[0].Name, c.member) || first.Start.Format(time.TimeOnly) != c.began ||
				!strings.Contains(first.Detail, "No kube-apiserver log covers") {
				t.Errorf("%+v", first)
			}
			var changes []string
			for _, e := range r.Timeline {
				if e.Kind == "leader-changed" {
					changes = append(changes, e.Time.Format(time.TimeOnly))
				}
			}
			if !slices.Equal(changes, c.changes) || len(r.Coverage) != 6 || len(r.Symptoms) == 0 {
				t.Errorf("the leader changes at %v; %+v; %+v", changes, r.Coverage, r.Symptoms)
			}
			if text := execute(t, nil, "report", path).stdout; strings.Count(text, "\n") > 50 {
				t.Errorf("over 50 lines:\n%s", text)
			}
		})
	}
}
