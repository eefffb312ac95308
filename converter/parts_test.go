package converter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

func TestAStartThatGoesBackInTimeBeginsAnotherLog(t *testing.T) {
	// Each run lasts from one second of the minute to another, and prints a line before its version.
	runs := map[string]string{
		"an apiserver": "I0304 10:00:%02[1]d.100000       1 options.go:263] external host was not specified, using 127.0.0.1\n" +
			"I0304 10:00:%02[1]d.200000       1 server.go:150] Version: v1.34.3\n" +
			"I0304 10:00:%02[2]d.300000       1 controller.go:667] quota admission added evaluator for: endpoints\n",
		"etcd": `{"level":"info","ts":"2026-03-04T10:00:%02[1]d.1Z","caller":"embed/etcd.go:138","msg":"configuring peer listeners"}` + "\n" +
			`{"level":"info","ts":"2026-03-04T10:00:%02[1]d.2Z","caller":"embed/etcd.go:323","msg":"starting an etcd server","etcd-version":"3.6.4"}` + "\n" +
			`{"level":"info","ts":"2026-03-04T10:00:%02[2]d.3Z","caller":"mvcc/hash.go:157","msg":"storing new hash"}` + "\n",
		"capnslog": "2026-03-04 10:00:%02[1]d.100000 I | pkg/flags: recognized and used environment variable ETCD_NAME=a\n" +
			"2026-03-04 10:00:%02[1]d.200000 I | etcdmain: etcd Version: 3.4.16\n" +
			"2026-03-04 10:00:%02[2]d.300000 I | mvcc: store.index: compact 9\n",
	}
	for program, format := range runs {
		run := func(from, to int) string { return fmt.Sprintf(format, from, to) }
		newestFirst := slices.Collect(strings.Lines(run(0, 10) + run(20, 30) + run(40, 50)))
		slices.Reverse(newestFirst)
		for name, c := range map[string]struct{ log, want string }{
			"a restart":                  {run(0, 10) + run(20, 30), "a a"},
			"two nodes":                  {run(0, 30) + run(3, 30), "a a:from line 5"},
			"the later node first":       {run(3, 30) + run(0, 30), "a a:from line 5"},
			"a restart on the second":    {run(0, 50) + run(3, 10) + run(20, 50), "a a:from line 5 a:from line 5"},
			"one log twice":              {run(0, 30) + run(0, 30), "a a"},
			"restarts, the newest first": {strings.Join(newestFirst, ""), "a a a"},
		} {
			for _, size := range []int{len(c.log), 7} {
				var logs []string
				cfg := failureConfig("kube-apiserver")
				cfg.File, cfg.Extent = "a", true
				p := converter.NewParser(cfg, func(trace *tree.Trace) {
					if trace.Coverage == nil {
						logs = append(logs, trace.Origin.Log)
					}
				})
				for piece := range slices.Chunk([]byte(c.log), size) {
					_, _ = p.Write(piece)
				}
				if err := p.Close(); err != nil || strings.Join(logs, " ") != c.want {
					t.Errorf("%s, %s, in writes of %d bytes: the starts are in %q, want %s (%v)", program, name, size, logs, c.want, err)
				}
			}
		}
	}
}
