package main

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/doctor"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

type doctorCommand struct {
	doctor.Config
	export exportFlags
}

func newDoctor() *cobra.Command {
	var c doctorCommand
	cmd := &cobra.Command{
		Use:   "doctor [GLOB...]",
		Short: "Check that follow would find logs and a receiver on this node",
		Long: `Say which logs are found, which cannot be read, whether the apiserver lets its requests be seen, whether
the receiver answers, and the one change that would help most. It sends no span. With no GLOB it looks
where kubeadm, RKE2 and OpenShift keep their logs.

Exit codes: 0, spans can be sent; 1, none could be; 2, wrong usage.`,
		Example: `  sudo log2span doctor --endpoint http://collector:4317
  kubectl -n log2span exec daemonset/log2span -- /log2span doctor`,
		RunE: action(c.run),
	}
	cmd.Flags().StringArrayVar(&c.Journal, "journal", nil, journalUsage)
	cmd.Flags().StringVar(&c.Root, "root", "/", "the `DIR` at which the node's file system is mounted")
	c.export.registerTarget(cmd)
	return cmd
}

func (c *doctorCommand) run(cmd *cobra.Command, patterns []string) (err error) {
	if slices.ContainsFunc(c.Journal, isNoUnit) {
		return errNoUnit
	}
	if len(patterns) == 0 {
		for _, pattern := range kube.LogPatterns {
			patterns = append(patterns, filepath.Join(c.Root, pattern))
		}
	}
	if c.Finder, err = tail.NewFinder(patterns, filepath.Join(c.Root, "var/lib/log2span")); err != nil {
		return usageError{err}
	}
	if c.Target, err = c.export.target(cmd); err != nil {
		return err
	}
	checks, screen, out := doctor.Run(cmd.Context(), c.Config), text.Detect(cmd.OutOrStdout()), ""
	for _, check := range checks {
		label := [...]string{doctor.OK: "ok", doctor.Limited: "limited", doctor.Fatal: "FAILED"}[check.Severity]
		style := [...]text.Style{doctor.OK: text.Dim, doctor.Limited: text.Yellow, doctor.Fatal: text.Red}[check.Severity]
		out += screen.Paint(style, text.Fit(label, 9)) + check.Text + "\n"
	}
	best := doctor.Best(checks)
	out += "\n" + screen.Paragraph("What would help most: ", text.Bold, cmp.Or(best.Change, "Nothing; all is in place."))
	if _, err := io.WriteString(cmd.OutOrStdout(), out); err != nil || best.Severity != doctor.Fatal {
		return err
	}
	return errors.New("as it stands, no span could be sent")
}
