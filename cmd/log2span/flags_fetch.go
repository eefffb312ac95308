package main

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/fetch"
)

// fetchFlags get logs from a cluster or a node, in place of paths.
type fetchFlags struct {
	fromCluster, fromNode bool
	fetch.Config
}

func (f *fetchFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.fromCluster, "from-cluster", false, "fetch the control plane's logs through the apiserver, in place of paths")
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` for --from-cluster (default $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&f.Context, "context", "", "the `NAME` of the kubeconfig's context (default the current one)")
	flags.DurationVar(&f.Timeout, "request-timeout", fetch.DefaultTimeout, "the `DURATION` of silence after which a request to the cluster is tried again")
	flags.BoolVar(&f.fromNode, "from-node", false, "read the control plane's logs from this node's files and journal, in place of paths")
	flags.StringVar(&f.Root, "root", "/", "the `DIR` at which the node's file system is mounted, for --from-node")
	_ = cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return fetch.Contexts(f.Kubeconfig), cobra.ShellCompDirectiveNoFileComp
	}) // the flag exists
}

func (f *fetchFlags) wanted() bool { return f.fromCluster || f.fromNode }

func (f *fetchFlags) check(cmd *cobra.Command, paths []string) error {
	changed := cmd.Flags().Changed
	switch {
	case f.fromCluster && f.fromNode:
		return usagef("give --from-cluster or --from-node, not both")
	case f.wanted() && len(paths) > 0:
		return usagef("--from-cluster and --from-node stand in place of paths: to read both, save the logs with collect and name its file too")
	case !f.wanted() && len(paths) == 0:
		return usagef("no input: name a file, a folder or an archive, or - for stdin; or give --from-cluster or --from-node")
	case !f.fromCluster && slices.ContainsFunc([]string{"kubeconfig", "context", "request-timeout"}, changed):
		return usagef("--kubeconfig, --context and --request-timeout need --from-cluster")
	case !f.fromNode && changed("root"):
		return usagef("--root needs --from-node")
	case f.Timeout <= 0:
		return usagef("--request-timeout must be above 0")
	case f.Root == "":
		return usagef("--root is empty")
	}
	return nil
}

// get fetches the logs that are needed for the requests from since on, which may be zero.
// Those of one request can end as much as joinWait apart.
func (f *fetchFlags) get(ctx context.Context, since time.Time, joinWait time.Duration, stderr io.Writer) (*fetch.Logs, error) {
	f.Stderr = stderr
	if !since.IsZero() {
		f.Since = since.Add(-joinWait)
	}
	if f.fromNode {
		return fetch.Node(ctx, f.Config)
	}
	return fetch.Cluster(ctx, f.Config)
}
