package converter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// wholeTraces returns the step counts of the traces that are not incomplete.
func wholeTraces(t testing.TB, log string) map[tree.SpanID]int {
	whole := map[tree.SpanID]int{}
	for id, s := range mainSpans(convert(t, log, converter.Config{}).traces) {
		if !s.Incomplete {
			whole[id] = len(s.Children)
		}
	}
	return whole
}

// damageLine cuts a line at any byte, or inserts one there. Half of the time
// that is just after a byte that opens something.
func damageLine(r *rand.Rand, line string) string {
	at := r.IntN(len(line) + 1)
	if n := strings.IndexAny(line[at:], `[{":,\`); n >= 0 && r.IntN(2) == 0 {
		at += n + 1
	}
	if r.IntN(2) == 0 {
		return line[:at]
	}
	inserts := []string{"[", "{", "]", "}", `"`, `\`, ",", ":", "x", " ", "\x00", "\n", "\n[\n", "\n{\n", "\n\"\n"}
	return line[:at] + inserts[r.IntN(len(inserts))] + line[at:]
}

// One line is part of one trace at most, whatever wraps it.
func TestADamagedLineCostsOnlyItself(t *testing.T) {
	lines := sampleLines(t)
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 5))
		text, names := wrapAtRandom(r, lines)
		rows := strings.Split(text, "\n")
		if len(rows) < len(lines) {
			continue // a document on one line, which every trace touches
		}
		want := wholeTraces(t, text)
		for range 4 {
			damaged, i := slices.Clone(rows), r.IntN(len(rows))
			damaged[i] = damageLine(r, rows[i])
			got, lost := wholeTraces(t, strings.Join(damaged, "\n")), 0
			for id, steps := range want {
				if n, ok := got[id]; !ok || n != steps {
					lost++
				}
			}
			if lost > 1 {
				t.Errorf("seed %d, %q: %d traces are lost to line %d: %.300q", seed, names, lost, i+1, damaged[i])
			}
		}
	}
}

// The line after a cut one must come out at once: a live log may add nothing for hours.
func TestEveryCutOfAnEtcdLine(t *testing.T) {
	for name, prefix := range map[string]string{"bare": "", "cri": "2026-03-04T10:00:02Z stderr F "} {
		for at := range len(etcd37) {
			var r result
			p := r.parser(converter.Config{})
			fmt.Fprint(p, prefix, etcd37[:at], "\n", prefix, etcd37, "\n")
			p.Flush(p.Offset())
			if len(r.traces) != 1 || r.traces[0].Origin.Line != 2 || p.Pending() != p.Offset() {
				t.Fatalf("%s, cut after %q: %d traces, and %d bytes are held", name, etcd37[:at], len(r.traces), p.Offset()-p.Pending())
			}
			if strings.Contains(etcd37[:at], "traceutil/trace.go:") && len(r.problems) != 1 {
				t.Fatalf("%s, cut after %q: problems %v, want one", name, etcd37[:at], r.problems)
			}
		}
	}
}

func TestOpenStateHasAWayOut(t *testing.T) {
	const cri = "2026-03-04T10:00:02Z stderr "
	row := `2026-03-04 10:00:02,"` + strings.ReplaceAll(etcd37, `"`, `""`) + `"`
	for name, log := range map[string]string{
		"a lone bracket":          "[\n" + etcd37,
		"a lone brace":            "{\n" + etcd37,
		"a piece without its end": cri + "P " + etcd37[:100] + "\n" + cri + "F " + etcd37,
		"a CSV quote":             "@timestamp,@message\n" + row[:40] + "x\n2026-03-04 10:00:02,noise\n" + row,
		"a journal field":         "__CURSOR=1\nMESSAGE\n_HOSTNAME=cp-1\n\n__CURSOR=2\nMESSAGE=" + etcd37 + "\n",
		"an array on one line":    `[{"log":"x"}x,{"log":` + quote(etcd37) + `}]`,
	} {
		var r result
		p := r.parser(converter.Config{})
		fmt.Fprintln(p, log)
		p.Flush(p.Offset())
		if len(r.traces) != 1 || r.traces[0].Root.Incomplete {
			t.Errorf("%s: %d traces and problems %v", name, len(r.traces), r.problems)
		}
	}
}

func TestNULsNameUTF16(t *testing.T) {
	for name, encode := range map[string]string{"little-endian": "%c\x00", "big-endian": "\x00%c"} {
		var log strings.Builder
		for _, c := range blockC + "\n" {
			fmt.Fprintf(&log, encode, c)
		}
		r := convert(t, log.String(), converter.Config{})
		if len(r.problems) == 0 || !strings.Contains(r.problems[0].Error(), "test.log:1: the text is full of NUL bytes, so it is likely UTF-16") {
			t.Errorf("%s: problems %v", name, r.problems)
		}
	}
}
