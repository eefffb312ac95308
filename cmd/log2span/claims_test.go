package main

import (
	"strings"
	"testing"
)

// What is said of a log with no slow request must be true of the whole log.
func TestNoClaimBeyondWhatWasRead(t *testing.T) {
	const (
		event   = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a1","stage":"ResponseComplete","requestURI":"/api","verb":"get"`
		untimed = event + `,"timestamp":"2026-03-04T10:00:00Z"}` + "\n"
		fast    = event + `,"requestReceivedTimestamp":"2026-03-04T10:00:00.000000Z","stageTimestamp":"2026-03-04T10:00:00.001000Z"}` + "\n"
		header  = "AuditId,Stage,Verb,RequestUri,RequestReceivedTime [UTC],StageReceivedTime [UTC]\na1,ResponseComplete,get,/api,"
		etcd    = `vec-etcd | {"level":"info","ts":"2026-03-04T10:00:01.000000Z","caller":"embed/etcd.go:306","msg":"starting an etcd server","etcd-version":"3.5.5"}` + "\n"
	)
	other := strings.Repeat("vec-db   | warming up\n", 1000)
	for name, c := range map[string]struct{ log, want string }{
		"no times":          {untimed, "cannot show whether requests were slow"},
		"one skipped":       {fast + untimed, "not all of them could be timed"},
		"no durations":      {`{"protoPayload":{"methodName":"io.k8s.core.v1.pods.create"},"timestamp":"2026-03-04T10:00:01.1Z"}` + "\n", "GKE"},
		"an ambiguous date": {header + "3/4/2025 13:07:15.284,3/4/2025 13:07:18.284\n", "either day or month first"},
		"a quiet etcd":      {other + etcd, "none of them is a trace"},
		"a cut line":        {other + etcd[:130] + "\n", "could not be read"},
		"nobody's error":    {"E0304 10:00:00.000000       1 frobber.go:42] Cannot frob\n", "show whose they are"},
		"an unknown head":   {other, "first 8 KiB"},
	} {
		o := execute(t, strings.NewReader(c.log), "report", "-")
		said := o.stdout + o.stderr + toStdoutFrom(t, c.log).stderr
		if !strings.Contains(said, c.want) {
			t.Errorf("%s: %q is not in:\n%s", name, c.want, said)
		}
		for _, claim := range []string{"no request took", "no line of etcd", "does not look like"} {
			if strings.Contains(strings.ToLower(said), claim) {
				t.Errorf("%s: %q is in:\n%s", name, claim, said)
			}
		}
	}
	o := execute(t, strings.NewReader(header+"3/14/2025 13:07:15.284,3/14/2025 13:07:15.285\n"), "report", "-")
	if !strings.Contains(o.stdout, "No slow requests") || !strings.Contains(o.stderr, "no request took 100 ms") {
		t.Errorf("an export of fast requests gave:\n%s%s", o.stdout, o.stderr)
	}
}

func toStdoutFrom(t *testing.T, log string) outcome {
	t.Helper()
	return execute(t, strings.NewReader(log), "convert", "--output", "-", "-")
}
