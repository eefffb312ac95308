package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/internal/diagnosis"
)

// claims returns the findings that name a culprit, each as its cause and its first subject.
func (r reportJSON) claims() (claims []string) {
	for _, f := range r.Findings {
		for _, c := range diagnosis.Causes {
			if c.String() != f.Cause || !c.Culprit {
				continue
			}
			claims = append(claims, f.Cause)
			if len(f.Subjects) > 0 {
				claims[len(claims)-1] += " " + f.Subjects[0].Name
			}
		}
	}
	return claims
}

// entries returns the timeline's entries of some kinds, each as its kind and its subject.
func (r reportJSON) entries(kinds ...string) (entries []string) {
	for _, e := range r.Timeline {
		if slices.Contains(kinds, e.Kind) {
			entries = append(entries, e.Kind+" "+e.Subject)
		}
	}
	return entries
}

// checkFault checks that the logs that match a pattern give one claim, or none if want is empty. Without
// any one of them they must claim the same, or the same cause with no subject, or one of the weaker truths.
func checkFault(t *testing.T, pattern, want string, weaker ...string) reportJSON {
	t.Helper()
	logs, _ := filepath.Glob(pattern)
	if len(logs) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	whole := reportOf(t, logs...)
	if got := strings.Join(whole.claims(), ", "); got != want || (len(whole.Findings) > 0) != (want != "") ||
		want != "" && !strings.HasPrefix(want, whole.Findings[0].Cause) {
		t.Errorf("it claims %q, want %q first and alone: %+v", got, want, whole.Findings)
	}
	for i, gone := range logs {
		for _, claim := range reportOf(t, slices.Delete(slices.Clone(logs), i, i+1)...).claims() {
			if cause, _, _ := strings.Cut(want, " "); claim != want && claim != cause && !slices.Contains(weaker, claim) {
				t.Errorf("without %s it claims %q", gone, claim)
			}
		}
	}
	return whole
}

func TestReportNamesOutages(t *testing.T) {
	// Without the member's log, nothing says whose address the apiserver called.
	const unreachable = "etcd-unreachable kube-apiserver"
	for fault, c := range map[string]struct {
		claim, weaker string
		timeline      []string
	}{
		"leader-killed":    {"leader-change etcd-3", "member-down etcd-3", []string{"member-unreachable etcd-3", "leader-changed etcd-1"}},
		"follower-restart": {"member-down etcd-1", unreachable, []string{"member-stopped etcd-1", unreachable, "member-unreachable etcd-1", "member-reachable etcd-1"}},
		"etcd-unreachable": {unreachable, "", []string{unreachable}},
	} {
		t.Run(fault, func(t *testing.T) {
			r := checkFault(t, faults+fault+"/*.log.gz", c.claim, c.weaker)
			got := r.entries("member-stopped", "member-unreachable", "member-reachable", "leader-changed", "etcd-unreachable")
			if !slices.Equal(got, c.timeline) {
				t.Errorf("the timeline is %q, want %q", got, c.timeline)
			}
		})
	}
}

func TestReportWithoutOneLogIsNeverWrong(t *testing.T) {
	for fault, claim := range map[string]string{
		"slow-webhook": "webhook policy.example.com", "frozen-etcd": "frozen-etcd etcd-1", "slow-fdatasync": "wal-sync etcd-1",
		"defrag": "defragmentation etcd-1",
	} {
		t.Run(fault, func(t *testing.T) { checkFault(t, faults+fault+"/*.log.gz", claim) })
	}
	checkFault(t, faults+"leader-change/*.log.gz", "leader-change etcd-2", "member-down etcd-2")
	checkFault(t, faults+"large-list/*.log.gz", "large-read secret-scanner", "large-read etcd client 127.0.0.1")
}

// etcdLines returns lines of etcd's. Each is a second of 10:00, a message, and perhaps more JSON, apart by "|".
func etcdLines(lines ...string) (log string) {
	for _, line := range lines {
		parts := append(strings.Split(line, "|"), `"k":0`)
		log += fmt.Sprintf(`{"level":"info","ts":"2026-03-04T10:00:%s.000Z","caller":"a/b.go:1","msg":%q,%s}`+"\n", parts[0], parts[1], parts[2])
	}
	return log
}

func TestLeaderChanges(t *testing.T) {
	const start, known = `01|restarting local member|"local-member-id":"a1"`, "02|raft.node: a1 elected leader b2 at term 7"
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a restarted member learns who leads": {[]string{start, known}, ""},
		"twice":                               {[]string{start, known, "20" + start[2:], "21|raft.node: a1 elected leader c3 at term 9"}, ""},
		"a cut-off member comes back": {[]string{
			start, known, "10|a1 is starting a new election at term 7", "10|raft.node: a1 lost leader b2 at term 7", "20|raft.node: a1 elected leader b2 at term 7",
		}, ""},
		"a planned transfer": {[]string{
			start, known, "10|a1 [term 7] received MsgTimeoutNow from b2 and starts an election to get leadership.", "10|a1 became leader at term 8",
		}, "etcd.log becomes leader, by a planned transfer from b2 (term 8)"},
		"a lost leader": {[]string{
			start, known, "10|a1 is starting a new election at term 7", "11|a1 became leader at term 8", "11|raft.node: a1 elected leader a1 at term 8",
		}, "etcd.log becomes leader, after b2 was lost (term 8)"},
		"a log that begins late": {
			[]string{"10|raft.node: a1 lost leader b2 at term 8", "11|raft.node: a1 elected leader c3 at term 8"}, "c3 becomes leader, in place of b2 (term 8)",
		},
	} {
		got := ""
		for _, e := range reportOf(t, tempFile(t, "etcd.log", etcdLines(c.lines...))).Timeline {
			if e.Kind == "leader-changed" {
				got += e.Text
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCutOffMemberIsTheOneThatIsAway(t *testing.T) {
	var logs []string
	for member, lost := range map[string][]string{"a1": {"b2", "c3"}, "b2": {"a1"}, "c3": {"a1"}} {
		lines := []string{`01|starting local member|"local-member-id":"` + member + `"`, `02|starting an etcd server|"name":"node-` + member + `"`}
		for _, peer := range lost {
			lines = append(lines, `10|peer became inactive (message send to peer failed)|"peer-id":"`+peer+`"`)
		}
		logs = append(logs, tempFile(t, member+".log", etcdLines(lines...)))
	}
	if got := reportOf(t, logs...).entries("member-unreachable"); !slices.Equal(got, []string{"member-unreachable node-a1"}) {
		t.Error(got)
	}
}

func TestRefusedConnectionsAreAnOutage(t *testing.T) {
	const failed, refused = "grpc: addrConn.createTransport failed to connect to ", "dial tcp 127.0.0.1:2379: connect: connection refused"
	for name, c := range map[string]struct {
		line   string
		outage bool
	}{
		"to 1.24":                {failed + `{https://127.0.0.1:2379  <nil> 0 <nil>}. Err :connection error: desc = "transport: Error while dialing ` + refused + `". Reconnecting...`, true},
		"1.25":                   {"[core] [Channel #1 SubChannel #2] " + failed + "{\n  \"Addr\": \"127.0.0.1:2379\"\n}. Err: connection error: desc = \"transport: Error while dialing " + refused + `"`, true},
		"1.28":                   {"[core] [Channel #1 SubChannel #2]" + failed + `{Addr: "127.0.0.1:2379"}. Err: connection error: desc = "transport: Error while dialing: ` + refused + `"`, true},
		"given up":               {failed + `{Addr: "127.0.0.1:2379"}. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"`, false},
		"one of several members": {failed + `{}. Err: connection error: desc = "transport: Error while dialing: dial tcp 10.0.0.2:2379: connect: connection refused"`, false},
	} {
		log := ""
		for second := range 30 {
			log += fmt.Sprintf("W0304 10:00:%02d.000000       1 logging.go:59] %s\n", second, c.line)
		}
		path := tempFile(t, "kube-apiserver.log", log)
		r, text := reportOf(t, path), strings.Join(strings.Fields(execute(t, nil, "report", path).stdout), " ")
		if slices.Equal(r.claims(), []string{"etcd-unreachable kube-apiserver"}) != c.outage || strings.HasPrefix(text, "Health: outage") != c.outage ||
			strings.Contains(text, "(30 times in 29.0s)") == (name == "given up") || strings.Contains(text, "No slow") {
			t.Errorf("%s: %q\n%s", name, r.claims(), text)
		}
	}
}

// block returns a Trace[...] block that ends at 10:00:11 and has one line more.
func block(name string, took int, line string) string {
	return fmt.Sprintf("I0304 10:00:11.000100       1 trace.go:236] Trace[1]: %s (04-Mar-2026 10:00:%06.3f) (total time: %dms):\n"+
		"Trace[1]: %s\nTrace[1]: [%[3]dms] [%[3]dms] END\n", name, 11-float64(took)/1000, took, line)
}

func TestAdviceFitsTheSetup(t *testing.T) {
	get := block(`"Get" url:/api/v1/nodes/n1`, 900, `---"About to write a response" 900ms (10:00:11.000)`)
	for name, c := range map[string]struct{ file, log, has, lacks string }{
		"kine": {"k3s.log", get + `time="2026-03-04T10:00:50Z" level=info msg="Slow SQL (started: 2026-03-04 10:00:48 +0000 UTC m=+8) (total time: 2s): SELECT 1"` + "\n",
			"kine's database was slow", "etcd_"},
		"a kubelet": {"kubelet.log", block(`"Reflector ListAndWatch" name:x`, 10000, `---"Objects listed" 10000ms (10:00:11.000)`),
			"Symptoms, outside slow time: 1 slow trace", "-v="},
		"a webhook that ends early": {"apiserver.log", block(`"Create" url:/api/v1/pods`, 10000, `["Call validating webhook" webhook:w.example.com 9997ms (10:00:01.003)]`),
			"timed out", "etcd_"},
		"a list of unknown size": {"apiserver.log", block(`"List" url:/api/v1/pods`, 900, `["List(recursive=true) etcd3" key:/pods 900ms (10:00:10.100)]`),
			"Slow lists", " size"},
		"a default apiserver": {"apiserver.log", "I0304 10:00:02.000460       1 server.go:150] Version: v1.34.3\n", "cannot show whether", "No slow"},
	} {
		text := strings.Join(strings.Fields(execute(t, nil, "report", tempFile(t, c.file, c.log)).want(t, exitOK).stdout), " ")
		if !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s: want %q and not %q in\n%s", name, c.has, c.lacks, text)
		}
	}
}

func TestEvidenceQuotesTheStep(t *testing.T) {
	// The sync explains only the second half of the step.
	log := etcdLines(`04|trace[1] transaction|"duration":"4s","start":"2026-03-04T10:00:00.000Z","end":"2026-03-04T10:00:04.000Z",`+
		`"steps":["trace[1] 'process raft request'  (duration: 4s)"]`, `04|slow fdatasync|"took":"2s"`)
	for _, f := range reportOf(t, tempFile(t, "etcd.log", log)).Findings {
		if got := f.Evidence[len(f.Evidence)-1].Text; got != `transaction took 4.00s, 4.00s of it in "process raft request"` {
			t.Errorf("%s: %s", f.Cause, got)
		}
	}
}
