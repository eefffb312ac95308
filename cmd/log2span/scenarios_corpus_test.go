//go:build integration

package main

import (
	"slices"
	"strings"
	"testing"
)

func scenario(name string) string { return corpus + "scenarios/" + name + "/cp-*" }

func TestReportOnScenarios(t *testing.T) {
	// Each has all the findings that name a culprit, in order.
	for name, want := range map[string]string{
		"two-faults":         "member-slow cp-2, webhook images.guard.example.com",
		"two-faults-at-once": "member-slow cp-2, webhook limits.tenant.example.com",
		"leader-partition":   "member-down cp-1",
		"lease-lost":         "wal-sync cp-1",
		"defrag":             "defragmentation cp-2",
		"healthy-busy":       "",

		"quota":               "no-space",
		"aggregated-api-down": "aggregated-api v1beta1.metrics.k8s.io",
		"authz-webhook":       "auth",
		"apiserver-killed":    "restart cp-1",

		"list-flood":  "overload cost-exporter",
		"write-flood": "overload status-syncer",
	} {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, scenario(name))
			claims := r.claims()
			if strings.HasPrefix(name, "two-faults") {
				slices.Sort(claims)
			}
			if got := strings.Join(claims, ", "); got != want || len(r.Findings) > 0 && !strings.Contains(want, r.Findings[0].Cause) {
				t.Errorf("it claims %q, want %q first and alone: %+v", got, want, r.Findings)
			}
		})
	}
}

func TestTheOneKindOfRequestThatWasSlowIsNamed(t *testing.T) {
	for name, subject := range map[string]string{"conversion-webhook": "certificates.pki.example.com", "kine-slow-disk": "writes"} {
		answer{First: []string{"slow-subset"}, Subject: subject}.check(t, scenario(name))
	}
}

func TestTwoFaultsHaveAnIncidentEach(t *testing.T) {
	for name, webhook := range map[string]string{"two-faults": "images.guard.example.com", "two-faults-at-once": "limits.tenant.example.com"} {
		var got []string
		for _, incident := range reportOf(t, scenario(name)).Incidents {
			got = append(got, incident.Cause+" "+incident.Subject)
		}
		if !slices.Contains(got, "member-slow cp-2") || !slices.Contains(got, "webhook "+webhook) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAMemberThatWasCutOffIsCalledThat(t *testing.T) {
	answer{Mentions: [][]string{{"cp-1 was cut off"}}, Never: []string{"slow disk"}}.check(t, scenario("leader-partition"))
}

func TestAQueueIsBlamedOnItsOwnAPIServersClient(t *testing.T) {
	blamed := map[string]int{} // by node
	for _, s := range toStdout(t, corpus+"faults/apf-queueing/cp-*").want(t, exitOK).spans(t) {
		if s.Attr("log2span.cause") == "apf-queue" && s.Attr("log2span.cause.subject") == "inventory" {
			blamed[s.Attr("host.name")]++
		}
	}
	if len(blamed) != 1 {
		t.Errorf("inventory called one apiserver, and is blamed on %v", blamed)
	}
}
