package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/text"
)

// commands makes the subcommands. Each lives in a file of its own, and wraps its work in [action].
var commands = []func() *cobra.Command{newConvert, newFollow, newShow, newReport, newTop, newCollect, newDoctor}

// The exit codes.
const (
	exitOK      = 0
	exitFailure = 1 // an input could not be read, or spans were not delivered
	exitUsage   = 2
	exitGate    = 3 // report --fail-on has found what it was told to
)

// version is set by the linker in a release.
var version string

// run is the whole program, and returns its exit code. Several goroutines write to stderr.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "log2span",
		Short: "Rebuild the traces in etcd and kube-apiserver logs as OpenTelemetry spans",
		Long: `log2span rebuilds the traces in etcd and kube-apiserver logs as OpenTelemetry spans.
It finds formats, wrappers and archives by itself.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprint(cmd.ErrOrStderr(), cmd.UsageString(), "\n")
			return errors.New("no command given")
		},
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl log2span"}
	}
	root.SetVersionTemplate("log2span {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // declared here to keep -v free
	root.SetArgs(append([]string{}, args...))                // cobra takes nil to mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	for _, newCommand := range commands {
		cmd := newCommand()
		cmd.Flags().SortFlags = false
		root.AddCommand(cmd)
	}

	cmd, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return exitOK
	case !failed:
		notef(stderr, "%s", strings.Join(strings.Fields(err.Error()), " ")) // cobra's suggestions span lines
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case errors.As(err, new(gateError)):
		printError(stderr, err)
		return exitGate
	case errors.Is(err, syscall.EPIPE): // the reader, such as head, has seen enough
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		notef(stderr, "interrupted")
	default:
		printError(stderr, err)
	}
	return exitFailure
}

// A failure is an error of a command's work. Any other error, cobra's
// included, is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// A usageError is a fault in the command line that only the command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// action makes a RunE whose errors exit with 1, unless they come from [usagef].
func action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := work(cmd, args)
		if _, usage := errors.AsType[usageError](err); err == nil || usage {
			return err
		}
		return failure{err}
	}
}

// notef prints one line that is not data.
func notef(stderr io.Writer, format string, args ...any) {
	fmt.Fprintln(stderr, "log2span:", text.Safe(fmt.Sprintf(format, args...)))
}

// printError prints each of several joined errors on a line of its own.
func printError(stderr io.Writer, err error) {
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			notef(stderr, "%s", line)
		}
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
