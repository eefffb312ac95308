package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/analysis/topn"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/render/waterfall"
	"github.com/log2span/log2span/internal/text"
)

type showCommand struct {
	input  inputFlags
	top    int
	trace  string
	fields bool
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

	slowest := topn.New(c.top, func(a, b *tree.Trace) bool { return a.Root.Duration() > b.Root.Duration() })
	found, streams := 0, 0
	if c.trace != "" {
		cfg.Filter.Only = newTraceQuery(c.trace).matches
	}
	result, err := batch.Run(cmd.Context(), cfg, func(t *tree.Trace) error {
		switch {
		case c.trace == "" && facts.IsStream(t):
			streams++
		case c.trace != "" || t.Root.Duration() > 0: // an election is an instant
			slowest.Add(t)
			found++
		}
		return nil
	})
	if err != nil {
		return err
	}

	if err := c.draw(cmd.OutOrStdout(), slowest.Values()); err != nil {
		return err
	}
	stderr, filtered := cmd.ErrOrStderr(), ""
	if result.Filtered > 0 {
		filtered = "; the filters left out " + text.Count(result.Filtered, "trace")
	}
	switch {
	case found == 0 && c.trace != "":
		err = fmt.Errorf("no trace matches %q%s", c.trace, filtered)
	case found == 0:
		notef(stderr, "no traces to show%s", filtered)
	case found > c.top:
		notef(stderr, "showing the slowest %d of %d traces; --top shows more", c.top, found)
	}
	if streams > 0 {
		notef(stderr, "left out as long by design: %s (watch, log, exec or proxy); --trace shows one", text.Count(streams, "stream"))
	}
	return errors.Join(c.input.verdict(result), err)
}

func (c *showCommand) draw(w io.Writer, traces []*tree.Trace) error {
	if len(traces) == 0 {
		return nil
	}
	screen := text.Detect(w)
	for _, t := range traces {
		if _, err := fmt.Fprintln(w, waterfall.Draw(screen, t, c.fields)); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, screen.Paragraph("", text.Dim, waterfall.Legend))
	return err
}

// A traceQuery is the argument of --trace, in each of the forms that it can have.
type traceQuery struct{ auditID, idPrefix, number string }

func newTraceQuery(text string) traceQuery {
	q := traceQuery{auditID: text}
	q.number = strings.Trim(strings.TrimPrefix(strings.ToLower(text), "trace"), "[]:")
	if id := strings.ToLower(strings.ReplaceAll(text, "-", "")); len(id) >= 8 {
		q.idPrefix = id
	}
	return q
}

// matches reports whether the query names t or a trace joined to it.
func (q traceQuery) matches(t *tree.Trace) bool {
	for part := range t.All() {
		if main := part.Main(); main.Number != "" && main.Number == q.number || main.Field("audit-id") == q.auditID {
			return true
		}
	}
	return q.idPrefix != "" && strings.HasPrefix(t.ID.String(), q.idPrefix)
}
