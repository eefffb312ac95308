package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/fetch"
	"github.com/log2span/log2span/internal/text"
)

type collectCommand struct {
	// Of input, it has only the flags that say what to fetch.
	input  inputFlags
	output string
}

func newCollect() *cobra.Command {
	var c collectCommand
	cmd := &cobra.Command{
		Use:   "collect -o FILE.tar.zst",
		Short: "Save a control plane's logs in one archive, for a ticket or for later",
		Long: `Save what --from-cluster (the default) or --from-node would read, in a file that only its owner may read.
Every command takes that file as a PATH. It holds only logs, and they are not redacted.

Exit codes: 0, it is saved; 1, it is not, or a log is missing from it; 2, wrong usage.`,
		Example: `  log2span collect -o incident.tar.zst --since 2h
  sudo log2span collect --from-node -o cp1.tar.zst
  log2span report incident.tar.zst`,
		Args: cobra.NoArgs,
		RunE: action(c.run),
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the archive to this `FILE`, which ends in .tar.zst (- is stdout)")
	cmd.Flags().StringVar(&c.input.since, "since", "", "spare fetching what is older than this `TIME`: RFC 3339, a date or a time in UTC, or how long ago (2h)")
	c.input.from.register(cmd)
	return cmd
}

func (c *collectCommand) run(cmd *cobra.Command, _ []string) (err error) {
	from := &c.input.from
	from.fromCluster = from.fromCluster || !from.fromNode
	if err := from.check(cmd, nil); err != nil {
		return err
	}
	if c.output != "-" && !strings.HasSuffix(c.output, ".tar.zst") {
		return usagef("--output must name a file that ends in .tar.zst, or be - for stdout")
	}
	if err := c.input.readPeriod(time.Now()); err != nil {
		return err
	}
	var logs *fetch.Logs
	stderr := cmd.ErrOrStderr()
	save := func(w io.Writer) (err error) {
		if logs, err = from.get(cmd.Context(), c.input.period.since, converter.DefaultWait, stderr); err != nil {
			return err
		}
		return logs.WriteArchive(cmd.Context(), w)
	}
	if c.output == "-" {
		c.output, err = "stdout", save(cmd.OutOrStdout())
	} else {
		err = writePrivately(c.output, save)
	}
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(logs.Missing, logs.Limited) {
		notef(stderr, "%s", note)
	}
	notef(stderr, "saved %s to %s. %s", text.Count(len(logs.Files), "file"), c.output, fetch.NotRedacted)
	if len(logs.Missing) > 0 {
		return errors.New("the archive lacks some logs, and says which")
	}
	return nil
}

// writePrivately replaces a file with one that only its owner may read, and only if write succeeds.
func writePrivately(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone after the rename
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
