package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/render/waterfall"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/internal/topn"
)

type showCommand struct {
	input  inputFlags
	top    int
	trace  string
	fields bool

	slowest        []explained
	found, streams int
}

type explained struct {
	trace       *tree.Trace
	explanation *diagnosis.Explanation
}

func newShow() *cobra.Command {
	var c showCommand
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Short: "Draw the slowest traces as waterfalls in the terminal",
		Long: `Draw the slowest traces in etcd and kube-apiserver logs as waterfalls, or one that you name.
PATH and the filters are those of convert. No backend is needed.`,
		Example: `  log2span show etcd.log apiserver.log --top 3
  log2span show must-gather.tar.gz --trace d59fc2eb-ef35-4b2a-848a-dd6562df13e3`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.IntVarP(&c.top, "top", "n", 5, "show this many traces, slowest first")
	flags.StringVar(&c.trace, "trace", "", "show the trace with this `ID`: a trace ID or its first 8 digits or more, an audit-id, or the number in Trace[...]")
	flags.BoolVar(&c.fields, "fields", false, "list each span's fields (the default with --trace)")
	c.input.register(cmd)
	return cmd
}

func (c *showCommand) run(cmd *cobra.Command, paths []string) error {
	cfg, err := c.input.config(cmd, paths)
	switch {
	case err != nil:
		return err
	case c.top < 1:
		return usagef("--top must be 1 or more")
	case cmd.Flags().Changed("trace") && c.trace == "":
		return usagef("--trace is empty")
	case !cmd.Flags().Changed("fields"):
		c.fields = c.trace != ""
	}

	cfg.Observe = func(string, *model.Cluster) diagnosis.Observer { return c }
	if c.trace != "" {
		cfg.Only = namedBy(c.trace)
	}
	result, err := c.read(cmd.Context(), cfg)
	if err != nil {
		return err
	}

	if err := c.draw(cmd.OutOrStdout()); err != nil {
		return err
	}
	stderr, filtered := cmd.ErrOrStderr(), ""
	if result.Filtered > 0 {
		filtered = "; the filters left out " + text.Count(result.Filtered, "trace")
	}
	switch {
	case c.found == 0 && c.trace != "":
		err = fmt.Errorf("no trace matches %q%s", c.trace, filtered)
	case c.found == 0:
		notef(stderr, "no traces to show%s", filtered)
	case c.found > c.top:
		notef(stderr, "showing the slowest %d of %d traces; --top shows more", c.top, c.found)
	}
	if c.streams > 0 {
		notef(stderr, "left out as long by design: %s (watch, log, exec or proxy); --trace shows one", text.Count(c.streams, "stream"))
	}
	return errors.Join(c.input.verdict(result), err)
}

// read finds the traces. One that is named is found however fast it was, but that
// means parsing every audit event, so it takes a second reading. A pipe has only one.
func (c *showCommand) read(ctx context.Context, cfg reading) (batch.Result, error) {
	every := cfg
	every.APIMinDuration = -1
	if c.trace != "" && slices.ContainsFunc(cfg.paths, source.IsPipe) {
		return every.run(ctx, nil)
	}
	result, err := cfg.run(ctx, nil)
	if err != nil || c.trace == "" || c.found+result.Filtered > 0 || cfg.APIMinDuration < 0 {
		return result, err
	}
	every.Messages = io.Discard // it has all been said
	return every.run(ctx, nil)
}

// Request implements [diagnosis.Observer].
func (c *showCommand) Request(t *tree.Trace, e *diagnosis.Explanation) {
	switch {
	case c.trace == "" && t.IsStream():
		c.streams++
	case c.trace != "" || t.Root.Duration() > 0: // an election is an instant
		c.found++
		c.slowest = topn.Insert(c.slowest, explained{t, e}, c.top, func(a, b explained) bool {
			return a.trace.Root.Duration() > b.trace.Root.Duration()
		})
	}
}

// Event implements [diagnosis.Observer].
func (*showCommand) Event(*model.Event, *diagnosis.Share) {}

// Traffic implements [diagnosis.Observer].
func (*showCommand) Traffic(*tally.Slice) {}

// Outage implements [diagnosis.Observer].
func (*showCommand) Outage(*rules.Condition) {}

func (c *showCommand) draw(w io.Writer) error {
	if len(c.slowest) == 0 {
		return nil
	}
	screen := text.Detect(w)
	for _, r := range c.slowest {
		if _, err := fmt.Fprintln(w, waterfall.Draw(screen, r.trace, r.explanation, c.fields)); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, screen.Paragraph("", text.Dim, waterfall.Legend))
	return err
}

// namedBy returns a test of whether the argument of --trace names a trace, or one that is joined to it.
func namedBy(query string) func(*tree.Trace) bool {
	number := strings.Trim(strings.TrimPrefix(strings.ToLower(query), "trace"), "[]:")
	id := strings.ToLower(strings.ReplaceAll(query, "-", ""))
	return func(t *tree.Trace) bool {
		for part := range t.All() {
			if number != "" && part.Main().Number == number || part.Request != nil && part.Request.AuditID == query {
				return true
			}
		}
		return len(id) >= 8 && strings.HasPrefix(t.ID.String(), id)
	}
}
