package converter_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

var auditEpoch = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

// An auditEvent is a line of an audit log. Its times count from auditEpoch.
type auditEvent struct {
	id, stage, verb, uri string
	code                 int
	start, end           time.Duration
	bodies, annotations  string
}

func (e auditEvent) String() string {
	const layout = "2006-01-02T15:04:05.000000Z"
	status := fmt.Sprintf(`,"responseStatus":{"metadata":{},"code":%d}`, cmp.Or(e.code, 200))
	if e.stage == "RequestReceived" {
		status, e.end = "", e.start
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":%q,"requestURI":%q,"verb":%q,`+
		`"user":{"username":"ana"},"sourceIPs":["10.0.0.7","10.0.0.1"],"userAgent":"demo/1"%s%s,`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`,
		cmp.Or(e.id, "a1"), cmp.Or(e.stage, "ResponseComplete"), cmp.Or(e.uri, "/api/v1/namespaces/shop/pods/web-0"), cmp.Or(e.verb, "get"),
		status, e.bodies, auditEpoch.Add(e.start).Format(layout), auditEpoch.Add(e.end).Format(layout), e.annotations)
}

func auditLog(events ...auditEvent) string {
	var b strings.Builder
	for _, e := range events {
		b.WriteString(e.String() + "\n")
	}
	return b.String()
}

// requestLine is a request's audit-id, operation, times since auditEpoch and error.
func requestLine(t *tree.Trace) string {
	since := func(at tree.Time) time.Duration { return time.Duration(at.At - auditEpoch.UnixNano()) }
	s := t.Root
	return strings.TrimSpace(fmt.Sprint(s.Field("audit-id"), " ", s.Operation, " ", since(s.Start), " ", since(s.End), " ", s.Error))
}

func TestAuditStages(t *testing.T) {
	const s, received, started = time.Second, "RequestReceived", "ResponseStarted"
	fastPair := func(at time.Duration) []auditEvent {
		return []auditEvent{{id: "fast", stage: received, start: at}, {id: "fast", start: at, end: at + time.Millisecond}}
	}
	for name, c := range map[string]struct {
		events []auditEvent
		want   []string
	}{
		"both stages":       {[]auditEvent{{stage: received}, {end: s}}, []string{"a1 Get 0s 1s"}},
		"newest first":      {[]auditEvent{{end: s}, {stage: received}}, []string{"a1 Get 0s 1s"}},
		"a fast one":        {fastPair(0), nil},
		"a lone 401":        {[]auditEvent{{stage: started, code: 401, end: s}}, []string{"a1 Get 0s 1s"}},
		"a panic":           {[]auditEvent{{stage: received}, {stage: "Panic", code: 500, end: s}}, []string{"a1 Get 0s 1s the handler panicked"}},
		"a timeout":         {[]auditEvent{{code: 504, end: s}}, []string{"a1 Get 0s 1s 504 Gateway Timeout"}},
		"an ID used twice":  {[]auditEvent{{end: s}, {start: 2 * s, end: 3 * s}}, []string{"a1 Get 0s 1s", "a1 Get 2s 3s"}},
		"an open watch":     {append([]auditEvent{{verb: "watch", stage: received}, {verb: "watch", stage: started, end: s}}, fastPair(time.Hour)...), nil},
		"a finished watch":  {[]auditEvent{{verb: "watch", stage: started, end: s}, {verb: "watch", end: time.Hour}}, []string{"a1 Watch 0s 1h0m0s"}},
		"never finished":    {append([]auditEvent{{stage: received}}, fastPair(time.Hour)...), []string{"a1 Get 0s 1m0s the log does not show its end"}},
		"the log ends soon": {append([]auditEvent{{stage: received}}, fastPair(time.Millisecond)...), nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := convert(t, auditLog(c.events...), converter.Config{})
			var got []string
			spanIDs := map[tree.SpanID]bool{}
			for _, trace := range r.traces {
				got, spanIDs[trace.Root.ID] = append(got, requestLine(trace)), true
				if trace.ID != r.traces[0].ID || trace.Root.Kind != tree.KindAPI || trace.Root.Incomplete != (name == "never finished") {
					t.Errorf("%+v: %+v", trace, trace.Root)
				}
			}
			if !slices.Equal(got, c.want) || len(spanIDs) != len(got) || len(r.problems) > 0 {
				t.Errorf("got %q with %d span IDs and %v, want %q", got, len(spanIDs), r.problems, c.want)
			}
		})
	}
}

func TestAuditFields(t *testing.T) {
	trace := one(t, auditEvent{id: "3619ee36-3992-46dd-9f19-192be88985d9", verb: "patch", end: time.Second,
		annotations: `"apiserver.latency.k8s.io/etcd":"880.2ms","authorization.k8s.io/reason":"x"`}.String())
	for key, want := range map[string]string{
		"verb": "PATCH", "url": "/api/v1/namespaces/shop/pods/web-0", "resource": "pods", "namespace": "shop", "name": "web-0",
		"user": "ana", "user-agent": "demo/1", "client": "10.0.0.7", "code": "200", "latency.etcd": "880200000",
	} {
		if got := trace.Root.Field(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if trace.ID.String() != "3619ee36399246dd9f19192be88985d9" || trace.Source.Service != "kube-apiserver" {
		t.Errorf("%+v", trace)
	}
}

func TestAuditLogsThatGiveNoDuration(t *testing.T) {
	for line, want := range map[string]string{
		`2026-03-04T10:00:01.1Z AUDIT: id="a1" stage="ResponseComplete" ip="10.0.0.7" method="get" uri="/api" response="200"`: "legacy",
		`{"protoPayload":{"methodName":"io.k8s.core.v1.pods.create"},"timestamp":"2026-03-04T10:00:01.1Z"}`:                   "GKE",
		auditEvent{start: time.Second}.String():     "out of order",
		auditEvent{end: time.Second}.String()[:200]: "cut short",
	} {
		r := convert(t, line+"\n", converter.Config{})
		if len(r.traces) != 0 || len(r.problems) != 1 || !strings.Contains(fmt.Sprint(r.problems), want) {
			t.Errorf("%s gave %d traces and %v", line, len(r.traces), r.problems)
		}
	}
}

// A bare log is screened without parsing and a wrapped one is not, so this also compares those two ways.
func TestAuditLogInAnyWrapper(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/ha/*/cp-1/audit.log.gz")
	if len(paths) == 0 {
		t.Fatal("the recordings are missing")
	}
	wrappers := map[string]wrapper{
		"CRI":       stamped(time.RFC3339Nano, " stdout F "),
		"amid klog": each(func(l logLine) string { return "I0304 10:00:02.000460       1 store.go:12] ready\n" + l.text }),
		"Docker": each(func(l logLine) string {
			return `{"log":` + quote(l.text+"\n") + `,"stream":"stdout","time":"2026-03-04T10:00:02Z"}`
		}),
		"kube-audit": record(`{"category":"kube-audit","properties":{"log":$LINE,"pod":"kube-apiserver-1"},"time":"$TIME"}`),
		"AKSAudit":   each(asAKSAudit),
		"CloudWatch": fileWrappers["cloudwatch events"],
		"Insights":   fileWrappers["csv"],
	}
	for _, path := range paths {
		log := string(readFile(t, path))
		want := describe(convert(t, log, converter.Config{}).traces)
		var lines []logLine
		for line := range strings.Lines(log) {
			lines = append(lines, logLine{strings.TrimSpace(line), auditEpoch})
		}
		for name, wrap := range wrappers {
			r := convert(t, joinLines(wrap(rand.New(rand.NewPCG(1, 2)), lines)), converter.Config{})
			if d := difference(describe(r.traces), want); d != "" || len(want) == 0 || len(r.problems) > 0 {
				t.Errorf("%s in %s: %v\n%s", path, name, r.problems, d)
			}
		}
	}
}

// asAKSAudit renames an event's keys to the columns of Azure's table.
func asAKSAudit(l logLine) string {
	var event map[string]json.RawMessage
	if err := json.Unmarshal([]byte(l.text), &event); err != nil {
		panic(err)
	}
	row := `{"Type":"AKSAudit"`
	for _, column := range strings.Fields("AuditId=auditID Stage=stage RequestUri=requestURI Verb=verb User=user SourceIps=sourceIPs UserAgent=userAgent " +
		"ObjectRef=objectRef ResponseStatus=responseStatus RequestReceivedTime=requestReceivedTimestamp StageReceivedTime=stageTimestamp Annotations=annotations") {
		if name, key, _ := strings.Cut(column, "="); event[key] != nil {
			row += fmt.Sprintf(",%q:%s", name, event[key])
		}
	}
	return row + "}"
}

func TestAuditEventOfManyMegabytes(t *testing.T) {
	small := auditEvent{verb: "list", uri: "/api/v1/pods", end: time.Second}
	huge := small
	huge.bodies = `,"responseObject":{"items":[` + strings.Repeat(`{"stageTimestamp":"x","code":500},`, 600_000) + `{}]}`
	want, line := describe([]*tree.Trace{one(t, small.String())}), huge.String()

	var fragments strings.Builder
	for piece := range slices.Chunk([]byte(line), 16<<10) {
		fmt.Fprintf(&fragments, "2026-03-04T10:00:01.000000001Z stdout P %s\n", piece)
	}
	fragments.WriteString("2026-03-04T10:00:01.000000001Z stdout F \n")
	var record result
	p := record.parser(converter.Config{})
	p.WriteRecord(line, time.Time{})
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]result{
		"bare": convert(t, line+"\n", converter.Config{}), "CRI": convert(t, fragments.String(), converter.Config{}), "a record": record,
	} {
		if d := difference(describe(r.traces), want); d != "" || len(r.problems) > 0 {
			t.Errorf("%s: %v\n%s", name, r.problems, d)
		}
	}
}

func TestExtensionServerIsAChild(t *testing.T) {
	const uri = "/apis/route.openshift.io/v1/namespaces/shop/routes/web"
	in := func(server string, e auditEvent) []*tree.Trace {
		return convert(t, auditLog(e), converter.Config{Source: converter.SourceOfPath("audit_logs/" + server + "/master-0-audit.log")}).traces
	}
	requests, _ := joinAll(converter.JoinConfig{},
		in("kube-apiserver", auditEvent{uri: uri, end: time.Second}),
		in("openshift-apiserver", auditEvent{uri: uri, start: 5 * time.Millisecond, end: 990 * time.Millisecond}))
	var services []string
	for trace := range requests[0].All() {
		services = append(services, trace.Source.Service+"@"+trace.Source.Host)
	}
	if want := []string{"kube-apiserver@master-0", "openshift-apiserver@master-0"}; len(requests) != 1 || !slices.Equal(services, want) {
		t.Errorf("%d requests, the first of %v", len(requests), services)
	}
}

func TestHTTPLogForms(t *testing.T) {
	const header = "I0304 10:00:02.000000       1 httplog.go:134] "
	cfg := converter.Config{Location: time.UTC, Written: func() time.Time { return auditEpoch.AddDate(0, 11, 0) }}
	for line, want := range map[string]string{
		header + `"HTTP" verb="LIST" URI="/api/v1/pods?limit=500" latency="900ms" userAgent="demo/1" audit-ID="a1" srcIP="10.0.0.7:40112" apf_pl="low" resp=200`: "a1 List 1.1s 2s",
		header + `"HTTP" verb="GET" URI="/api/v1/pods" latency="900ms" userAgent="demo/1" srcIP="10.0.0.7:40112" resp=504`:                                       "List 1.1s 2s 504 Gateway Timeout",
		header + `verb="GET" URI="/api/v1/pods" latency=900ms resp=200 UserAgent="demo/1" srcIP="10.0.0.7:40112": `:                                              "List 1.1s 2s",
		header + `GET /api/v1/pods: (900ms) 200 [demo/1 10.0.0.7:40112]`:                                                                                         "List 1.1s 2s",
		`{"ts":1772618402000.000,"caller":"httplog/httplog.go:134","msg":"HTTP","v":3,"verb":"LIST","URI":"/api/v1/pods","latency":"900ms",` +
			`"userAgent":"demo/1","audit-ID":"a1","srcIP":"10.0.0.7:40112","resp":200}`: "a1 List 1.1s 2s",
	} {
		r := convert(t, line+"\n", cfg)
		// Only JSON logging prints the year.
		if len(r.traces) != 1 || strings.Contains(fmt.Sprint(r.problems), "2026 was assumed") == (line[0] == '{') {
			t.Fatalf("%s gave %d traces and %v", line, len(r.traces), r.problems)
		}
		root := r.traces[0].Root
		if got := requestLine(r.traces[0]); got != want || root.Field("client") != "10.0.0.7" || root.Field("user-agent") != "demo/1" {
			t.Errorf("%s gave %q and %v, want %q", line, got, root.Fields, want)
		}
	}
}

func TestAuditEventsOnOneLine(t *testing.T) {
	first, slow, fast := auditEvent{id: "x", stage: "RequestReceived"}.String(), auditEvent{end: time.Second}.String(), auditEvent{id: "x"}.String()
	for name, log := range map[string]string{"CR endings": first + "\r" + slow + "\r" + fast, "after a crash": first[:150] + slow} {
		if r := convert(t, log+"\n", converter.Config{}); len(r.traces) != 1 || requestLine(r.traces[0]) != "a1 Get 0s 1s" {
			t.Errorf("%s: %v, %v", name, describe(r.traces), r.problems)
		}
	}
}

func TestQuotedLines(t *testing.T) {
	const (
		block = `Trace[7]: "Get" url:/api (04-Mar-2026 10:00:01.100) (total time: 900ms):` + "\nTrace[7]: [900ms] [900ms] END"
		read  = `{"level":"warn","ts":"2026-03-04T10:00:01.35Z","caller":"a/b.go:1","msg":"apply request took too long","took":"1s","request":"key:\"a\" ","k":[1]}`
		slow  = `{"level":"warn","ts":"2026-03-04T10:00:01.35Z","caller":"a/b.go:1","msg":"apply request took too long","took":"1s","request":"authenticate:<name:\"a\" `
	)
	for log, want := range map[string]string{
		"I0304 10:00:02.000460       1 trace.go:236] " + block: block,
		slow + `>","k":[1]}`:              slow + `>",…}`,
		read:                              read,
		slow + `password:\"hunter2\" >"}`: slow + "password:…",
		auditEvent{uri: "/api?x=hunter2", end: time.Second, bodies: `,"requestObject":{}`}.String(): `{…,"auditID":"a1","stage":"ResponseComplete",` +
			`"requestURI":"/api?…","verb":"get","user":{"username":"ana"},…,"userAgent":"demo/1","responseStatus":{…,"code":200},` +
			`"requestReceivedTimestamp":"2026-03-04T10:00:00.000000Z","stageTimestamp":"2026-03-04T10:00:01.000000Z",…}`,
	} {
		var got []string
		for _, line := range convert(t, log+"\n", converter.Config{Quote: true}).traces[0].Lines {
			got = append(got, line.Text)
		}
		if strings.Join(got, "\n") != want || one(t, log).Lines != nil {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
