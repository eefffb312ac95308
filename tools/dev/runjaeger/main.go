// Command runjaeger is "make jaeger": it starts Jaeger on loopback, runs
// "log2span convert" on its arguments to fill it, and waits for Ctrl-C.
// It runs in the root of the checkout. docs/backends.md lists its variables.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/jaeger"
)

const (
	log2span = "bin/log2span"
	tools    = "tools/jaeger"
	cache    = ".cache"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Ctrl-C also reaches our children, and how they fail then is of no interest.
	if err := run(ctx, os.Args[1:]); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "make jaeger:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, logs []string) error {
	cfg := jaeger.Config{UI: os.Getenv("JAEGER_UI")}
	if cfg.UI != "" {
		if err := jaeger.CheckUI(cfg.UI); err != nil {
			return fmt.Errorf("JAEGER_UI: %w", err)
		}
	}
	var err error
	if cfg.Binary, err = jaeger.Binary(ctx, tools, cache, os.Stderr); err != nil {
		return err
	}
	if cfg.Dir, err = os.MkdirTemp("", "log2span-jaeger-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(cfg.Dir) }()
	cfg.QueryAddr = usualOrFree("127.0.0.1:16686", "its UI")
	cfg.GRPCAddr = usualOrFree("127.0.0.1:4317", "OTLP over gRPC")
	cfg.HTTPAddr = usualOrFree("127.0.0.1:4318", "OTLP over HTTP")

	server, noUI, err := startWithUI(ctx, cfg)
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := fill(ctx, server, logs, noUI == nil); err != nil {
		return err
	}
	announce(server, noUI)

	select {
	case <-ctx.Done():
		return nil
	case <-server.Done():
		if server.EndedCleanly() { // it saw the Ctrl-C before we did
			return nil
		}
		return server.Err()
	}
}

// usualOrFree returns addr if it is free, and else "", which asks for any port.
func usualOrFree(addr, use string) string {
	if child.CheckFree(addr) != nil {
		fmt.Fprintf(os.Stderr, "%s is taken, so Jaeger uses another port for %s.\n", addr, use)
		return ""
	}
	return addr
}

// startWithUI starts Jaeger, and again with a downloaded UI if it proves to have
// none. When the download fails, Jaeger runs without one and noUI says why.
func startWithUI(ctx context.Context, cfg jaeger.Config) (server *jaeger.Server, noUI, err error) {
	if server, err = jaeger.Start(ctx, cfg); err != nil || cfg.UI != "" {
		return server, nil, err
	}
	if has, err := server.HasUI(ctx); has || err != nil {
		return server, err, nil
	}
	url := cmp.Or(os.Getenv("JAEGER_UI_URL"), jaeger.UIRelease)
	if cfg.UI, noUI = jaeger.FetchUI(ctx, url, cache, os.Stderr); noUI != nil {
		return server, noUI, nil
	}
	server.Stop()
	server, err = jaeger.Start(ctx, cfg)
	return server, nil, err
}

// fill converts the logs into Jaeger. One unreadable log among several is no
// reason to take the others' traces away again.
func fill(ctx context.Context, server *jaeger.Server, logs []string, withLinks bool) error {
	args := []string{"convert", "--endpoint", server.OTLPGRPC, "--protocol", "grpc"}
	if withLinks {
		args = append(args, "--ui", server.URL)
	}
	convert := exec.CommandContext(ctx, log2span, append(args, logs...)...)
	convert.Stdin, convert.Stdout, convert.Stderr = os.Stdin, os.Stdout, os.Stderr
	failure := convert.Run()
	if failure == nil {
		return nil
	}
	if services, err := server.Services(ctx); err != nil || len(services) == 0 {
		return fmt.Errorf("log2span convert delivered nothing: %w", failure)
	}
	fmt.Fprintln(os.Stderr, "\nlog2span convert reported a failure above: Jaeger holds only a part of the logs.")
	return nil
}

func announce(server *jaeger.Server, noUI error) {
	if noUI == nil {
		fmt.Fprintf(os.Stderr, "\nJaeger is at %s. Its search starts on the last hour, so open older traces by the links above.\n", server.URL)
	} else {
		fmt.Fprintf(os.Stderr, `
Jaeger is running, but it has NO WEB UI: %v
To get one, do either of these and run make jaeger again:
  - put a Jaeger v2 release binary on PATH, or
  - unpack %s
    and set JAEGER_UI to the folder packages/jaeger-ui/build in it.
Its API works meanwhile: %s/api/v3/traces/TRACE_ID
`, noUI, jaeger.UIRelease, server.URL)
	}
	fmt.Fprintf(os.Stderr, "Send more with: %s convert --endpoint %s --ui %s PATH\n", log2span, server.OTLPGRPC, server.URL)
	fmt.Fprintln(os.Stderr, "Ctrl-C stops Jaeger, which keeps nothing.")
}
