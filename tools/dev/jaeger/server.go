// Package jaeger runs a real Jaeger v2 on loopback, with traces in memory, for
// "make jaeger" and for the integration tests.
package jaeger

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// With no batch processor, a span can be read as soon as its export returns.
const serverConfig = `receivers:
  otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
extensions:
  jaeger_storage: {backends: {memory: {memory: {max_traces: 1000000}}}}
  jaeger_query:
    storage: {traces: memory}
    http: {endpoint: %q}
    grpc: {endpoint: %q}
    ui: {assets_path: %q, config_file: ui.json}
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines: {traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}}
  telemetry: {metrics: {level: none}, logs: {level: warn}}
`

// The UI's search menu otherwise ends at two days, before most archived logs.
const uiConfig = `{"search": {"maxLookback": {"label": "10 Years", "value": "520w"}}}`

// Config says how to run Jaeger. Only Dir is required.
type Config struct {
	Dir    string // an existing folder for its configuration and log
	Binary string // default: the jaeger on PATH
	UI     string // folder of the web UI; default: what the binary holds

	// Addresses to listen on; default: free ports on loopback.
	QueryAddr, GRPCAddr, HTTPAddr string
}

// A Server is a running Jaeger. The caller must call Stop.
type Server struct {
	*child.Process
	URL      string // web UI and query API
	OTLPGRPC string // endpoint URL for OTLP over gRPC
	OTLPHTTP string // base endpoint URL for OTLP over HTTP
}

// Start returns once Jaeger answers queries and accepts spans.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	free, err := child.FreeAddrs(4)
	if err != nil {
		return nil, err
	}
	query, grpc, http := cmp.Or(cfg.QueryAddr, free[0]), cmp.Or(cfg.GRPCAddr, free[1]), cmp.Or(cfg.HTTPAddr, free[2])
	// Checked here, or another Jaeger on the same port would pass for this one.
	for _, addr := range []string{query, grpc, http} {
		if err := child.CheckFree(addr); err != nil {
			return nil, fmt.Errorf("cannot start Jaeger: %w", err)
		}
	}

	binary, err := exec.LookPath(cmp.Or(cfg.Binary, "jaeger"))
	if err != nil {
		return nil, fmt.Errorf("no Jaeger to run (.ci/run shows how to build one): %w", err)
	}
	// Jaeger runs in cfg.Dir, where our relative paths mean nothing.
	if binary, err = filepath.Abs(binary); err != nil {
		return nil, err
	}
	if cfg.UI != "" {
		if cfg.UI, err = filepath.Abs(cfg.UI); err != nil {
			return nil, err
		}
	}
	for name, text := range map[string]string{
		"jaeger.yaml": fmt.Sprintf(serverConfig, grpc, http, query, free[3], cfg.UI),
		"ui.json":     uiConfig,
	} {
		if err := os.WriteFile(filepath.Join(cfg.Dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}

	cmd := exec.Command(binary, "--config", "jaeger.yaml")
	cmd.Dir = cfg.Dir
	// Otherwise Jaeger sends traces of its own queries to localhost:4317, whoever listens there.
	cmd.Env = append(os.Environ(), "OTEL_TRACES_SAMPLER=always_off")
	p, err := child.Start(cmd, filepath.Join(cfg.Dir, "jaeger.log"))
	if err != nil {
		return nil, err
	}
	s := &Server{Process: p, URL: "http://" + query, OTLPGRPC: "http://" + grpc, OTLPHTTP: "http://" + http}
	if err := p.WaitReady(ctx, time.Minute, s.Ready); err != nil {
		p.Stop()
		return nil, err
	}
	return s, nil
}
