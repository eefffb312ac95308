package batch

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/log2span/log2span/internal/batch/diagnose"
	"github.com/log2span/log2span/internal/text"
)

// maxExplained is how many arguments without a trace are explained.
const maxExplained = 10

// An argument is what one named file, folder or glob turned out to hold.
type argument struct {
	logs                   []*logResult
	passedOver, unreadable int
	empty, notLog          bool
}

// withoutTraces explains each named log, and each whole bundle, that has no trace.
func (r *report) withoutTraces(inputs []*input) {
	args := map[string]*argument{}
	for _, p := range r.run.Paths {
		if entries, err := os.ReadDir(p); err == nil && len(entries) == 0 {
			args[p] = &argument{empty: true}
		}
	}
	for _, in := range inputs {
		for _, name := range in.Bundles {
			args[name] = cmp.Or(args[name], &argument{}).add(in)
		}
		if in.Named {
			a := new(argument).add(in)
			if in.notLog != nil && len(a.logs) == 0 {
				a.empty, a.notLog = in.notLog.Empty, !in.notLog.Empty
			}
			args[in.Name] = a
		}
	}
	explained := 0
	hasTraces := func(l *logResult) bool { return l.traces > 0 }
	found := slices.ContainsFunc(inputs, func(in *input) bool { return slices.ContainsFunc(in.logs, hasTraces) })
	for _, name := range slices.Sorted(maps.Keys(args)) {
		a := args[name]
		// If other inputs have traces, a folder without any needs no explanation. Nor does a log whose events a report shows.
		if found && len(a.logs) > 0 && (a.logs[0].name != name || r.run.Observe != nil && a.logs[0].events > 0) {
			continue
		}
		// What is not a log, or could not be read, has had its own message.
		if a.notLog || a.unreadable > 0 && len(a.logs) == 0 || slices.ContainsFunc(a.logs, hasTraces) {
			continue
		}
		explained++
		if explained <= maxExplained {
			r.explain(name, a)
		}
	}
	if explained > maxExplained {
		r.printf("no traces in %s", text.Count(explained-maxExplained, "more input"))
	}
}

func (a *argument) add(in *input) *argument {
	a.logs = append(a.logs, in.logs...)
	a.passedOver, a.unreadable = a.passedOver+in.passedOver, a.unreadable+in.unreadable
	return a
}

// explanation says why a log has no trace.
func (l *logResult) explanation() string {
	return diagnose.Reading{Bytes: l.bytes, Lines: l.others + l.events, Warnings: len(l.warnings)}.Correct(l.verdict)
}

func (r *report) explain(name string, a *argument) {
	none, others := "no traces", 0
	byVerdict := map[string][]string{}
	for _, l := range a.logs {
		byVerdict[l.explanation()] = append(byVerdict[l.explanation()], l.name)
		others += l.others
	}
	if others > 0 {
		none += ", only " + text.Count(others, "other timed line")
	}
	switch {
	case a.empty:
		r.printf("%s: %s: %s", name, none, diagnose.Empty)
	case len(a.logs) == 1 && a.logs[0].name == name:
		r.printf("%s: %s: %s", name, none, a.logs[0].explanation())
	default:
		r.printf("%s: %s: it holds %s and %s", name, none, text.Count(len(a.logs), "log"), text.Count(a.passedOver, "other file"))
		for _, verdict := range slices.Sorted(maps.Keys(byVerdict)) {
			if names := byVerdict[verdict]; len(names) == 1 {
				r.printf("  %s: %s", names[0], verdict)
			} else {
				r.printf("  %s (and %d more like it): %s", names[0], len(names)-1, verdict)
			}
		}
	}
}
