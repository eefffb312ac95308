package converter_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

var failedAt = time.Date(2026, 3, 4, 10, 0, 2, 0, time.UTC)

func failureConfig(service string) converter.Config {
	return converter.Config{
		Events: true, Quote: true, Location: time.UTC, Source: tree.Source{Service: service}, Written: func() time.Time { return failedAt },
	}
}

// klogLine gives an example such as "E wrap.go:53] ..." its header.
func klogLine(example string) string {
	return example[:1] + "0304 10:00:02.000000       1 " + example[2:]
}

func hasNoTime(row failure.Row) bool {
	return row.Program == failure.Systemd || row.Program == failure.GoRuntime || row.Program == failure.CommandLine
}

// encodingsOf returns an example with its time, in each way that its logger can print it.
func encodingsOf(row failure.Row) []string {
	const ts = "2026-03-04T10:00:02.000Z"
	switch example := row.Example; {
	case hasNoTime(row):
		return []string{example}
	case strings.HasPrefix(example, "level="):
		pairs, _ := jsonscan.Pairs(example, nil)
		return []string{`time="` + ts + `" ` + example, fmt.Sprintf(`{"level":%q,"msg":"%s","time":%q}`, pairs[0].Raw, pairs[1].Raw, ts)}
	case strings.HasPrefix(example[1:], " | "):
		return []string{"2026-03-04 10:00:02.000000 " + example}
	case example[0] == '{':
		lines := []string{strings.Replace(example, ",", `,"ts":"`+ts+`",`, 1)}
		if row.Program == failure.Etcd {
			lines = append(lines, consoleLine(ts, example))
		}
		return lines
	case example[0] == 'F': // JSON logging prints it as any other error
		return []string{klogLine(example)}
	default:
		return []string{klogLine(example), klogJSON(example)}
	}
}

func consoleLine(ts, example string) string {
	members, _, _ := jsonscan.Members(example, nil)
	columns := []string{ts}
	for _, m := range members {
		if m.Key == "level" || m.Key == "caller" || m.Key == "msg" {
			columns = append(columns, m.Raw)
		}
	}
	if _, fields, ok := strings.Cut(example[strings.Index(example, `"msg"`):], `",`); ok {
		columns = append(columns, "{"+fields)
	}
	return strings.Join(columns, "\t")
}

func klogJSON(example string) string {
	caller, message, _ := strings.Cut(example[2:], "] ")
	var pairs []jsonscan.Member
	if quoted, err := strconv.QuotedPrefix(message); err == nil {
		pairs, _ = jsonscan.Pairs(message[len(quoted):], nil)
		message = quoted[1 : len(quoted)-1]
	}
	line := fmt.Sprintf(`{"ts":%d.000,"caller":"pkg/%s","msg":%s`, failedAt.UnixMilli(), caller, quote(message))
	if example[0] != 'E' {
		line += `,"v":0`
	}
	for _, p := range pairs {
		line += "," + quote(p.Key) + ":" + quote(p.Text())
	}
	return line + "}"
}

// gives writes an event as a row's Gives does.
func gives(e *tree.Event) string {
	text := e.Kind
	add := func(key, value string, has bool) {
		if has {
			text += " " + strings.TrimSuffix(key+"="+value, "=")
		}
	}
	for _, field := range [][2]string{
		{"subject", e.Subject}, {"reason", e.Reason}, {"detail", e.Detail}, {"party", e.Party}, {"resource", e.Resource}, {"caller", e.Caller},
	} {
		add(field[0], field[1], field[1] != "")
	}
	add("waited", e.Waited.String(), e.Waited != 0)
	add("bytes", fmt.Sprint(e.Bytes), e.Bytes != 0)
	add("expired", time.Unix(0, e.Expired).UTC().Format(time.RFC3339), e.Expired != 0)
	add("local", "", e.Local)
	return text
}

// eventsIn returns what a log's events give, each after its service if that is asked for.
func eventsIn(t *testing.T, log string, cfg converter.Config, withService bool) (events []string) {
	t.Helper()
	r := convert(t, log, cfg)
	if len(r.problems) > 0 {
		t.Errorf("%s gave %v", strings.TrimLeft(log, "-\n"), r.problems)
	}
	for _, trace := range r.traces {
		if off := time.Duration(trace.Root.End.At - failedAt.UnixNano()); off.Abs() > time.Millisecond {
			t.Errorf("%s is %v off", strings.TrimLeft(log, "-\n"), off)
		}
		if withService {
			events = append(events, trace.Source.Service+" "+gives(trace.Event))
		} else {
			events = append(events, gives(trace.Event))
		}
	}
	return events
}

// wanted returns what a row's example must give.
func wanted(row failure.Row) []string {
	first, _, _ := strings.Cut(row.Gives, " ")
	switch {
	case row.Gives == "" && slices.Contains([]string{"routine", "admission", "dial"}, row.Kind):
		return nil
	case first != "" && !strings.Contains(first, "="): // another kind than the row's usual one
		return []string{row.Gives}
	}
	return []string{strings.TrimSpace(row.Kind + " " + row.Gives)}
}

// Each example stands past the head of its file, so that the search must find it.
func TestEveryRowInEveryEncodingAndWrapper(t *testing.T) {
	t.Parallel()
	wrappers := map[string]wrapper{"bare": prefixed("")}
	for _, more := range []map[string]wrapper{lineWrappers, runtimes, fileWrappers} {
		maps.Copy(wrappers, more)
	}
	delete(wrappers, "ci job")      // its date is of another year, and these lines print none
	delete(wrappers, "csv unnamed") // nothing tells where a message without quotes ends
	filler := strings.Repeat(strings.Repeat("-", 1100)+"\n", 15)
	for _, row := range failure.Rows {
		program := map[failure.Program]string{failure.Etcd: "etcd", failure.Datastore: "kine", failure.K3s: "k3s", failure.Systemd: "systemd"}[row.Program]
		if program == "" {
			program = "kube-apiserver"
		}
		named := strings.NewReplacer("/main]", "/"+program+"]", "mmain", "m"+program, "cp_1", program, `"all"`, quote(program),
			"k3s[", program+"[", "k3s.service[", program+"[", `"k3s"`, quote(program), "k3s 903", program+" 903")
		for _, line := range encodingsOf(row) {
			for name, wrap := range wrappers {
				if hasNoTime(row) && !slices.Contains([]string{"journal short", "journal iso", "journal json"}, name) {
					continue
				}
				log := named.Replace(joinLines(wrap(rand.New(rand.NewPCG(1, 2)), []logLine{{line, failedAt}})))
				if fileWrappers[name] == nil {
					log = filler + log
				}
				if got := eventsIn(t, log, failureConfig(program), false); !slices.Equal(got, wanted(row)) {
					t.Errorf("%s\nin %s gave %q, want %q", line, name, got, wanted(row))
					break
				}
			}
		}
	}
}

func TestFailureLines(t *testing.T) {
	const (
		dial    = `W logging.go:59] [core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {`
		expired = `x509: certificate has expired or is not yet valid: current time 2026-03-04T10:00:01Z is `
		status  = `E status.go:71] apiserver received an error that is not an metav1.Status: `
		webhook = `failed calling webhook "gate.example.com": context deadline exceeded`
		syslog  = "Mar 04 10:00:02 cp-1 "
		logrus  = `time="2026-03-04T10:00:02Z" level=error msg=`
		zap     = `{"level":"error","ts":"2026-03-04T10:00:02.000Z",`
	)
	for _, c := range []struct {
		name, file, log string
		want            []string
	}{
		{"an error of several lines", "", klogLine(`E controller.go:146] "Unhandled Error" err=<`) +
			"\n\tError updating APIService \"v1.a.example\" with err: ResponseCode: 503\n\t, Header: map[]\n > logger=\"UnhandledError\"",
			[]string{"kube-apiserver apiservice-failed subject=v1.a.example reason=service unavailable"}},
		{"the same without its rest", "apiserver.log", klogLine(`E controller.go:146] "Sync failed" err=<`),
			[]string{"kube-apiserver error-line detail=Sync failed caller=controller.go:146"}},
		{"a dial of several lines", "", klogLine(dial) + "\n  \"Addr\": \"10.0.0.1:2379\",\n" +
			`}. Err: connection error: desc = "transport: Error while dialing dial tcp 10.0.0.1:2379: i/o timeout"`,
			[]string{"kube-apiserver etcd-unreachable subject=10.0.0.1:2379 reason=i/o timeout"}},
		{"a dial that the caller gave up", "apiserver.log",
			klogLine(dial + `Addr: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"`), nil},
		{"etcd's certificate", "", klogLine(dial + `https://10.0.0.1:2379  <nil> 0 <nil>}. Err :connection error: desc = "` + expired + `before 2027-01-01T00:00:00Z"`),
			[]string{"kube-apiserver certificate-refused subject=10.0.0.1:2379 reason=certificate not yet valid party=etcd"}},
		{"a KMS plugin's socket", "", klogLine(dial + `Addr: "/run/kms.sock", }. Err: desc = "dial unix /run/kms.sock: connect: no such file or directory"`),
			[]string{"kube-apiserver kms-failed subject=/run/kms.sock reason=no such file local"}},
		{"a version that no API server printed", "", klogLine("I server.go:1] Version: v1.33.2"), nil},
		{"a version that one did", "", klogLine("I server.go:1] Version: v1.33.2") + "\n" + klogLine("I plugins.go:1] Loaded 9 mutating admission controller(s)"),
			[]string{"kube-apiserver apiserver-started detail=v1.33.2"}},
		{"a webhook that is logged twice", "",
			klogLine("W dispatcher.go:1] Failed calling webhook, failing open gate.example.com: "+webhook) + "\n" + klogLine("E dispatcher.go:2] "+webhook),
			[]string{"kube-apiserver webhook-failed subject=gate.example.com reason=no answer detail=open"}},
		{"a full database", "", klogLine(status + "etcdserver: mvcc: database space exceeded"), []string{"kube-apiserver alarm subject=NOSPACE reason=no space"}},
		{"a locked database", "", klogLine(status + "rpc error: code = Unknown desc = database is locked"),
			[]string{"kube-apiserver datastore-failed reason=database is locked"}},
		{"a handler's timeout is not the connection's fault", "", klogLine("E writers.go:1] apiserver was unable to write a JSON response: http: Handler timeout"),
			[]string{"kube-apiserver handler-aborted reason=handler timeout"}},
		{"a wait that the server asked for", "", klogLine("I request.go:1] Waited for 2s, retries: 1, retry-after: 2s - retry-reason: due to server-side throttling"), nil},
		{"a lease names its holder", "", syslog + "k3s[9]: " + klogLine("I leaderelection.go:1] failed to renew lease kube-system/kube-scheduler: x"),
			[]string{"kube-scheduler lease-lost subject=kube-system/kube-scheduler"}},
		{"an unknown error in an API server's source", "", klogLine("E storage_rbac.go:9] unable to reconcile"),
			[]string{"kube-apiserver error-line detail=unable to reconcile caller=storage_rbac.go:9"}},
		{"one of a program that nothing names", "", klogLine("E a.go:9] it broke"), []string{"unknown_service error-line detail=it broke caller=a.go:9"}},
		{"one of a program that its file names", "kube-scheduler.log", klogLine("E a.go:9] it broke"), []string{"kube-scheduler error-line detail=it broke caller=a.go:9"}},
		{"one of the kubelet's", "", syslog + "kubelet[9]: " + klogLine("E a.go:9] it broke"), nil},
		{"one of another user of logrus", "", syslog + "dockerd[9]: " + logrus + `"database is locked"`, nil},
		{"one of an unnamed user of logrus", "", logrus + `"it broke"`, nil},
		{"k3s by its own words", "", `time="2026-03-04T10:00:02Z" level=info msg="Failed to test data store connection: context canceled"`,
			[]string{"unknown_service error-line reason=canceled detail=Failed to test data store connection: context canceled"}},
		{"etcd's own unit, which prints no header", "", syslog + "etcd[9]: publish error: etcdserver: request timed out",
			[]string{"etcd publish-failed reason=request timed out"}},
		{"those words from another unit", "", syslog + "backup[9]: publish error: etcdserver: request timed out", nil},
		{"a crash in the journal", "", syslog + "etcd[9]: panic: it broke", []string{"etcd fatal-exit detail=panic: it broke"}},
		{"a crash of another program", "", syslog + "dockerd[9]: panic: it broke", nil},
		{"a crash of no known program", "", klogLine("I a.go:1] Starting") + "\npanic: it broke", nil},
		{"a crash that an error quotes", "apiserver.log", klogLine(`E a.go:9] "Call failed" err=<`) + "\n\tpanic: it broke\n\tfatal error: again\n >",
			[]string{"kube-apiserver error-line detail=Call failed: panic: it broke caller=a.go:9"}},
		{"the same as journalctl shows it", "", syslog + "k3s[9]:         panic: it broke", nil},
		{"a crash in an indented paste", "apiserver.log", "          " + klogLine("I a.go:1] Starting") + "\n          panic: it broke",
			[]string{"kube-apiserver fatal-exit detail=panic: it broke"}},
		{"etcdctl in etcd's container", "", syslog + "etcd[9]: Error: context deadline exceeded", nil},
		{"a flag that holds a value", "", syslog + "kube-apiserver[9]: Error: unknown flag: --a=hunter", []string{"kube-apiserver fatal-exit detail=unknown flag: …"}},
		{"a health check up to 1.19", "apiserver.log", klogLine("I healthz.go:243] healthz check failed: etcd"), []string{"kube-apiserver unhealthy detail=etcd"}},
		{"one that fails to announce a shutdown", "apiserver.log", klogLine("I healthz.go:261] shutdown check failed: readyz"), nil},
		{"one that may be a controller's", "", klogLine("I healthz.go:261] leaderElection check failed: healthz"), nil},
		{"a key that is gone", "apiserver.log", klogLine(status + `unable to transform key "/registry/secrets/a/b": no matching prefix found`),
			[]string{"kube-apiserver kms-failed reason=no key fits resource=secrets"}},
		{"a call to an etcd that does not listen", "apiserver.log", `{"level":"warn","ts":"2026-03-04T10:00:02.000Z","msg":"retrying of unary invoker failed",` +
			`"error":"rpc error: code = DeadlineExceeded desc = latest balancer error: dial tcp 127.0.0.1:2379: connect: connection refused"}`,
			[]string{"kube-apiserver etcd-call-failed reason=connection refused"}},
		{"one of another user of zap", "", zap + `"caller":"controller/controller.go:9","msg":"Reconciler error"}`, nil},
		{"dqlite by its unit", "", syslog + "microk8s.daemon-k8s-dqlite[9]: " + logrus + `"range failed: sql: statement is closed"`,
			[]string{"kine datastore-failed reason=database is closed detail=dqlite"}},
		{"logrus for a terminal", "k3s.log", "FATA[2026-03-04T10:00:02Z] it broke", []string{"unknown_service fatal-exit detail=it broke"}},
		{"a sidecar that is named for its pod", "", "[pod/kube-apiserver-cp-1/kube-apiserver-cert-syncer] " + klogLine("E a.go:9] it broke"), nil},
		{"a unit that was told to stop", "", syslog + "systemd[1]: k3s.service: Main process exited, code=killed, status=15/TERM", nil},
		{"another unit", "", syslog + "systemd[1]: nginx.service: Main process exited, code=exited, status=1/FAILURE", nil},
		{"a probe that only connects", "", `{"level":"warn","ts":"2026-03-04T10:00:02.000Z","caller":"embed/a.go:1","msg":"rejected connection","error":"EOF"}`, nil},
		{"a write that was refused at once", "", `{"level":"warn","ts":"2026-03-04T10:00:02.000Z","caller":"txn/util.go:46","msg":"failed to apply request",` +
			`"took":"8µs","request":"header:<ID:1 > put:<key:\"/a\" >","error":"etcdserver: no space"}`, []string{"etcd apply-failed reason=no space"}},
	} {
		cfg := failureConfig("")
		cfg.File = c.file
		if got := eventsIn(t, c.log+"\n", cfg, true); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Go prints a crash with no time. The log is cut at every size, since the line before may be in another read.
func TestACrashHasTheTimeOfTheLineBefore(t *testing.T) {
	filler := strings.Repeat(strings.Repeat("-", 1100)+"\n", 30)
	for service, lines := range map[string][2]string{
		"etcd": {
			`{"level":"info","ts":"2026-03-04T09:00:00.000Z","caller":"rafthttp/peer_status.go:53","msg":"peer became active","peer-id":"b2"}`,
			`{"level":"info","ts":"2026-03-04T10:00:02.000Z","caller":"rafthttp/peer.go:133","msg":"starting remote peer","remote-peer-id":"b2"}`,
		},
		"kube-apiserver": {"E0304 09:00:00.000000       1 storage_rbac.go:9] unable to reconcile", klogLine("I controller.go:1] quota admission added evaluator")},
	} {
		log := lines[0] + "\n" + filler + lines[1] + "\nits second line\npanic: it broke\n\ngoroutine 1 [running]:\n"
		for _, size := range []int{1, 100, len(log)} {
			var last *tree.Trace
			p := converter.NewParser(failureConfig(""), func(trace *tree.Trace) {
				if trace.Event.Kind == "fatal-exit" {
					last = trace
				}
			})
			for piece := range slices.Chunk([]byte(log), size) {
				_, _ = p.Write(piece)
			}
			if _ = p.Close(); last == nil {
				t.Fatalf("%s, in reads of %d bytes: no exit", service, size)
			}
			at, before := last.Root.End, failedAt.UnixNano()
			if last.Source.Service != service || at.Min > before || at.At <= before || at.At > before+2e6 || at.Uncertainty() < 24*time.Hour {
				t.Errorf("%s, in reads of %d bytes: %s exits at %v ± %v", service, size, last.Source.Service, at.UTC(), at.Uncertainty())
			}
		}
	}
}

func TestErrorsKeepNoSecrets(t *testing.T) {
	const secret = "hunter"
	for _, line := range []string{
		klogLine(`E a.go:1] login failed: password: hunter`),
		klogLine(`E a.go:1] "Login failed" err="bad header Bearer hunter" token="hunter"`),
		klogLine(`E a.go:1] Get "https://a.example/x?token=hunter": refused`),
		klogLine(`E a.go:1] cannot open postgres://kine:hunter@db/kine or token=hunter or hunter2`),
		`{"level":"fatal","ts":"2026-03-04T10:00:02.000Z","caller":"etcdserver/a.go:1","msg":"it broke","error":"bad token: hunter"}`,
		klogLine(`F a.go:1] cannot store &v1.Secret{Data:map[string][]byte{a: hunter}}`),
		klogLine(`E webhook.go:1] Failed to make webhook authorizer request: Post "https://a.example/x?key=hunter": refused`),
		klogLine(`E webhook.go:1] Failed to make webhook authorizer request: Post "https://me:hunter@a.example/x": refused`),
		`time="2026-03-04T10:00:02Z" level=error msg="error in txn success:<request_put:<key:\"/a\" value:\"hunter\" >>: database is locked"`,
		`{"level":"error","ts":"2026-03-04T10:00:02.000Z","caller":"etcdserver/a.go:1","msg":"it broke","error":"hunter","user":"hunter"}`,
		"2026-03-04T10:00:02.000Z\terror\tetcdserver/a.go:1\tit broke\t{\"error\": \"hunter\"}",
		"2026-03-04 10:00:02.000000 E | etcdserver: invalid auth token: hunter",
	} {
		r := convert(t, line+"\n", failureConfig("k3s"))
		if len(r.traces) != 1 || len(r.traces[0].Lines) != 1 {
			t.Fatalf("%s gave %v", line, describe(r.traces))
		}
		if kept := fmt.Sprint(*r.traces[0].Event, r.traces[0].Root.Fields, r.traces[0].Lines); strings.Contains(kept, secret) {
			t.Errorf("%s gave %s", line, kept)
		}
	}
}

func TestErrorsThatDifferOnlyInNamesAreOneRun(t *testing.T) {
	var log strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&log, "E0304 10:00:02.%06d       1 gc.go:%d] cannot sync \"shop/web-%d\" on node-%[3]d after %[3]dms\n", i, 7+i%2, i)
	}
	r := convert(t, log.String(), failureConfig("kube-controller-manager"))
	if len(r.traces) != 2 {
		t.Fatalf("got %d runs, want one for each source line", len(r.traces))
	}
	for _, run := range r.traces {
		if e := run.Event; e.Repeats != 499 || e.Detail != "cannot sync … on … after …" {
			t.Errorf("got %+v", e)
		}
	}
}

func TestLogOfAnAPIServerWithNoEventIsCovered(t *testing.T) {
	for caller, want := range map[string]int{"genericapiserver.go": 1, "kubelet.go": 0} {
		cfg := failureConfig("")
		cfg.Extent = true
		r := convert(t, klogLine("W "+caller+":7] Skipping API apps/v1beta2 because it has no resources.\n"), cfg)
		ended := slices.DeleteFunc(r.traces, func(t *tree.Trace) bool { return !t.Coverage.Ended || t.Source.Service != "kube-apiserver" })
		if len(ended) != want {
			t.Errorf("%s: got %v", caller, describe(ended))
		}
	}
}
