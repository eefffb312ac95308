package scan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

var testMarkers = []string{
	"Trace[", "trace.go:", "trace[", "step_count", "too long", "request stats", "failed to apply", "fdatasync",
	"sync duration of", "send out heartbeat", "finished scheduled", "finished defrag", "new election", "stderr P ",
}

func indexEach(text string) int {
	first := -1
	for _, m := range testMarkers {
		if i := strings.Index(text, m); i >= 0 && (first < 0 || i < first) {
			first = i
		}
	}
	return first
}

// withEachWidth runs f with each search that this processor has.
func withEachWidth(f func(name string)) {
	defer func(widest int) { lanes = widest }(lanes)
	for ; lanes >= 0; lanes -= 32 {
		f(fmt.Sprint(max(1, lanes), " at once"))
	}
}

func TestIndexAgreesWithStrings(t *testing.T) {
	withEachWidth(func(name string) { t.Run(name, testIndex) })
}

func testIndex(t *testing.T) {
	s, r := New(testMarkers...), rand.New(rand.NewPCG(1, 2))
	found := 0
	for range 20_000 {
		// Pieces of markers are the hardest noise, and high bytes share their nibbles.
		var b strings.Builder
		for n := r.IntN(200); b.Len() < n; {
			m := []byte(testMarkers[r.IntN(len(testMarkers))])
			if r.IntN(40) > 0 {
				m[r.IntN(len(m))] ^= 1 << r.IntN(8)
			}
			b.Write(m[r.IntN(2):])
		}
		text, want := b.String(), indexEach(b.String())
		if got := s.Index(text); got != want {
			t.Fatalf("%q: got %d, want %d", text, got, want)
		}
		if want >= 0 {
			found++
		}
	}
	if found < 1000 || found > 19_000 {
		t.Errorf("%d of the texts had a marker, so one outcome is hardly tested", found)
	}
}

func BenchmarkIndex(b *testing.B) {
	log, err := os.ReadFile("../../../testdata/samples/apiserver-2026-04-28.log")
	if err != nil {
		b.Fatal(err)
	}
	noise := string(log[:strings.Index(string(log), "trace.go:")])
	s := New(testMarkers...)
	pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(strings.Join(testMarkers, "\n")), "\n", "|"))
	run := func(name string, missing func() bool) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(noise)))
			for b.Loop() {
				if !missing() {
					b.Fatal("the noise has a marker")
				}
			}
		})
	}
	withEachWidth(func(name string) { run(name, func() bool { return s.Index(noise) < 0 }) })
	run("strings", func() bool { return indexEach(noise) < 0 })
	run("regexp", func() bool { return !pattern.MatchString(noise) })
}
