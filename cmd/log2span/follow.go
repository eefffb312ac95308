package main

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/follow"
	"github.com/log2span/log2span/internal/follow/journal"
	"github.com/log2span/log2span/internal/follow/metrics"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/internal/source/outfile"
	"github.com/log2span/log2span/internal/text"
)

type followCommand struct {
	read    readFlags
	export  exportFlags
	state   string
	from    string
	listen  string
	output  string
	journal []string
}

const journalUsage = "also read this systemd `UNIT` from the journal, such as k3s, or the entries with FIELD=VALUE; repeatable"

var errNoUnit = usagef("--journal: want the whole name of a unit, such as k3s, or FIELD=VALUE")

func isNoUnit(name string) bool { return name == "" || name[0] == '-' || strings.Contains(name, "*") }

func newFollow() *cobra.Command {
	var c followCommand
	cmd := &cobra.Command{
		Use:   "follow GLOB... --state DIR",
		Short: "Follow growing logs and send their spans over OTLP, until SIGTERM",
		Long: `Follow etcd and kube-apiserver logs through rotation, and send their spans over OTLP. Quote each GLOB,
so that files that appear later are found; a folder stands for every *.log below it.

Every span is delivered at least once: the position in --state moves only past what the receiver has
acknowledged, and while the receiver is down nothing is read. With both programs' logs, a trace
waits --join-wait for its partners before it is sent.

Exit codes: 0, stopped by SIGTERM or Ctrl-C; 1, could not start, or write --output; 2, wrong usage.`,
		Example: `  log2span follow '/var/log/pods/kube-system_etcd-*/etcd/*.log' \
    '/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log' \
    --state /var/lib/log2span --endpoint http://collector:4317 --listen :9464
  log2span follow --journal k3s --state /var/lib/log2span --endpoint http://collector:4317`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.state, "state", "", "keep the position in this `DIR` (required)")
	flags.StringArrayVar(&c.journal, "journal", nil, journalUsage)
	flags.StringVar(&c.from, "from", "start", "`WHERE` to begin when there is no state yet: start or end")
	flags.StringVar(&c.listen, "listen", "", "serve /metrics, /healthz and /readyz on this `ADDR`, such as :9464")
	flags.StringVarP(&c.output, "output", "o", "", "append OTLP/JSON to this `FILE` (- is stdout) instead of sending")
	c.read.register(cmd)
	c.export.register(cmd)
	complete(cmd, "from", "start", "end")
	return cmd
}

func (c *followCommand) config(cmd *cobra.Command, patterns []string) (follow.Config, error) {
	var err error
	switch {
	case len(patterns)+len(c.journal) == 0:
		err = usagef("no input: name the logs to follow, as files, folders or quoted globs, or give --journal")
	case slices.ContainsFunc(c.journal, isNoUnit):
		err = errNoUnit
	case slices.Contains(patterns, "-"):
		err = usagef("follow needs files that it can read again; for stdin, use: log2span convert -")
	case c.state == "":
		err = usagef("--state is required: it names the folder that keeps the position across restarts")
	case c.from != "start" && c.from != "end":
		err = usagef("--from %q: want start or end", c.from)
	case cmd.Flags().Changed("output") && (c.output == "" || c.export.otlp.Endpoint != ""):
		err = usagef("--output names a file to write instead of sending: give it or --endpoint, not both")
	default:
		err = c.read.check()
	}
	if err != nil {
		return follow.Config{}, err
	}
	if _, _, err := net.SplitHostPort(c.listen); err != nil && cmd.Flags().Changed("listen") {
		return follow.Config{}, usagef("--listen %q: want an address such as :9464 or 127.0.0.1:9464", c.listen)
	}
	if len(c.journal) > 0 {
		patterns = append(slices.Clip(patterns), journal.Path(c.state))
	}
	finder, err := tail.NewFinder(patterns, c.state)
	if err != nil {
		return follow.Config{}, usageError{err}
	}
	if c.output != "" && c.output != "-" && finder.Reaches(c.output) {
		return follow.Config{}, usagef("--output %s is among the logs to follow", c.output)
	}
	o := c.read.Options
	return follow.Config{
		Finder: finder, StateDir: c.state, Journal: c.journal, FromEnd: c.from == "end",
		Location: o.Location, Options: engine.Options{
			Join: o.Join, Filter: engine.Filter(o.Filter), APIMinDuration: max(0, o.APIMinDuration), Cluster: o.Cluster, Redact: o.Redact, RedactKey: o.RedactKey,
		},
		Note: func(text string) { notef(cmd.ErrOrStderr(), "%s", text) },
	}, nil
}

func (c *followCommand) run(cmd *cobra.Command, patterns []string) error {
	cfg, err := c.config(cmd, patterns)
	if err != nil {
		return err
	}
	opts, err := c.export.options(cmd)
	if err != nil {
		return err
	}
	dest, err := c.export.destination(cmd, c.output)
	if err != nil {
		return err
	}
	if c.output != "" && c.output != "-" {
		file, removed, err := outfile.Append(c.output, export.JSONPrefix)
		if err != nil {
			return fmt.Errorf("--output: %w", err)
		}
		defer file.Close() // every write has been synced
		if removed > 0 {
			cfg.Note(fmt.Sprintf("%s ended in half a line of %d bytes, which was removed; its spans are written again", c.output, removed))
		}
		dest.writer = file
	}
	// The join's full window is about 90 MB, which the garbage collector would let double.
	limitMemory(128 << 20)
	opts.Forever = true
	if cfg.Exporter, err = dest.open(opts); err != nil {
		return err
	}
	cfg.Metrics = metrics.New(buildVersion(), cfg.Exporter.Stats)
	if c.listen != "" {
		listener, err := net.Listen("tcp", c.listen)
		if err != nil {
			cfg.Exporter.Close()
			return fmt.Errorf("--listen: %w", err)
		}
		server := cfg.Metrics.Server()
		defer server.Close()
		go func() { _ = server.Serve(listener) }() // it retries by itself, and ends with Close
		cfg.Note("serving /metrics, /healthz and /readyz on http://" + listener.Addr().String())
	}

	// A disk that hangs must not hold up the end: the state is sound at every moment.
	abandoned := make(chan struct{})
	defer context.AfterFunc(cmd.Context(), func() { time.AfterFunc(follow.Grace+2*time.Second, func() { close(abandoned) }) })()
	done := make(chan error, 1)
	go func() { done <- followAndReport(cmd.Context(), cfg, dest) }()
	select {
	case err = <-done:
		return err
	case <-abandoned:
		cfg.Note("stopped while waiting for a write to end; the next run may send some spans again")
		return nil
	}
}

func followAndReport(ctx context.Context, cfg follow.Config, dest destination) error {
	status, err := follow.Run(ctx, cfg)
	cfg.Exporter.Close()
	if err != nil {
		return err
	}
	stats := cfg.Exporter.Stats()
	said := "stopped: " + dest.describe(stats)
	if stats.Rejected > 0 {
		said += fmt.Sprintf(", %d rejected", stats.Rejected)
	}
	if status.Gaps > 0 {
		said += ", " + text.Count(status.Gaps, "gap") + " in the logs"
	}
	if status.Waiting > 0 || status.Unread > 0 {
		said += "; the rest is left in the logs for the next run"
	}
	cfg.Note(said)
	return nil
}
