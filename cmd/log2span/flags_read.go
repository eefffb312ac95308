package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/redact"
)

// readFlags say how logs become traces. Every command has them.
type readFlags struct {
	timezone    string
	minDuration time.Duration
	join        converter.JoinConfig
	redact      bool

	location *time.Location // set by check; nil without --timezone
}

func (f *readFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.timezone, "timezone", "", "the `ZONE` of logs that carry none, such as Europe/Berlin or +08:00 (default UTC)")
	flags.DurationVar(&f.minDuration, "min-duration", 0, "keep only requests that took at least this `DURATION`")
	flags.BoolVar(&f.join.Off, "no-join", false, "do not put etcd traces under the API requests that caused them")
	flags.DurationVar(&f.join.Wait, "join-wait", converter.DefaultWait, "the `DURATION` that a trace waits for its partners, in the logs' time")
	flags.BoolVar(&f.join.AlignClocks, "align-clocks", false, "move etcd's times onto the apiserver's clock")
	flags.BoolVar(&f.redact, "redact", false, "replace object names, users and addresses with stable hashes")
}

// check validates the flags and sets location.
func (f *readFlags) check() error {
	switch {
	case f.minDuration < 0:
		return usagef("--min-duration cannot be negative")
	case f.join.Wait <= 0:
		return usagef("--join-wait must be above 0; to turn the join off, use --no-join")
	case f.join.Off && f.join.AlignClocks:
		return usagef("--align-clocks cannot go with --no-join: the join is what measures the offset")
	case f.timezone == "":
		return nil
	}
	var err error
	if f.location, err = parseZone(f.timezone); err != nil {
		return usagef("--timezone %q: %w", f.timezone, err)
	}
	return nil
}

// redacting returns sink, behind a redactor if one was asked for.
func (f *readFlags) redacting(sink func(*tree.Trace) error) func(*tree.Trace) error {
	filter := f.redactor()
	return func(t *tree.Trace) error { return sink(filter(t)) }
}

// redactor returns a function that gives a trace as it may be shown or sent.
func (f *readFlags) redactor() func(*tree.Trace) *tree.Trace {
	if !f.redact {
		return func(t *tree.Trace) *tree.Trace { return t }
	}
	return redact.New(os.Getenv("LOG2SPAN_REDACT_KEY")).Trace
}
