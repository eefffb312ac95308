package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch/shift"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/render/summary"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text"
)

// interruptGrace is how long Ctrl-C waits for the spans already converted.
const interruptGrace = 3 * time.Second

type convertCommand struct {
	input      inputFlags
	export     exportFlags
	output     string
	ui         string
	shiftToNow bool
	retryFor   time.Duration
}

func newConvert() *cobra.Command {
	var c convertCommand
	cmd := &cobra.Command{
		Use:   "convert PATH...",
		Short: "Convert logs to spans, and send them over OTLP or write them to a file",
		Long: `Convert the traces in etcd and kube-apiserver logs to spans. A PATH is a file, a folder, a glob,
an archive or - for stdin. Give both programs' logs to see etcd's work inside each API request.

The OTEL_EXPORTER_OTLP_* and OTEL_RESOURCE_ATTRIBUTES variables work; a flag wins over its variable.

Exit codes: 0, every trace found was delivered; 1, an input could not be read or spans were
not delivered; 2, wrong usage.`,
		Example: `  log2span convert etcd.log apiserver.log --endpoint http://localhost:4317 --ui http://localhost:16686
  log2span convert must-gather.tar.gz --redact --output spans.jsonl
  kubectl logs -n kube-system etcd-cp1 | log2span convert - --output -`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "write OTLP/JSON to this `FILE` (- is stdout) instead of sending")
	flags.StringVar(&c.ui, "ui", "", "print links into the Jaeger UI at this `URL`")
	c.input.register(cmd)
	flags.BoolVar(&c.shiftToNow, "shift-to-now", false, "move all times so that the last span ends now, for backends that refuse old spans")
	c.export.register(cmd)
	flags.DurationVar(&c.retryFor, "retry-for", 0, "give up after this `DURATION` with nothing acknowledged (default "+export.DefaultPatience.String()+")")
	return cmd
}

func (c *convertCommand) run(cmd *cobra.Command, paths []string) error {
	cfg, err := c.input.config(cmd, paths)
	if err != nil {
		return err
	}
	opts, err := c.export.options(cmd)
	if err != nil {
		return err
	}
	if err := c.check(cmd); err != nil {
		return err
	}
	opts.Patience = c.retryFor
	dest, err := c.export.destination(cmd, c.output)
	if err != nil {
		return err
	}
	file, err := outputFile(cmd, "output", paths, export.JSONPrefix)
	if err != nil {
		return err
	} else if file != nil {
		dest.writer = file
	}

	if cfg.Fetch != nil { // a failure then comes without a summary of nothing
		if _, err := cfg.Fetch(); err != nil {
			return err
		}
	}
	var plan *shift.Plan
	if c.shiftToNow {
		if plan, err = shift.Measure(cmd.Context(), cfg.run, slices.ContainsFunc(paths, source.IsPipe)); err != nil {
			return err
		}
		opts.Mapping.Shift, cfg.Messages = plan.Shift(time.Now()), io.Discard // it has all been said
	}
	exporter, err := dest.open(opts)
	if err != nil {
		return err
	}
	defer exporter.Close()

	// Giving up on the receiver must also end a wait for input.
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	go func() {
		<-exporter.Done()
		cancel()
	}()
	found := summary.Summary{Mapping: opts.Mapping}
	cfg.Idle = func() error { return exporter.Flush(ctx) }
	read := cfg.run
	if plan != nil {
		read = plan.Again(read)
	}
	skipped := 0
	result, readErr := read(ctx, func(t *tree.Trace) (err error) {
		engine.Try(t, func(p converter.Problem) { skipped++; notef(cmd.ErrOrStderr(), "%s", p.Error()) }, func() {
			found.Add(t)
			err = exporter.Add(ctx, t)
		})
		return err
	})
	result.Damaged += skipped

	sendErr := flush(cmd.Context(), exporter)
	if errors.Is(sendErr, syscall.EPIPE) {
		return sendErr
	}
	exporter.Close()
	inputErr := c.input.verdict(result)
	var closeErr error
	if file != nil {
		closeErr = file.Close(readErr == nil && inputErr == nil)
	}

	stats := exporter.Stats()
	if stats.Delivered == 0 {
		c.ui = "" // the links would lead nowhere
	}
	found.Write(cmd.ErrOrStderr(), result, dest.describe(stats), c.ui)
	switch {
	case readErr != nil && cmd.Context().Err() != nil:
		readErr = errors.New("interrupted: the rest of the input was not converted")
	case readErr != nil && sendErr != nil:
		readErr = errors.New("the rest of the input was not converted")
	}
	return errors.Join(inputErr, sendErr, closeErr, undelivered(stats), readErr)
}

func (c *convertCommand) check(cmd *cobra.Command) error {
	switch {
	case c.retryFor < 0:
		return usagef("--retry-for cannot be negative")
	case cmd.Flags().Changed("output") && c.output == "":
		return usagef("--output is empty")
	case c.output != "" && c.export.otlp.Endpoint != "":
		return usagef("--output writes a file instead of sending: give it or --endpoint, not both")
	}
	return checkUI(c.ui)
}

// checkUI validates --ui, which may be empty.
func checkUI(ui string) error {
	if u, err := url.Parse(ui); ui != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return usagef("--ui: want a URL such as http://localhost:16686")
	}
	return nil
}

// flush waits for the exporter, and after an interrupt for a little longer.
func flush(ctx context.Context, exporter *export.Exporter) error {
	err := exporter.Flush(ctx)
	if err == nil || ctx.Err() == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptGrace)
	defer cancel()
	if err = exporter.Flush(ctx); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("interrupted while waiting for the receiver")
	}
	return err
}

func undelivered(stats export.Stats) error {
	lost := stats.Added - stats.Delivered
	if lost == 0 {
		return nil
	}
	var rejected string
	if stats.Rejected > 0 {
		rejected = fmt.Sprintf(" (the receiver rejected %d)", stats.Rejected)
	}
	return fmt.Errorf("%d of %s not delivered%s", lost, text.Count(stats.Added, "span"), rejected)
}
