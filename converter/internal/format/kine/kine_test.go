package kine_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

func read(t *testing.T, line string) (traces []*tree.Trace, problems []converter.Problem) {
	t.Helper()
	for trace, err := range converter.Read(strings.NewReader(line+"\n"), converter.Config{Warn: func(p converter.Problem) { problems = append(problems, p) }}) {
		if err != nil {
			t.Fatal(err)
		}
		traces = append(traces, trace)
	}
	return traces, problems
}

func TestEveryFormGivesOneSpan(t *testing.T) {
	const (
		old    = "Slow SQL (started: 2026-03-04 11:00:01.100000123 +0100 CET m=+81.500000001) (total time: 2.1s): "
		insert = "INSERT INTO kine(name, value) values(?, ?)"
		logrus = `time="2026-03-04T10:00:03Z" level=info msg=`
		start  = "2026-03-04T11:00:01.100000123+01:00"
	)
	var first *tree.Trace
	for name, line := range map[string]string{
		"0.9, with arguments":  logrus + strconv.Quote(old+insert+" : [[/registry/secrets/shop/db [115 101 99]]]"),
		"0.13, in the journal": "Mar 04 11:00:03 cp-1 k3s[903]: " + logrus + strconv.Quote(old+insert) + " duration=2.1s",
		"0.16":                 logrus + strconv.Quote("Slow SQL: \n\t"+insert) + ` duration=2.1s name=Insert started="` + start + `"`,
		"0.17, as JSON":        `{"duration":2100000000,"level":"info","msg":"Slow SQL: ` + insert + `","started":"` + start + `"}`,
		"0.17, in colour":      "\x1b[36mINFO\x1b[0m[2026-03-04T11:00:03+01:00] Slow SQL: " + insert + "  \x1b[36mduration\x1b[0m=2.1s \x1b[36mstarted\x1b[0m=\"" + start + `"`,
		"inside k0s's line":    logrus + strconv.Quote(logrus+strconv.Quote(old+insert)) + " component=kine stream=stderr",
	} {
		traces, problems := read(t, line)
		if len(traces) != 1 || len(problems) > 0 {
			t.Errorf("%s: %d traces and problems %v", name, len(traces), problems)
			continue
		}
		if first == nil {
			first = traces[0]
		}
		got, s := traces[0], traces[0].Root
		if got.Source.Service != "kine" || got.ID != first.ID || s.Kind != tree.KindRecord || s.Operation != "INSERT" || len(s.Fields) > 0 ||
			s.Start.UTC().Format(time.RFC3339Nano) != "2026-03-04T10:00:01.100000123Z" || s.Duration() != 2100*time.Millisecond || s.Uncertainty() != 0 {
			t.Errorf("%s: got %+v of %+v", name, s, got.Source)
		}
	}
}

func TestACutLineIsNamed(t *testing.T) {
	traces, problems := read(t, `time="2026-03-04T10:00:03Z" level=info msg="Slow SQL (started: 2026-03-04 10:00:01.1 +0000 UTC) (total time: 2`)
	if len(traces) != 0 || len(problems) != 1 || problems[0].Line != 1 {
		t.Errorf("%d traces and problems %v", len(traces), problems)
	}
}
