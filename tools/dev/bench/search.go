package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// searches are the parts of BenchmarkIndex that are compared.
var searches = []string{"fastest", "no-avx512", "portable", "byte-loop"}

const scanFolder = "converter/internal/scan"

// markerSearch times the searches for markers.
func (b *bench) markerSearch() error {
	program := filepath.Join(b.dir, "scan.test")
	if said, err := exec.Command("go", "test", "-c", "-o", program, "./"+scanFolder).CombinedOutput(); err != nil {
		return fmt.Errorf("go test -c: %w: %s", err, said)
	}
	fmt.Printf("\nthe search for markers\n")
	speeds := map[string][]float64{}
	for range b.runs {
		for _, name := range searches {
			speed, err := speedOf(program, name)
			if err != nil {
				return err
			}
			speeds[name] = append(speeds[name], speed)
		}
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(speeds[name]))[b.runs/2] }
	for _, name := range searches {
		fmt.Printf("  %-34s %6.2f GB/s\n", name, median(name))
	}
	b.atLeast("the portable search: speed against a byte loop", median("portable")/median("byte-loop"), 4)
	return nil
}

var megabytesASecond = regexp.MustCompile(`([\d.]+) MB/s`)

// speedOf returns the speed of one search, in GB/s.
func speedOf(program, name string) (float64, error) {
	cmd := exec.Command(program, "-test.run=^$", "-test.bench=Index/^"+name+"$", "-test.benchtime=500ms")
	cmd.Dir = scanFolder
	said, err := cmd.CombinedOutput()
	m := megabytesASecond.FindSubmatch(said)
	if err != nil || m == nil {
		return 0, errors.Join(err, fmt.Errorf("the benchmark of %s said: %s", name, said))
	}
	speed, err := strconv.ParseFloat(string(m[1]), 64)
	return speed / 1000, err
}

// withoutAVX512 runs c as on a processor that has only AVX2.
func withoutAVX512(c contender) contender {
	return contender{c.name, func() (cost, error) {
		before := os.Getenv("GODEBUG")
		if err := os.Setenv("GODEBUG", "cpu.avx512bw=off"); err != nil {
			return cost{}, err
		}
		took, err := c.run()
		return took, errors.Join(err, os.Setenv("GODEBUG", before))
	}}
}
