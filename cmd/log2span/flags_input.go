package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/text"
)

// inputFlags belong to the commands that read PATH... to its end:
//
//	cfg, err := f.config(cmd, args)
//	result, err := batch.Run(ctx, cfg, sink)
//	return f.verdict(result)
type inputFlags struct {
	readFlags
	since, until string
	strict       bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.since, "since", "", "keep only requests from this `TIME` on: RFC 3339, a date, a time in --timezone, or how long ago (2h)")
	flags.StringVar(&f.until, "until", "", "keep only requests up to this `TIME`")
	f.readFlags.register(cmd)
	flags.BoolVar(&f.strict, "strict", false, "exit with 1 if any input is damaged")
}

// config validates the flags and the paths. Its errors are usage errors.
func (f *inputFlags) config(cmd *cobra.Command, paths []string) (batch.Config, error) {
	if len(paths) == 0 {
		return batch.Config{}, usagef("no input: name a file, a folder or an archive, or - for stdin")
	}
	if err := f.check(); err != nil {
		return batch.Config{}, err
	}
	tuneMemory()
	cfg := batch.Config{
		Paths: paths, Stdin: cmd.InOrStdin(), Stderr: cmd.ErrOrStderr(),
		Location: f.location, Options: f.Options,
	}
	zone, now := cmp.Or(f.location, time.UTC), time.Now()
	var err error
	if f.since != "" {
		if cfg.Filter.Since, err = parseInstant(f.since, zone, now); err != nil {
			return cfg, usagef("--since %q: %w", f.since, err)
		}
	}
	if f.until != "" {
		if cfg.Filter.Until, err = parseInstant(f.until, zone, now); err != nil {
			return cfg, usagef("--until %q: %w", f.until, err)
		}
		if !cfg.Filter.Until.After(cfg.Filter.Since) {
			return cfg, usagef("--until (%s) must be after --since (%s)", cfg.Filter.Until.Format(time.RFC3339), cfg.Filter.Since.Format(time.RFC3339))
		}
	}
	return cfg, nil
}

// verdict returns the error, if any, that the input's faults amount to. Package
// batch has already named each of them.
func (f *inputFlags) verdict(result batch.Result) error {
	var unreadable, damaged error
	if result.Unreadable > 0 {
		unreadable = fmt.Errorf("%s could not be read in full", text.Count(result.Unreadable, "input"))
	}
	if f.strict && result.Damaged > 0 {
		damaged = fmt.Errorf("--strict: the input has %s", text.Count(result.Damaged, "damaged item"))
	}
	return errors.Join(unreadable, damaged)
}
