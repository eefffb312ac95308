// Package summary words what a conversion found and where to look at it.
package summary

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/internal/text"
)

// maxServices bounds the services that are listed, each with a link.
const maxServices = 8

// A Summary accumulates the traces of one run. The zero value is ready to use.
type Summary struct {
	// Mapping gives the shift, so that times and IDs are shown as exported.
	Mapping mapping.Options

	traces, spans int
	first, last   int64
	services      map[string]int // their spans
	kinds         [tree.KindEvent]int

	slowest struct {
		id            tree.TraceID
		duration      time.Duration
		name, service string
	}
}

// Add counts one request.
func (s *Summary) Add(t *tree.Trace) {
	if s.traces == 0 {
		s.first, s.last, s.services = t.Root.Start.At, t.Root.End.At, map[string]int{}
	}
	if d := t.Root.Duration(); s.traces == 0 || d > s.slowest.duration {
		s.slowest.id, s.slowest.duration = t.ID, d
		s.slowest.name, s.slowest.service = mapping.Name(t.Root), mapping.Source(t).Service
	}
	s.traces++
	for part := range t.All() {
		s.first, s.last = min(s.first, part.Root.Start.At), max(s.last, part.Root.End.At)
		spans := 0
		for span := range part.Root.All() {
			spans++
			s.kinds[span.Kind]++
		}
		s.spans += spans
		if name := mapping.Source(part).Service; s.services[name] > 0 || len(s.services) < maxServices {
			s.services[name] += spans
		}
	}
}

// Write prints the summary. delivery says what became of the spans. ui, if not
// empty, is the address of a Jaeger UI to link to.
func (s *Summary) Write(w io.Writer, read batch.Result, delivery, ui string) {
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(w, "  %-10s %s\n", label, text.Safe(value))
		}
	}
	fmt.Fprintf(w, "Converted %s (%s) from %s.\n", text.Count(s.traces, "trace"), text.Count(s.spans, "span"), text.Count(read.Files, "file"))
	if s.traces == 0 {
		row("skipped", skipped(read))
		return
	}

	names := slices.Sorted(maps.Keys(s.services))
	var services, kinds text.Sentences
	for _, name := range names {
		services = append(services, name+" "+text.Count(s.services[name], "span"))
	}
	for kind, n := range s.kinds {
		kinds.AddIf(n > 0, "%d %v", n, tree.Kind(kind))
	}
	row("services", strings.Join(services, ", "))
	row("span kinds", strings.Join(kinds, ", "))
	row("joined", joined(read))
	row("skipped", skipped(read))

	first, last := time.Unix(0, s.first).UTC(), time.Unix(0, s.last).UTC()
	const layout = "2006-01-02 15:04:05.000"
	row("time range", first.Format(layout)+" to "+last.Format(layout)+" UTC")
	if shift := s.Mapping.Shift; shift != 0 {
		first, last = first.Add(shift), last.Add(shift)
		row("shifted to", first.Format(layout)+" to "+last.Format(layout)+" UTC, with new trace IDs")
	}
	id := s.Mapping.TraceID(s.slowest.id).String()
	row("slowest", fmt.Sprintf("%s  %v  %s: %s", id, s.slowest.duration.Round(time.Millisecond), s.slowest.service, s.slowest.name))
	row("output", delivery)

	if ui = strings.TrimRight(ui, "/"); ui == "" {
		return
	}
	fmt.Fprintf(w, "Open the slowest trace:\n  %s/trace/%s\nSearch the time range:\n", ui, id)
	for _, name := range names {
		// Jaeger's form keeps only minutes, so the range survives a second search if it is whole ones.
		fmt.Fprintf(w, "  %s/search?service=%s&lookback=custom&start=%d&end=%d&limit=100\n", ui, url.QueryEscape(name),
			first.Truncate(time.Minute).UnixMicro(), last.Truncate(time.Minute).Add(time.Minute).UnixMicro())
	}
}

func joined(read batch.Result) string {
	var l text.Sentences
	l.AddIf(read.Joined > 0, "%s under an API request", text.Count(read.Joined, "etcd trace"))
	l.AddIf(read.Ambiguous > 0, "%s linked to several that fit", text.Count(read.Ambiguous, "etcd trace"))
	return strings.Join(l, ", ")
}

func skipped(read batch.Result) string {
	var l text.Sentences
	l.AddIf(read.Unreadable > 0, "%s", text.Count(read.Unreadable, "unreadable input"))
	l.AddIf(read.Damaged > 0, "%s", text.Count(read.Damaged, "damaged item"))
	l.AddIf(read.PassedOver > 0, "%s", text.Count(read.PassedOver, "non-log file"))
	l.AddIf(read.Duplicates > 0, "%s", text.Count(read.Duplicates, "duplicate trace"))
	l.AddIf(read.Filtered > 0, "%s outside the filters", text.Count(read.Filtered, "trace"))
	return cmp.Or(strings.Join(l, ", "), "nothing")
}
