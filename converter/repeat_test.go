package converter_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

// Records are each parsed, so they show what counting the repeats must give.
func TestCountedRepeatsEqualParsedOnes(t *testing.T) {
	formats := []string{
		"E0304 %s       1 watcher.go:335] watch chan error: etcdserver: no leader",
		"E0304 %s       1 watcher.go:336] watch chan error: etcdserver: no leader",
		"E0304 %s       1 a.go:1] no row knows this line, and at first nothing shows whose it is",
		`{"level":"warn","ts":"2026-03-04T%sZ","msg":"retrying of unary invoker failed","error":"etcdserver: leader changed"}`,
		"I0304 %s       1 request.go:1] Waited for 1.25s due to client-side throttling, not priority and fairness, request: GET:https://a/api/v1/pods",
		"I0304 %s       1 request.go:1] Waited for 1.75s due to client-side throttling, not priority and fairness, request: GET:https://a/api/v1/pods",
	}
	rare := []string{"F0304 %s       1 a.go:2] it broke", "E0304 %s       1 cacher.go:1] only an API server has this file"}
	for _, wrap := range []wrapper{prefixed(""), stamped(time.RFC3339Nano, " stderr F ")} {
		r, at := rand.New(rand.NewPCG(1, 2)), failedAt
		var lines []logLine
		for range 12_000 {
			at = at.Add(time.Duration(r.IntN(900)-50) * time.Microsecond)
			format := formats[r.IntN(len(formats))]
			if r.IntN(2000) == 0 {
				format = rare[r.IntN(len(rare))]
			}
			lines = append(lines, logLine{fmt.Sprintf(format, at.Format("15:04:05.000000")), at.Add(time.Duration(r.IntN(9999)))})
		}
		log := joinLines(wrap(r, lines))
		var parsed result
		p := parsed.parser(failureConfig(""))
		for line := range strings.Lines(log) {
			p.WriteRecord(strings.TrimSuffix(line, "\n"), time.Time{})
		}
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
		counted, total := convert(t, log, failureConfig("")), 0
		for _, run := range counted.traces {
			total += 1 + run.Event.Repeats
		}
		if total != len(lines) || len(counted.traces) > 200 {
			t.Errorf("%d lines gave %d events in %d runs", len(lines), total, len(counted.traces))
		}
		if !reflect.DeepEqual(counted.traces, parsed.traces) {
			t.Errorf("the runs differ: %s", difference(describe(counted.traces), describe(parsed.traces)))
		}
	}
}
