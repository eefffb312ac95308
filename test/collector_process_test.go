//go:build integration && linux

package test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

const collectorBinary = checkout + "/bin/otelcol-log2span"

// lastRun has a shutdown deliver everything, where the shipped configurations keep it for the next start.
const lastRun = `{connectors::log2span::flush_on_shutdown: true, exporters::otlp_grpc::sending_queue::enabled: false}`

// A collector is a running otelcol-log2span.
type collector struct {
	*child.Process
	t          testing.TB
	cmd        *exec.Cmd
	metricsURL string
	log        string
}

// startCollector runs one of the configurations in collector/ until the test
// ends. env sets its variables, and each of changes is YAML to lay over it.
func startCollector(t testing.TB, config string, env []string, changes ...string) *collector {
	t.Helper()
	if _, err := os.Stat(collectorBinary); err != nil {
		t.Fatalf(`%v: run "make collector" first`, err)
	}
	metrics := freeAddrs(t, 1)[0]
	host, port, _ := net.SplitHostPort(metrics)
	args := []string{"--feature-gates", "stanza.synchronousLogEmitter", "--config", checkout + "/collector/" + config}
	for _, change := range append(changes, "service::telemetry::metrics::readers: [{pull: {exporter: {prometheus: {host: "+host+", port: "+port+
		", without_type_suffix: true, without_units: true, without_scope_info: true}}}}]") {
		args = append(args, "--config", "yaml:"+change)
	}
	dir := t.TempDir()
	c := &collector{t: t, cmd: command(collectorBinary, args...), metricsURL: "http://" + metrics + "/metrics", log: filepath.Join(dir, "log")}
	c.cmd.Env = append(append(c.cmd.Env, "OTLP_INSECURE=true", "GATEWAY_INSECURE=true", "STATE_DIR="+filepath.Join(dir, "state"),
		"AUDIT_LOGS="+filepath.Join(dir, "none")), env...)
	var err error
	if c.Process, err = child.Start(c.cmd, c.log); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Kill)
	c.await("its start", func() bool { return bytes.Contains(readFile(t, c.log), []byte("Everything is ready")) })
	return c
}

func freeAddrs(t testing.TB, n int) []string {
	t.Helper()
	addrs, err := child.FreeAddrs(n)
	if err != nil {
		t.Fatal(err)
	}
	return addrs
}

func (c *collector) await(what string, done func() bool) {
	c.t.Helper()
	err := c.WaitReady(c.t.Context(), 3*time.Minute, func(context.Context) error {
		if !done() {
			return fmt.Errorf("still waiting for %s", what)
		}
		return nil
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

// metric returns the sum of the series of one of the Collector's own metrics.
func (c *collector) metric(name string) (sum float64) {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.metricsURL, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	page, err := child.Fetch(http.DefaultClient, req)
	if err != nil {
		c.t.Fatal(err, c.Err())
	}
	for _, series := range regexp.MustCompile(`(?m)^otelcol_`+name+`(?:{.*})? (\S+)$`).FindAllSubmatch(page, -1) {
		value, err := strconv.ParseFloat(string(series[1]), 64)
		if err != nil {
			c.t.Fatal(err)
		}
		sum += value
	}
	return sum
}

// count returns one of the connector's metrics.
func (c *collector) count(name string) int { return int(c.metric("connector_log2span_" + name)) }

func (c *collector) cpuSeconds() float64 { return c.metric("process_cpu_seconds") }

// peakMB returns the most memory that the process has had resident.
func (c *collector) peakMB() float64 {
	c.t.Helper()
	_, after, _ := strings.Cut(string(readFile(c.t, fmt.Sprintf("/proc/%d/status", c.PID()))), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(after, &kib); err != nil {
		c.t.Fatal(err)
	}
	return kib * 1024 / 1e6
}

// shutDown ends the process as Kubernetes would, which must be a clean end.
func (c *collector) shutDown() {
	c.t.Helper()
	if err := c.cmd.Process.Signal(os.Interrupt); err != nil || !c.EndedCleanly() {
		c.t.Fatal(err, c.Err())
	}
}

// The recordings of an apiserver with its etcd.
var pairedSets = []string{"k8s-1.30-etcd-3.5", "k8s-1.34-json-etcd-3.6"}

// controlPlane holds the text of each program's log.
type controlPlane map[string]string

func pairedLogs(t testing.TB, set string) controlPlane {
	t.Helper()
	logs := controlPlane{}
	for program, name := range map[string]string{"etcd": "etcd.log", "kube-apiserver": "apiserver.log"} {
		logs[program] = readLog(t, filepath.Join(checkout, "../shared/corpus/paired", set, name))
	}
	return logs
}

func auditLog(t testing.TB) string {
	return readLog(t, checkout+"/testdata/ha/k8s-1.30-v3/cp-1/audit.log")
}

// readLog reads a file, or its gzipped form.
func readLog(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(readFile(t, path+".gz"))); err == nil {
			text, err = io.ReadAll(r)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// writePods writes logs as the kubelet lays them out, and returns how many
// lines file_log makes records of.
func writePods(t testing.TB, dir string, logs controlPlane) (records int) {
	t.Helper()
	for program, text := range logs {
		writeFile(t, filepath.Join(dir, "kube-system_"+program+"-node1_"+strings.Repeat("1f", 16), program, "0.log"), text)
		for line := range strings.Lines(text) {
			if line != "\n" {
				records++
			}
		}
	}
	return records
}
