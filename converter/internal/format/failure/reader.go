package failure

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Format describes the lines of all rows but etcd's. Its markers find etcd's too.
var Format = format.Format{
	Markers: markers(),
	New:     func(s *format.Stream) format.Reader { return &reader{stream: s} },
}

// levelMarkers find the errors of each logger, also inside JSON or CSV. The search itself
// knows klog's header. Kubernetes' JSON has no level, so the start of its lines is a marker.
var levelMarkers = []string{
	`":"error`, `":"fatal`, `":"panic`, `:\"error`, `:\"fatal`, `:\"panic`, `:""error`, `:""fatal`, "stacktrace",
	"\terror\t", "\tfatal\t", "\tpanic\t", `\terror\t`, `\tfatal\t`, `\tpanic\t`,
	"l=error", "l=fatal", "ERRO[0", "FATA[0", "ERRO[2", "FATA[2", " E | e", " E | r", " C | e", " C | m", " C | r", " C | w",
	jsonOpening, escapedOpening, `{""ts"":1`,
}

// These begin a line of Kubernetes' JSON logging, as it is and inside a JSON string.
const jsonOpening, escapedOpening = `{"ts":1`, `{\"ts\":1`

// BeginsInfo reports whether the marker that text begins with only opens a line of
// Kubernetes' JSON logging that is no error. Such a line has a verbosity.
func BeginsInfo(text []byte) bool {
	if text[0] != '{' {
		return false
	}
	line, _, _ := bytes.Cut(text[:min(len(text), maxBetween)], []byte("\n"))
	return bytes.HasPrefix(line, []byte(jsonOpening)) && bytes.Contains(line, []byte(`,"v":`)) ||
		bytes.HasPrefix(line, []byte(escapedOpening)) && bytes.Contains(line, []byte(`,\"v\":`))
}

func markers() []string {
	all := append([]string{"}. Err: conn"}, levelMarkers...)
	for _, row := range Rows {
		if row.Marker != "" && !slices.Contains(all, row.Marker) {
			all = append(all, row.Marker)
		}
	}
	return all
}

// maxBetween is how many bytes can lie between a line and its rest.
const maxBetween = 4096

type reader struct {
	format.SingleLines
	stream *format.Stream
	writer writer
	// version, dial and open are the last such lines, if they still lack something.
	version, dial, open *held
	// last is the latest line that was not counted as a repeat.
	last *record
	shown
}

// shown is what a stream's lines so far tell of how to take the next.
type shown struct {
	// isServer is true once it has had a line that only an API server prints.
	isServer bool
	// warnsOfWebhooks is true once it has had the warning that each error of a webhook repeats.
	warnsOfWebhooks bool
}

// A record is one line. It has one of three times, or else only its envelope's.
type record struct {
	reader  *reader
	meaning *meaning // nil if the line goes on in the next
	text    string
	logged  format.KlogTime
	unix    int64
	stamp   clock.Stamp
	// printedTime is logged or stamp as the line has it.
	printedTime string

	// These are set once it has been added.
	ignored bool
	repeats format.Repeats
	under   shown
}

// PrintedTime implements format.Repeater.
func (l *record) PrintedTime() string { return l.printedTime }

// Repeat implements format.Repeater.
func (l *record) Repeat(later int64, at format.Place) bool {
	return l.reader.open == nil && l.under == l.reader.shown && (l.ignored || l.repeats.Add(later, at))
}

type held struct {
	record
	at format.Context
}

// Add implements format.Record.
func (l *record) Add(at *format.Context) {
	r := l.reader
	if l.meaning.isCrash() && at.Tabbed { // an error quotes another program's crash
		r.Leftover(l.text, at)
		return
	}
	r.Close()
	if l.stamp.Zoned {
		r.stream.NoteZone(l.stamp)
	}
	if r.writer.of == nil || !at.Writer.Same(r.writer.of) {
		r.writer, r.last = newWriter(at.Writer, r.stream.Name), nil
	}
	if l.meaning == nil {
		r.open = &held{*l, *at}
		return
	}
	if r.last != nil && l.countAs(r.last, at.Place) {
		return
	}
	if l.meaning.event.Kind == kube.APIServerStarted {
		r.stream.NoteStart(kube.APIServer, at)
	}
	switch kind := l.meaning.event.Kind; {
	case l.meaning.program == APIServer && r.writer.isOther, kind == repeatedWebhook && r.warnsOfWebhooks:
		l.ignored = true
	case kind == kube.APIServerStarted && !r.writer.isServer: // other programs print it too
		r.version = &held{*l, *at}
	case kind == loadedAdmission:
		r.isServer = true
		if version := r.version; version != nil {
			r.version = nil
			version.emit(&version.at)
		}
	case kind == startOfDial:
		r.dial = &held{*l, *at}
	default:
		r.warnsOfWebhooks = r.warnsOfWebhooks || kind == kube.WebhookFailed
		l.emit(at)
	}
	l.under, r.last = r.shown, l
}

// countAs counts a klog line as a repeat of an earlier one, if it means the same and is of the same second.
func (l *record) countAs(earlier *record, at format.Place) bool {
	from, to := earlier.logged.SinceMidnight, l.logged.SinceMidnight
	isAlike := l.meaning == earlier.meaning && l.logged.Month != 0 && from/clock.Second == to/clock.Second &&
		l.logged.Month == earlier.logged.Month && l.logged.Day == earlier.logged.Day
	if !isAlike || !earlier.Repeat(to-from, at) {
		return false
	}
	l.ignored, l.under, l.repeats = earlier.ignored, earlier.under, earlier.repeats.Later(to-from)
	return true
}

// An endOfDial is the last of the lines of a failure to connect.
type endOfDial struct {
	reader *reader
	text   string
}

// Add implements format.Record.
func (end endOfDial) Add(*format.Context) {
	if first := end.reader.dial; first != nil {
		end.reader.dial = nil
		first.finish(first.text + end.text)
	}
}

// finish reads a klog line that is now whole.
func (h *held) finish(text string) {
	h.text = text
	if h.meaning = klogMeaning(text[:1], text[strings.LastIndexByte(text[:strings.Index(text, "] ")], ' ')+1:]); h.meaning != nil {
		h.Add(&h.at)
	}
}

// Leftover takes the first line of an error that has several.
func (r *reader) Leftover(text string, at *format.Context) bool {
	open := r.open
	if open == nil || !open.at.Writer.Same(at.Writer) || at.Start-open.at.End > maxBetween {
		r.Close()
		return false
	}
	r.open = nil
	open.finish(strings.TrimSuffix(open.text, "<") + strconv.Quote(text))
	return true
}

// NeedsNextLine implements format.Reader.
func (r *reader) NeedsNextLine() bool { return r.open != nil }

// Release implements format.Reader.
func (r *reader) Release(before int64) {
	if r.Pending() < before {
		r.Close()
	}
}

// Pending implements format.Reader.
func (r *reader) Pending() int64 {
	if r.open == nil {
		return math.MaxInt64
	}
	return r.open.at.Start
}

// Close reads a line whose rest has not come.
func (r *reader) Close() {
	if open := r.open; open != nil {
		r.open = nil
		open.finish(strings.TrimSuffix(open.text, continued))
	}
}

func (l *record) emit(at *format.Context) {
	r, m := l.reader, l.meaning
	service := r.service(m)
	if l.ignored = service == ""; l.ignored {
		return
	}
	r.isServer = r.isServer || service == kube.APIServer && m.isServers
	r.stream.LastProgram = service
	untimed := m.isCrash() && at.Stamp == 0 && at.Logged.Month == 0
	if untimed {
		before := r.stream.TimeBefore(at.Start)
		l.stamp, l.logged = before.Stamp, before.Logged
	}
	logged, when, unit := l.logged, l.unix, int64(0)
	switch {
	case logged.Month != 0:
		when = logged.Yearless()
	case when != 0:
	case l.stamp.Local != 0:
		when, unit = l.stamp.Unix(), l.stamp.Unit()
	case at.Stamp != 0:
		when, unit = at.Stamp, clock.UnitOf(at.Stamp)
	case at.Logged.Month != 0:
		logged, when, unit = at.Logged, at.Logged.Yearless(), clock.Second
	default:
		return // the words, but not in a line of a log
	}
	if untimed { // it came after that line, and nothing tells by how much
		when, unit = when+clock.Milli, clock.MaxDuration
	}
	t := r.stream.NewEvent(&m.event, when, at)
	t.Root.Start.Max += unit
	t.Root.End.Max += unit
	t.Emitter, t.Source.Service, t.Source.Member = tree.Kubernetes, service, ""
	if service == kube.Etcd && m.program == GoRuntime {
		t.Emitter = tree.Etcd
	}
	if e := t.Event; e.Kind == repeatedWebhook {
		e.Kind, t.Root.Operation = kube.WebhookFailed, kube.WebhookFailed
	} else if (e.Kind == kube.DatastoreFailed || m.program == Datastore && e.Kind != kube.ErrorLine) && format.HoldsAny(r.writer.name, "dqlite", "microk8s") {
		e.Detail = kube.DatastoreDqlite
	}
	if r.stream.Quote {
		t.Lines = []tree.Line{format.Quote(at.Line, m.quote(l.text))}
	}
	switch {
	case logged.Month != 0:
		r.stream.EmitYearless(t, logged, at.Stamp)
	case l.stamp.Local != 0 && !l.stamp.Zoned:
		r.stream.EmitLocal(t, at.Stamp, when)
	default:
		t.Origin.Zone = time.Duration(l.stamp.Offset)
		r.stream.Emit(t)
	}
	l.repeats = r.stream.LastRepeats()
}
