package converter_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
)

// journalEntries print a message, and whether journald split its line after it, as journalctl 252 does.
var journalEntries = map[string]func(message string, split bool) string{
	"json": func(message string, split bool) string {
		mark := map[bool]string{true: `,"_LINE_BREAK":"line-max"`}[split]
		return `{"SYSLOG_IDENTIFIER":"k3s","MESSAGE":` + quote(message) + mark + "}\n"
	},
	"export": func(message string, split bool) string {
		mark := map[bool]string{true: "_LINE_BREAK=line-max\n"}[split]
		return "__CURSOR=s=1\nSYSLOG_IDENTIFIER=k3s\nMESSAGE=" + message + "\n" + mark + "\n"
	},
}

// journald ends an entry after LineMax bytes, and drops the spaces at its end.
func TestALineThatJournaldSplitIsWholeAgain(t *testing.T) {
	const lineMax = 48 << 10
	const step = `"trace[7] 'range keys from bolt db' {key:/registry/pods/default/web; } (duration: 1ms)"`
	steps := strings.Repeat(step+",", 1199) + step
	for shift := range len(step) + 1 { // so that the split falls at each byte of a step
		line := fmt.Sprintf(`{"level":"info","ts":"2026-03-04T10:00:02.250000Z","caller":"traceutil/trace.go:171","msg":"trace[7] range",`+
			`"detail":"{range_begin:/registry/pods/%s; range_end:; response_count:1; response_revision:7; }","duration":"1.25s",`+
			`"start":"2026-03-04T10:00:01.000000Z","end":"2026-03-04T10:00:02.250000Z","steps":[%s],"step_count":1200}`, strings.Repeat("a", shift), steps)
		want := convert(t, line+"\n", converter.Config{}).traces[0].Root
		for form, entry := range journalEntries {
			log, rest := "", line
			for ; len(rest) > lineMax; rest = rest[lineMax:] {
				log += entry(strings.TrimRight(rest[:lineMax], " "), true)
			}
			got := convert(t, log+entry(rest, false), converter.Config{})
			if len(got.traces) != 1 || len(got.problems) > 0 || !reflect.DeepEqual(got.traces[0].Root, want) {
				t.Fatalf("%s, split after %q: the spans differ from those of the whole line; problems %v", form, line[lineMax-20:lineMax], got.problems)
			}
		}
	}
}
