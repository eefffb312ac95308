package converter_test

import (
	"bytes"
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

var seeds = flag.Uint64("seeds", 150, "how many random cases each property test tries")

var (
	klogTime = regexp.MustCompile(`^[IWEF](\d{4} [\d:.]{15})`)
	zapTime  = regexp.MustCompile(`"ts":"([^"]+)"`)
)

// sampleLines returns part of an apiserver's sample and of an etcd's, with
// the times at which their lines were written, seen from a zone east of UTC.
func sampleLines(t testing.TB) []logLine {
	var lines []logLine
	var at time.Time
	for _, file := range []string{"apiserver-2026-04-28.log", "etcd-2026-05-12.log"} {
		all := strings.Split(strings.TrimSpace(string(readFile(t, "../testdata/samples/"+file))), "\n")
		first := slices.IndexFunc(all, func(s string) bool { return strings.Contains(s, "race[") })
		all = all[first-3:]
		for i, text := range all {
			if m := klogTime.FindStringSubmatch(text); m != nil {
				at, _ = time.Parse("20060102 15:04:05.000000", "2026"+m[1])
				if i > 80 {
					break
				}
			} else if m := zapTime.FindStringSubmatch(text); m != nil {
				at, _ = time.Parse(time.RFC3339Nano, m[1])
			}
			lines = append(lines, logLine{text, at.In(time.FixedZone("", 2*3600))})
		}
	}
	return lines
}

func pick[T any](r *rand.Rand, from map[string]T, names *[]string) T {
	name := slices.Sorted(maps.Keys(from))[r.IntN(len(from))]
	*names = append(*names, name)
	return from[name]
}

// wrapAtRandom puts lines through a stack of envelopes, and names them from the inside out.
func wrapAtRandom(r *rand.Rand, lines []logLine) (text string, names []string) {
	reversed := r.IntN(4) == 0
	if reversed {
		lines, names = slices.Clone(lines), append(names, "newest first")
		slices.Reverse(lines)
	}
	if !reversed && r.IntN(2) == 0 {
		lines = pick(r, runtimes, &names)(r, lines)
	}
	for range r.IntN(4) {
		lines = pick(r, lineWrappers, &names)(r, lines)
	}
	if r.IntN(3) == 0 {
		isSplit := len(names) > 0 && runtimes[names[0]] != nil
		// Nothing tells the end of a piece from the next cell of a table with no known header.
		if w := pick(r, fileWrappers, &names); !isSplit || names[len(names)-1] != "csv unnamed" {
			lines = w(r, lines)
		}
	} else if len(names) <= 1 && !slices.Contains(names, "cri") && !slices.Contains(names, "stern") {
		lines, names = terminal(r, lines), append(names, "terminal")
	}
	return joinLines(lines), names
}

func TestEnvelopesChangeNothing(t *testing.T) {
	lines := sampleLines(t)
	want := describe(convert(t, joinLines(lines), converter.Config{}).traces)
	if len(want) < 30 {
		t.Fatalf("the bare log has only %d traces", len(want))
	}
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		text, names := wrapAtRandom(r, lines)
		got := convert(t, pick(r, encodings, &names)(text), converter.Config{})
		if diff := difference(describe(got.traces), want); diff != "" || len(got.problems) > 0 {
			t.Errorf("seed %d, %q: problems %v\n%s", seed, names, got.problems[:min(2, len(got.problems))], diff)
		}
	}
}

// Noise is searched, not read. The same traces must come out however much of it
// lies before them, and wherever the writes are cut.
func TestNoiseAndWritesChangeNothing(t *testing.T) {
	lines := sampleLines(t)
	want := describe(convert(t, joinLines(lines), converter.Config{}).traces)
	noise := logLine{"I0428 06:52:44.964697       1 handler.go:275] Adding GroupVersion  v1 to ResourceManager", lines[0].at}
	for seed := range *seeds / 5 {
		r := rand.New(rand.NewPCG(seed, 2))
		much := slices.Repeat([]logLine{noise}, 1000+r.IntN(2000))
		text, names := wrapAtRandom(r, slices.Concat(much, lines, much))
		log := []byte(text)
		whole := convert(t, log, converter.Config{})
		if diff := difference(describe(whole.traces), want); diff != "" || len(whole.problems) > 0 {
			t.Errorf("seed %d, %q after noise: problems %v\n%s", seed, names, whole.problems[:min(2, len(whole.problems))], diff)
		}
		if slices.Contains(names, "terminal") {
			continue // the width is found from a good many lines at once
		}
		var pieces result
		p := pieces.parser(converter.Config{})
		for rest := log; len(rest) > 0; {
			n := min(len(rest), 1+r.IntN(1<<r.IntN(17)))
			_, _ = p.Write(rest[:n])
			rest = rest[n:]
		}
		if err := p.Close(); err != nil || p.Offset() != int64(len(log)) || p.Pending() != p.Offset() {
			t.Errorf("seed %d: error %v, offset %d and pending %d of %d", seed, err, p.Offset(), p.Pending(), len(log))
		}
		if diff := difference(describe(pieces.traces), want); diff != "" {
			t.Errorf("seed %d, %q in pieces:\n%s", seed, names, diff)
		}
	}
}

func mainSpans(traces []*tree.Trace) map[tree.SpanID]*tree.Span {
	spans := map[tree.SpanID]*tree.Span{}
	for _, t := range traces {
		if main := t.Main(); main.Kind == tree.KindTrace {
			spans[main.ID] = main
		}
	}
	return spans
}

func TestCutLogKeepsWhatCameBefore(t *testing.T) {
	lines := sampleLines(t)
	complete := mainSpans(convert(t, joinLines(lines), converter.Config{}).traces)
	for seed := range *seeds {
		// The same random choices wrap the first lines as they wrap all.
		r := rand.New(rand.NewPCG(seed, 3))
		keep := 1 + r.IntN(len(lines)-1)
		var names []string
		wrappers := []wrapper{pick(r, lineWrappers, &names), pick(r, fileWrappers, &names)}[:r.IntN(3)]
		wrap := func(lines []logLine) string {
			r := rand.New(rand.NewPCG(seed, 4))
			for _, w := range wrappers {
				lines = w(r, lines)
			}
			return joinLines(lines)
		}
		// The cut falls after the kept lines, and before the end of the next.
		before, after := wrap(lines[:keep]), wrap(lines[:keep+1])
		from := 0
		for from < len(before) && before[from] == after[from] {
			from++
		}
		log := []byte(after[:from+r.IntN(len(after)-len(before))])
		got := convert(t, log, converter.Config{})
		spans := mainSpans(got.traces)
		for id, want := range mainSpans(convert(t, joinLines(lines[:keep]), converter.Config{}).traces) {
			if s := spans[id]; !want.Incomplete && (s == nil || s.Start != want.Start || s.End != want.End || len(s.Children) != len(want.Children)) {
				t.Errorf("seed %d, %q: trace %s before the cut is %+v", seed, names[:len(wrappers)], want.Number, s)
			}
		}
		for id, s := range spans {
			if want := complete[id]; want == nil || (!s.Incomplete && s.End != want.End) {
				t.Errorf("seed %d, %q: the cut made up %+v", seed, names[:len(wrappers)], s)
			}
		}
		// A cut at the end of a line, or after the last trace's last word, leaves no sign.
		last := log[bytes.LastIndexByte(log, '\n')+1:]
		if len(bytes.TrimSpace(last)) > 0 && !bytes.Contains(last, []byte("END")) && len(got.problems) == 0 && len(spans) == len(mainSpans(convert(t, before, converter.Config{}).traces)) {
			t.Errorf("seed %d, %q: no warning for a cut after %q", seed, names[:len(wrappers)], last[max(0, len(last)-60):])
		}
	}
}
