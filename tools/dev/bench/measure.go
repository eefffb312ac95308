package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// A cost is what one run took.
type cost struct {
	wall, cpu time.Duration
	rss       float64 // peak, in MB
}

// A contender runs one program once.
type contender struct {
	name string
	run  func() (cost, error)
}

// race runs the contenders in turn, several times, and prints and returns the
// run of each that had the median wall time.
func (b *bench) race(contenders ...contender) ([]cost, error) {
	runs := make([][]cost, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			took, err := c.run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			runs[i] = append(runs[i], took)
		}
	}
	var medians []cost
	for i, all := range runs {
		slices.SortFunc(all, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		m := all[len(all)/2]
		fmt.Printf("  %-34s %6.3f s wall %6.2f s CPU %5.0f MB\n", contenders[i].name, m.wall.Seconds(), m.cpu.Seconds(), m.rss)
		medians = append(medians, m)
	}
	return medians, nil
}

// timed runs a command under GNU time. The kernel's own figure for a child's
// peak memory begins at that of the parent that forked it.
func (b *bench) timed(cmd ...string) (took cost, stderr []byte, err error) {
	usage := filepath.Join(b.dir, "usage")
	c := exec.Command("time", slices.Concat([]string{"-q", "-o", usage, "-f", "%M"}, cmd)...)
	// grep stops at its first match if it writes to /dev/null, so the small
	// outputs go to a pipe; the large ones are sent there by their commands.
	var output bytes.Buffer
	c.Stdout, c.Stderr = &output, &output
	start := time.Now()
	if err := c.Run(); err != nil {
		return cost{}, nil, fmt.Errorf("%w: %s", err, output.Bytes()[max(0, output.Len()-500):])
	}
	took = cost{wall: time.Since(start), cpu: c.ProcessState.UserTime() + c.ProcessState.SystemTime()}
	text, err := os.ReadFile(usage)
	if err == nil {
		took.rss, err = strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	}
	took.rss *= 1024 / 1e6
	return took, output.Bytes(), err
}

func (b *bench) command(name string, cmd ...string) contender {
	return contender{name, func() (cost, error) {
		took, _, err := b.timed(cmd...)
		return took, err
	}}
}

// discarding is a command whose output is thrown away.
func (b *bench) discarding(name string, cmd ...string) contender {
	return b.command(name, slices.Concat([]string{"sh", "-c", `exec "$@" >/dev/null`, "sh"}, cmd)...)
}

var (
	spansSent = regexp.MustCompile(`([\d,]+) spans?\b`)
	copies    = regexp.MustCompile(`duplicate|cop(y|ies)`)
)

// convert sends logs to the receiver, and checks that all their spans arrive.
func (b *bench) convert(name string, paths ...string) contender {
	return b.convertWith(b.binary, name, paths...)
}

func (b *bench) convertWith(binary, name string, paths ...string) contender {
	return contender{name, func() (cost, error) {
		b.receiver.items.Store(0)
		took, summary, err := b.timed(slices.Concat([]string{binary, "convert", "--endpoint", "http://" + b.receiver.address}, paths)...)
		if err != nil {
			return took, err
		}
		b.peak = max(b.peak, took.rss)
		sent := int64(0)
		if m := spansSent.FindSubmatch(summary); m != nil {
			sent, _ = strconv.ParseInt(string(bytes.ReplaceAll(m[1], []byte(","), nil)), 10, 64)
		}
		if b.spans = b.receiver.items.Load(); b.spans != sent || copies.Match(summary) {
			return took, fmt.Errorf("%d spans arrived, after:\n%s", b.spans, summary)
		}
		return took, nil
	}}
}

// report explains logs, to a pipe.
func (b *bench) report(name string, paths ...string) contender {
	return contender{name, func() (cost, error) {
		took, _, err := b.timed(slices.Concat([]string{b.binary, "report"}, paths)...)
		b.peak = max(b.peak, took.rss)
		return took, err
	}}
}

// collectorConfig only parses each line and sends it on as a log record.
const collectorConfig = `
receivers:
  file_log: {include: [%q], start_at: beginning, poll_interval: 10ms, operators: [{type: json_parser}]}
exporters:
  otlp_grpc: {endpoint: %q, tls: {insecure: true}, compression: none, sending_queue: {block_on_overflow: true}}
service:
  pipelines: {logs: {receivers: [file_log], exporters: [otlp_grpc]}}
  telemetry: {metrics: {level: none}, logs: {level: warn}}
`

// collector never ends by itself, so it is timed until the last line has arrived.
func (b *bench) collector(w workload) contender {
	return contender{"Collector: file_log, json_parser", func() (cost, error) {
		b.receiver.items.Store(0)
		config := filepath.Join(b.dir, "collector.yaml")
		if err := os.WriteFile(config, fmt.Appendf(nil, collectorConfig, w.paths[0], b.receiver.address), 0o600); err != nil {
			return cost{}, err
		}
		cmd := exec.Command(b.peer, "--config", config)
		start := time.Now()
		p, err := child.Start(cmd, filepath.Join(b.dir, "collector.out"))
		if err != nil {
			return cost{}, err
		}
		defer p.Stop()
		for b.receiver.items.Load() < w.lines {
			time.Sleep(5 * time.Millisecond)
			if p.Err() != nil || time.Since(start) > 5*time.Minute {
				return cost{}, errors.Join(errors.New("not every line arrived"), p.Err())
			}
		}
		took := cost{wall: time.Since(start)}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())) // without it the figure shows as 0
		if m := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); m != nil {
			kB, _ := strconv.Atoi(string(m[1]))
			took.rss = float64(kB) * 1024 / 1e6
		}
		p.Stop()
		took.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return took, nil
	}}
}

// onCores confines c, and the receiver with it, to a list of cores.
func onCores(list string, c contender) contender {
	return contender{c.name, func() (cost, error) {
		pid := strconv.Itoa(os.Getpid())
		before, err := exec.Command("taskset", "-p", pid).Output()
		if err != nil {
			return cost{}, fmt.Errorf("taskset: %w", err)
		}
		if err := exec.Command("taskset", "-a", "-c", "-p", list, pid).Run(); err != nil {
			return cost{}, fmt.Errorf("taskset: %w", err)
		}
		took, err := c.run()
		mask := bytes.TrimSpace(before[bytes.LastIndexByte(before, ':')+1:])
		return took, errors.Join(err, exec.Command("taskset", "-a", "-p", string(mask), pid).Run())
	}}
}
