package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// hostile times the inputs that are made to exhaust a parser.
func (b *bench) hostile() error {
	const head = `I0304 10:00:02.000460 1 trace.go:236] Trace[%d]: "Get" url:/api/v1/nodes/n (04-Mar-2026 10:00:01.100) (total time: 900ms):` + "\n"
	const zap = `{"level":"info","ts":"2026-03-04T10:00:01.999100Z","caller":"a.go:1","msg":`
	const etcdLines = zap + `"apply request took too long","took":"897ms","prefix":"read-only range ","request":"key:\"/registry/minions/n\" limit:%[1]d"}` + "\n" +
		zap + `"trace[%[1]d] range","detail":"{range_begin:/registry/minions/n; range_end:; response_count:1; }","duration":"898ms","start":"2026-03-04T10:00:01.101100Z"}` + "\n" +
		zap + `"request stats","start time":"2026-03-04T10:00:01.101070Z","time spent":"898.1ms","remote":"%[1]d","response type":"/etcdserverpb.KV/Range"}` + "\n"
	repeat := func(first, text string, times int) func(*bufio.Writer) {
		return func(w *bufio.Writer) {
			fmt.Fprint(w, first)
			for range int(float64(times) * b.scale) {
				fmt.Fprint(w, text)
			}
		}
	}
	for _, c := range []struct {
		title   string
		seconds float64
		write   func(*bufio.Writer)
	}{
		{"a 1 GB line", 10, repeat("", strings.Repeat("Trace[1]: ", 100), mb)},
		{"a 1 GB line of JSON records", 10, repeat("[", `{"message":"`+strings.Repeat("x", 985)+`"},`, mb)},
		{"100,000 levels of nesting", 10, repeat(fmt.Sprintf(head, 1), `Trace[1]: ["Create etcd3" 860ms (10:00:01.140)`+"\n", 100_000)},
		{"a million blocks that never end", 10, func(w *bufio.Writer) {
			for i := range int(mb * b.scale) {
				fmt.Fprintf(w, head, i)
			}
		}},
		{"100,000 requests for one key at one instant", 5, func(w *bufio.Writer) {
			for i := range int(100_000 * b.scale) {
				fmt.Fprintf(w, head+"Trace[%[1]d]: [900ms] [900ms] END\n"+etcdLines, i)
			}
		}},
	} {
		path := filepath.Join(b.dir, "hostile.log")
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		w := bufio.NewWriter(f)
		c.write(w)
		if err := errors.Join(w.Flush(), f.Close()); err != nil {
			return err
		}
		fmt.Printf("\n%s\n", c.title)
		took, err := b.race(b.convert("log2span", path))
		if err != nil {
			return err
		}
		b.atMost(c.title+": seconds", took[0].wall.Seconds(), c.seconds)
		b.atMost(c.title+": MB", took[0].rss, 200)
	}
	return nil
}
