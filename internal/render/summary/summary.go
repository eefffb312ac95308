// Package summary words what a conversion found and where to look at it.
package summary

import (
	"fmt"
	"io"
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
	services      []service
	kinds         [tree.KindEvent]int

	slowest struct {
		id            tree.TraceID
		duration      time.Duration
		name, service string
	}
}

type service struct {
	name  string
	spans int
}

// Add counts one request.
func (s *Summary) Add(t *tree.Trace) {
	if s.traces == 0 {
		s.first, s.last = t.Root.Start.At, t.Root.End.At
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
		name := mapping.Source(part).Service
		if i := slices.IndexFunc(s.services, func(v service) bool { return v.name == name }); i >= 0 {
			s.services[i].spans += spans
		} else if len(s.services) < maxServices {
			s.services = append(s.services, service{name, spans})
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

	slices.SortFunc(s.services, func(a, b service) int { return strings.Compare(a.name, b.name) })
	var services list
	for _, v := range s.services {
		services = append(services, v.name+" "+text.Count(v.spans, "span"))
	}
	row("services", services.String())
	var kinds list
	for kind, n := range s.kinds {
		if n > 0 {
			kinds = append(kinds, fmt.Sprint(n, " ", tree.Kind(kind)))
		}
	}
	row("span kinds", kinds.String())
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
	for _, v := range s.services {
		// Jaeger's form keeps only minutes, so the range survives a second search if it is whole ones.
		fmt.Fprintf(w, "  %s/search?service=%s&lookback=custom&start=%d&end=%d&limit=100\n", ui, url.QueryEscape(v.name),
			first.Truncate(time.Minute).UnixMicro(), last.Truncate(time.Minute).Add(time.Minute).UnixMicro())
	}
}

func joined(read batch.Result) string {
	var l list
	l.add(read.Joined, "etcd trace", " under an API request")
	l.add(read.Ambiguous, "etcd trace", " linked to several that fit")
	return l.String()
}

func skipped(read batch.Result) string {
	var l list
	l.add(read.Unreadable, "unreadable input", "")
	l.add(read.Damaged, "damaged item", "")
	l.add(read.PassedOver, "non-log file", "")
	l.add(read.Duplicates, "duplicate trace", "")
	l.add(read.Filtered, "trace", " outside the filters")
	if len(l) == 0 {
		return "nothing"
	}
	return l.String()
}

// A list is phrases, of which those that count nothing are left out.
type list []string

func (l *list) add(n int, noun, rest string) {
	if n > 0 {
		*l = append(*l, text.Count(n, noun)+rest)
	}
}

func (l *list) String() string { return strings.Join(*l, ", ") }
