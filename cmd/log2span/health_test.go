package main

import (
	"encoding/json"
	"strings"
	"testing"
)

const failures = "../../testdata/failures/"

func TestFailures(t *testing.T) {
	var answers map[string]struct {
		answer
		Health string
	}
	if err := json.Unmarshal([]byte(readFile(t, failures+"expected.json")), &answers); err != nil || len(answers) == 0 {
		t.Fatal(len(answers), err)
	}
	for name, want := range answers {
		t.Run(name, func(t *testing.T) {
			want.Mentions = append(want.Mentions, []string{"health: " + want.Health + "."})
			want.Never = append(want.Never, "nothing was read", "no slow requests")
			want.check(t, failures+name)
		})
	}
}

func TestTwoSidesOfARefusalAreTwoRows(t *testing.T) {
	answer{Mentions: [][]string{{"tls fails between kube-apiserver and etcd at"}, {"tls fails between etcd on etcd-1 and a client at"}}}.
		check(t, faults+"certificate-expired")
}

func TestUnknownErrorsAreListed(t *testing.T) {
	line := `E0304 10:00:0N.000000       1 frobber.go:42] "Cannot frob the sprocket" attempt=N` + "\n"
	var log strings.Builder
	for _, n := range "12345" {
		log.WriteString(strings.ReplaceAll(line, "N", string(n)))
	}
	path := tempFile(t, "kube-apiserver.log", log.String())
	shown := [][]string{{"health: degraded"}, {"5"}, {"frobber.go:42"}, {"10:00:01 to 10:00:05"}, {"log:1"}}
	for _, flags := range [][]string{nil, {"--markdown"}} {
		out := strings.ToLower(strings.Join(strings.Fields(execute(t, nil, append([]string{"report", path}, flags...)...).stdout), " "))
		for _, words := range append(shown, []string{"cannot frob the sprocket"}) {
			if !strings.Contains(out, words[0]) {
				t.Errorf("%q lacks %q: %s", flags, words[0], out)
			}
		}
	}
	answer{Flags: []string{"--redact"}, Mentions: shown[:4], Never: []string{"sprocket"}}.check(t, path)
}
