package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These are the parts of BenchmarkIndex that are compared, and the size of its text.
var searches = []string{"fastest", "portable", "byte-loop"}

const searchedBytes = 256 << 10

// markerSearch times the searches for markers on this processor, and counts
// their instructions on an emulated ARM one.
func (b *bench) markerSearch() error {
	native, nativeErr := b.buildSearchTest("native.test")
	arm, armErr := b.buildSearchTest("arm.test", "GOARCH=arm64")
	if err := errors.Join(nativeErr, armErr); err != nil {
		return err
	}
	fmt.Printf("\nthe search for markers\n")
	speeds := map[string][]float64{}
	for range b.runs {
		for _, name := range searches {
			speed, err := speedOf(native, name)
			if err != nil {
				return err
			}
			speeds[name] = append(speeds[name], speed)
		}
	}
	addresses, err := scanAddresses(arm)
	if err != nil {
		return err
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(speeds[name]))[b.runs/2] }
	for _, name := range searches {
		// The difference of two runs leaves out the making of the tables.
		once, onceErr := instructions(arm, addresses, name, 1)
		twice, twiceErr := instructions(arm, addresses, name, 2)
		if err := errors.Join(onceErr, twiceErr); err != nil {
			return err
		}
		fmt.Printf("  %-34s %6.2f GB/s here, %.2f instructions a byte on ARM\n", name, median(name), float64(twice-once)/searchedBytes)
	}
	b.atLeast("the portable search: speed against a byte loop", median("portable")/median("byte-loop"), 4)
	return nil
}

func (b *bench) buildSearchTest(name string, env ...string) (string, error) {
	path := filepath.Join(b.dir, name)
	cmd := exec.Command("go", "test", "-c", "-o", path, "./"+scanFolder)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go test -c: %w: %s", err, said)
	}
	return path, nil
}

const scanFolder = "converter/internal/scan"

func benchmarkCommand(name, length string, program ...string) *exec.Cmd {
	cmd := exec.Command(program[0], append(program[1:], "-test.run=^$", "-test.bench=Index/^"+name+"$", "-test.benchtime="+length)...)
	cmd.Dir = scanFolder
	return cmd
}

var megabytesASecond = regexp.MustCompile(`([\d.]+) MB/s`)

// speedOf returns the speed of one search, in GB/s.
func speedOf(program, name string) (float64, error) {
	said, err := benchmarkCommand(name, "500ms", program).CombinedOutput()
	m := megabytesASecond.FindSubmatch(said)
	if err != nil || m == nil {
		return 0, errors.Join(err, fmt.Errorf("the benchmark of %s said: %s", name, said))
	}
	speed, err := strconv.ParseFloat(string(m[1]), 64)
	return speed / 1000, err
}

// instructions counts those executed at the addresses in that many searches.
// QEMU is told to log each on a line of its own.
func instructions(program, addresses, name string, times int) (int, error) {
	cmd := benchmarkCommand(name, fmt.Sprint(times, "x"), "qemu-aarch64", "-d", "exec,nochain", "-dfilter", addresses, program)
	cmd.Env = append(os.Environ(), "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1") // its names before and from QEMU 8.1
	log, err := cmd.StderrPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	count, lines := 0, bufio.NewScanner(log)
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte("Trace ")) {
			count++
		}
	}
	return count, errors.Join(lines.Err(), cmd.Wait())
}

// scanAddresses returns the range of package scan's code in a program.
func scanAddresses(program string) (string, error) {
	symbols, err := exec.Command("go", "tool", "nm", "-size", program).Output()
	if err != nil {
		return "", fmt.Errorf("go tool nm: %w", err)
	}
	first, last := uint64(math.MaxUint64), uint64(0)
	for line := range strings.Lines(string(symbols)) {
		var address, size uint64
		var kind, name string
		if _, err := fmt.Sscanf(strings.TrimSpace(line), "%x %d %s %s", &address, &size, &kind, &name); err != nil {
			continue
		}
		if strings.EqualFold(kind, "T") && strings.Contains(name, scanFolder+".") {
			first, last = min(first, address), max(last, address+size)
		}
	}
	return fmt.Sprintf("%#x..%#x", first, last), nil
}
