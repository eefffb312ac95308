package main

import (
	"errors"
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

// compressed compresses the files of w with gzip or xz, and keeps them.
func compressed(w workload, program, extension string) (paths []string, err error) {
	for _, path := range w.paths {
		paths = append(paths, path+extension)
	}
	return paths, exec.Command(program, append([]string{"-k"}, w.paths...)...).Run()
}

func (b *bench) sparse() error {
	for _, c := range []struct {
		title string
		shape shape
	}{
		{"sparse, two files", shape{}},
		{"sparse, one file", shape{oneFile: true}},
		{"sparse, 200 files", shape{pieces: 100}},
		{"sparse, CRI", shape{cri: true}},
	} {
		c.shape.bytes, c.shape.noise, c.shape.apiserver = 1000*mb, 99, true
		w, err := b.generate(c.title, c.shape)
		if err != nil {
			return err
		}
		// grep is many times faster with one pattern, so it gets the one that both kinds of trace have.
		took, err := b.race(b.convert("log2span", w.paths...), b.report("log2span report", w.paths...),
			b.search("grep", w.paths...), b.search("rg", w.paths...), withoutAVX512(b.convert("log2span, without AVX-512", w.paths...)))
		if err != nil {
			return err
		}
		b.atMost(c.title+": time against grep", ratio(took[0], took[2]), 2)
		b.atMost(c.title+", without AVX-512: time against grep", ratio(took[4], took[2]), 2.5)
		b.note(c.title+": time against ripgrep", ratio(took[0], took[3]))
		if !c.shape.cri && c.shape.pieces == 0 {
			err = errors.Join(b.cores(c.title, w.paths...), b.againstGzip(c.title, w))
		}
		if err := errors.Join(err, b.clean()); err != nil {
			return err
		}
	}
	return nil
}

// search counts the lines that hold one literal, with grep or ripgrep.
func (b *bench) search(program string, args ...string) contender {
	return b.command(program+` -c 'race\['`, slices.Concat([]string{program, "-c", `race\[`}, args)...)
}

func (b *bench) againstGzip(title string, w workload) error {
	paths, err := compressed(w, "gzip", ".gz")
	if err != nil {
		return err
	}
	took, err := b.race(b.convert("log2span, gzipped", paths...), b.discarding("gzip -dc", slices.Concat([]string{"gzip", "-dc"}, paths)...))
	if err == nil {
		b.atMost(title+", gzipped: time against gzip -dc", ratio(took[0], took[1]), 1)
	}
	return err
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
	b.atLeast("dense etcd: speed against jq", ratio(took[1], took[0]), 5)
	b.atLeast("dense etcd: speed against the Collector", ratio(took[2], took[0]), 5)
	if err := b.cores("dense etcd", w.paths...); err != nil {
		return err
	}
	if w, err = b.generate("dense, both programs", shape{bytes: 200 * mb, apiserver: true}); err != nil {
		return err
	}
	return errors.Join(b.cores("dense, both programs", w.paths...), b.denseForMemory(w))
}

// denseForMemory runs the work that has no target but that on peak memory.
func (b *bench) denseForMemory(w workload) error {
	gzipped, gzipErr := compressed(w, "gzip", ".gz")
	cri, criErr := b.generate("dense, both programs, CRI", shape{bytes: 200 * mb, apiserver: true, cri: true})
	if err := errors.Join(gzipErr, criErr); err != nil {
		return err
	}
	_, err := b.race(b.convert("log2span, CRI", cri.paths...), b.convert("log2span, bare and gzipped", gzipped...),
		b.report("log2span report, bare", w.paths...))
	return err
}

func (b *bench) cores(title string, paths ...string) error {
	took, err := b.race(onCores("0", b.convert("log2span, one core", paths...)), onCores("0,1", b.convert("log2span, two cores", paths...)))
	if err == nil {
		b.atLeast(title+": two cores against one", ratio(took[0], took[1]), 1.7)
	}
	return err
}

// growth compares each kind of log with one ten times its size.
func (b *bench) growth() error {
	for _, c := range []struct {
		title string
		write func(times int64) (workload, error)
	}{
		{"sparse", func(times int64) (workload, error) {
			return b.generate("sparse", shape{bytes: times * 1000 * mb, noise: 99, apiserver: true})
		}},
		{"dense", func(times int64) (workload, error) {
			return b.generate("dense", shape{bytes: times * 200 * mb, apiserver: true})
		}},
		{"audit log", func(times int64) (workload, error) { return b.generateAudit(times * 1000 * mb) }},
	} {
		small, smallErr := c.write(1)
		large, largeErr := c.write(10)
		if err := errors.Join(smallErr, largeErr); err != nil {
			return err
		}
		took, err := b.race(b.convert("log2span", small.paths...), b.convert("log2span, ten times as much", large.paths...))
		if err := errors.Join(err, b.clean()); err != nil {
			return err
		}
		b.atMost(c.title+": time for ten times the input", ratio(took[1], took[0]), 11)
		b.atMost(c.title+": memory for ten times the input", took[1].rss/took[0].rss, 1.2)
	}
	return nil
}

// training runs each kind of work, for a program that writes its profile.
// Each is sized to take about as long as the others.
func (b *bench) training() error {
	sparse, sparseErr := b.generate("sparse", shape{bytes: 1000 * mb, noise: 99, apiserver: true, cri: true})
	etcd, etcdErr := b.generate("dense etcd", shape{bytes: 100 * mb})
	both, bothErr := b.generate("dense, both programs", shape{bytes: 60 * mb, apiserver: true})
	audit, auditErr := b.generateAudit(1000 * mb)
	gzipped, gzipErr := compressed(etcd, "gzip", ".gz")
	xzipped, xzErr := compressed(both, "xz", ".xz")
	if err := errors.Join(sparseErr, etcdErr, bothErr, auditErr, gzipErr, xzErr); err != nil {
		return err
	}
	_, err := b.race(b.convert("sparse", sparse.paths...), b.convert("dense etcd, gzip", gzipped...), b.convert("dense", both.paths...),
		b.convert("audit log", audit.paths...), b.report("report, xz", xzipped...))
	return err
}

func ratio(a, b cost) float64 { return a.wall.Seconds() / b.wall.Seconds() }
