//go:build integration

package test

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// manyTraces returns an apiserver log of n requests, each for an object of its own.
func manyTraces(n int) io.Reader {
	r, w := io.Pipe()
	go func() {
		log := bufio.NewWriterSize(w, 1<<16)
		writeTraces(log, n)
		w.CloseWithError(log.Flush())
	}()
	return r
}

func writeTraces(log io.Writer, n int) {
	random := rand.New(rand.NewPCG(1, 2))
	end := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	for i := range n {
		end = end.Add(time.Duration(random.ExpFloat64()*200+1) * time.Millisecond)
		if random.IntN(2000) == 0 {
			end = end.Add(5 * time.Minute)
		}
		ms := 500 + int(random.ExpFloat64()*700)
		start := end.Add(-time.Duration(ms) * time.Millisecond)
		step := []string{"About to write a response", "About to write a response", "Writing http response done"}[random.IntN(3)]
		fmt.Fprintf(log, "I%s       1 trace.go:236] Trace[%d]: \"Get\" accept:application/json,audit-id:%08x-0000-4000-8000-%012x,client:10.0.0.1,"+
			"protocol:HTTP/2.0,resource:pods,scope:resource,url:/api/v1/namespaces/team-%d/pods/web-%x,user-agent:client-%d/v1.0,verb:GET (%s) (total time: %dms):\n",
			end.Format("0102 15:04:05.000000"), i, random.Uint32(), i, random.IntN(200), random.Uint64(), random.IntN(40), start.Format("02-Jan-2006 15:04:05.000"), ms)
		fmt.Fprintf(log, "Trace[%d]: ---%q %dms (%s)\n", i, step, ms-1, end.Add(-time.Millisecond).Format("15:04:05.000"))
		fmt.Fprintf(log, "Trace[%d]: [%dms] [%[2]dms] END\n", i, ms)
	}
}

// BenchmarkPage times a page of 100,000 requests: from navigation to its second frame, and then
// the slowest of its filters, from the click or the key to the frame after.
func BenchmarkPage(b *testing.B) {
	path := makePage(b, manyTraces(100_000), "-")
	tab := newChromium(b)
	for b.Loop() {
		tab.open(path)
	}
	tab.wantText("#count", "100,000 requests")
	tab.evaluate(`for (const type of ['pointerup', 'input']) {
		addEventListener(type, (e) => requestAnimationFrame(() => setTimeout(() => { window.took = performance.now() - e.timeStamp })), true)
	}`)
	slowest := 0.0 // of the medians of five
	for name, filter := range map[string]func(){
		"a cause":     func() { tab.click("#legend button") },
		"a lane":      func() { tab.click(".lane-label") },
		"a client":    func() { tab.click("#by-client button") },
		"a selection": func() { tab.drag("#plot", 0.2, 0.8) },
		"a rare word": func() { tab.search("team-17/") },
		"any word":    func() { tab.search("pods") },
	} {
		var took []float64
		for range 5 {
			filter()
			tab.settle()
			took = append(took, eval[float64](tab.browser, "window.took"))
			tab.click("#reset")
		}
		b.Logf("%s: %.0f ms", name, took)
		slices.Sort(took)
		slowest = max(slowest, took[2])
	}
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size())/1e6, "MB")
	b.ReportMetric(slowest, "ms/filter")
	if *screenshots != "" {
		tab.resize(1280, 1400)
		tab.screenshot(filepath.Join(*screenshots, "many.png"))
	}
}
