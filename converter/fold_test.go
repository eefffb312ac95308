package converter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/logtest"
)

var floodStart = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// flood returns n lines, a step apart.
func flood(n int, step time.Duration, line func(i int, at time.Time) string) (lines []string) {
	for i := range n {
		lines = append(lines, line(i, floodStart.Add(time.Duration(i)*step)))
	}
	return lines
}

func webhookLine(_ int, at time.Time) string { return logtest.WebhookFailure("policy.example.org", at) }

func etcdEventLine(at time.Time, rest string) string {
	return `{"level":"warn","ts":"` + at.Format(time.RFC3339Nano) + `",` + rest + "}\n"
}

func quotaLine(_ int, at time.Time) string {
	return etcdEventLine(at, `"caller":"v3rpc/quota.go:58","msg":"message exceeded backend quota; raising alarm","quota-size-bytes":16777216`)
}

func inactiveLine(_ int, at time.Time) string {
	return etcdEventLine(at, `"caller":"rafthttp/peer_status.go:66","msg":"peer became inactive (message send to peer failed)","peer-id":"91bc3c398fb3c146"`)
}

func failedRequestLine(i int, at time.Time, user, uri string, code int) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%08x-2e9a-49dd-a178-73dcaa849355",`+
		`"stage":"ResponseComplete","requestURI":%q,"verb":"get","user":{"username":%q},"sourceIPs":["10.0.0.7"],"userAgent":"demo/1",`+
		`"responseStatus":{"metadata":{},"code":%d},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		i, uri, user, code, at.Add(-time.Millisecond).Format(layout), at.Format(layout))
}

func eventParser(emit func(*tree.Trace)) *converter.Parser {
	return converter.NewParser(converter.Config{File: "a.log", Events: true, Written: func() time.Time { return floodStart }}, emit)
}

func readEvents(lines []string) (traces []*tree.Trace) {
	p := eventParser(func(t *tree.Trace) { traces = append(traces, t) })
	_, _ = p.Write([]byte(strings.Join(lines, "")))
	_ = p.Close()
	return traces
}

func occurrences(traces []*tree.Trace) (n int) {
	for _, t := range traces {
		if t.Root.Kind == tree.KindEvent {
			n += 1 + t.Event.Repeats
		}
	}
	return n
}

func TestEventsThatAreAlikeFoldBySecond(t *testing.T) {
	request := func(differ func(odd int) (user, uri string, code int)) func(int, time.Time) string {
		return func(i int, at time.Time) string {
			user, uri, code := differ(i % 2)
			return failedRequestLine(i, at, user, uri, code)
		}
	}
	for name, c := range map[string]struct {
		line func(int, time.Time) string
		want int
	}{
		"an apiserver's lines": {webhookLine, 3},
		"etcd's lines":         {quotaLine, 3},
		"two webhooks":         {func(i int, at time.Time) string { return logtest.WebhookFailure(fmt.Sprint("w", i%2), at) }, 6},
		"two pods": {func(i int, at time.Time) string {
			return fmt.Sprintf("[pod/kube-apiserver-cp%d/kube-apiserver] %s", i%2, webhookLine(i, at))
		}, 6},
		"reachability": {inactiveLine, 300},
		"two objects":  {request(func(odd int) (string, string, int) { return "a", fmt.Sprint("/api/v1/nodes/n", odd), 500 }), 3},
		"two users":    {request(func(odd int) (string, string, int) { return fmt.Sprint("u", odd), "/api/v1/nodes/n", 500 }), 6},
		"two codes":    {request(func(odd int) (string, string, int) { return "a", "/api/v1/nodes/n", 500 + 3*odd }), 6},
		"two groups":   {request(func(odd int) (string, string, int) { return "a", fmt.Sprintf("/apis/g%d/v1/nodes/n", odd), 500 }), 6},
		"a probe":      {request(func(odd int) (string, string, int) { return "a", []string{"/readyz", "/apis"}[odd], 500 }), 6},
	} {
		lines := flood(300, 10*time.Millisecond, c.line)
		for _, order := range []string{"oldest first", "newest first"} {
			if got := readEvents(lines); len(got) != c.want || occurrences(got) != 300 {
				t.Errorf("%s, %s: %d traces count %d events, want %d and 300", name, order, len(got), occurrences(got), c.want)
			}
			slices.Reverse(lines)
		}
	}
}

func TestARunDoesNotDependOnWhereReadingBegan(t *testing.T) {
	lines := flood(300, 10*time.Millisecond, webhookLine)
	for _, skipped := range []int{0, 37} {
		run := readEvents(lines[skipped:])[1]
		first, last := floodStart.Add(time.Second), floodStart.Add(1990*time.Millisecond)
		if !run.Root.Start.UTC().Equal(first) || !run.Root.End.UTC().Equal(last) || run.Event.Repeats != 99 || run.Origin.Line != 101-skipped {
			t.Errorf("without %d lines, the second run is %+v at %+v, from %v to %v", skipped, run.Event, run.Origin, run.Root.Start.UTC(), run.Root.End.UTC())
		}
	}
}

func TestNoRunReachesAcrossAnEventWhoseOrderMatters(t *testing.T) {
	lines := flood(9, time.Millisecond, quotaLine)
	lines[4] = etcdEventLine(floodStart.Add(4*time.Millisecond), `"caller":"etcdserver/apply.go:763","msg":"alarm disarmed","alarm":"NOSPACE"`)
	var got []string
	for _, e := range readEvents(lines) {
		got = append(got, fmt.Sprint(e.Event.Kind, " ", 1+e.Event.Repeats))
	}
	if want := []string{"alarm 4", "alarm-disarmed 1", "alarm 4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOpenRunIsPending(t *testing.T) {
	var got []*tree.Trace
	p := eventParser(func(t *tree.Trace) { got = append(got, t) })
	_, _ = p.Write([]byte(strings.Join(flood(10, time.Millisecond, quotaLine), "")))
	if p.Pending() != 0 || len(got) != 0 {
		t.Fatalf("%d traces are out, and reading could resume at %d", len(got), p.Pending())
	}
	p.Flush(p.Offset())
	if p.Pending() != p.Offset() || occurrences(got) != 10 {
		t.Errorf("after Flush, %d events are out, and %d bytes pending", occurrences(got), p.Offset()-p.Pending())
	}
}

func TestOverlappingCopiesOfAFloodCountOnce(t *testing.T) {
	lines := flood(500, 10*time.Millisecond, webhookLine)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		from := random.IntN(400)
		to := from + random.IntN(100)
		traces := slices.Concat(readEvents(lines[:to]), readEvents(lines[from:]), readEvents(slices.Repeat(lines[from:to], 2)))
		slices.SortStableFunc(traces, func(a, b *tree.Trace) int { return a.Root.End.UTC().Compare(b.Root.End.UTC()) })
		var out []*tree.Trace
		j := converter.NewJoiner(converter.JoinConfig{}, func(t *tree.Trace) { out = append(out, t) })
		for _, t := range traces {
			j.Add(t)
		}
		j.Flush()
		if got := occurrences(out); got != len(lines) {
			t.Fatalf("with lines %d to %d in several copies, %d events count as %d", from, to, len(lines), got)
		}
	}
}

func TestWrittenIsNotAskedForEachLine(t *testing.T) {
	asked := 0
	p := converter.NewParser(converter.Config{Events: true, Written: func() time.Time { asked++; return floodStart }}, func(*tree.Trace) {})
	_, _ = p.Write([]byte(strings.Join(flood(1000, time.Millisecond, webhookLine), "")))
	_ = p.Close()
	if asked != 1 {
		t.Errorf("it was asked %d times", asked)
	}
}

// A trace that waits for further lines of its own format must not outwait the join when those are few.
func TestFewLinesOfOneFormatAreNotLeftBehindByAnother(t *testing.T) {
	for name, line := range map[string]func(int, time.Time) string{
		"etcd": logtest.EtcdTrace,
		"a block without END": func(i int, at time.Time) string {
			start := at.Add(-600 * time.Millisecond).Format("2006-01-02 15:04:05.999999999 -0700 MST")
			return fmt.Sprintf("%s       1 trace.go:116] Trace[%d]: \"Get\" url:/api/v1/nodes/n (started: %s m=+1.0) (total time: 600ms):\n",
				at.Format("I0102 15:04:05.000000"), i, start)
		},
	} {
		var newest, late time.Duration
		found := 0
		p := eventParser(func(t *tree.Trace) {
			end := t.Root.End.UTC().Sub(floodStart)
			newest = max(newest, end)
			if t.Event == nil {
				found, late = found+1, max(late, newest-end)
			}
		})
		for i, text := range flood(6000, 100*time.Millisecond, quotaLine) {
			if i%100 == 0 {
				text += line(i+1, floodStart.Add(time.Duration(i)*100*time.Millisecond))
			}
			_, _ = p.Write([]byte(text))
			p.Flush(0) // as a live reader does
		}
		_ = p.Close()
		if found != 60 || late >= converter.DefaultWait {
			t.Errorf("%s: %d of 60 traces came, up to %v late", name, found, late)
		}
	}
}
