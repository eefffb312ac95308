package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/engine"
)

// readFlags say how logs become traces. Every command has them.
type readFlags struct {
	timezone string
	exclude  []string
	engine.Options

	location *time.Location // set by check; nil without --timezone
}

func (f *readFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.timezone, "timezone", "", "the `ZONE` of logs that carry none, such as Europe/Berlin or +08:00 (default UTC)")
	flags.DurationVar(&f.Filter.MinDuration, "min-duration", 0, "keep only requests that took at least this `DURATION`")
	flags.DurationVar(&f.APIMinDuration, "api-min-duration", engine.DefaultAPIMinDuration, "the `DURATION` from which a request in an audit log or an httplog line gets a span; 0 is all")
	for facet, of := range [engine.Facets]string{
		engine.Service: "with a span of this program, such as etcd", engine.Member: "that this node, pod or etcd member logged",
		engine.Client: "of this user agent, user or address", engine.ResourceType: "for this type, such as pods",
		engine.User: "of this user", engine.Verb: "with this verb, such as list or create",
		engine.Namespace: "in this namespace", engine.Name: "for an object of this name",
		engine.Status: "with this HTTP status, such as 429 or 5xx",
	} {
		flags.StringSliceVar(&f.Filter.Include[facet], engine.Facet(facet).String(), nil, "keep only requests "+of+"; each `NAME` adds to them")
	}
	flags.StringSliceVar(&f.exclude, "exclude", nil, "drop the requests that `NAME` would keep as a service, member, client or type; or name any filter, as in verb=watch")
	flags.BoolVar(&f.Join.Off, "no-join", false, "do not put etcd traces under the API requests that caused them")
	flags.DurationVar(&f.Join.Wait, "join-wait", converter.DefaultWait, "the `DURATION` that a trace waits for its partners, in the logs' time")
	flags.BoolVar(&f.Join.AlignClocks, "align-clocks", false, "move etcd's times onto the apiserver's clock")
	flags.StringVar(&f.Cluster, "cluster", "", "the `NAME` of the cluster, exported as k8s.cluster.name; all logs are then taken to be its own")
	flags.BoolVar(&f.Redact, "redact", false, "replace object names, users and addresses with hashes, keyed with $LOG2SPAN_REDACT_KEY or else at random")
}

// check validates the flags and sets location.
func (f *readFlags) check() error {
	f.RedactKey = os.Getenv("LOG2SPAN_REDACT_KEY")
	if err := f.checkFacets(); err != nil {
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
	case f.timezone == "":
		return nil
	}
	var err error
	if f.location, err = parseZone(f.timezone); err != nil {
		return usagef("--timezone %q: %w", f.timezone, err)
	}
	return nil
}

var statusOrClass = regexp.MustCompile(`^[1-5](\d\d|xx|XX)$`)

func (f *readFlags) checkFacets() error {
	for _, text := range f.exclude {
		key, name, keyed := strings.Cut(text, "=")
		if !keyed {
			name = text
		}
		known := false
		for facet := range engine.Facets {
			if !keyed && facet <= engine.ResourceType || key == facet.String() {
				f.Filter.Exclude[facet], known = append(f.Filter.Exclude[facet], name), true
			}
		}
		if !known || name == "" {
			return usagef("--exclude %q: want a name, alone or after that of a filter, as in client=kubelet or verb=watch", text)
		}
	}
	for facet := range engine.Facets {
		if slices.Contains(f.Filter.Include[facet], "") {
			return usagef("--%s has an empty name", facet)
		}
	}
	for _, status := range slices.Concat(f.Filter.Include[engine.Status], f.Filter.Exclude[engine.Status]) {
		if !statusOrClass.MatchString(status) {
			return usagef("status %q: want an HTTP status such as 429, or a class such as 5xx", status)
		}
	}
	return nil
}
