package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// againstRelease compares this build with the last release on dense logs, and its report with its convert.
func (b *bench) againstRelease() error {
	for _, c := range []struct {
		title     string
		apiserver bool
	}{{"dense etcd", false}, {"dense, both programs", true}} {
		w, err := b.generate(c.title, shape{bytes: 200 * mb, apiserver: c.apiserver})
		if err != nil {
			return err
		}
		took, err := b.race(b.convertWith(b.release, "the last release", w.paths...), b.convert("log2span", w.paths...), b.report("log2span report", w.paths...))
		if err != nil {
			return err
		}
		b.atMost(c.title+": time against the last release", ratio(took[1], took[0]), 1)
		b.note(c.title+": CPU against the last release", cpuRatio(took[1], took[0]))
		b.atMost(c.title+": report's time against convert's", ratio(took[2], took[1]), 1.3)
		b.note(c.title+": report's CPU against convert's", cpuRatio(took[2], took[1]))
	}
	return nil
}

// manyPods compares reports on the logs of few pods and of ten times as many, which all run at once.
func (b *bench) manyPods() error {
	const few = 300
	var reports []contender
	for _, pods := range []int{few, 10 * few} {
		folder := filepath.Join(b.dir, fmt.Sprint("pods-", pods))
		for pod := range pods {
			if err := writePod(folder, pod); err != nil {
				return err
			}
		}
		reports = append(reports, b.report(fmt.Sprintf("log2span report, %d pods", pods), folder))
	}
	fmt.Println("\nmany pods")
	took, err := b.race(reports...)
	if err == nil {
		b.atMost("report: CPU for ten times the pods", cpuRatio(took[1], took[0]), 15)
	}
	return err
}

// writePod writes the log of one of a node's two pods, which has a slow read every 30 s.
func writePod(folder string, pod int) error {
	const (
		requests = 20
		block    = `%[1]s stderr F I%[2]s 1 trace.go:236] Trace[%[3]d]: "Get" url:/api/v1/namespaces/shop/pods/web-%[3]d (%[4]s) (total time: 600ms):` + "\n" +
			`%[1]s stderr F Trace[%[3]d]: [600ms] [600ms] END` + "\n"
		trace = `%[1]s stderr F {"level":"info","ts":"%[1]s","caller":"traceutil/trace.go:171","msg":"trace[%[2]d] range",` +
			`"detail":"{range_begin:/registry/pods/shop/web-%[2]d; range_end:; response_count:1; }","duration":"598ms","start":"%[3]s"}` + "\n"
	)
	node, program := pod/2, []string{"kube-apiserver", "etcd"}[pod%2]
	var log strings.Builder
	for i := range requests {
		start := recordingStart.Add(time.Duration(i)*30*time.Second + time.Duration(node)*13*time.Millisecond)
		end, number := start.Add(600*time.Millisecond), node*requests+i
		if program == "etcd" {
			fmt.Fprintf(&log, trace, end.Format(time.RFC3339Nano), number, start.Add(time.Millisecond).Format(time.RFC3339Nano))
		} else {
			fmt.Fprintf(&log, block, end.Format(time.RFC3339Nano), end.Format("0102 15:04:05.000000"), number, start.Format("02-Jan-2006 15:04:05.000"))
		}
	}
	folder = filepath.Join(folder, "pods", fmt.Sprintf("kube-system_%s-n%d_%x", program, node, pod), program)
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "0.log"), []byte(log.String()), 0o600)
}

func cpuRatio(a, b cost) float64 { return a.cpu.Seconds() / b.cpu.Seconds() }
