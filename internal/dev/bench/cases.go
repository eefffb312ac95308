package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

const mb = 1_000_000

// generate writes a log of that shape, scaled, and says what it is.
func (b *bench) generate(title string, s shape) (workload, error) {
	s.bytes = int64(float64(s.bytes) * b.scale)
	b.files++
	w, err := b.generator.write(filepath.Join(b.dir, fmt.Sprint(b.files)), s)
	fmt.Printf("\n%s: %d MB, %d lines\n", title, w.bytes/mb, w.lines)
	return w, err
}

// gzipped compresses the files of w, and keeps them.
func gzipped(w workload) (paths []string, err error) {
	for _, path := range w.paths {
		paths = append(paths, path+".gz")
	}
	return paths, exec.Command("gzip", append([]string{"-k"}, w.paths...)...).Run()
}

func (b *bench) sparse() error {
	for _, c := range []struct {
		title string
		shape shape
	}{
		{"sparse", shape{}},
		{"sparse, CRI", shape{cri: true}},
		{"sparse, both programs in one file", shape{oneFile: true}},
	} {
		c.shape.bytes, c.shape.noise, c.shape.apiserver = 1000*mb, 99, true
		w, err := b.generate(c.title, c.shape)
		if err != nil {
			return err
		}
		// grep is many times faster with one pattern, so it also gets the one
		// that both markers end in.
		took, err := b.race(b.convert("log2span", w.paths...),
			b.command(`grep -c -e 'Trace\[' -e 'trace\['`, slices.Concat([]string{"grep", "-c", "-e", `Trace\[`, "-e", `trace\[`}, w.paths)...),
			b.command(`grep -c 'race\['`, slices.Concat([]string{"grep", "-c", `race\[`}, w.paths)...))
		if err != nil {
			return err
		}
		b.atMost(c.title+": time against grep, both markers", ratio(took[0], took[1]), 3)
		b.atMost(c.title+": time against grep, one literal", ratio(took[0], took[2]), 3)
		b.peak = max(b.peak, took[0].rss)
		if !c.shape.cri {
			if err := b.againstGzip(c.title, w, true); err != nil {
				return err
			}
		}
		if err := b.clean(); err != nil {
			return err
		}
	}
	return b.growth("sparse", shape{bytes: 1000 * mb, noise: 99, apiserver: true})
}

func (b *bench) againstGzip(title string, w workload, isTarget bool) error {
	paths, err := gzipped(w)
	if err != nil {
		return err
	}
	took, err := b.race(b.convert("log2span, gzipped", paths...), b.discarding("gzip -dc", slices.Concat([]string{"gzip", "-dc"}, paths)...))
	if err != nil {
		return err
	}
	b.peak = max(b.peak, took[0].rss)
	if isTarget {
		b.atMost(title+", gzipped: time against gzip -dc", ratio(took[0], took[1]), 1)
	}
	return nil
}

func (b *bench) dense() error {
	w, err := b.generate("dense etcd", shape{bytes: 200 * mb})
	if err != nil {
		return err
	}
	ours := b.convert("log2span", w.paths...)
	took, err := b.race(ours, b.discarding("jq -c 'select(.steps)'", "jq", "-c", "select(.steps)", w.paths[0]), b.collector(w))
	if err != nil {
		return err
	}
	fmt.Printf("  %d spans, %.0f a second\n", b.spans, float64(b.spans)/took[0].wall.Seconds())
	b.atLeast("dense etcd: speed against jq", ratio(took[1], took[0]), 2)
	b.atLeast("dense etcd: speed against the Collector", ratio(took[2], took[0]), 2)
	if err := b.cores("dense etcd", w); err != nil {
		return err
	}
	if w, err = b.generate("dense, both programs", shape{bytes: 200 * mb, apiserver: true}); err != nil {
		return err
	}
	if err := b.cores("dense, both programs", w); err != nil {
		return err
	}
	if err := b.againstGzip("dense", w, false); err != nil {
		return err
	}
	if w, err = b.generate("dense, both programs, CRI", shape{bytes: 200 * mb, apiserver: true, cri: true}); err != nil {
		return err
	}
	if took, err = b.race(b.convert("log2span", w.paths...)); err != nil {
		return err
	}
	b.peak = max(b.peak, took[0].rss)
	return b.growth("dense", shape{bytes: 200 * mb, apiserver: true})
}

func (b *bench) cores(title string, w workload) error {
	took, err := b.race(onCores("0", b.convert("log2span, one core", w.paths...)), onCores("0,1", b.convert("log2span, two cores", w.paths...)))
	if err == nil {
		b.atLeast(title+": two cores against one", ratio(took[0], took[1]), 1.6)
		b.peak = max(b.peak, took[0].rss, took[1].rss)
	}
	return err
}

// growth compares a log with one ten times its size.
func (b *bench) growth(title string, s shape) error {
	small, err := b.generate(title, s)
	if err != nil {
		return err
	}
	s.bytes *= 10
	large, err := b.generate(title+", ten times as much", s)
	if err != nil {
		return err
	}
	took, err := b.race(b.convert("log2span", small.paths...), b.convert("log2span, ten times as much", large.paths...))
	if err == nil {
		b.atMost(title+": time for ten times the input", ratio(took[1], took[0]), 11)
		b.atMost(title+": memory for ten times the input", took[1].rss/took[0].rss, 1.2)
		b.peak = max(b.peak, took[0].rss, took[1].rss)
	}
	return err
}

func ratio(a, b cost) float64 { return a.wall.Seconds() / b.wall.Seconds() }
