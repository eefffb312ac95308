package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

// steadyLog returns an audit log of that length, with a read of 4 ms every 100 ms and a slow one at each multiple of a period.
func steadyLog(t *testing.T, length, period, slow time.Duration) string {
	t.Helper()
	requests := quick(0, length, 100*time.Millisecond)
	for at := period / 2; slow > 0 && at < length; at += period {
		requests = append(requests, audited{id: int(at / time.Second), start: at, took: slow, client: "bot"})
	}
	return auditLogOf(t, requests)
}

func TestFailOn(t *testing.T) {
	calm := steadyLog(t, time.Minute, 0, 0)
	slow, slower := steadyLog(t, time.Minute, 20*time.Second, 900*time.Millisecond), steadyLog(t, time.Minute, 5*time.Second, 2*time.Second)
	slowForLonger := steadyLog(t, 4*time.Minute, 20*time.Second, 900*time.Millisecond)
	outage, disk, unknown := faults+"etcd-unreachable/*.log.gz", faults+"slow-fdatasync/*.log.gz", tempFile(t, "other.log", "nothing of ours\n")
	for name, c := range map[string]struct {
		args []string
		code int
		says string
	}{
		"an outage":               {[]string{outage, "--fail-on", "outage"}, exitGate, "--fail-on outage: "},
		"no outage":               {[]string{disk, "--fail-on", "outage"}, exitOK, ""},
		"a finding":               {[]string{disk, "--fail-on", "outage,finding"}, exitGate, "--fail-on finding: "},
		"no finding":              {[]string{calm, "--fail-on", "finding", "--fail-on", "slo,overload"}, exitOK, ""},
		"its cause":               {[]string{disk, "--fail-on", "wal-sync"}, exitGate, "--fail-on wal-sync: "},
		"another cause":           {[]string{disk, "--fail-on", "webhook"}, exitOK, ""},
		"within the objective":    {[]string{slow, "--fail-on", "slo"}, exitOK, ""},
		"beyond it":               {[]string{slower, "--fail-on", "slo"}, exitGate, `"get pods" had a p99 of`},
		"a regression":            {[]string{slower, "--baseline", slow, "--fail-on", "regression"}, exitGate, "Slow time rose from"},
		"an improvement":          {[]string{slow, "--baseline", slower, "--fail-on", "regression"}, exitOK, ""},
		"the same for longer":     {[]string{slowForLonger, "--baseline", slow, "--fail-on", "regression"}, exitOK, ""},
		"nothing to judge by":     {[]string{unknown, "--fail-on", "outage"}, exitFailure, "cannot tell"},
		"no log of etcd":          {[]string{calm, "--fail-on", "wal-sync"}, exitFailure, "needs etcd's log"},
		"no audit log":            {[]string{disk, "--fail-on", "slo"}, exitFailure, "an audit log"},
		"nothing in that time":    {[]string{calm, "--fail-on", "finding", "--since", after(time.Hour)}, exitFailure, "cannot tell"},
		"a failure beats a doubt": {[]string{disk, "--fail-on", "slo,finding"}, exitGate, "cannot tell"},
		"a misspelt gate":         {[]string{calm, "--fail-on", "wal_sync"}, exitUsage, "wal-sync"},
		"an empty one":            {[]string{calm, "--fail-on", ""}, exitUsage, "empty"},
		"no baseline":             {[]string{calm, "--fail-on", "regression"}, exitUsage, "needs --baseline"},
	} {
		t.Run(name, func(t *testing.T) {
			o := execute(t, nil, append([]string{"report"}, c.args...)...).want(t, c.code, c.says)
			if c.code == exitGate && o.stdout == "" {
				t.Error("the report is not printed")
			}
		})
	}
}

func TestBaselineComparesRates(t *testing.T) {
	type pair struct{ Before, After float64 }
	type change struct {
		Name    string
		Count   pair
		PerHour pair `json:"per_hour"`
	}
	var r struct{ Baseline struct{ Changes []change } }
	short, long := steadyLog(t, time.Minute, 20*time.Second, time.Second), steadyLog(t, 4*time.Minute, 40*time.Second, time.Second)
	if err := json.Unmarshal([]byte(execute(t, nil, "report", "--json", long, "--baseline", short).want(t, exitOK).stdout), &r); err != nil {
		t.Fatal(err)
	}
	c := r.Baseline.Changes[slices.IndexFunc(r.Baseline.Changes, func(c change) bool { return c.Name == "slow requests" })]
	if c.Count != (pair{3, 6}) || int(c.PerHour.Before) != 180 || int(c.PerHour.After) != 90 {
		t.Errorf("%+v", c)
	}
}

func TestReportHasTrafficAndTrend(t *testing.T) {
	log := steadyLog(t, 10*time.Minute, 5*time.Second, 700*time.Millisecond)
	for flag, wants := range map[string][]string{
		"--top=3":    {"Traffic 6120 requests, 10 a second, p50 4.0ms, p99 ", "demo 98%, bot 2%", "Trend ██████████ slow time by minute from 10:00, up to 8.40s"},
		"--markdown": {"| bot | 120 | 0.20 | 0 | 0 | 700ms | 700ms |", "| 10:01 | 60.0s | 12 | 0 | 8.40s |"},
		"--json":     {`"traffic": { "requests": 6120,`, `"covered_ns": 60000000000, "requests": 12, "failed": 0, "slow_time_ns": 8400000000, "cause":`},
	} {
		out := strings.Join(strings.Fields(execute(t, nil, "report", log, flag).want(t, exitOK).stdout), " ")
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q: %s", flag, want, out)
			}
		}
	}
	if out := execute(t, nil, "report", log, "--json", "--redact").stdout; strings.Contains(out, "demo") {
		t.Errorf("a client's name is left in: %s", out)
	}
}

func TestAnOperatorsOwnRequestsAreNotTheClustersTraffic(t *testing.T) {
	const line = `2026-03-04T10:00:00.000000000Z stderr F I0304 10:00:00.000000       1 httplog.go:89] "HTTP" verb="GET" URI="/metrics" latency="4.2ms" ` +
		`userAgent="Prometheus/2.26.1" srcIP="10.0.0.7:41234" resp=200` + "\n"
	for pod, want := range map[string]bool{"kube-system_kube-apiserver-a_1/kube-apiserver": true, "insights_insights-operator-a_1/insights-operator": false} {
		out := execute(t, nil, "report", "--json", folderOf(t, map[string]string{"var/log/pods/" + pod + "/0.log": line})).stdout
		if strings.Contains(out, `"traffic"`) != want {
			t.Errorf("%s: %s", pod, out)
		}
	}
}

func TestMostOfTheDemosSlowTimeIsExplained(t *testing.T) {
	var r struct {
		Findings []struct {
			Cause, Detail string
			Share         float64
		}
	}
	if err := json.Unmarshal([]byte(execute(t, nil, "report", "--json", "../../testdata/ha/k8s-1.34-default/cp-*").stdout), &r); err != nil {
		t.Fatal(err)
	}
	explained, details := 0.0, ""
	for _, f := range r.Findings {
		if f.Cause != "unexplained" {
			explained, details = explained+f.Share, details+f.Detail
		}
	}
	if explained < 0.8 || !strings.Contains(details, "writes of pods") {
		t.Errorf("%+v", r.Findings)
	}
}
