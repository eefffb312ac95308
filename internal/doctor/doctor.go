// Package doctor says whether follow would send anything from this node, and what would help most.
package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/follow/journal"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// Config says what to look at.
type Config struct {
	// Root is where the node's file system is.
	Root    string
	Finder  *tail.Finder
	Journal []string
	Target  *export.Target
}

// A Severity says how much a check's result matters.
type Severity int

// The severities.
const (
	OK      Severity = iota
	Limited          // less is sent than could be
	Fatal            // nothing is
)

// A Check is one thing that was found. Change says how to mend it.
type Check struct {
	Severity     Severity
	Text, Change string
}

// Best returns the check whose change would help most: the first of the worst.
func Best(checks []Check) Check {
	return slices.MaxFunc(checks, func(a, b Check) int { return cmp.Compare(a.Severity, b.Severity) })
}

type doctor struct {
	Config
	node     node
	checks   []Check
	readable []string
	// emptyAudit is true if an audit log was found with no event.
	emptyAudit bool
}

func (d *doctor) note(s Severity, change, format string, args ...any) {
	d.checks = append(d.checks, Check{s, text.Safe(fmt.Sprintf(format, args...)), text.Safe(change)})
}

// Run returns at least one check.
func Run(ctx context.Context, cfg Config) []Check {
	d := &doctor{Config: cfg, node: readNode(cfg.Root)}
	d.findLogs()
	entries := d.readJournal(ctx)
	if len(d.readable)+len(entries) > 0 {
		d.checkPrograms(d.analyze(ctx, entries))
	} else {
		d.checkNothingRead()
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := export.Probe(ctx, cfg.Target); err != nil {
		d.note(Fatal, "Start the receiver, or give its address with --endpoint.", "%s does not answer: %v", cfg.Target, err)
	} else {
		d.note(OK, "", "%s answers", cfg.Target)
	}
	return d.checks
}

const needsAccess = "Run it as root, or as a user that may read the logs. Under SELinux a container also needs a type that may."

func (d *doctor) findLogs() {
	scan := d.Finder.Scan()
	for _, log := range scan.Logs {
		file, err := os.Open(log.Path)
		switch {
		case err == nil:
			_ = file.Close() // it was only opened
			d.readable = append(d.readable, log.Path)
			d.note(OK, "", "found %s", log.Path)
		case !errors.Is(err, os.ErrNotExist): // only its rotations are left
			scan.Faults = append(scan.Faults, err)
		}
	}
	for _, err := range scan.Faults {
		d.note(Limited, needsAccess, "cannot read a log: %v", err)
	}
}

// readJournal returns the latest entries.
func (d *doctor) readJournal(ctx context.Context) []byte {
	if len(d.Journal) == 0 {
		return nil
	}
	units := strings.Join(d.Journal, ", ")
	entries, err := exec.CommandContext(ctx, "journalctl", append(journal.Args(d.Journal), "--lines=20000")...).Output()
	switch {
	case err != nil:
		d.note(Limited, "Run it on the node itself, as a member of the group systemd-journal.", "cannot read the journal: %v", err)
	case len(entries) == 0:
		d.note(Limited, "Check the unit's name, and that this user is in the group systemd-journal.", "the journal shows no entry of %s", units)
	default:
		d.note(OK, "", "found %s in the journal", units)
	}
	return entries
}

func (d *doctor) checkNothingRead() {
	change := "Run it on a control-plane node, or name the logs. For a managed control plane, export its audit log and use convert."
	if i := slices.IndexFunc(d.checks, func(c Check) bool { return c.Change != "" }); i >= 0 {
		change = d.checks[i].Change
	} else if d.node.unit != "" {
		change = "This control plane logs to the journal: add --journal " + d.node.unit + "."
	}
	d.note(Fatal, change, "no log can be read")
}

// analyze tells whose logs they are, and what they show.
func (d *doctor) analyze(ctx context.Context, entries []byte) *totals.Report {
	builder := totals.New(model.New(), nil)
	cfg := batch.Config{
		Paths: d.readable, Stdin: bytes.NewReader(entries), Stderr: io.Discard,
		Options: engine.Options{APIMinDuration: engine.DefaultAPIMinDuration, Cluster: "node"},
	}
	cfg.Observe = func(_ string, c *model.Cluster) diagnosis.Observer {
		builder = totals.New(c, nil)
		return builder
	}
	if len(entries) > 0 {
		cfg.Paths = append(slices.Clip(cfg.Paths), "-")
	}
	if _, err := batch.Run(ctx, cfg, nil); err != nil {
		d.note(Limited, "Run it again.", "the logs were not read to their end: %v", err)
	}
	return builder.Finish(time.Time{}, time.Time{})
}

func (d *doctor) checkPrograms(r *totals.Report) {
	hasStore := r.Cluster.Logs(kube.Etcd)+r.Cluster.Logs(kube.Kine) > 0
	seesRequests := d.checkRequests(r)
	switch {
	case hasStore:
		d.note(OK, "", "the datastore's log is among them")
	case seesRequests || len(d.Journal) > 0: // a unit may have been quiet of late
		d.note(Limited, "If etcd runs on other machines, follow its log there.", "no line of etcd's was seen")
	case d.emptyAudit:
		d.note(Fatal, recordRequests, "none of these logs can have a trace")
	default:
		d.note(Fatal, "Name etcd's log or an audit log, or let the apiserver print requests with -v=2.", "none of these logs can have a trace")
	}
	if d.node.unit != "" && len(d.Journal) == 0 {
		d.note(Limited, "Add --journal "+d.node.unit+".", "this control plane logs to the journal")
	}
}

// checkRequests reports whether slow API requests can be seen.
func (d *doctor) checkRequests(r *totals.Report) bool {
	if d.checkAudit(r) {
		return true
	}
	shown := slices.ContainsFunc(r.Coverage, showsRequests)
	switch {
	case shown:
		d.note(OK, "", "the apiserver's logs show its slow requests")
		return true
	case d.node.printsBlocks() && r.Cluster.Logs(kube.APIServer) > 0:
		d.note(OK, "", "the apiserver's flags let it print its slow requests")
		return true
	case r.Cluster.Logs(kube.APIServer) == 0 && len(d.Journal) == 0:
		d.note(Limited, "Add the apiserver's log, or its audit log.", "no line of an apiserver's was seen")
	case d.node.flags != nil:
		d.note(Limited, showRequests, "no audit event was seen and the apiserver runs below -v=2, so from Kubernetes 1.31 its requests are not shown")
	default:
		d.note(Limited, showRequests, "no request is in the apiserver's log, and its flags cannot be seen from here")
	}
	return false
}

const showRequests = "Unless it has them, give kube-apiserver an audit log (deploy/audit-policy.yaml), or -v=2."
