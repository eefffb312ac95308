package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// request returns a write that ends at that time, as the apiserver and etcd log it.
func request(t *testing.T, n int, key string, end time.Time, took time.Duration) (block, call *tree.Trace) {
	t.Helper()
	start, ms := end.Add(-took), took.Milliseconds()
	from, to := start.Add(time.Millisecond), end.Add(-time.Millisecond)
	log := fmt.Sprintf(`Trace[%[1]d]: "Get" url:/api/v1/nodes/%[2]s (%[3]s) (total time: %[4]dms):
Trace[%[1]d]: ---"About to write a response" %[4]dms (%[5]s)
Trace[%[1]d]: [%[4]dms] [%[4]dms] END
{"level":"info","ts":%[7]q,"caller":"traceutil/trace.go:171","msg":"trace[%[1]d] range","detail":"{range_begin:/registry/minions/%[2]s; range_end:; response_count:1; }","duration":"%[8]v","start":%[6]q,"end":%[7]q}
`, n, key, start.Format("02-Jan-2006 15:04:05.000"), ms, end.Format("15:04:05.000"), from.Format(micros), to.Format(micros), to.Sub(from))
	var traces []*tree.Trace
	p := converter.NewParser(converter.Config{File: "a.log", Location: time.UTC}, func(t *tree.Trace) { traces = append(traces, t) })
	if _, err := p.Write([]byte(log)); err != nil || p.Close() != nil || len(traces) != 2 {
		t.Fatalf("%d traces in %s", len(traces), log)
	}
	return traces[0], traces[1]
}

const micros = "2006-01-02T15:04:05.000000Z"

// collect returns an Engine, and the requests that it has emitted.
func collect(t *testing.T, options Options) (*Engine, *[]Request) {
	var out []Request
	return New(Config{Options: options, Emit: func(r Request) { out = append(out, r) }, Warn: func(p converter.Problem) { t.Error(p) }}), &out
}

func TestAStreamThatIsAheadWaitsForTheWatermark(t *testing.T) {
	e, out := collect(t, Options{})
	ahead, behind := e.Open(NearlySorted), e.Open(NearlySorted)
	block, call := request(t, 1, "a", noon, time.Second)
	later, _ := request(t, 2, "b", noon.Add(time.Hour), time.Second)
	ahead.Add(block, noon)
	ahead.Add(later, noon)
	ahead.Watermark = noon
	if e.Advance() {
		t.Fatal("a trace went while the other stream could hold an earlier one")
	}
	behind.Add(call, noon)
	behind.Watermark = noon
	e.Advance()
	if len(*out) != 1 || len((*out)[0].Read.Joined) != 1 {
		t.Fatalf("an hour on, %d requests are out", len(*out))
	}
	e.Age(noon.Add(converter.DefaultWait))
	if len(*out) != 1 {
		t.Fatal("the last request did not wait")
	}
	e.Age(noon.Add(2 * converter.DefaultWait))
	if len(*out) != 2 || e.Spans() != 0 {
		t.Errorf("after a silence, %d requests are out and %d spans held", len(*out), e.Spans())
	}
}

func TestQueuesShareOneBudget(t *testing.T) {
	e, _ := collect(t, Options{})
	var streams []*Stream
	for range 100 {
		streams = append(streams, e.Open(NearlySorted))
	}
	block, _ := request(t, 1, "a", noon, time.Second)
	queued := 0
	for _, s := range streams {
		for ; !s.Full(); queued++ {
			s.Add(block, noon)
		}
	}
	if queued > allAhead+len(streams) {
		t.Errorf("%d traces are queued", queued)
	}
}

func TestAWrongDateCostsNoOtherJoin(t *testing.T) {
	e, _ := collect(t, Options{})
	s := e.Open(Sorted)
	const requests = 40
	for i := range requests {
		end := noon.Add(time.Duration(i) * time.Second)
		if i == 10 {
			end = end.AddDate(0, 0, 1)
		}
		block, call := request(t, i, fmt.Sprint("n", i), end, 600*time.Millisecond)
		s.Add(call, noon)
		s.Add(block, noon)
		e.Advance()
	}
	e.Flush()
	if r := e.Report(); r.Joined != requests || r.Late != 0 {
		t.Errorf("%+v", r.JoinReport)
	}
}

func TestClustersAreNotJoinedAndCopiesAreDropped(t *testing.T) {
	e, out := collect(t, Options{Cluster: "given", Redact: true})
	s := e.Open(Sorted)
	block, call := request(t, 1, "a", noon, time.Second)
	_, copied := request(t, 1, "a", noon, time.Second)
	call.Source.Cluster, copied.Source.Cluster = "prod", "backup"
	for _, trace := range []*tree.Trace{block, call, copied} {
		s.Add(trace, noon)
	}
	e.Flush()
	var names []string
	for _, r := range *out {
		names = append(names, r.Shown.Source.Cluster)
	}
	slices.Sort(names)
	if r := e.Report(); r.Joined != 0 || r.Duplicates != 1 || len(names) != 2 || names[0] != "given" || !strings.HasPrefix(names[1], "x") {
		t.Errorf("the clusters are %q; %+v", names, r)
	}
}

// The window holds about a second of such a storm.
func TestAStormIsJoinedAndSaysWhatItLetGo(t *testing.T) {
	e, out := collect(t, Options{})
	s, r := e.Open(Unsorted), rand.New(rand.NewPCG(1, 1))
	const perSecond, seconds = 5000, 3
	for i := range perSecond * seconds {
		end := noon.Add(time.Duration(i) * time.Second / perSecond).Truncate(time.Millisecond)
		block, call := request(t, i, fmt.Sprint("n", i), end, time.Duration(500+r.IntN(500))*time.Millisecond)
		s.Add(call, noon)
		s.Add(block, noon)
	}
	e.Flush()
	for _, request := range *out {
		if joined := request.Read.Joined; len(joined) > 0 && joined[0].Root.Number != request.Read.Root.Number {
			t.Fatalf("trace %s is under request %s", joined[0].Root.Number, request.Read.Root.Number)
		}
	}
	if report := e.Report(); report.Joined < perSecond*seconds*99/100 || report.Early == 0 || !strings.Contains(report.Shed(), "some after only") {
		t.Errorf("%d joined; %s", report.Joined, report.Shed())
	}
}
