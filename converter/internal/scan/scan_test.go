package scan_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format/audit"
	"github.com/log2span/log2span/converter/internal/format/etcd"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/format/httplog"
	"github.com/log2span/log2span/converter/internal/format/kine"
	"github.com/log2span/log2span/converter/internal/format/klog"
	"github.com/log2span/log2span/converter/internal/scan"
)

var markers = slices.Concat(httplog.Format.Markers, failure.Format.Markers, klog.Format.Markers,
	etcd.Format.Markers, kine.Format.Markers, audit.Format.Markers, envelope.Markers)

type search struct {
	name  string
	index func([]byte) int
}

var searches = []search{
	{"fastest", scan.New(markers...).IndexBytes},
	{"no-avx512", scan.Narrow(markers...).IndexBytes},
	{"portable", scan.Portable(markers...).IndexBytes},
}

var errorHeader = regexp.MustCompile(`[EF][01]\d[0-3]\d [012]\d:`)

// samples are the markers, and some headers of errors.
var samples = slices.Concat(markers, []string{"E0304 10:", "F1231 23:", "E1019 09:"})

func indexEach(text []byte) int {
	first := append(errorHeader.FindIndex(text), -1)[0]
	for _, m := range markers {
		if i := bytes.Index(text, []byte(m)); i >= 0 && (first < 0 || i < first) {
			first = i
		}
	}
	return first
}

func TestIndexAgreesWithBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	found := 0
	for range 10_000 {
		// Markers with one bit changed are the hardest noise.
		var text []byte
		for n := r.IntN(300); len(text) < n; {
			m := []byte(samples[r.IntN(len(samples))])
			if r.IntN(40) > 0 {
				m[r.IntN(len(m))] ^= 1 << r.IntN(8)
			}
			text = append(text, m[r.IntN(2):]...)
		}
		want := indexEach(text)
		for _, s := range searches {
			if got := s.index(text); got != want {
				t.Fatalf("%s in %q: got %d, want %d", s.name, text, got, want)
			}
		}
		if want >= 0 {
			found++
		}
	}
	if found < 500 || found > 9500 {
		t.Errorf("%d of the texts had a marker, so one outcome is hardly tested", found)
	}
}

func TestEveryMarkerAtEveryOffset(t *testing.T) {
	for _, m := range samples {
		for _, filler := range []string{"\x00", "\xe9"} {
			for at := range 140 {
				for _, after := range []int{0, 1, 70} {
					text := []byte(strings.Repeat(filler, at) + m + strings.Repeat(filler, after))
					for _, s := range searches {
						if got := s.index(text); got != at {
							t.Fatalf("%s in %q: got %d, want %d", s.name, text, got, at)
						}
						if got := s.index(text[:at+len(m)-1]); got != -1 {
							t.Fatalf("%s in %q, cut inside the marker: got %d", s.name, text, got)
						}
					}
				}
			}
		}
	}
}

// noise returns the lines of both sample logs that hold no marker, to 256 KiB:
// the size of the chunks that are searched.
func noise(tb testing.TB) []byte {
	tb.Helper()
	var lines [][]byte
	for _, name := range []string{"apiserver-2026-04-28.log", "etcd-2026-09-14.log"} {
		log, err := os.ReadFile("../../../testdata/samples/" + name)
		if err != nil {
			tb.Fatal(err)
		}
		lines = slices.AppendSeq(lines, bytes.Lines(log))
	}
	lines = slices.DeleteFunc(lines, func(line []byte) bool { return indexEach(line) >= 0 })
	var text []byte
	for r := rand.New(rand.NewPCG(1, 2)); len(text) < 256<<10; {
		text = append(text, lines[r.IntN(len(lines))]...)
	}
	return text
}

func BenchmarkIndex(b *testing.B) {
	text := noise(b)
	var quoted []string
	for _, m := range markers {
		quoted = append(quoted, regexp.QuoteMeta(m))
	}
	pattern := regexp.MustCompile(strings.Join(quoted, "|"))
	byRegexp := func(text []byte) int { return append(pattern.FindIndex(text), -1)[0] }
	// With one marker to a bucket, the byte loop runs at its best.
	others := []search{{"byte-loop", scan.ByteLoop(markers[:8]...)}, {"bytes", indexEach}, {"regexp", byRegexp}}
	for _, s := range slices.Concat(searches, others) {
		b.Run(s.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if s.index(text) >= 0 {
					b.Fatal("the noise has a marker")
				}
			}
		})
	}
}
