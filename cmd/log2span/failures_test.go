package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const cutScenarios = "../../testdata/scenarios/"

func TestReportNamesFailures(t *testing.T) {
	for name, want := range map[string]string{
		"quota":               "no-space",
		"aggregated-api-down": "aggregated-api v1beta1.metrics.k8s.io",
		"authz-webhook":       "auth",
		"apiserver-killed":    "restart cp-1",
		"lease-lost":          "wal-sync cp-1",
	} {
		t.Run(name, func(t *testing.T) {
			if r := reportOf(t, cutScenarios+name); len(r.Findings) != 1 || !slices.Equal(r.claims(), []string{want}) {
				t.Errorf("it claims %q, want %q alone: %+v", r.claims(), want, r.Findings)
			}
		})
	}
}

func TestReportNamesALostQuorum(t *testing.T) {
	checkFault(t, faults+"no-quorum/*.log.gz", "no-quorum etcd-2 and etcd-3")
	answer{First: []string{"no-quorum"}, Mentions: [][]string{{"looks the same"}}}.check(t, faults+"no-quorum/apiserver.log.gz")
}

func TestReportNamesAnExpiredCertificate(t *testing.T) {
	for _, logs := range []string{"*.log.gz", "etcd.log.gz", "a*.log.gz"} {
		r := reportOf(t, faults+"certificate-expired/"+logs)
		if len(r.Findings) != 1 || r.Findings[0].Cause != "certificate" || !strings.Contains(r.Findings[0].Next, "renew apiserver-etcd-client") {
			t.Errorf("%s: %+v", logs, r.Findings)
		}
	}
}

func TestSpansOfFailedRequestsHaveTheirCause(t *testing.T) {
	for name, want := range map[string]string{"quota": "no-space", "aggregated-api-down": "aggregated-api"} {
		failed := 0
		for _, s := range toStdout(t, cutScenarios+name, "--api-min-duration=0").want(t, exitOK).spans(t) {
			if path := s.Attr("url.path"); s.Attr("error.type") != "" && strings.HasPrefix(path, "/api") {
				if failed++; s.Attr("log2span.cause") != want {
					t.Errorf("%s: the cause of %s is %q", name, path, s.Attr("log2span.cause"))
				}
			}
		}
		if failed < 80 {
			t.Errorf("%s: %d failed", name, failed)
		}
	}
}

func TestAnAuditMessageGivesOnlyItsReason(t *testing.T) {
	event := `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1e7d3a90-4b26-4c81-9f05-d2a8c6b7e314","stage":"ResponseComplete",` +
		`"requestURI":"/apis/fruit.example.com/v1/crates","verb":"list","responseStatus":{"code":500,"message":"conversion webhook for hush failed"},` +
		`"requestReceivedTimestamp":"2026-03-04T10:00:01.000000Z","stageTimestamp":"2026-03-04T10:00:02.000000Z"}` + "\n"
	for _, flag := range []string{"--redact=false", "--redact"} {
		o := toStdout(t, tempFile(t, "audit.log", event), flag).want(t, exitOK)
		if s := o.spans(t)[0]; s.Attr("failure") != "conversion webhook failed" || s.Attr("log2span.cause") != "conversion-webhook" || strings.Contains(o.stdout, "hush") {
			t.Errorf("%s: %s", flag, o.stdout)
		}
	}
}

func TestAJournalTakesItsZoneFromTheDatastores(t *testing.T) {
	answer{Mentions: [][]string{{"stopped at 2026-03-04 01:01:00"}, {"01:01:00 to 01:01:15"}}, Never: []string{"utc was assumed"}}.check(t, incidents+"dqlite-stopped")
}

func TestAFullDatabaseIsPutDownOnlyToAClientThatStandsOut(t *testing.T) {
	for others, want := range map[int]string{10: "no-space bot", 100: "no-space"} {
		var log strings.Builder
		write := func(i int, client, status string) {
			fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1e7d3a90-4b26-4c81-9f05-%012d","stage":"ResponseComplete",`+
				`"requestURI":"/api/v1/namespaces/shop/secrets","verb":"create","userAgent":"%s/1","responseStatus":{%s},`+
				`"requestReceivedTimestamp":"2026-03-04T10:00:%02d.%03[5]d000Z","stageTimestamp":"2026-03-04T10:00:%02[4]d.%03d900Z"}`+"\n", i, client, status, i/10, i%10)
		}
		for i := range 150 + others {
			client := "bot"
			if i < others {
				client = "web"
			}
			write(i, client, `"code":201`)
		}
		write(280, "web", `"code":500,"message":"etcdserver: mvcc: database space exceeded"`)
		if got := reportOf(t, tempFile(t, "audit.log", log.String())).claims(); !slices.Equal(got, []string{want}) {
			t.Errorf("with %d other writes it claims %q, want %q", others, got, want)
		}
	}
}

func TestACrashIsNotHealthy(t *testing.T) {
	const (
		start = `{"level":"info","ts":"2026-03-04T10:00:00.100Z","caller":"etcdserver/raft.go:530","msg":"restarting local member","local-member-id":"a1"}` + "\n"
		noise = `{"level":"info","ts":"2026-03-04T10:01:00.100Z","caller":"mvcc/index.go:214","msg":"compact tree index","revision":9}` + "\n"
		said  = `{"level":"panic","ts":"2026-03-04T10:01:00.200Z","caller":"etcdserver/server.go:1911","msg":"unknown entry type"}` + "\n"
	)
	crashed := tempFile(t, "a.log", start+noise+"panic: invalid freelist page: 0, page type is unknown<00>\n\ngoroutine 1 [running]:\n")
	answer{First: []string{"restart"}, Mentions: [][]string{{"health: outage"}, {"10:01:00"}, {"has no time"}, {"data is damaged"}}}.check(t, crashed)

	// Go prints the panic that the logger has printed already.
	twice := tempFile(t, "a.log", start+said+"panic: unknown entry type\n")
	if out := execute(t, nil, "report", twice).want(t, exitOK).stdout; strings.Count(out, "10:01:00  etcd") != 1 || strings.Contains(out, "2 times") {
		t.Errorf("one crash counts twice:\n%s", out)
	}
}

func TestAMemberThatFailsItsHealthCheckIsNotHealthy(t *testing.T) {
	var log strings.Builder
	for second := 10; second < 60; second += 10 {
		fmt.Fprintf(&log, `{"level":"warn","ts":"2026-03-04T10:00:%d.100Z","caller":"etcdhttp/metrics.go:195",`+
			`"msg":"serving /health false; QGET fails","error":"etcdserver: request timed out"}`+"\n", second)
	}
	out := execute(t, nil, "report", tempFile(t, "etcd.log", log.String())).want(t, exitOK).stdout
	if !strings.Contains(out, "Health: degraded") || !strings.Contains(out, "fails its own health check") {
		t.Errorf("the report passes over the failed checks:\n%s", out)
	}
}
