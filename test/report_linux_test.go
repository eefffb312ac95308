//go:build integration

package test

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkReportMemory reports the program's peak resident memory, and fails if
// ten times as many requests take half as much again.
func BenchmarkReportMemory(b *testing.B) {
	for _, command := range []string{"report", "report --json", "show"} {
		b.Run(command, func(b *testing.B) {
			peak := func(requests int) float64 {
				cmd := exec.Command(binary(b), append(strings.Fields(command), "-")...)
				cmd.Stdin = manyTraces(requests)
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
				return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
			}
			for b.Loop() {
				few, many := peak(100_000), peak(1_000_000)
				b.ReportMetric(few, "MB/100k")
				b.ReportMetric(many, "MB/1M")
				if many > 1.5*few {
					b.Errorf("memory grew from %.0f to %.0f MB", few, many)
				}
			}
		})
	}
}
