package converter_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

const (
	etcdRead = `{"level":"warn","ts":"2026-03-04T10:00:01.499950Z","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"399.9ms","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/registry/a; b}\\000\" ","response":"","error":"context canceled"}
{"level":"info","ts":"2026-03-04T10:00:01.500030Z","caller":"traceutil/trace.go:171","msg":"trace[42] range","detail":"{range_begin:/registry/a; b}\u0000; range_end:; }","duration":"400ms","start":"2026-03-04T10:00:01.1Z","end":"2026-03-04T10:00:01.5Z","steps":["trace[42] 'agreement among raft nodes before linearized reading'  (duration: 399.8ms)"],"step_count":1}
{"level":"warn","ts":"2026-03-04T10:00:01.500130Z","caller":"v3rpc/interceptor.go:197","msg":"request stats","start time":"2026-03-04T10:00:01.09997Z","time spent":"400.1ms","remote":"127.0.0.1:1","response type":"/etcdserverpb.KV/Range","request count":0,"request size":9,"response count":0,"response size":0,"request content":"key:\"/registry/a; b}\\000\" "}`

	etcdWrite = `{"level":"info","ts":"2026-03-04T10:00:01.841730Z","caller":"traceutil/trace.go:171","msg":"trace[43] transaction","detail":"{read_only:false; response_revision:9; number_of_response:1; }","duration":"699ms","start":"2026-03-04T10:00:01.142700Z","end":"2026-03-04T10:00:01.841700Z","steps":["trace[43] 'process raft request'  (duration: 698.9ms)"],"step_count":1}
{"level":"warn","ts":"2026-03-04T10:00:01.841830Z","caller":"v3rpc/interceptor.go:197","msg":"request stats","start time":"2026-03-04T10:00:01.142670Z","time spent":"699.1ms","remote":"127.0.0.1:1","response type":"/etcdserverpb.KV/Txn","request count":1,"request size":9,"response count":0,"response size":40,"request content":"compare:<target:MOD key:\"/registry/pods/ns/p\" mod_revision:0 > success:<request_put:<key:\"/registry/pods/ns/p\" value_size:9 >> failure:<>"}`

	etcd37 = `{"level":"info","ts":"2026-03-04T18:00:01.350030+0800","caller":"traceutil/trace.go:195","msg":"trace","trace_id":42,"operation":"transaction","detail":"{read_only:false; response_revision:9; number_of_response:1; }","duration":"250ms","start":"2026-03-04T18:00:01.100000+0800","end":"2026-03-04T18:00:01.350000+0800","steps":["'process raft request'  (duration: 200ms)","'get key's previous created_revision and leaseID' {req_type:put; key:/a; req_size:80; } (duration: 45ms)"],"step_count":2}`

	etcdConsole = "2026-03-04T10:00:01.350030Z\tinfo\ttraceutil/trace.go:172\ttrace[42] put\t" +
		`{"detail": "{key:a; req_size:6; response_revision:9; }", "duration": "250ms", "start": "2026-03-04T10:00:01.100000Z", "end": "2026-03-04T10:00:01.350000Z", "steps": [], "step_count": 0}`

	capnslogRead = `2020-03-04 10:00:01.350030 W | etcdserver: read-only range request "key:\"/registry/x\" " with result "error:context canceled" took too long (250ms) to execute`
)

func TestThreeLinesAreOneRequest(t *testing.T) {
	lines := strings.Split(etcdRead, "\n")
	forward := one(t, etcdRead)
	slices.Reverse(lines)
	if diff := difference(describe([]*tree.Trace{one(t, strings.Join(lines, "\n"))}), describe([]*tree.Trace{forward})); diff != "" {
		t.Errorf("newest first:\n%s", diff)
	}
	call, trace := forward.Root, forward.Main()
	if call.Kind != tree.KindRequest || call.Duration() != 400100*time.Microsecond || trace.Duration() != 400*time.Millisecond {
		t.Errorf("got\n%s", outline(call, ""))
	}
	if key := "/registry/a; b}\x00"; trace.Field("range_begin") != key || call.Field("key") != key {
		t.Errorf("keys %q and %q", trace.Field("range_begin"), call.Field("key"))
	}
	if call.Error != "context canceled" || trace.Error != call.Error {
		t.Errorf("errors %q and %q", call.Error, trace.Error)
	}
	if alone := one(t, lines[1]); alone.ID != forward.ID || alone.Root.ID != trace.ID {
		t.Errorf("the IDs of a trace depend on its companions")
	}
}

func TestWriteTakesItsKeyFromItsCall(t *testing.T) {
	if trace := one(t, etcdWrite).Main(); trace.Field("key") != "/registry/pods/ns/p" || trace.Ambiguous {
		t.Errorf("key %q, ambiguous %v", trace.Field("key"), trace.Ambiguous)
	}
	twin := strings.NewReplacer("trace[43]", "trace[44]", "ns/p", "ns/q", "127.0.0.1:1", "127.0.0.1:2").Replace(etcdWrite)
	r := convert(t, etcdWrite+"\n"+twin+"\n", converter.Config{})
	if len(r.traces) != 2 || !r.traces[0].Main().Ambiguous || !r.traces[1].Main().Ambiguous {
		t.Errorf("two writes at one instant are not both marked ambiguous: %q", describe(r.traces))
	}
}

func TestEtcdSteps(t *testing.T) {
	trace := one(t, etcd37).Root
	want := `transaction 10:00:01.1000-10:00:01.3500
 process raft request 10:00:01.1000-10:00:01.3000
 get key's previous created_revision and leaseID 10:00:01.3000-10:00:01.3450
`
	if got := outline(trace, ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	// Omitted steps can lie before the second step, but not before the first.
	raft, later := trace.Children[0].Uncertainty(), trace.Children[1].Uncertainty()
	if raft > 2*time.Microsecond || later.Round(time.Millisecond) != 5*time.Millisecond || trace.Unaccounted() != 5*time.Millisecond {
		t.Errorf("uncertainties %v and %v, unaccounted %v", raft, later, trace.Unaccounted())
	}
}

func TestEtcdEncodings(t *testing.T) {
	for log, want := range map[string]string{
		etcdConsole: "put 10:00:01.1000-10:00:01.3500\n",
		strings.ReplaceAll(etcdConsole, "\t", "    "): "put 10:00:01.1000-10:00:01.3500\n",
		`{"log":` + quote(etcdConsole) + `,}`:         "put 10:00:01.1000-10:00:01.3500\n",
		"?? " + etcdConsole:                           "put 10:00:01.1000-10:00:01.3500\n",
		capnslogRead:                                  "apply request took too long 10:00:01.1000-10:00:01.3500\n",
		// Cloud Logging parses the line and renames its message.
		`{"jsonPayload":{"message":"trace[1] put","caller":"t.go:1","duration":"250Âµs","start":"2026-03-04T10:00:01.100001Z"},"timestamp":"2026-03-04T10:00:02Z"}`: "put 10:00:01.1000-10:00:01.1002\n",
	} {
		if got := outline(one(t, log).Root, ""); got != want {
			t.Errorf("%s:\ngot %swant %s", log, got, want)
		}
	}
}

// records maps lines to the name and duration of their spans.
func records() map[string]string {
	zap := func(rest string) string {
		return `{"level":"warn","ts":"2026-03-04T10:00:01.350030Z","caller":"a/b.go:1","msg":` + rest + "}"
	}
	const old = "2020-03-04 10:00:01.350030 W | "
	return map[string]string{
		zap(`"slow fdatasync","took":"1.2s","expected-duration":"1s"`):                                                                       "slow fdatasync 1.2s",
		zap(`"finished scheduled compaction","compact-revision":7,"took":"15ms"`):                                                            "finished scheduled compaction 15ms",
		zap(`"finished defragmenting directory","took":"2s"`):                                                                                "finished defragmenting directory 2s",
		zap(`"defragmented","took":"3s"`):                                                                                                    "finished defragmenting directory 3s",
		zap(`"timed out waiting for read index response (local node ...)","timeout":"7s"`):                                                   "timed out waiting for read index response 7s",
		zap(`"waiting for ReadIndex response took too long, retrying","retry-timeout":"500ms"`):                                              "waiting for ReadIndex response took too long, retrying 500ms",
		zap(`"leader failed to send out heartbeat on time; took too long","to":"9b","expected-duration":"200ms","exceeded-duration":"1.5s"`): "leader failed to send out heartbeat on time 1.7s",
		zap(`"raft.node: 8e changed leader from 91 to fd at term 3"`):                                                                        "changed leader 0s",
		zap(`"8e is starting a new election at term 2"`):                                                                                     "starting a new election 0s",
		old + "wal: sync duration of 1.2s, expected less than 1s":                                                                            "slow fdatasync 1.2s",
		old + "mvcc: finished scheduled compaction at 7 (took 15ms)":                                                                         "finished scheduled compaction 15ms",
		old + "etcdserver: apply entries took too long [120ms for 3 entries]":                                                                "apply entries took too long 120ms",
		old + "etcdserver: failed to send out heartbeat on time (exceeded the 100ms timeout for 1s)":                                         "leader failed to send out heartbeat on time 1.2s",
		"raft2020/03/04 10:00:01 INFO: 8e became leader at term 2":                                                                           "became leader 0s",
	}
}

func recordLines() []string { return slices.Sorted(maps.Keys(records())) }

func TestRecords(t *testing.T) {
	for log, want := range records() {
		// After enough noise a line is read only if it has a marker.
		s := one(t, strings.Repeat("noise\n", 10_000)+log).Root
		if got := fmt.Sprint(s.Operation, " ", s.Duration()); got != want || s.Kind != tree.KindRecord {
			t.Errorf("%s: got %s %q, want %q", log, s.Kind, got, want)
		}
	}
}

func TestMemberID(t *testing.T) {
	const started = `{"level":"info","ts":"2026-03-04T09:00:00.1Z","caller":"a/b.go:1","msg":"starting etcd server","local-member-id":"6f1f"}`
	if got := one(t, started+"\n"+etcd37).Source.Member; got != "6f1f" {
		t.Errorf("member %q", got)
	}
}
