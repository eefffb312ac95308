// Command record writes the logs of a real etcd and kube-apiserver that suffer
// one known fault each. "make record" runs it; testdata/faults/README.md
// describes the result.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func main() {
	out := flag.String("out", "testdata/faults", "`folder` that gets one subfolder for each fault")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out string, names []string) error {
	known := slices.Sorted(maps.Keys(faults))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no fault %q; there are: %s", name, strings.Join(known, ", "))
		}
	}
	var failed []string
	for _, name := range names {
		fmt.Fprintln(os.Stderr, "recording", name)
		err := record(ctx, faults[name], filepath.Join(out, name))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
			failed = append(failed, name)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("not recorded: %s", strings.Join(failed, " "))
	}
	return nil
}
