// Command log2span rebuilds the traces in etcd and kube-apiserver logs as
// OpenTelemetry spans. Run "log2span help", or see docs/cli.md.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // --timezone must work in a bare container and on Windows

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

// exit is replaced in a build that profiles.
var exit = os.Exit

func main() {
	// The OTLP clients read the OTEL_* variables too, to no effect, and would
	// log complaints about ones that a flag overrides.
	otel.SetLogger(logr.Discard())
	// A closed pipe then fails a write, and the command ends with one of its own exit codes.
	signal.Ignore(syscall.SIGPIPE)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once, unless it comes with the first:
	// timeout(1) signals its child, and then the whole process group.
	context.AfterFunc(ctx, func() { time.AfterFunc(500*time.Millisecond, stop) })
	exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
