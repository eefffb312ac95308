package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/pipeline"
)

// readFlags say how logs become traces. Every command has them.
type readFlags struct {
	timezone string
	exclude  []string
	// include has the names given to each facet's flag.
	include [][]string
	// Options are complete after check.
	pipeline.Options
}

func (f *readFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.timezone, "timezone", "", "the `ZONE` of logs that carry none, such as Europe/Berlin or +08:00 (default UTC)")
	flags.DurationVar(&f.Filter.MinDuration, "min-duration", 0, "keep only requests that took at least this `DURATION`")
	flags.DurationVar(&f.APIMinDuration, "api-min-duration", engine.DefaultAPIMinDuration, "the `DURATION` from which a request in an audit log or an httplog line gets a span; 0 is all")
	f.include = make([][]string, len(engine.Facets))
	for i, facet := range engine.Facets {
		flags.StringSliceVar(&f.include[i], facet.Key, nil, "keep only requests "+facet.Help+"; each `NAME` adds to them")
	}
	flags.StringSliceVar(&f.exclude, "exclude", nil, "drop the requests that `NAME` would keep as a service, member, client or type; or name any filter, as in verb=watch")
	flags.BoolVar(&f.Join.Off, "no-join", false, "do not put etcd traces under the API requests that caused them")
	flags.DurationVar(&f.Join.Wait, "join-wait", converter.DefaultWait, "the `DURATION` that a trace waits for its partners, in the logs' time")
	flags.BoolVar(&f.Join.AlignClocks, "align-clocks", false, "move etcd's times onto the apiserver's clock")
	flags.StringVar(&f.Cluster, "cluster", "", "the `NAME` of the cluster, exported as k8s.cluster.name; all logs are then taken to be its own")
	flags.BoolVar(&f.Redact, "redact", false, "replace object names, users and addresses with hashes, keyed with $LOG2SPAN_REDACT_KEY or else at random")
}

// check validates the flags and completes the options.
func (f *readFlags) check() error {
	f.RedactKey = os.Getenv("LOG2SPAN_REDACT_KEY")
	if err := f.readFacets(); err != nil {
		return err
	}
	switch {
	case f.Filter.MinDuration < 0:
		return usagef("--min-duration cannot be negative")
	case f.APIMinDuration < 0:
		return usagef("--api-min-duration cannot be negative")
	case f.Join.Wait <= 0:
		return usagef("--join-wait must be above 0; to turn the join off, use --no-join")
	case f.Join.Off && f.Join.AlignClocks:
		return usagef("--align-clocks cannot go with --no-join: the join is what measures the offset")
	case f.APIMinDuration == 0:
		f.APIMinDuration = -1 // all
	}
	if f.timezone == "" {
		return nil
	}
	var err error
	if f.Location, err = parseZone(f.timezone); err != nil {
		return usagef("--timezone %q: %w", f.timezone, err)
	}
	return nil
}

func (f *readFlags) readFacets() error {
	f.Filter.Include, f.Filter.Exclude = map[string][]string{}, map[string][]string{}
	for i, names := range f.include {
		if len(names) > 0 {
			f.Filter.Include[engine.Facets[i].Key] = names
		}
	}
	for _, text := range f.exclude {
		key, name, keyed := strings.Cut(text, "=")
		if !keyed {
			name = text
		}
		known := false
		for i, facet := range engine.Facets {
			if !keyed && i < engine.UnkeyedFacets || key == facet.Key {
				f.Filter.Exclude[facet.Key], known = append(f.Filter.Exclude[facet.Key], name), true
			}
		}
		if !known || name == "" {
			return usagef("--exclude %q: want a name, alone or after that of a filter, as in client=kubelet or verb=watch", text)
		}
	}
	if err := engine.Filter(f.Filter).Check(); err != nil {
		return usageError{err}
	}
	return nil
}
