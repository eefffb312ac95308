package main

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/mapping"
)

// exportFlags belong to the commands that send spans.
type exportFlags struct {
	otlp     export.Flags
	insecure bool
	rate     int
	resource []string
	origin   bool
}

func (f *exportFlags) register(cmd *cobra.Command) {
	f.registerTarget(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.rate, "rate", 0, "send at most `N` spans a second (default no limit)")
	flags.StringArrayVar(&f.resource, "resource", nil, "add the resource attribute `KEY=VALUE`; repeatable")
	flags.BoolVar(&f.origin, "file-line", false, "add the file and line that each trace was read from")
}

func (f *exportFlags) registerTarget(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.otlp.Endpoint, "endpoint", "", "send OTLP to this `URL`; http:// means no TLS (default http://localhost:4317, or :4318 for HTTP)")
	flags.StringVar(&f.otlp.Protocol, "protocol", "", "the `PROTOCOL`: grpc or http/protobuf (default grpc)")
	flags.StringArrayVar(&f.otlp.Headers, "header", nil, "send the header `KEY=VALUE`; repeatable")
	flags.BoolVar(&f.insecure, "insecure", false, "no TLS, for an endpoint written without a scheme")
	flags.StringVar(&f.otlp.CACert, "ca-cert", "", "trust the certificates in this PEM `FILE` and no others")
	flags.StringVar(&f.otlp.ClientCert, "client-cert", "", "the PEM `FILE` with the certificate for mutual TLS")
	flags.StringVar(&f.otlp.ClientKey, "client-key", "", "the PEM `FILE` with its key")
	flags.StringVar(&f.otlp.Compression, "compression", "", "the `METHOD`: gzip or none (default none)")
	flags.DurationVar(&f.otlp.Timeout, "timeout", 0, "send a request again after this `DURATION` without an answer; 0 is never (default "+export.DefaultTimeout.String()+")")

	complete(cmd, "protocol", export.GRPC, export.HTTP)
	complete(cmd, "compression", "gzip", "none")
}

// complete offers the values of a flag to the shell.
func complete(cmd *cobra.Command, flag string, values ...string) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // the flag's name is misspelt
	}
}

// options returns how spans are made and sent. Its errors are usage errors.
func (f *exportFlags) options(cmd *cobra.Command) (export.Options, error) {
	if f.rate < 0 {
		return export.Options{}, usagef("--rate cannot be negative")
	}
	defaults, overrides, err := export.Resource(f.resource, os.Getenv)
	if err != nil {
		return export.Options{}, usageError{err}
	}
	named := slices.ContainsFunc(slices.Concat(defaults, overrides), func(a mapping.Attr) bool { return a.Key == mapping.ServiceName })
	if named || strings.TrimSpace(os.Getenv("OTEL_SERVICE_NAME")) != "" {
		notef(cmd.ErrOrStderr(), "service.name and OTEL_SERVICE_NAME are ignored: each span keeps the name of the program that logged it; "+
			"to tell clusters apart, use --cluster NAME")
	}
	return export.Options{
		Mapping: mapping.Options{Defaults: defaults, Overrides: overrides, Origin: f.origin},
		Rate:    f.rate,
		Report:  reporter(cmd.ErrOrStderr()),
	}, nil
}

// target returns the receiver. Its errors are usage errors.
func (f *exportFlags) target(cmd *cobra.Command) (*export.Target, error) {
	if f.otlp.Timeout < 0 {
		return nil, usagef("--timeout cannot be negative")
	}
	if cmd.Flags().Changed("timeout") && f.otlp.Timeout == 0 {
		f.otlp.Timeout = export.NoTimeout
	}
	// An unset shell variable must not send the spans somewhere else.
	if cmd.Flags().Changed("endpoint") && f.otlp.Endpoint == "" {
		return nil, usagef("--endpoint is empty")
	}
	if cmd.Flags().Changed("insecure") {
		f.otlp.Insecure = &f.insecure
	}
	target, err := export.Resolve(f.otlp, os.Getenv)
	if err != nil {
		return nil, usageError{err}
	}
	if target.Default {
		notef(cmd.ErrOrStderr(), "no --endpoint given: sending to %s", target)
	}
	return target, nil
}

// reporter prints the first failed attempt, rejection and warning at once, and
// of each kind one more every half minute. The totals are counted elsewhere.
func reporter(stderr io.Writer) func(export.Event) {
	var retried, rejected, warned time.Time
	return func(ev export.Event) {
		last, prefix := &warned, ""
		if ev.Wait > 0 {
			last, prefix = &retried, "will retry: "
		} else if ev.Rejected > 0 {
			last = &rejected
		}
		if time.Since(*last) > 30*time.Second {
			*last = time.Now()
			notef(stderr, "%s%v", prefix, ev.Err)
		}
	}
}
