package converter_test

import (
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

func TestEmbeddedEtcd(t *testing.T) {
	const fields = `{"detail": "{range_begin:a; range_end:; response_count:1; }", "duration": "250ms", "start": "2026-03-04T10:00:01.100Z", ` +
		`"end": "2026-03-04T10:00:01.350Z", "steps": ["trace[7] range keys from bolt db {count:1; } (duration: 240ms)"]}`
	for name, log := range map[string]string{
		"console, tabs as spaces":  `2026-03-04T10:00:01.350Z    INFO    m0    trace[7] range    ` + fields,
		"console, no name":         "2026-03-04T10:00:01.350Z\tINFO\ttrace[7] range\t" + fields,
		"console, name and caller": "2026-03-04T10:00:01.350Z\tINFO\tetcd\ttraceutil/trace.go:171\ttrace[7] range\t" + fields,
		"zap's default numbers": `{"level":"info","ts":1772618401.3500304,"caller":"traceutil/trace.go:171","msg":"trace[7] range",` +
			`"duration":0.25,"start":1772618401.1000001,"end":1772618401.3500001,"steps":["trace[7] 'range keys from bolt db'  (duration: 240ms)"]}`,
		"brackets behind a prefix": `(3) pd-0 [2026/03/04 18:00:01.350 +08:00] [INFO] [trace.go:152] ["trace[7] range"] [duration=250ms] ` +
			`[start=2026/03/04 18:00:01.100 +08:00] [steps="[\"trace[7] 'range keys from bolt db'  (duration: 240ms)\"]"]`,
	} {
		t.Run(name, func(t *testing.T) {
			s := one(t, log).Root
			if start := s.Start.UTC().Format(time.StampMilli); s.Operation != "range" || start != "Mar  4 10:00:01.100" ||
				s.Duration() != 250*time.Millisecond || len(s.Children) != 1 || s.Children[0].Operation != "range keys from bolt db" {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestUndatedJournalLines(t *testing.T) {
	const message = " db-a etcd[905]: wal: sync duration of 2s, expected less than 1s"
	if s := one(t, "2021-06-09T04:12:33+0000"+message).Root; s.Duration() != 2*time.Second || s.Uncertainty() < time.Second {
		t.Errorf("a time in whole seconds gave %v, to within %v", s.Duration(), s.Uncertainty())
	}
	r := convert(t, "Jun 09 04:12:33"+message+"\n", converter.Config{})
	if len(r.traces) != 1 || !r.traces[0].YearAssumed || r.traces[0].Root.End.UTC().Format(time.Stamp) != "Jun  9 04:12:33" || r.traces[0].Root.Uncertainty() < time.Second {
		t.Errorf("a time without a year gave %v", describe(r.traces))
	}
	r = convert(t, "[ 8123.473942]"+message+"\n", converter.Config{})
	if len(r.traces) != 0 || len(r.problems) != 1 || !strings.Contains(r.problems[0].Cause, "short-iso-precise") {
		t.Errorf("the time since boot gave %d traces and %v", len(r.traces), r.problems)
	}
}

func TestFirstLineCutAnywhere(t *testing.T) {
	want := one(t, blockC).Root
	first, rest, _ := strings.Cut(blockC, "\n")
	const dated = "Trace[9]: \"Get\" (01-Jan-2026 00:00:00.000) (total time: 900ms):\nTrace[9]: [900ms] [900ms] END\n"
	for at := strings.Index(first, `" `) + 1; at < len(first)-2; at++ {
		cut := first[:at] + ">\n" + rest + "\n"
		for _, log := range []string{dated + cut, cut + dated} {
			r := convert(t, log, converter.Config{})
			got := mainSpans(r.traces)[want.ID]
			if got == nil || len(r.problems) != 1 || got.Duration() != want.Duration() || len(got.Children) != len(want.Children) ||
				got.Start.Min > want.Start.At || got.Start.Max < want.Start.At {
				t.Fatalf("cut after %q: got %+v and %v", first[:at], got, r.problems)
			}
		}
	}
	r := convert(t, first[:80]+">\n"+rest+"\n", converter.Config{})
	if len(r.traces) != 0 || len(r.problems) != 1 || !strings.Contains(r.problems[0].Cause, "no other line gives the year") {
		t.Errorf("with no year, got %d traces and %v", len(r.traces), r.problems)
	}
}

func TestFramedAndWrappedAtWords(t *testing.T) {
	var log strings.Builder
	const width = 90
	for line := range strings.SplitSeq(blockC+"\n"+etcd37, "\n") {
		for line != "" {
			n := len(line)
			if n > width {
				n = width
				if space := strings.LastIndexByte(line[:width], ' '); space > width/2 {
					n = space + 1
				}
			}
			log.WriteString("┃ " + line[:n] + strings.Repeat(" ", width-len([]rune(line[:n]))) + " ┃\n")
			line = line[n:]
		}
	}
	want := describe(convert(t, blockC+"\n"+etcd37+"\n", converter.Config{}).traces)
	if diff := difference(describe(convert(t, log.String(), converter.Config{}).traces), want); diff != "" {
		t.Error(diff)
	}
}
