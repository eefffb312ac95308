package converter_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/log2span/log2span/converter"
)

// Each damaged input is followed by a sound block, which must come through.
func TestDamageIsNamedAndTheRestConverted(t *testing.T) {
	lines := strings.SplitAfter(strings.ReplaceAll(blockC, "[42]", "[5]")+"\n", "\n")
	const step = `Trace[5]: ---"a" 1ms (10:00:01.131)` + "\n"
	for name, c := range map[string]struct {
		log, problem string
		incomplete   int
	}{
		"no END":           {lines[0] + lines[1], "test.log:1: Trace[5] is cut off before its END line", 1},
		"no first line":    {"noise\n" + lines[1] + lines[5], "test.log:2: Trace[5] was skipped: its first line, which has the date, is not in the log", 0},
		"half a first":     {lines[0][:58] + "\n" + lines[5], "test.log:1: Trace[5] was skipped: its first line is cut short", 0},
		"half a step":      {lines[0] + lines[1][:30] + "\n" + lines[5], "test.log:1: Trace[5] has a line that is cut short", 1},
		"half a JSON line": {etcd37[:200] + "\n", "test.log:1: an etcd line was skipped: it is cut short or its JSON is broken", 0},
		"broken JSON":      {strings.Replace(etcd37, `","start"`, `" "start"`, 1) + "\n", "test.log:1: an etcd line was skipped", 0},
		"a bad duration":   {strings.Replace(etcd37, `"250ms"`, `"soon"`, 1) + "\n", `test.log:1: an etcd trace was skipped: its "duration" is missing or not valid`, 0},
		"a bad step":       {strings.Replace(etcd37, `45ms`, `?`, 1) + "\n", "test.log:1: an etcd trace has a step that cannot be read", 1},
		"a long line":      {"\n" + strings.Repeat("x", 9<<20) + "\n", "test.log:2: a line was skipped: it is over the limit of 8 MiB", 0},
		"a long record":    {`{"a":"` + strings.Repeat("x", 9<<20) + "\n", "test.log:1: the rest of a JSON document was skipped: one record is over the limit", 0},
		"long in pieces": {
			strings.Repeat("2026-03-04T10:00:01Z stdout P "+strings.Repeat("x", 1<<20)+"\n", 9) + "2026-03-04T10:00:01Z stdout F x\n",
			"test.log:1: a line was skipped: its pieces are over the limit", 0,
		},
		"a long block":  {lines[0] + strings.Repeat(step, 21_000) + lines[5], "test.log:1: Trace[5] was skipped: it is over the limit of 20000 lines", 0},
		"deep nesting":  {lines[0] + strings.Repeat(lines[2], 65) + lines[5], "test.log:1: Trace[5] was skipped: it nests deeper than the limit of 64", 0},
		"deep JSON":     {strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "\n", "test.log:1: the rest of a JSON document was skipped: it nests deeper", 0},
		"deep wrapping": {strings.Repeat("> ", 40) + lines[5], "test.log:1: a line was skipped: it is inside more than the limit of 32", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := convert(t, c.log+blockC+"\n", converter.Config{})
			if len(r.problems) != 1 || !strings.HasPrefix(r.problems[0].Error(), c.problem) || r.problems[0].Notice {
				t.Errorf("problems %v, want only %q", r.problems, c.problem)
			}
			incomplete, sound := 0, 0
			for _, trace := range r.traces {
				if trace.Root.Incomplete {
					incomplete++
				} else if trace.Root.Number == "42" && len(trace.Root.Children) == 3 && trace.Origin.Line == strings.Count(c.log, "\n")+1 {
					sound++
				}
			}
			if incomplete != c.incomplete || sound != 1 || len(r.traces) != incomplete+sound {
				t.Errorf("%d traces: %d incomplete and %d sound", len(r.traces), incomplete, sound)
			}
		})
	}
}

func TestGluedLinesAndHoles(t *testing.T) {
	r := convert(t, strings.Repeat("\x00", 9<<20)+etcd37[:150]+etcd37+"\n", converter.Config{})
	if len(r.traces) != 1 || len(r.problems) != 1 {
		t.Errorf("%d traces and problems %v, want one of each", len(r.traces), r.problems)
	}
}

func TestDocumentLongerThanALine(t *testing.T) {
	noise := strings.Repeat(`["1772618402000000000","`+strings.Repeat("x", 1000)+`"],`, 9000)
	trace := one(t, `{"data":[{"stream":{"pod":"p"},"values":[`+noise+`["1772618402000000000",`+quote(etcd37)+`]]}]}`)
	if trace.Source.Pod != "p" {
		t.Errorf("the label before the records was lost: %+v", trace.Source)
	}
}

func TestBlocksThatNeverEndAreLetGo(t *testing.T) {
	var r result
	p := r.parser(converter.Config{})
	const blocks = 5000
	for i := range blocks {
		fmt.Fprintf(p, "Trace[%d]: \"Get\" (04-Mar-2026 10:00:01.000) (total time: 900ms):\n", i)
	}
	if held := blocks - len(r.traces); held > 1024 {
		t.Errorf("%d blocks are held", held)
	}
	_ = p.Close()
	if len(r.traces) != blocks || len(r.problems) != blocks {
		t.Errorf("%d traces and %d problems", len(r.traces), len(r.problems))
	}
}

func TestReadErrorKeepsWhatWasRead(t *testing.T) {
	failing := func() io.Reader {
		return io.MultiReader(strings.NewReader(strings.Repeat("noise\n", 200_000)+blockC+"\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	var r result
	p := r.parser(converter.Config{})
	_, err := p.ReadFrom(failing())
	_ = p.Close()
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(r.traces) != 1 || r.traces[0].Origin.Line != 200_001 {
		t.Errorf("ReadFrom: error %v and %d traces", err, len(r.traces))
	}
	var got []string
	for trace, err := range converter.Read(failing(), converter.Config{}) {
		got = append(got, fmt.Sprint(trace != nil, err))
	}
	if want := "[true <nil> false unexpected EOF]"; fmt.Sprint(got) != want {
		t.Errorf("Read gave %v, want %v", got, want)
	}
}

func TestWrappedEOFIsAFailure(t *testing.T) {
	var last error
	for _, err := range converter.Read(iotest.ErrReader(fmt.Errorf("the connection broke: %w", io.EOF)), converter.Config{}) {
		last = err
	}
	if !errors.Is(last, io.EOF) {
		t.Errorf("Read gave the error %v", last)
	}
}
