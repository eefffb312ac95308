package built

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/diagnosis/totals"
)

// Run diagnoses traces as the engine would, and leaves their explanations on them. cfg.Observe is replaced.
func Run(cfg diagnosis.Config, traces ...*tree.Trace) *totals.Report {
	var builder *totals.Builder
	cfg.Observe = func(c *model.Cluster) diagnosis.Observer {
		builder = totals.New(c, nil)
		return builder
	}
	d := diagnosis.New(cfg)
	traces, sums := counted(traces)
	var parts Traces
	joined := map[*tree.Trace]Traces{}
	for _, t := range traces {
		parts = slices.AppendSeq(parts, t.All())
		joined[t], t.Joined = t.Joined, nil
	}
	byEnd := func(a, b *tree.Trace) int { return cmp.Compare(a.Root.End.At, b.Root.End.At) }
	slices.SortStableFunc(parts, byEnd)
	for _, t := range parts {
		if sums[t] != nil {
			d.AddTally(t, sums[t])
		} else {
			d.Add(t)
		}
	}
	for _, t := range slices.SortedStableFunc(slices.Values(traces), byEnd) {
		t.Joined = joined[t]
		if t.Root.Kind == tree.KindEvent {
			d.Explain(t, nil)
		} else {
			d.Explain(t, t)
		}
	}
	return builder.Finish(time.Time{}, time.Time{})
}

// A Case is some traces and their findings.
type Case = struct {
	Traces Traces
	// Want has each finding, the first first, as its cause, its subjects and its slow time: "wal-sync a 1.5s, raft-wait a 500ms".
	// A ~ after the cause marks one that is inferred.
	Want string
}

// needed has the rules without which a case that [Check] has run would fail.
var needed = map[*rules.Rule]bool{}

// Untested returns the rules that every case so far would pass without.
func Untested() []*rules.Rule {
	return slices.DeleteFunc(slices.Clone(diagnosis.Causes), func(r *rules.Rule) bool { return needed[r] })
}

// Check runs each case as a subtest.
func Check(t *testing.T, cases map[string]Case) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := Run(diagnosis.Config{}, c.Traces...)
			if got := Findings(r); got != c.Want {
				t.Errorf("got  %s\nwant %s", got, c.Want)
			}
			for _, f := range r.Findings {
				if len(f.Evidence) == 0 || f.End.Before(f.Start) || strings.Contains(f.Title+f.Detail+f.Next, "%!") {
					t.Errorf("incomplete finding: %+v", f)
				}
				if !needed[f.Cause] {
					others := slices.DeleteFunc(slices.Clone(diagnosis.Causes), func(r *rules.Rule) bool { return r == f.Cause })
					// Without Unexplained, a wait could have no cause at all, and the run would panic.
					needed[f.Cause] = f.Cause == rules.Unexplained || Findings(Run(diagnosis.Config{Rules: others}, c.Traces...)) != c.Want
				}
			}
		})
	}
}

// Findings returns a report's findings in the form of [Case.Want].
func Findings(r *totals.Report) string {
	var all []string
	for _, f := range r.Findings {
		words := []string{f.Cause.ID}
		if f.Inferred {
			words[0] += "~"
		}
		for _, s := range f.Subjects {
			words = append(words, s.Name)
		}
		all = append(all, strings.Join(append(words, f.Time.Round(time.Millisecond).String()), " "))
	}
	return strings.Join(all, ", ")
}
