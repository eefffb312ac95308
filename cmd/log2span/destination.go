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

// A destination is where spans go: a receiver, stdout or a file.
type destination struct {
	name   string
	target *export.Target
	writer io.Writer
}

// destination returns the receiver, or stdout for an output of "-". For a file, the caller must set the writer.
func (f *exportFlags) destination(cmd *cobra.Command, output string) (destination, error) {
	switch output {
	case "":
		target, err := f.target(cmd)
		return destination{name: fmt.Sprint(target), target: target}, err
	case "-":
		return destination{name: "stdout", writer: cmd.OutOrStdout()}, nil
	}
	return destination{name: output}, nil
}

// outputFile returns the file that a flag names, or nil for none and for stdout. prefix is how an earlier output begins.
func outputFile(cmd *cobra.Command, flag string, inputs []string, prefix string) (*outfile.File, error) {
	path := cmd.Flag(flag).Value.String()
	if path == "" || path == "-" {
		return nil, nil
	}
	file, err := outfile.New(cmd.Context(), path, inputs, cmd.InOrStdin(), prefix)
	if errors.Is(err, outfile.ErrIsInput) {
		return nil, usagef("--%s %w", flag, err)
	}
	return file, err
}

func (d destination) open(opts export.Options) (*export.Exporter, error) {
	if d.target != nil {
		return export.New(d.target, opts)
	}
	return export.NewWriter(d.writer, opts), nil
}

func (d destination) describe(stats export.Stats) string {
	verb := "written"
	if d.target != nil {
		verb = "delivered"
	}
	return fmt.Sprintf("%s %s to %s", text.Count(stats.Delivered, "span"), verb, d.name)
}
