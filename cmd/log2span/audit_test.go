package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// eventWithSecrets returns an audit event that has the secret wherever a real one can, among values that mislead a parser.
func eventWithSecrets(r *rand.Rand, n int, secret string) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	decoy := pick(`"auditID":"$S"`, `"userAgent":"$S"`, `"requestURI":"/$S"`, `"user":{"username":"$S"}`, `"log":"$S"`,
		`"requestReceivedTimestamp":"$S"`, `"message":"Trace[1]: \"$S\" (04-Mar-2026 10:00:01.000) (total time: 900ms):"`)
	body := `{"data":{"token":"$S",` + decoy + `},"pad":"` + strings.Repeat("x", r.IntN(3)*r.IntN(400_000)/(1+n)) + `$S"}`
	line := fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"id-%d","stage":%q,"requestURI":%q,"verb":%q,`+
		`"user":{"username":"ana","extra":{"token":["$S"]}},"impersonatedUser":{"username":"bo","extra":{"k":["$S"]}},"sourceIPs":["10.0.0.7"],"userAgent":"demo/1",`+
		`"responseStatus":{"metadata":{},"message":"$S","details":{"name":"$S"},"code":%s},"requestObject":%s,"responseObject":%[6]s,`+
		`"requestReceivedTimestamp":"2026-03-04T10:00:01.100000Z","stageTimestamp":"2026-03-04T10:00:0%[7]d.200000Z",`+
		`"annotations":{"patch.webhook.admission.k8s.io/round_0_index_0":"$S","apiserver.latency.k8s.io/etcd":%[8]q}}`,
		n, pick("ResponseComplete", "ResponseComplete", "Panic", "ResponseStarted"),
		pick("/api/v1/namespaces/a/pods/b/exec?command=$S", "/api/v1/namespaces/a/pods/b/attach?x=$S", "/api/v1/nodes/n/proxy/x?token=$S",
			"/api/v1/secrets?limit=$S&resourceVersion=$S&continue=$S", "/api/v1/namespaces/a/serviceaccounts/b/token"),
		pick("create", "get", "list"), pick("200", "401", "429", "500"), body, 1+r.IntN(3), pick("90ms", "$S"))
	if r.IntN(5) == 0 {
		line = line[:r.IntN(len(line))]
	}
	if r.IntN(5) == 0 {
		line = `I0304 10:00:02.000210       1 httplog.go:134] "HTTP" verb="CONNECT" URI="/api/v1/namespaces/a/pods/b/exec?command=$S" latency="2s" ` +
			`userAgent="demo/1" srcIP="10.0.0.7:1" resp=500 addedInfo="$S"`
	}
	return strings.ReplaceAll(line, "$S", secret)
}

func TestNoSecretOfAnAuditLogLeaves(t *testing.T) {
	const secret = "hunter2"
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 13))
		var log strings.Builder
		for n := range 40 {
			line := eventWithSecrets(r, n, secret)
			switch seed % 3 {
			case 1:
				line = "2026-03-04T10:00:04.000000001Z stdout F " + line
			case 2:
				line = fmt.Sprintf(`{"timestamp":1772618404000,"message":%q}`, line)
			}
			log.WriteString(line + "\n")
		}
		path := tempFile(t, "audit.log", log.String())
		for _, args := range [][]string{
			{"convert", "--output=-"}, {"show", "--top=100", "--fields"}, {"report"}, {"report", "--json"}, {"report", "--html=-"},
		} {
			o := execute(t, nil, append(args, path, "--api-min-duration=0")...).want(t, exitOK)
			if all := o.stdout + o.stderr; strings.Contains(all, secret) || !strings.Contains(all, "demo") {
				at := max(0, strings.Index(all, secret)-200)
				t.Fatalf("seed %d, %v shows the secret, or no request:\n%.400s", seed, args, all[at:])
			}
		}
	}
}

func TestRedactHidesUsersAndAddresses(t *testing.T) {
	path := tempFile(t, "audit.log", `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a1","stage":"ResponseComplete","verb":"get",`+
		`"requestURI":"/api/v1/nodes/n1","user":{"username":"ana@example.com"},"sourceIPs":["10.9.8.7"],`+
		`"requestReceivedTimestamp":"2026-03-04T10:00:01.100000Z","stageTimestamp":"2026-03-04T10:00:02.000000Z"}`+"\n")
	plain, redacted := toStdout(t, path).want(t, exitOK).stdout, toStdout(t, path, "--redact").want(t, exitOK).stdout
	for _, name := range []string{"ana@", "10.9.8.7"} {
		if !strings.Contains(plain, name) || strings.Contains(redacted, name) {
			t.Errorf("%s is missing without --redact, or stays with it", name)
		}
	}
}
