package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/text"
)

type topRow struct {
	Client, User, Verb, Resource, Namespace, Name, Server, Minute, Hour, Day string
	Status, Count, Failed, Rejected                                          int
	Share                                                                    float64
	PerSecond                                                                float64        `json:"per_second"`
	P50                                                                      *time.Duration `json:"p50_ns"`
	P99                                                                      *time.Duration `json:"p99_ns"`
	Max                                                                      *time.Duration `json:"max_ns"`
	Busy                                                                     time.Duration  `json:"busy_ns"`
}

type topJSON struct {
	Requests   int
	Start, End time.Time
	Rows       []topRow
	Habits     []struct {
		Habit, Client, User, Example string
		Count                        int
		FlowSchema                   string `json:"flow_schema"`
	}
}

func runTop(t *testing.T, args ...string) outcome {
	t.Helper()
	return execute(t, nil, append([]string{"top"}, args...)...)
}

func topOf(t *testing.T, args ...string) (doc topJSON) {
	t.Helper()
	o := runTop(t, append([]string{"--json", "-n", "0"}, args...)...).want(t, exitOK)
	if err := json.Unmarshal([]byte(o.stdout), &doc); err != nil {
		t.Fatal(err, o.stdout)
	}
	return doc
}

// summary returns "KEYS COUNT" of each row, sorted.
func (doc topJSON) summary() string {
	var lines []string
	for _, r := range doc.Rows {
		keys := []string{r.Server, r.Client, r.User, r.Verb, r.Resource, r.Namespace, r.Name, r.Minute, r.Hour, r.Day}
		if r.Status != 0 {
			keys = append(keys, fmt.Sprint(r.Status))
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(strings.Join(keys, " "), " ", r.Count)), " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func (doc topJSON) want(t *testing.T, summary string) topJSON {
	t.Helper()
	if got := doc.summary(); got != summary {
		t.Errorf("the rows are\n%s, want\n%s", got, summary)
	}
	return doc
}

// A plainEvent is an audit event as encoding/json reads it.
type plainEvent struct {
	AuditID, Stage, Verb, RequestURI         string
	User                                     struct{ Username string }
	ObjectRef                                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus                           struct{ Code int }
	RequestReceivedTimestamp, StageTimestamp time.Time
}

// checkTopOfRecording compares top with what encoding/json finds in the audit logs.
func checkTopOfRecording(t *testing.T, logs []string) {
	last := map[string]plainEvent{}
	for _, path := range logs {
		for line := range strings.Lines(gunzip(t, readFile(t, path))) {
			var e plainEvent
			if json.Unmarshal([]byte(line), &e) == nil { // a kill can cut one
				last[e.AuditID] = e
			}
		}
	}
	counts, objects, took := map[[2]string]int{}, map[string]int{}, map[[2]string][]time.Duration{}
	for _, e := range last {
		key := [2]string{e.User.Username, e.Verb}
		counts[key]++
		objects[fmt.Sprint(e.ObjectRef.Resource, " ", e.ObjectRef.Namespace, " ", e.ObjectRef.Name, " ", e.ResponseStatus.Code)]++
		if e.Verb != "watch" && e.Stage != "RequestReceived" {
			took[key] = append(took[key], e.StageTimestamp.Sub(e.RequestReceivedTimestamp))
		}
	}

	args := append([]string{"--by", "user,verb"}, logs...)
	doc := topOf(t, args...)
	if doc.Requests != len(last) || len(doc.Rows) != len(counts) {
		t.Errorf("%d requests in %d rows, want %d in %d", doc.Requests, len(doc.Rows), len(last), len(counts))
	}
	for _, r := range doc.Rows {
		key := [2]string{r.User, r.Verb}
		all, busy := slices.Sorted(slices.Values(took[key])), time.Duration(0)
		for _, d := range all {
			busy += d
		}
		if r.Count != counts[key] || r.Busy != busy || (r.Max == nil) != (all == nil) {
			t.Fatalf("%v: %+v, want %d requests that took %v", key, r, counts[key], busy)
		}
		for percent, got := range map[int]*time.Duration{50: r.P50, 99: r.P99, 100: r.Max} {
			if got == nil {
				continue
			}
			if want := all[(len(all)*percent+99)/100-1]; math.Abs(float64(*got-want)) > 0.01*float64(want) {
				t.Errorf("%v: p%d is %v, want %v", key, percent, *got, want)
			}
		}
	}
	for _, r := range topOf(t, append([]string{"--by", "resource,namespace,name,status"}, logs...)...).Rows {
		if key := fmt.Sprint(r.Resource, " ", r.Namespace, " ", r.Name, " ", r.Status); r.Count != objects[key] {
			t.Errorf("%s: %d requests, want %d", key, r.Count, objects[key])
		}
	}

	args = append([]string{"--json", "-n", "0"}, args...)
	want := runTop(t, args...).stdout
	copied := tempFile(t, "audit.log", gunzip(t, readFile(t, logs[0])))
	if runTop(t, append(args, copied)...).stdout != want {
		t.Error("a second copy of a log changes the result")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 8} {
		if runtime.GOMAXPROCS(cores); runTop(t, args...).stdout != want {
			t.Errorf("the result is another on %d cores", cores)
		}
	}
}

// checkTopOfRecordings checks each folder that matches a pattern and has audit logs, and wants that many.
func checkTopOfRecordings(t *testing.T, least int, patterns ...string) {
	for _, pattern := range patterns {
		folders, _ := filepath.Glob(pattern)
		for _, folder := range folders {
			logs, _ := filepath.Glob(folder + "/audit.log.gz")
			nodes, _ := filepath.Glob(folder + "/*/audit.log.gz")
			if logs = append(logs, nodes...); len(logs) > 0 {
				least--
				t.Run(filepath.Base(folder), func(t *testing.T) { checkTopOfRecording(t, logs) })
			}
		}
	}
	if least > 0 {
		t.Errorf("%d recordings are missing", least)
	}
}

func TestTopAgreesWithEncodingJSON(t *testing.T) {
	checkTopOfRecordings(t, 5, "../../testdata/ha/*", "../../testdata/faults/*")
}

func TestTopCountsOnceWhatAuditAndHTTPLogShow(t *testing.T) {
	const node = "../../testdata/ha/k8s-1.30-v3/cp-1/"
	audit, both := topOf(t, "--by", "user,verb", node+"audit.log.gz"), topOf(t, "--by", "user,verb", node)
	withUser := func(doc topJSON) string {
		doc.Rows = slices.DeleteFunc(slices.Clone(doc.Rows), func(r topRow) bool { return r.User == "" })
		return doc.summary()
	}
	if withUser(both) != withUser(audit) {
		t.Errorf("with the httplog lines, the users have\n%s, want\n%s", withUser(both), withUser(audit))
	}
	ids, lines := map[string]bool{}, 0
	for line := range strings.Lines(gunzip(t, readFile(t, node+"audit.log.gz")) + gunzip(t, readFile(t, node+"apiserver.log.gz"))) {
		if _, rest, ok := strings.Cut(line, `"auditID":"`); ok {
			ids[rest[:36]] = true
		} else if _, rest, ok := strings.Cut(line, `audit-ID="`); ok && strings.Contains(line, `] "HTTP" verb=`) {
			ids[rest[:36]], lines = true, lines+1
		}
	}
	if alone := topOf(t, node+"apiserver.log.gz"); both.Requests != len(ids) || alone.Requests != lines || lines < 1000 {
		t.Errorf("%d requests, want %d; %d of them in httplog lines, want %d", both.Requests, len(ids), alone.Requests, lines)
	}
}

// mixedTraffic has each way in which a request can begin and end.
func mixedTraffic() (lines []auditLine, summary string) {
	lines = inOrder(append(quick(0, 3*time.Minute, 100*time.Millisecond),
		audited{id: 1, start: time.Second, verb: "create"}, // it never ends
		audited{id: 2, start: time.Second, took: 150 * time.Second, verb: "delete"},
		audited{id: 3, start: time.Second, verb: "watch"},
		audited{id: 4, start: time.Second, took: 100 * time.Second, verb: "watch"},
		audited{id: 5, start: -time.Hour, took: time.Hour + time.Minute, verb: "watch"},
		audited{id: 6, start: time.Minute, took: time.Millisecond, verb: "patch", status: `"code":429`},
		audited{id: 7, start: time.Minute, took: time.Millisecond, verb: "patch", status: `"code":503`},
		audited{id: 8, start: time.Minute, took: time.Millisecond, verb: "update", bodyBytes: 40_000},
		audited{id: 8, start: time.Minute + time.Second, took: time.Millisecond, verb: "update"}, // the client has used the ID again
	)...)
	lines = slices.DeleteFunc(lines, func(l auditLine) bool { return l.at < 0 })
	return lines, "create 1; delete 200 1; get 200 1800; patch 429 1; patch 503 1; update 200 2; watch 200 3"
}

func TestTopCountsEachRequestOnce(t *testing.T) {
	lines, summary := mixedTraffic()
	n, reversed, shuffled := len(lines), slices.Clone(lines), slices.Clone(lines)
	slices.Reverse(reversed)
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, files := range map[string]map[string]string{
		"plain":               {"audit.log": bare(lines)},
		"container":           {"0.log": asContainerLog(lines)},
		"export":              {"export.json": asCloudWatch(lines)},
		"newest first":        {"export.json": asCloudWatch(reversed)},
		"shuffled":            {"audit.log": bare(shuffled)},
		"twice in one file":   {"audit.log": bare(lines) + bare(lines)},
		"two forms":           {"a/audit.log": bare(lines), "b/export.json": asCloudWatch(lines)},
		"overlapping exports": {"a.json": asCloudWatch(lines[:2*n/3]), "b.json": asCloudWatch(lines[n/3:])},
		"random parts":        {"a.json": bare(shuffled[:n/2]), "b.json": bare(shuffled[n/2:])},
		"an earlier copy":     {"old/audit.log": bare(lines[:n/2]), "new/audit.log": bare(lines)},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range topOf(t, folderOf(t, files), "--by", "verb,status").want(t, summary).Rows {
				busy := map[string]time.Duration{"delete": 150 * time.Second, "get": 1800 * 4 * time.Millisecond, "patch": time.Millisecond, "update": 2 * time.Millisecond}
				if r.Busy != busy[r.Verb] || (r.P99 == nil) != (r.Busy == 0) || (r.Failed == 1) != (r.Status == 503) || (r.Rejected == 1) != (r.Status == 429) {
					t.Errorf("the row is %+v", r)
				}
			}
		})
	}
}

func TestTopCountsFormsWithoutIDsOrDurations(t *testing.T) {
	gke := func(id, at, method, name, status, stage string) string {
		return fmt.Sprintf(`{"insertId":%q,"operation":{"id":%q,"producer":"k8s.io",%s},"protoPayload":{"authenticationInfo":{"principalEmail":"ana@example.com"},`+
			`"methodName":"io.k8s.%s","requestMetadata":{"callerIp":"10.0.0.7","callerSuppliedUserAgent":"kubectl/v1.31.0"},"resourceName":%q,"status":{%s}},`+
			`"timestamp":"2026-03-04T10:%sZ"}`+"\n", id+at, id, stage, method, name, status, at)
	}
	const whole = `"first":true,"last":true`
	entries := gke("a", "00:01.1", "core.v1.pods.create", "core/v1/namespaces/shop/pods/web-0", "", whole) +
		gke("b", "00:02.1", "apps.v1.deployments.patch", "apps/v1/namespaces/shop/deployments/web", `"code":7`, whole) +
		gke("c", "00:03.1", "core.v1.nodes.watch", "core/v1/nodes", "", `"first":true`) +
		gke("c", "09:03.1", "core.v1.nodes.watch", "core/v1/nodes", "", `"last":true`)
	doc := topOf(t, tempFile(t, "gke.json", entries+entries), "--by", "client,user,verb,resource,namespace,name,status").want(t,
		"kubectl ana@example.com create pods shop web-0 200 1; kubectl ana@example.com patch deployments shop web 403 1; kubectl ana@example.com watch nodes 200 1")
	if r := doc.Rows[0]; r.P50 != nil || r.Busy != 0 {
		t.Errorf("an entry of GKE has a duration: %+v", r)
	}

	const legacy = `2026-03-04T10:00:01.1Z AUDIT: id="a1" stage=%q ip="10.0.0.7" method="list" user="ana" uri="/api/v1/pods" response=%q` + "\n"
	log := fmt.Sprintf(legacy, "RequestReceived", "<deferred>") + fmt.Sprintf(legacy, "ResponseComplete", "200")
	topOf(t, tempFile(t, "audit.log", log), "--by", "client,user,verb,resource,status").want(t, "10.0.0.7 ana list pods 200 1")

	const old = "I0304 10:00:00.004100       1 httplog.go:90] GET /api/v1/namespaces/shop/pods/web-0: (4ms) 200 [demo/1 10.0.0.7:40112]\n" +
		"I0304 10:00:01.004100       1 httplog.go:90] GET /api/v1/pods?watch=true: (4ms) 200 [demo/1 10.0.0.7:40112]\n"
	topOf(t, tempFile(t, "apiserver.log", old+old), "--by", "client,verb").want(t, "demo get 1; demo watch 1")
	line := time.Now().UTC().Add(-time.Hour).Truncate(time.Minute)
	first, _, _ := strings.Cut(old, "\n")
	topOf(t, folderOf(t, map[string]string{
		"apiserver.log": strings.Replace(first, "0304 10:00", line.Format("0102 15:04"), 1) + "\n",
		"audit.log":     bare(inOrder(audited{start: line.Sub(auditedFrom), took: 4 * time.Millisecond})),
	}), "--by", "user").want(t, "ana 1")
}

func TestTopByTime(t *testing.T) {
	log := auditLogOf(t, append(quick(30*time.Second, time.Minute, time.Second), quick(time.Minute, 2*time.Minute+time.Second, 500*time.Millisecond)...))
	doc := topOf(t, log, "--by", "minute", "--sort", "minute").want(t, "2026-03-04T10:00:00Z 30; 2026-03-04T10:01:00Z 120; 2026-03-04T10:02:00Z 2")
	if !doc.Start.Equal(auditedFrom.Add(30*time.Second)) || !doc.End.Equal(auditedFrom.Add(120504*time.Millisecond)) {
		t.Errorf("the period is %v to %v", doc.Start, doc.End)
	}
	if doc.Rows[0].PerSecond != 1 || doc.Rows[1].PerSecond != 2 || doc.Rows[1].Share != 120.0/152 {
		t.Errorf("the rows are %+v", doc.Rows)
	}
	topOf(t, log, "--by", "hour,day").want(t, "2026-03-04T10:00:00Z 2026-03-04T00:00:00Z 152")
	if got := runTop(t, log).stdout; !strings.Contains(got, "  ▁▄▄▄▆███████▁\n") || !strings.Contains(got, "by 8s") {
		t.Errorf("the chart is not that of a doubled rate:\n%s", got)
	}
}

func TestFiltersOnRequests(t *testing.T) {
	log := tempFile(t, "audit.log", strings.Replace(bare(inOrder(
		audited{id: 1, took: time.Second},
		audited{id: 2, start: time.Minute, took: 2 * time.Second, verb: "list", uri: "/api/v1/namespaces/bank/secrets", status: `"code":503`},
		audited{id: 3, start: 2 * time.Minute, took: 3 * time.Second, verb: "update", uri: "/api/v1/nodes/n1", status: `"code":409`, client: "kubelet"},
	)), "ana", "bo", 2))
	for flags, want := range map[string]string{
		"--user bo": "get", "--user ana --verb LIST": "list", "--verb get,update": "get update", "--namespace bank": "list",
		"--name n1": "update", "--status 5xx": "list", "--status 409 --status 200": "get update", "--client kubelet": "update",
		"--exclude status=2xx --exclude verb=update": "list", "--exclude bank": "get list update", "--resource-type secrets": "list",
		"--min-duration 2s": "list update", "--since 10:00:30 --until 10:01:30": "list", "--service etcd": "",
	} {
		args := append(strings.Fields(flags), log)
		var counted, converted []string
		for _, r := range topOf(t, append(args, "--by", "verb")...).Rows {
			counted = append(counted, r.Verb)
		}
		for _, s := range toStdout(t, args...).spans(t) {
			converted = append(converted, strings.ToLower(strings.Fields(s.Name)[0]))
		}
		if strings.Join(counted, " ") != want || strings.Join(converted, " ") != want {
			t.Errorf("%s: top has %v and convert %v, want %s", flags, counted, converted, want)
		}
	}
}

func TestTopSortsAndCuts(t *testing.T) {
	log := auditLogOf(t, append(quick(0, time.Second, 100*time.Millisecond), audited{took: time.Second, client: "slow", status: `"code":500`}))
	for column, want := range map[string]string{"count": "demo", "rate": "demo", "client": "demo", "failed": "slow", "p99": "slow", "busy_ns": "slow"} {
		if doc := topOf(t, log, "--sort", column, "-n", "1"); len(doc.Rows) != 1 || doc.Rows[0].Client != want || doc.Requests != 11 {
			t.Errorf("--sort %s gives %+v, want %s", column, doc, want)
		}
	}
}

func TestTopSaysWhatIsWrong(t *testing.T) {
	log := auditLogOf(t, quick(0, time.Second, time.Second))
	for flags, want := range map[string]string{
		"--by pod": `--by "pod": want client`, "--by=": "--by is empty", "--sort user": `--sort "user"`, "-n -1": "negative",
		"--json --csv": "cannot both", "--status ok": `status "ok"`, "--exclude status=5": `status "5"`,
	} {
		runTop(t, append(strings.Fields(flags), log)...).want(t, exitUsage, want)
	}
	runTop(t, log, "--verb", "list").want(t, exitOK, "the filters keep no request")
	runTop(t, tempFile(t, "etcd.log", "hello\n"), "--json").want(t, exitOK, "needs an audit log")
	runTop(t, log+".missing").want(t, exitFailure, "missing")
	if o := runTop(t, log); o.stderr != "" {
		t.Errorf("a log of fast requests is explained: %s", o.stderr)
	}
}

// floodOf returns 10 s of a client that polls one object 120 times a second. The arguments are JSON.
func floodOf(t *testing.T, user, userAgent, uri string) string {
	t.Helper()
	requests := quick(0, 10*time.Second-5*time.Millisecond, 8*time.Millisecond)
	return tempFile(t, "audit.log", strings.NewReplacer(`"ana"`, user, `"demo/1"`, userAgent, `"/api/v1/namespaces/shop/pods/web-0"`, uri).Replace(bare(inOrder(requests...))))
}

func TestTopKeepsTextAsText(t *testing.T) {
	log := floodOf(t, `"=cmd|' ;@SUM(1)\u001b[2J\u009b\u202e\n"`, `" +1\r/1"`, `"/api/v1/namespaces/-2/pods/\u0007"`)
	args := []string{log, "--by", "client,user,namespace,name"}
	for _, format := range []string{"--top=5", "--json", "--csv"} {
		for line := range strings.Lines(runTop(t, append(args, format)...).want(t, exitOK).stdout) {
			if line = strings.TrimSuffix(line, "\n"); text.Safe(line) != line {
				t.Errorf("%s prints %q", format, line)
			}
		}
	}
	rows, err := csv.NewReader(strings.NewReader(runTop(t, append(args, "--csv")...).stdout)).ReadAll()
	want := []string{`' +1\r`, `'=cmd|' ;'@SUM(1)\x1b[2J\u009b\u202e\n`, "'-2", `\a`, "1250"}
	if err != nil || !slices.Equal(rows[1][:5], want) || rows[0][4] != "count" {
		t.Errorf("the CSV is %q, %v; want %q", rows, err, want)
	}
	if got := topOf(t, args...).Rows[0].User; got != "=cmd|' ;@SUM(1)\x1b[2J\u009b\u202e\n" {
		t.Errorf("JSON has changed the user to %q", got)
	}
}

func TestTopFitsTheTerminal(t *testing.T) {
	log := floodOf(t, `"system:serviceaccount:`+strings.Repeat("名", 60)+`:last"`, `"demo/1"`, `"/api/v1/nodes"`)
	t.Setenv("COLUMNS", "80")
	got := runTop(t, log, "--by", "user,verb").stdout
	for _, line := range strings.Split(got, "\n")[:4] {
		if text.Width(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	if !strings.Contains(got, "名:last  get") || !strings.Contains(got, "██\n") {
		t.Errorf("the end of the name or of the chart is lost:\n%s", got)
	}
}

func TestTopRedacts(t *testing.T) {
	t.Setenv("LOG2SPAN_REDACT_KEY", "key")
	for _, uri := range []string{
		"/api/v1/namespaces/canary/pods/canary/canary", "/canary", "/apis/external.metrics.k8s.io/v1beta1/namespaces/a/canary", "/apis/Canary/v1/things",
	} {
		log := readFile(t, floodOf(t, `"canary"`, `"canary/v1.2.3 (linux/amd64) kubernetes/abcdef0/system:serviceaccount:a:canary"`, `"`+uri+`"`))
		log = strings.Replace(strings.ReplaceAll(log, `"code":200`, `"code":404`), `"get"`, `"canary"`, 2)
		args := []string{folderOf(t, map[string]string{"canary/audit.log": log}), "--redact", "--user", "canary", "--by", "client,user,verb,resource,namespace,name,server"}
		for _, format := range []string{"--top=5", "--json", "--csv"} {
			if got := runTop(t, append(args, format)...).stdout; strings.Contains(strings.ToLower(got), "canary") || !strings.Contains(got, "1249") {
				t.Errorf("%s, %s:\n%s", uri, format, got)
			}
		}
	}
	log := auditLogOf(t, []audited{{took: time.Second}})
	row, spans := topOf(t, log, "--redact", "--by", "client,user,namespace,name").Rows[0], toStdout(t, log, "--redact").stdout
	for _, hash := range []string{row.Client, row.User, row.Namespace, row.Name} {
		if !strings.HasPrefix(hash, "x") || !strings.Contains(spans, hash) {
			t.Errorf("%q is not the hash that the spans have", hash)
		}
	}
}

func TestTopNamesHabits(t *testing.T) {
	const pod, pods = "/api/v1/namespaces/shop/pods/web-%d", "/api/v1/pods"
	status := func(code int) string { return fmt.Sprintf(`"code":%d`, code) }
	var requests []audited
	want := map[string]string{}
	for client, c := range map[string]struct {
		like   audited
		every  time.Duration
		habits string
	}{
		"lister":         {audited{verb: "list", uri: pods + "?labelSelector=a%d"}, 30 * time.Second, "uncached-list"},
		"poller":         {audited{verb: "list", uri: pods + "?limit=500&resourceVersion=%d"}, 30 * time.Second, "polling"},
		"getter":         {audited{}, time.Second, "polling"},
		"rewatcher":      {audited{verb: "watch", uri: pods + "?watch=true&resourceVersion=%d"}, time.Second, "watch-restart"},
		"writer":         {audited{verb: "patch"}, 200 * time.Millisecond, "hot-write"},
		"rival":          {audited{verb: "update", uri: pod, status: status(409)}, time.Second, "conflict"},
		"stranger":       {audited{uri: pod, status: status(403)}, 30 * time.Second, "forbidden"},
		"seeker":         {audited{status: status(404)}, 30 * time.Second, "not-found"},
		"pusher":         {audited{uri: pod, status: status(429)}, time.Second, "rejected"},
		"hourly":         {audited{verb: "list", uri: pods}, time.Hour, ""},
		"cached":         {audited{verb: "list", uri: pods + "?resourceVersion=0&labelSelector=a%d"}, time.Second, ""},
		"pager":          {audited{verb: "list", uri: pods + "?limit=500&continue=%d"}, time.Second, ""},
		"informer":       {audited{verb: "watch", uri: pods + "?watch=true"}, 5 * time.Minute, ""},
		"candidate":      {audited{uri: "/apis/coordination.k8s.io/v1/namespaces/a/leases/lock"}, 2 * time.Second, ""},
		"leader":         {audited{verb: "update", uri: "/apis/coordination.k8s.io/v1/namespaces/a/leases/lock"}, 2 * time.Second, ""},
		"autoscaler":     {audited{verb: "list", uri: "/apis/metrics.k8s.io/v1beta1/pods"}, 15 * time.Second, ""},
		"probe":          {audited{uri: "/readyz"}, time.Second, ""},
		"installer":      {audited{uri: pod, status: status(404)}, time.Second, ""},
		"drain":          {audited{verb: "create", uri: pod + "/eviction", status: status(429)}, 5 * time.Second, ""},
		"kube-apiserver": {audited{}, time.Second, ""},
	} {
		for i := range 30 {
			a := c.like
			a.id, a.client, a.start, a.took = len(requests), client, time.Duration(i)*c.every, time.Millisecond
			a.uri = strings.Replace(a.uri, "%d", fmt.Sprint(i+1), 1)
			requests = append(requests, a)
		}
		if c.habits != "" {
			want[client] = c.habits + " 30"
		}
	}
	log, got := auditLogOf(t, requests), map[string]string{}
	for _, h := range topOf(t, log).Habits {
		got[h.Client] += fmt.Sprint(h.Habit, " ", h.Count)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the habits are\n%v, want\n%v", got, want)
	}
	words := strings.Join(strings.Fields(runTop(t, log).stdout), " ")
	if !strings.Contains(words, "seeker: 30 requests for something that does not exist (404), such as get pods web-0 in shop, as user ana. Create it") {
		t.Errorf("the text is: %s", words)
	}
}

func TestTopContainsAFlood(t *testing.T) {
	load := func(client string, every, took time.Duration) (requests []audited) {
		for _, a := range quick(0, 20*time.Second, every) {
			a.id, a.client, a.took, a.verb, a.uri = a.id*100+len(client), client, took, "list", "/apis/apps/v1/deployments?resourceVersion=0"
			requests = append(requests, a)
		}
		return requests
	}
	for name, c := range map[string]struct {
		every, took time.Duration
		floods      bool
	}{
		"many":    {8 * time.Millisecond, time.Millisecond, true},
		"costly":  {100 * time.Millisecond, 300 * time.Millisecond, true},
		"busy":    {20 * time.Millisecond, 5 * time.Millisecond, false},
		"waiting": {time.Second, 10 * time.Second, false},
	} {
		first := topOf(t, auditLogOf(t, append(load("heavy", c.every, c.took), load("lite", 100*time.Millisecond, 20*time.Millisecond)...))).Habits[0]
		contains := strings.Contains(first.FlowSchema, `user: {name: "ana"}`) && strings.Contains(first.FlowSchema, `verbs: ["list"], apiGroups: ["apps"], resources: ["deployments"]`)
		if (first.Habit == "flood") != c.floods || contains != c.floods || c.floods && first.Client != "heavy" {
			t.Errorf("%s: the first habit is %+v", name, first)
		}
	}
	victim := load("victim", 50*time.Millisecond, time.Millisecond)
	for i := 0; i < len(victim); i += 3 {
		victim[i].took = time.Second
	}
	if first := topOf(t, auditLogOf(t, victim)).Habits[0]; first.Habit == "flood" {
		t.Errorf("a client that waits in a third of its requests floods: %+v", first)
	}
	for _, user := range []string{`"*"`, `""`} { // a schema for either would be one for everybody, or for nobody
		if h := topOf(t, floodOf(t, user, `"demo/1"`, `"/readyz"`)).Habits[0]; cmp.Or(h.FlowSchema, h.Habit) != "flood" {
			t.Errorf("user %s: %+v", user, h)
		}
	}
}
