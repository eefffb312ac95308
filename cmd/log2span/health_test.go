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

func TestAQuietAPIServerThatIsKilled(t *testing.T) {
	line := func(clock, rest string) string { return "I0304 " + clock + ".000000       1 " + rest + "\n" }
	var (
		atWork   = line("10:00:00", "controller.go:667] quota admission added evaluator for: endpoints")
		stops    = line("10:00:50", "controller.go:128] Shutting down kubernetes service endpoint reconciler")
		stopping = line("10:00:50", "apf_controller.go:389] Shutting down API Priority and Fairness config worker")
		waits    = line("10:00:00", "main.go:161] Waiting for the lock")
		starts   = line("10:01:00", "server.go:150] Version: v1.34.3") + line("10:01:01", "storage_scheduling.go:111] all system priority classes exist")
	)
	const container = "pods/kube-system_kube-apiserver-cp-1_0a1b/kube-apiserver/"
	for name, c := range map[string]struct {
		before string
		first  []string
	}{
		"at work":                    {atWork, []string{"restart"}},
		"shut down":                  {atWork + stops, []string{}},
		"the last lines of that":     {stopping, []string{}},
		"lines that precede a start": {waits, []string{}},
	} {
		t.Run(name, func(t *testing.T) {
			want := answer{First: c.first}
			want.check(t, tempFile(t, "kube-apiserver.log", c.before+starts))
			want.check(t, folderOf(t, map[string]string{container + "0.log": c.before, container + "1.log": starts}))
		})
	}
}

func TestACopyOfAMembersLogIsNoOtherMember(t *testing.T) {
	log := readFile(t, faults+"slow-fdatasync/etcd.log.gz")
	r := reportOf(t, folderOf(t, map[string]string{"cp-1/etcd.log.gz": log, "old/cp-1/etcd.log.gz": log}))
	if len(r.Coverage) != 1 {
		t.Errorf("the members are %+v", r.Coverage)
	}
}
