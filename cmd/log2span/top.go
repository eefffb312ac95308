package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/internal/top"
)

type topCommand struct {
	input     inputFlags
	by        []string
	sort      string
	rows      int
	json, csv bool
}

const (
	keyNames    = "client, user, verb, resource, namespace, name, status, server, minute, hour or day"
	columnNames = "count, share, rate, failed, rejected, p50, p99, max or busy"
)

func newTop() *cobra.Command {
	var c topCommand
	cmd := &cobra.Command{
		Use:   "top PATH...",
		Short: "Count all requests by client, user, verb or resource, and name the habits that hurt",
		Long: `Count all requests in audit logs and in the httplog lines of kube-apiserver -v=3, fast ones too:
who sent how many, how long they took, and when. Below the table are the habits that hurt, and what to change.
PATH and the filters are those of convert. A request counts once, however many stages or logs show it.`,
		Example: `  log2span top audit.log
  log2span top logs/ --by user,verb,resource --sort busy
  log2span top logs/ --status 429 --by client,minute --csv -n 0`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.by, "by", []string{top.Client.Name}, "group by these `KEY`s: "+keyNames)
	flags.StringVar(&c.sort, "sort", "count", "sort by this `COLUMN`, highest first: "+columnNames+"; or by one of the keys")
	flags.IntVarP(&c.rows, "top", "n", 20, "the number of rows; 0 is all")
	flags.BoolVar(&c.json, "json", false, "print JSON instead of text")
	flags.BoolVar(&c.csv, "csv", false, "print the table as CSV instead of text")
	c.input.register(cmd)
	return cmd
}

func (c *topCommand) check() (keys []*top.Key, order top.Order, err error) {
	for _, name := range c.by {
		i := slices.IndexFunc(top.Keys, func(k *top.Key) bool { return strings.EqualFold(k.Name, strings.TrimSpace(name)) })
		if i < 0 {
			return nil, order, usagef("--by %q: want %s", name, keyNames)
		}
		if !slices.Contains(keys, top.Keys[i]) {
			keys = append(keys, top.Keys[i])
		}
	}
	order, known := top.OrderOf(strings.ToLower(c.sort), keys)
	switch {
	case len(keys) == 0:
		err = usagef("--by is empty: want %s", keyNames)
	case !known:
		err = usagef("--sort %q: want %s, or a key of --by", c.sort, columnNames)
	case c.rows < 0:
		err = usagef("-n cannot be negative; 0 is all rows")
	case c.json && c.csv:
		err = usagef("--json and --csv cannot both go to stdout")
	}
	return keys, order, err
}

func (c *topCommand) run(cmd *cobra.Command, paths []string) error {
	cfg, err := c.input.config(cmd, paths)
	if err != nil {
		return err
	}
	keys, order, err := c.check()
	if err != nil {
		return err
	}
	table, habits := top.NewTable(keys...), top.NewHabits()
	cfg.OnlyCount = true
	cfg.Count = func(r *tally.Request) {
		table.Add(r)
		if !c.csv { // which has only the table
			habits.Add(r)
		}
	}
	read, err := cfg.run(cmd.Context(), nil)
	if err != nil {
		return err
	}
	inputErr := c.input.verdict(read)
	if inputErr != nil && read.Files == 0 {
		return inputErr
	}

	result, stdout, stderr := table.Result(order, c.rows), cmd.OutOrStdout(), cmd.ErrOrStderr()
	switch {
	case !read.Tallied:
		notef(stderr, "no request can be counted: that needs an audit log, or the log of a kube-apiserver with -v=3")
	case result.Total.Count == 0:
		notef(stderr, "the filters keep no request")
	case result.Error > 0:
		notef(stderr, "there are more than %d rows, so the smallest were dropped on the way: a row may lack up to %s, "+
			"and one with no more than that may be missing; for exact counts, use fewer keys or a filter", top.MaxRows, text.Count(result.Error, "request"))
	}
	switch {
	case c.json:
		err = result.WriteJSON(stdout, habits.Found())
	case c.csv:
		err = result.WriteCSV(stdout)
	default:
		_, err = io.WriteString(stdout, result.Text(text.Detect(stdout), order, habits.Found()))
	}
	return errors.Join(inputErr, err)
}
