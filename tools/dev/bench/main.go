// Command bench measures log2span against grep, ripgrep, gzip, tar, jq, DuckDB and
// the Collector, and prints the ratios. It needs Linux, GNU time
// and taskset. docs/performance.md has the method and the figures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A bench is the state of one run.
type bench struct {
	binary, peer string
	release      string
	dir, bundles string
	runs         int
	scale        float64
	keep         bool

	generator *generator
	receiver  *receiver
	files     int
	spans     int64   // that the last conversion delivered
	peak      float64 // the most memory that log2span has taken in the group at hand
	verdicts  []string
}

func main() {
	var b bench
	flag.StringVar(&b.binary, "binary", "bin/log2span", "the program to measure")
	flag.StringVar(&b.release, "release", "bin/log2span-released", "the program of the last release")
	flag.StringVar(&b.peer, "collector", "bin/otelcol-log2span", "a Collector with the file_log receiver")
	flag.StringVar(&b.bundles, "bundles", "../shared/corpus/bundles", "a folder of support bundles, as tar archives")
	flag.IntVar(&b.runs, "runs", 5, "runs of each program; the median counts")
	flag.Float64Var(&b.scale, "scale", 1, "a factor for the size of every log")
	flag.BoolVar(&b.keep, "keep", false, "keep the generated logs")
	only := flag.String("only", "sparse,dense,flood,release,audit,top,bundles,cluster,search,growth,pods,hostile", "the groups to run; also training, which make pgo runs")
	flag.Parse()
	if err := b.run(strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(groups []string) (err error) {
	if b.generator, err = newGenerator("testdata"); err != nil {
		return err
	}
	if b.receiver, err = startReceiver(); err != nil {
		return err
	}
	defer b.receiver.server.Stop()
	if b.dir, err = os.MkdirTemp("", "log2span-bench"); err != nil {
		return err
	}
	if b.keep {
		fmt.Println("the logs are in", b.dir)
	} else {
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	ordinaryPeak := 0.0
	for _, group := range []struct {
		name string
		run  func() error
		// ordinary is false where memory has a target of its own, or includes a profiler's.
		ordinary bool
	}{
		{"sparse", b.sparse, true},
		{"dense", b.dense, true},
		{"release", b.againstRelease, true},
		{"flood", b.flood, true},
		{"audit", b.audit, true},
		{"top", b.top, true},
		{"cluster", b.fromCluster, false},
		{"bundles", b.reportOnBundles, true},
		{"search", b.markerSearch, true},
		{"growth", b.growth, true},
		{"pods", b.manyPods, false},
		{"hostile", b.hostile, false},
		{"training", b.training, false},
	} {
		if !slices.Contains(groups, group.name) {
			continue
		}
		b.peak = 0
		if err := errors.Join(group.run(), b.clean()); err != nil {
			return err
		}
		if group.ordinary {
			ordinaryPeak = max(ordinaryPeak, b.peak)
		}
	}
	if ordinaryPeak > 0 {
		b.atMost("any ordinary log: peak MB", ordinaryPeak, 100)
	}
	fmt.Printf("\n%s\n", strings.Join(b.verdicts, "\n"))
	return nil
}

// clean removes the logs generated so far.
func (b *bench) clean() (err error) {
	if !b.keep {
		paths, _ := filepath.Glob(filepath.Join(b.dir, "*.log*"))
		for _, path := range paths {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (b *bench) atMost(what string, got, target float64) {
	b.judge(what, got, "at most", target, got <= target)
}

func (b *bench) atLeast(what string, got, target float64) {
	b.judge(what, got, "at least", target, got >= target)
}

// note records a ratio that has no target.
func (b *bench) note(what string, got float64) {
	b.verdicts = append(b.verdicts, fmt.Sprintf("%-72s %7.2f", what, got))
}

func (b *bench) judge(what string, got float64, bound string, target float64, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	b.verdicts = append(b.verdicts, fmt.Sprintf("%-72s %7.2f  %-6s (%s %g)", what, got, verdict, bound, target))
}
