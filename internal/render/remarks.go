package render

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// verdict is the sentence that a report opens with.
func (d *Document) verdict() string { return "Health: " + string(d.Health) + ". " + d.HealthReason }

// Headline says how much was slow, and when; or else what was read.
func (d *Document) Headline() string {
	files := text.Count(d.Input.Files, "file")
	if d.Cluster != "" {
		files = "cluster " + d.Cluster
	}
	switch {
	case d.SlowTime > 0 && d.Requests == 0:
		return fmt.Sprintf("%s of slow time in %s, by etcd's own lines, %s UTC", text.Duration(d.SlowTime), files, text.Period(d.Start, d.End))
	case d.SlowTime > 0:
		return fmt.Sprintf("%s%s and %s of slow time in %s, %s UTC", text.Count(d.Requests, "slow request"), text.Failures(d.Failed),
			text.Duration(d.SlowTime), files, text.Period(d.Start, d.End))
	case d.Input.Filtered > 0 && len(d.Findings) == 0:
		return "No slow request in " + files + " passes the filters."
	case len(d.Coverage) == 0 && len(d.Symptoms)+len(d.Timeline)+len(d.UnknownErrors) > 0:
		return "The lines that were read in " + files + " are of other programs than etcd and kube-apiserver, or do not show whose they are."
	case len(d.Coverage) == 0 && d.Input.Damaged > 0:
		return "These logs cannot show whether requests were slow, since lines were skipped."
	case len(d.Coverage) == 0:
		return "Nothing was read: " + files + ", and no usable line of etcd or kube-apiserver."
	case d.Health != totals.Healthy:
		first := slices.MinFunc(d.Coverage, func(a, b totals.Coverage) int { return a.Start.Compare(b.Start) })
		last := slices.MaxFunc(d.Coverage, func(a, b totals.Coverage) int { return a.End.Compare(b.End) })
		return "From " + files + ", " + text.Period(first.Start, last.End) + " UTC"
	}
	if len(d.MissingLogs) > 0 || slices.ContainsFunc(d.Coverage, func(c totals.Coverage) bool { return !c.ShowsRequests }) {
		files = "the logs that could show one"
	}
	failures := slices.ContainsFunc(d.Timeline, func(e totals.Entry) bool {
		return !e.Symptom && e.Weight == totals.Notable && totals.IsTrouble(e.Kind)
	})
	if failures || len(d.SignificantErrors()) > 0 {
		return "No slow requests in " + files + ", and only the few failures below."
	}
	return "No slow requests in " + files + "."
}

// SignificantErrors returns the unknown errors that a reader needs: not those of an ordinary
// start, nor other programs' if the control plane's own logs are there, nor a stray one beside a finding.
// An error that nothing names the program of is no other program's if it is in one of those logs.
func (d *Document) SignificantErrors() []totals.ErrorGroup {
	return slices.DeleteFunc(slices.Clone(d.UnknownErrors), func(g totals.ErrorGroup) bool {
		const stray = 2
		significant := g.Count - g.Routine
		mayBeOwn := g.Service == kube.UnknownService &&
			slices.ContainsFunc(d.Coverage, func(c totals.Coverage) bool { return slices.Contains(c.Files, g.File) })
		isOthers := g.Symptom && !mayBeOwn && len(d.Coverage) > 0
		return significant == 0 && d.Health != totals.Unknown || isOthers || significant <= stray && len(d.Findings) > 0
	})
}

// ErrorsText says which program printed a group of errors, and what.
func ErrorsText(g totals.ErrorGroup) string {
	return cmp.Or(strings.TrimSpace(strings.TrimPrefix(g.Service, kube.UnknownService)+" "+g.Source), "an error") + text.IfKnown(g.Text, ": "+g.Text)
}

func spanOf(g totals.ErrorGroup, layout string) string {
	if from, to := g.Start.Format(layout), g.End.Format(layout); from != to {
		return from + " to " + to
	}
	return g.Start.Format(layout)
}

// commandsIn yields the parts of some advice, and whether each is a command, which stands between backticks.
func commandsIn(advice string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		parts := strings.Split(advice, "`")
		for i, part := range parts {
			if part != "" && !yield(part, i%2 == 1 && i < len(parts)-1) {
				return
			}
		}
	}
}

// Remarks returns what a reader needs to judge the figures by.
func (d *Document) Remarks() []string {
	var remarks text.Sentences
	// Those of an ordinary start are not in the timeline.
	remarks.AddIf(d.FastFailures > 0 && slices.ContainsFunc(d.Timeline, isFastFailure), "Failed at once, with 429 or 5xx: %s.", text.Count(d.FastFailures, "request"))
	if len(d.Symptoms) > 0 {
		first, count := d.Symptoms[0], 0
		for _, s := range d.Symptoms {
			count += s.Count
		}
		remarks = append(remarks, fmt.Sprintf("Symptoms, outside slow time: %s of the control plane's clients, up to %s (%s in %s).",
			text.Count(count, "slow trace"), text.Duration(first.Max), first.Name, first.Service))
	}
	small, in := float64(d.OtherTime)/float64(max(1, d.SlowTime)), d.Input
	remarks.AddIf(small >= 0.02, "Causes too small for a finding: %s of slow time.", text.Percent(small))
	remarks.AddIf(in.Filtered > 0, "Outside the filters, and used only as evidence: %s.", text.Count(in.Filtered, "trace"))
	remarks.AddIf(in.Unreadable+in.Damaged > 0, "The report may be incomplete: %s, %s.",
		text.Count(in.Unreadable, "unreadable input"), text.Count(in.Damaged, "damaged item"))
	return append(remarks, d.Notes...)
}

func isFastFailure(e totals.Entry) bool {
	return e.Kind == kube.RequestFailed || e.Kind == kube.RequestRejected
}

// hints say what to do about the entries that no cause stands for.
var hints = []struct{ kind, text string }{
	{kube.Corruption, "Stop a member with corrupt data and keep a copy of its data folder. Then remove it and add it again, or restore a backup if it is the only one."},
	{kube.ClockDrift, "Keep the members' clocks together with NTP."},
	{kube.RequestTimedOut, "No line says why requests timed out. etcd's log and the audit log for that time can."},
	{kube.WatcherClosed, "The client of a closed watch read too slowly, and must watch or list again. Give it more CPU, or less to watch."},
	{kube.LeaseLost, "A lost lease is a symptom. Its cause is in the logs of the apiserver and of etcd, or in the holder's own node and network."},
	{kube.ClientThrottled, "A wait in a client's own rate limiter is no fault of the control plane. Raise that client's QPS and burst, or have it ask less."},
}

func notes(r *totals.Report) []string {
	notes := text.Sentences{}
	blind := slices.ContainsFunc(r.Coverage, func(c totals.Coverage) bool { return !c.ShowsRequests })
	notes.AddIf(blind, "From Kubernetes 1.31 an apiserver's own log has no requests unless it runs with -v=2; add its audit log.")
	for _, h := range hints {
		notes.AddIf(slices.ContainsFunc(r.Timeline, func(e totals.Entry) bool {
			return e.Kind == h.kind && (e.Weight == totals.Fatal || len(r.Findings) == 0 && (e.Weight >= totals.Trouble || len(r.Coverage) == 0))
		}), "%s", h.text)
	}
	notes.AddIf(len(r.MissingLogs) > 0, "There is no log of the etcd member %s; the cause may be there.", text.List(r.MissingLogs))
	notes.AddIf(r.Cluster.Logs(kube.Etcd) > 0 && r.Cluster.Logs(kube.APIServer) == 0, "There is no apiserver log, which would name the clients and show a frozen etcd.")
	notes.AddIf(r.Cluster.ClocksDisagree, "The apiserver's and etcd's logs seem to be in different time zones, so one stall may count twice; give --timezone.")
	notes.AddIf(r.Streams > 0, "Left out as long by design: %s (watch, log, exec or proxy).", text.Count(r.Streams, "stream"))
	notes.AddIf(r.Requests > 0 && r.Traffic != nil, "Only Traffic is of all requests; the other figures are of slow ones (etcd 100 ms, API 500 ms).")
	notes.AddIf(r.Requests > 0 && r.Traffic == nil, "Only slow requests count (etcd 100 ms, API 500 ms), so these are not the cluster's percentiles.")
	return notes
}

// Folder returns the folders that the paths of all logs begin with, if that is worth saying once.
func (d *Document) Folder() string {
	const worthwhile = 24
	folder := d.commonFolder()
	if len(folder) < worthwhile {
		return ""
	}
	return folder
}

func (d *Document) commonFolder() string {
	var paths []string
	for _, c := range d.Coverage {
		paths = append(paths, c.Files...)
	}
	for _, f := range d.Findings {
		for _, e := range f.Evidence {
			paths = append(paths, e.File)
		}
	}
	for _, g := range d.UnknownErrors {
		paths = append(paths, g.File)
	}
	common := cmp.Or(paths...)
	for _, path := range paths {
		for common != "" && (!strings.HasPrefix(path, common) || !strings.ContainsAny(common[len(common)-1:], `/\!`)) {
			common = common[:len(common)-1]
		}
	}
	return common
}

// cite returns a piece of evidence as one line.
func cite(e totals.Evidence, folder string) (where, what string) {
	what = e.Text
	if e.TraceID != "" {
		what += " (trace " + e.TraceID + ")"
	}
	return fmt.Sprintf("%s:%d", strings.TrimPrefix(e.File, folder), e.Line), what
}

// heading returns a finding's title with its share.
func heading(f totals.Finding) string {
	title := f.Title
	if f.Time > 0 {
		title += fmt.Sprintf(": %s of slow time (%s)", text.Percent(f.Share), text.Duration(f.Time))
	}
	if f.Inferred {
		title += ", inferred"
	}
	return title
}

// afterTitle returns a finding's chain, without what its title says.
func afterTitle(f totals.Finding) string { return strings.TrimPrefix(f.Chain, f.Title+". ") }

// printed has the sentences that a report has printed.
type printed map[string]bool

// once returns the sentences of a paragraph that are new.
func (s printed) once(paragraph string) string {
	var fresh []string
	for sentence := range strings.SplitAfterSeq(paragraph+" ", ". ") {
		if !s[sentence] || strings.HasPrefix(sentence, "This held up") {
			s[sentence], fresh = true, append(fresh, sentence)
		}
	}
	return strings.TrimSpace(strings.Join(fresh, ""))
}

// whole returns a paragraph if any of its sentences is new. The steps of advice make sense only together.
func (s printed) whole(paragraph string) string { return text.IfKnown(s.once(paragraph), paragraph) }

// ShortNames returns a replacer that takes from the names of nodes what they all have in common, and a pattern that shows what.
// Its argument stands for each part that is taken.
func (d *Document) ShortNames(instead string) (short *strings.Replacer, pattern string) {
	const worthwhile = 12
	var names, pairs []string
	for _, c := range d.Coverage {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) < 2 {
		return strings.NewReplacer(), ""
	}
	_, domain, _ := strings.Cut(names[0], ".")
	words := strings.SplitAfter(strings.TrimSuffix(names[0], "."+domain), "-")
	prefix, suffix := strings.Join(words[:max(0, len(words)-2)], ""), "."+domain
	if len(prefix) < worthwhile || slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }) {
		prefix = ""
	}
	if len(suffix) < worthwhile || slices.ContainsFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }) {
		suffix = ""
	}
	for _, name := range slices.Backward(names) { // "a-10" before "a-1"
		pairs = append(pairs, name, text.IfKnown(prefix, instead)+name[len(prefix):max(len(prefix), len(name)-len(suffix))]+text.IfKnown(suffix, instead))
	}
	return strings.NewReplacer(pairs...), text.IfKnown(prefix+suffix, prefix+"*"+suffix)
}

// globbed shortens the very long folder names of a must-gather, in a way that a shell can expand.
var globbed = regexp.MustCompile(`([^/!]{16})[^/!]{48,}/`)
