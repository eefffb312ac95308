package converter_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

const klogHeader = "I0304 10:00:02.000000       1 panic.go:513] "

func refusedBy(address string) string {
	return klogHeader + `[core] [Channel #7 SubChannel #9]grpc: addrConn.createTransport failed to connect to {Addr: "x", ServerName: "x", }. ` +
		`Err: connection error: desc = "transport: Error while dialing: dial ` + address + `: connect: connection refused"`
}

// Each line stands past the head of its file, so its own marker must find it.
func TestSingleLinesInAnyWrapper(t *testing.T) {
	const slowSQL = "Slow SQL (started: 2026-03-04 10:00:01.1 +0000 UTC m=+81.5) (total time: 2.1s): SELECT 1"
	lines := []string{
		refusedBy("tcp 127.0.0.1:2379"),
		"E" + klogHeader[1:] + `"Unhandled Error" err="apiserver received an error that is not an metav1.Status: etcdserver: request timed out"`,
		klogHeader + `Failed calling webhook, failing open gate.example.com: failed calling webhook "gate.example.com"`,
		klogHeader + `"HTTP" verb="LIST" URI="/api/v1/pods" latency="900ms" userAgent="demo/1" audit-ID="a1" srcIP="10.0.0.7:40112" resp=200`,
		klogHeader + `verb="GET" URI="/api/v1/pods" latency=900ms resp=200 UserAgent="demo/1" srcIP="10.0.0.7:40112": `,
		`{"ts":1772618402000.000,"caller":"runtime/panic.go:770","msg":"HTTP","verb":"LIST","URI":"/api","latency":"900ms","srcIP":"10.0.0.7:1","resp":200}`,
		"2026-03-04 10:00:02.000000 W | rafthttp: the clock difference against peer 6be2190c7fa3d548 is too high [7.2s > 1s]",
		`{"level":"warn","ts":"2026-03-04T10:00:02.000Z","caller":"rafthttp/probing_status.go:82","msg":"prober found high clock drift","remote-peer-id":"6b"}`,
		"2026-03-04 10:00:03\tINFO\tcommandwriter/commandwriter.go:126\t" + slowSQL + "\t" + `{"component": "kine"}`,
		"2026-03-04 10:00:03\tINFO\tkine\tSlow SQL: SELECT 1\t" + `{"duration": "2.1s", "started": "2026-03-04T10:00:01.1Z"}`,
		`time="2026-03-04T10:00:03Z" level=info msg="Slow SQL: SELECT 1" duration=2.1s started="2026-03-04T10:00:01.1Z"`,
		"2026-03-04T10:00:03.000Z\tINFO\tcommandwriter/commandwriter.go:126\t" + slowSQL,
		refusedBy("unix /var/snap/microk8s/6787/var/kubernetes/backend/kine.sock:12379"),
	}
	for verb := range strings.FieldsSeq("GET POST PUT PATCH DELETE HEAD OPTIONS") {
		lines = append(lines, klogHeader+verb+" /api/v1/pods: (900ms) 200 [demo/1 10.0.0.7:40112]")
	}
	wrappers := map[string]wrapper{"aws logs tail": stamped("2006-01-02T15:04:05.000000-07:00", " kube-apiserver-0a1b2c ")}
	for name, wrap := range lineWrappers {
		wrappers[name] = wrap
	}
	delete(wrappers, "ci job") // its date is of another year, and these lines print none
	cfg := converter.Config{Events: true, Location: time.UTC, Written: func() time.Time { return auditEpoch }}
	filler := strings.Repeat(strings.Repeat("-", 2000)+"\n", 10)
	for _, line := range lines {
		want := describe(convert(t, line+"\n", cfg).traces)
		if len(want) != 1 {
			t.Errorf("%s gave %d traces", line, len(want))
		}
		for name, wrap := range wrappers {
			log := filler + joinLines(wrap(rand.New(rand.NewPCG(1, 2)), []logLine{{line, auditEpoch.Add(2 * time.Second)}}))
			// An apiserver's events count only in a container that is named for it.
			log = strings.NewReplacer("main", "kube-apiserver", "cp_1", "kube-apiserver").Replace(log)
			if d := difference(describe(convert(t, log, cfg).traces), want); d != "" {
				t.Errorf("%s in %s: %s", line, name, d)
			}
		}
	}
}

func TestLinesOfOtherProgramsAreNoRequests(t *testing.T) {
	for _, line := range []string{
		"2026-03-04T10:00:02+00:00 kube-controller-manager-0a1b2c " + refusedBy("tcp 127.0.0.1:2379"),
		"Mar 04 10:00:02 node-1 kubelet[903]: " + klogHeader + "GET /stats/summary: (900ms) 200 [demo/1 10.0.0.7:40112]",
		klogHeader + `GET https://10.0.0.1:6443/api/v1/pods 200 OK in 900 milliseconds`,
		klogHeader + `verb="GET" url="https://10.0.0.1:6443/api" status="200 OK"`,
	} {
		if r := convert(t, line+"\n", converter.Config{Events: true}); len(r.traces)+len(r.problems) > 0 {
			t.Errorf("%s gave %v and %v", line, describe(r.traces), r.problems)
		}
	}
}

func TestClockDriftInTheJournal(t *testing.T) {
	const line = "2026-03-04T10:00:02.000000+0000 cp-1 etcd[903]: the clock difference against peer 6be2190c7fa3d548 is too high [7.2s > 1s]\n"
	r := convert(t, line, converter.Config{Events: true})
	if len(r.traces) != 1 || r.traces[0].Event.Kind != "clock-drift" || r.traces[0].Event.Subject != "6be2190c7fa3d548" {
		t.Errorf("got %v and %v", describe(r.traces), r.problems)
	}
}
