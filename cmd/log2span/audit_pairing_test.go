package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var auditedFrom = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

// An audited request has times that count from auditedFrom. It never ends if took is 0.
type audited struct {
	id                          int
	start, took                 time.Duration
	verb, uri, status, comments string
	client                      string
	bodyBytes                   int
}

type auditLine struct {
	at   time.Duration
	text string
}

// lines returns the request's events as kube-apiserver writes them.
func (a audited) lines() []auditLine {
	event := func(stage string, at time.Duration, response, annotations string) auditLine {
		const layout = "2006-01-02T15:04:05.000000Z"
		return auditLine{at, fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"r%d","stage":%q,"requestURI":%q,"verb":%q,`+
			`"user":{"username":"ana"},"sourceIPs":["10.0.0.7"],"userAgent":"%s/1"%s,"requestReceivedTimestamp":%q,"stageTimestamp":%q%s}`,
			a.id, stage, cmp.Or(a.uri, "/api/v1/namespaces/shop/pods/web-0"), cmp.Or(a.verb, "get"), cmp.Or(a.client, "demo"), response,
			auditedFrom.Add(a.start).Format(layout), auditedFrom.Add(at).Format(layout), annotations)}
	}
	lines := []auditLine{event("RequestReceived", a.start, "", "")}
	response := `,"responseStatus":{"metadata":{},` + cmp.Or(a.status, `"code":200`) + `}`
	if a.verb == "watch" {
		lines = append(lines, event("ResponseStarted", a.start+time.Millisecond, response, ""))
	}
	if a.bodyBytes > 0 {
		response += `,"responseObject":{"data":"` + strings.Repeat("x", a.bodyBytes) + `"}`
	}
	if a.took > 0 {
		lines = append(lines, event("ResponseComplete", a.start+a.took, response, `,"annotations":{`+a.comments+`}`))
	}
	return lines
}

// quick returns a request of 4 ms for each step of a period.
func quick(from, to, step time.Duration) (requests []audited) {
	for at := from; at < to; at += step {
		requests = append(requests, audited{id: 1e6 + int(at.Milliseconds()), start: at, took: 4 * time.Millisecond})
	}
	return requests
}

func inOrder(requests ...audited) (lines []auditLine) {
	for _, a := range requests {
		lines = append(lines, a.lines()...)
	}
	slices.SortStableFunc(lines, func(a, b auditLine) int { return cmp.Compare(a.at, b.at) })
	return lines
}

func bare(lines []auditLine) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.text + "\n")
	}
	return b.String()
}

// asContainerLog splits long lines as a runtime does.
func asContainerLog(lines []auditLine) string {
	var b strings.Builder
	for _, l := range lines {
		stamp, text := auditedFrom.Add(l.at).Format(time.RFC3339Nano), l.text
		for ; len(text) > 16<<10; text = text[16<<10:] {
			b.WriteString(stamp + " stdout P " + text[:16<<10] + "\n")
		}
		b.WriteString(stamp + " stdout F " + text + "\n")
	}
	return b.String()
}

func asCloudWatch(lines []auditLine) string {
	var b strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&b, `{"timestamp":%d,"message":%q}`+"\n", auditedFrom.Add(l.at).UnixMilli(), l.text)
	}
	return b.String()
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func spanLine(id any, start, end time.Duration, hung bool) string {
	return fmt.Sprintf("%v %v %v hung=%v", id, start, end, hung)
}

// spanLines returns a spanLine for each span, sorted.
func spanLines(t *testing.T, o outcome) (lines []string) {
	t.Helper()
	since := func(unix uint64) time.Duration { return time.Duration(int64(unix) - auditedFrom.UnixNano()) }
	for _, s := range o.spans(t) {
		lines = append(lines, spanLine(s.Attr("audit-id"), since(s.GetStartTimeUnixNano()), since(s.GetEndTimeUnixNano()), s.Attr("log2span.incomplete") != ""))
	}
	slices.Sort(lines)
	return lines
}

// randomTraffic returns a log of that length, and the spans that it must give.
func randomTraffic(r *rand.Rand, length time.Duration) (lines []auditLine, want []string) {
	within := func(d time.Duration) time.Duration {
		return time.Duration(1+r.Int64N(d.Milliseconds())) * time.Millisecond
	}
	requests := quick(0, length, length/600)
	last := requests[len(requests)-1].start + requests[0].took
	for i := range requests {
		if r.IntN(60) == 0 {
			requests[i].bodyBytes = 20_000
		}
	}
	for id := range 40 {
		a := audited{id: id, start: within(length / 2), took: time.Second + within(length/3)}
		switch id % 5 {
		case 0:
			a.took = 0
			want = append(want, spanLine(fmt.Sprint("r", id), a.start, min(last, a.start+time.Minute), true))
		case 1:
			a.verb, a.took = "watch", 0
		default:
			want = append(want, spanLine(fmt.Sprint("r", id), a.start, a.start+a.took, false))
		}
		requests = append(requests, a)
	}
	slices.Sort(want)
	return inOrder(requests...), want
}

func withoutEndsOfHangs(lines []string) []string {
	for i, line := range lines {
		if words := strings.Fields(line); words[3] == "hung=true" {
			lines[i] = words[0] + " " + words[1] + " hung"
		}
	}
	return lines
}

func TestAnyArrangementOfAnAuditLogGivesTheSameRequests(t *testing.T) {
	type parts = [][]auditLine
	shuffle := func(r *rand.Rand, l []auditLine) {
		r.Shuffle(len(l), func(i, j int) { l[i], l[j] = l[j], l[i] })
	}
	orders := []func(*rand.Rand, []auditLine){
		func(*rand.Rand, []auditLine) {},
		func(_ *rand.Rand, l []auditLine) { slices.Reverse(l) },
		shuffle,
		func(r *rand.Rand, l []auditLine) {
			shuffle(r, l)
			slices.SortStableFunc(l, func(a, b auditLine) int { return cmp.Compare(a.at/time.Second, b.at/time.Second) })
		},
	}
	const overlapping = 3
	cuts := []func(l []auditLine, at int) parts{
		func(l []auditLine, _ int) parts { return parts{l} },
		func(l []auditLine, at int) parts { return slices.Collect(slices.Chunk(l, at/2)) },
		func(l []auditLine, at int) parts { return parts{l[:at], l} },
		overlapping: func(l []auditLine, at int) parts { return parts{l[:at], l[at/2:]} },
		func(l []auditLine, at int) parts { return parts{slices.Concat(l, l[:at])} },
	}
	wrappers := []func([]auditLine) string{bare, asContainerLog, asCloudWatch}
	for seed := range 3 * len(orders) * len(cuts) {
		r := rand.New(rand.NewPCG(uint64(seed), 6))
		lines, want := randomTraffic(r, []time.Duration{30 * time.Second, 10 * time.Minute}[r.IntN(2)])
		order, cut := seed%len(orders), seed/len(orders)%len(cuts)
		if r.IntN(3) == 0 {
			lines = slices.Concat(lines, lines)
		}
		orders[order](r, lines)
		files := map[string]string{}
		for i, part := range cuts[cut](lines, 200+r.IntN(len(lines)-200)) {
			files[fmt.Sprintf("export/h=%02d/PT1H.json", i)] = wrappers[r.IntN(len(wrappers))](part)
		}
		o := toStdout(t, folderOf(t, files)).want(t, exitOK)
		got := spanLines(t, o)
		if cut == overlapping { // nothing says that the second part continues the first, so a hang can end at the cut
			got, want = withoutEndsOfHangs(got), withoutEndsOfHangs(want)
		}
		if !slices.Equal(got, want) || strings.Contains(o.stderr, "not seen to end") {
			t.Errorf("seed %d, order %d, cut %d:\ngot  %q\nwant %q\n%s", seed, order, cut, got, want, o.stderr)
		}
	}
}

func TestAHangTakesItsTurnInADenseLog(t *testing.T) {
	requests := append(quick(0, 10*time.Minute, 80*time.Millisecond), audited{start: time.Second})
	for i := range requests[1:] {
		requests[i].took = time.Second
	}
	o := toStdout(t, tempFile(t, "audit.log", bare(inOrder(requests...)))).want(t, exitOK)
	if got := spanLines(t, o); !slices.Contains(got, "r0 1s 1m1s hung=true") || strings.Contains(o.stderr, "jumps back") {
		t.Errorf("%d spans, and %s", len(got), o.stderr)
	}
}

func TestASampleOfAnAuditLogProvesNoHang(t *testing.T) {
	lines := inOrder(quick(0, 10*time.Minute, time.Second)...)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	o := toStdout(t, tempFile(t, "audit.log", bare(lines[:len(lines)/2]))).want(t, exitOK, "to prove that they hung", "no traces")
	if got := spanLines(t, o); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestAnotherServersLogDoesNotProlongARequest(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"a/audit.log": bare(inOrder(append(quick(0, time.Minute, time.Second), audited{start: 59*time.Second + 5*time.Millisecond})...)),
		"b/audit.log": bare(inOrder(quick(500*time.Millisecond, 5*time.Minute, time.Second)...)),
	})
	if got := spanLines(t, toStdout(t, dir).want(t, exitOK)); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestARestartBoundsAnUnfinishedRequest(t *testing.T) {
	const s, killed = time.Second, 99*time.Second + 4*time.Millisecond // the time of the last event before the kill
	for name, c := range map[string]struct {
		start, down   time.Duration
		restarted     string
		end, atLatest time.Duration
	}{
		"in flight at the kill":    {99 * s, 5 * s, "cp-1", killed, 104 * s},
		"hung before the kill":     {70 * s, 5 * s, "cp-1", killed, 104 * s},
		"down for minutes":         {99 * s, 300 * s, "cp-1", killed, 219 * s},
		"timed out long before":    {10 * s, 5 * s, "cp-1", 70 * s, 104 * s},
		"received after the start": {110 * s, 5 * s, "cp-1", 170 * s, 230 * s},
		"another server restarts":  {99 * s, 5 * s, "cp-2", 159 * s, 219 * s},
	} {
		t.Run(name, func(t *testing.T) {
			requests := slices.Concat(quick(0, 100*s, s), quick(100*s+c.down, 600*s, s), []audited{{start: c.start}})
			o := toStdout(t, "--timezone=UTC", folderOf(t, map[string]string{
				"cp-1/audit.log":                    bare(inOrder(requests...)),
				c.restarted + "/kube-apiserver.log": auditedFrom.Add(99*s+c.down).Format("I0102 15:04:05.000000") + "   30242 server.go:150] Version: v1.34.3\n",
			})).want(t, exitOK)
			if got, want := spanLines(t, o), []string{spanLine("r0", c.start, c.end, true)}; !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
			uncertainty, _ := time.ParseDuration(o.spans(t)[0].Attr("log2span.uncertainty_ns") + "ns")
			if want := max(c.end-c.start, c.atLatest-c.end); (uncertainty-want).Abs() > time.Millisecond || strings.Contains(o.stdout, "silence") {
				t.Errorf("the uncertainty is %v, want %v, in %s", uncertainty, want, o.stdout)
			}
		})
	}
}
