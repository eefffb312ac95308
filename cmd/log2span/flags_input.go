package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/pipeline"
)

// inputFlags belong to the commands that read PATH... to its end:
//
//	cfg, err := f.config(cmd, args)
//	result, err := cfg.run(ctx, sink)
//	return f.verdict(result)
type inputFlags struct {
	readFlags
	from         fetchFlags
	since, until string
	strict       bool

	period period
	stderr io.Writer
}

// A period is what --since and --until mean. For a time of day, that is known once a request has dated it.
type period struct {
	since, until time.Time
	dated        bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	f.from.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.since, "since", "", "keep only requests from this `TIME` on: RFC 3339, a date, a time in --timezone (09:30 is on the log's own day), or how long ago (2h)")
	flags.StringVar(&f.until, "until", "", "keep only requests up to this `TIME`")
	f.readFlags.register(cmd)
	flags.BoolVar(&f.strict, "strict", false, "exit with 1 if any input is damaged")
}

// config validates the flags and the paths. Its errors are usage errors.
func (f *inputFlags) config(cmd *cobra.Command, paths []string) (reading, error) {
	if err := f.from.check(cmd, paths); err != nil {
		return reading{}, err
	}
	if err := f.check(); err != nil {
		return reading{}, err
	}
	tuneMemory()
	f.stderr = cmd.ErrOrStderr()
	if err := f.readPeriod(time.Now()); err != nil {
		return reading{}, err
	}
	cfg := reading{paths: paths, Options: f.Options}
	cfg.Stdin, cfg.Messages, cfg.Progress = cmd.InOrStdin(), f.stderr, true
	cfg.Filter.Since, cfg.Filter.Until = f.period.since, f.period.until
	if f.from.wanted() {
		// Some commands read twice.
		cfg.Fetch = sync.OnceValues(func() (source.Fetched, error) {
			logs, err := f.from.get(cmd.Context(), f.period.since, f.Join.Wait, f.stderr)
			if err != nil {
				return source.Fetched{}, err
			}
			return logs.Fetched, nil
		})
	} else if isTimeOfDay(f.since) || isTimeOfDay(f.until) {
		cfg.OnDay = func(first time.Time) (since, until time.Time) {
			f.period.dated = f.readPeriod(first) == nil // it has been read once without fail
			return f.period.since, f.period.until
		}
	}
	return cfg, nil
}

// readPeriod reads --since and --until. A time of day is taken to be on the day of a log
// that begins at first; or, for a live control plane, in the last 24 hours.
func (f *inputFlags) readPeriod(first time.Time) (err error) {
	p, zone := &f.period, cmp.Or(f.Location, time.UTC)
	earliest := first.Add(-12 * time.Hour)
	if f.from.wanted() {
		first = first.AddDate(0, 0, -1)
		earliest = first
	}
	if f.since != "" {
		if p.since, err = parseInstant(f.since, zone, time.Now(), earliest, first); err != nil {
			return usagef("--since %q: %w", f.since, err)
		}
		first = p.since
	}
	if f.until == "" {
		return nil
	}
	if p.until, err = parseInstant(f.until, zone, time.Now(), cmp.Or(p.since, earliest), first); err != nil {
		return usagef("--until %q: %w", f.until, err)
	}
	if !p.until.After(p.since) && !isTimeOfDay(f.since) {
		return usagef("--until (%s) must be after --since (%s)", p.until.Format(time.RFC3339), p.since.Format(time.RFC3339))
	}
	return nil
}

// verdict returns the error, if any, that the input's faults amount to. Package
// batch has already named each of them.
func (f *inputFlags) verdict(result batch.Result) error {
	if p := f.period; p.dated {
		notef(f.stderr, "the time of day was taken to be on %s; for another day, give its date", cmp.Or(p.since, p.until).Format(time.DateOnly))
	}
	var unreadable, damaged error
	if result.Unreadable > 0 {
		unreadable = fmt.Errorf("%s %w", text.Count(result.Unreadable, "input"), pipeline.ErrUnreadable)
	}
	if f.strict && result.Damaged > 0 {
		damaged = fmt.Errorf("--strict: the input has %s", text.Count(result.Damaged, "damaged item"))
	}
	return errors.Join(unreadable, damaged)
}
