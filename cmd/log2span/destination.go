package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/source/outfile"
	"github.com/log2span/log2span/internal/text"
)

// A destination is where convert puts spans: a receiver, stdout or a file.
type destination struct {
	name   string
	target *export.Target
	writer io.Writer
	file   *outfile.File // the writer, if it is a file
}

func (c *convertCommand) destination(cmd *cobra.Command, inputs []string) (destination, error) {
	switch c.output {
	case "":
		target, err := c.export.target(cmd)
		if err != nil {
			return destination{}, err
		}
		return destination{name: target.String(), target: target}, nil
	case "-":
		return destination{name: "stdout", writer: cmd.OutOrStdout()}, nil
	}
	file, err := outfile.New(cmd.Context(), c.output, inputs, cmd.InOrStdin(), export.JSONPrefix)
	if errors.Is(err, outfile.ErrIsInput) {
		return destination{}, usagef("--output %w", err)
	}
	return destination{name: c.output, writer: file, file: file}, err
}

func (d destination) open(opts export.Options) (*export.Exporter, error) {
	if d.target != nil {
		return export.New(d.target, opts)
	}
	return export.NewWriter(d.writer, opts), nil
}

// close finishes a file. ok says whether the input was read without failure.
func (d destination) close(ok bool) error {
	if d.file == nil {
		return nil
	}
	return d.file.Close(ok)
}

func (d destination) describe(stats export.Stats) string {
	verb := "written"
	if d.target != nil {
		verb = "delivered"
	}
	return fmt.Sprintf("%s %s to %s", text.Count(stats.Delivered, "span"), verb, d.name)
}
