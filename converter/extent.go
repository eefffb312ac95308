package converter

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/scan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// extentBytes is how far into each end of a run of lines a time is looked for.
	extentBytes = 16 << 10
	maxPrograms = 64
)

// An extent is the time that a log covers, from its first line to its last,
// whatever they say. Silence within it is evidence.
type extent struct {
	first format.LineTime
	// requests is true if the log has a line for fast requests too.
	requests bool
	programs []program
	// examined counts the bytes that were searched for a line of an API server, and ofServer is true if one was found.
	examined int
	ofServer bool
	// changing is true if a line of a start or a shutdown came no later than that one.
	changing bool
	recent   recentText
}

// A program is an etcd or an API server in the log, with the times of its traces.
type program struct {
	source      tree.Source
	log         string
	first, last int64
}

func (e *extent) noteLines(text []byte) {
	head := text[:min(len(text), extentBytes)]
	for line := range bytes.Lines(head) {
		if e.first != (format.LineTime{}) {
			break
		}
		e.first = timeOfLine(string(line))
	}
	for line := range bytes.Lines(head) {
		if e.examined += len(line); e.ofServer || e.examined > extentBytes {
			break
		}
		e.changing = e.changing || bytes.Contains(line, []byte("Version: v")) || bytes.Contains(line, []byte("Shutting down"))
		e.ofServer = isAPIServerLine(line)
	}
	tail := text[max(0, len(text)-extentBytes):]
	e.requests = e.requests || showsRequests(tail) || showsRequests(head)
}

// isAPIServerLine looks into a line of klog's text or JSON, whatever is wrapped around it.
func isAPIServerLine(line []byte) bool {
	header, rest, hasCaller := bytes.Cut(line, []byte(".go:"))
	if !hasCaller {
		return false
	}
	_, message, isJSON := bytes.Cut(rest, []byte(`"msg":`))
	if !isJSON {
		_, message, _ = bytes.Cut(rest, []byte("] "))
	}
	return kube.IsAPIServerLine(string(header[bytes.LastIndexAny(header, ` "`)+1:]), string(bytes.TrimLeft(message, `\"`)))
}

// requestSigns spare most texts the slower searches of showsRequests, which add an eighth to the time of a sparse log.
var requestSigns = scan.New(" verb=", "] GET /", "] PUT /", "] POST /", `"srcIP`, "stageTimestamp", "StageReceivedTime")

// showsRequests reports whether text has an httplog line or an audit event.
func showsRequests(text []byte) bool {
	for rest := text; ; {
		at := requestSigns.IndexBytes(rest)
		if at < 0 {
			return false
		}
		if c := rest[at]; c != 'E' && c != 'F' { // which is the header of an error
			return kube.HasHTTPLog(text) || bytes.Contains(text, []byte("stageTimestamp")) || bytes.Contains(text, []byte("StageReceivedTime"))
		}
		rest = rest[at+1:]
	}
}

func (e *extent) noteTrace(t *tree.Trace) {
	if service := t.Source.Service; service != kube.Etcd && service != kube.APIServer && service != kube.Kine && !t.Root.Role.IsRequest() {
		return
	}
	source, at := t.Source, t.Root.End.At
	source.Member = ""
	i := slices.IndexFunc(e.programs, func(p program) bool { return p.source == source && p.log == t.Origin.Log })
	if i >= 0 {
		p := &e.programs[i]
		p.first, p.last = min(p.first, at), max(p.last, at)
	} else if len(e.programs) < maxPrograms {
		e.programs = append(e.programs, program{source, t.Origin.Log, at, at})
	}
}

// unix returns the instant of a line, or 0.
func (p *Parser) unix(at format.LineTime) int64 {
	local, ok := at.Stamp.Local, at.Stamp.Local != 0
	if at.Stamp.Zoned {
		return at.Stamp.Unix()
	}
	if at.Logged.Month != 0 {
		if local, ok = at.Logged.Near(p.stream.Reached); !ok {
			local, ok = p.stream.Guess(at.Logged)
		}
	}
	if !ok {
		return 0
	}
	return p.stream.Unix(local)
}

// silentProgram returns the writer of a log without traces, if its path or its lines tell of one that matters.
func (p *Parser) silentProgram() []program {
	source, file := p.writer.Source, filepath.Base(p.stream.Name)
	switch {
	case source.Container == kube.Etcd, source.Container == "" && strings.HasPrefix(file, "etcd") && strings.Contains(file, ".log"):
		source.Service = kube.Etcd
	case source.Container == kube.Kine, source.Container == "" && strings.HasPrefix(file, "kine.log"):
		source.Service = kube.Kine
	case failure.IsAPIServerLog(source, p.stream.Name, p.extent.ofServer && source.Container == ""), p.extent.requests && format.ServerOf(source) == kube.APIServer:
		source.Service = kube.APIServer
	default:
		return nil
	}
	return []program{{source: source, log: p.stream.Name}}
}

// emitExtent emits an event for each program, at the end of what its log covers.
func (p *Parser) emitExtent() {
	e := *p.extent
	// An audit log shows its requests only if their times could be read.
	e.requests = e.requests && (p.warnings == 0 || p.stream.Dated() != 0 || len(e.programs) > 0)
	programs := e.programs
	if len(programs) == 0 {
		programs = p.silentProgram()
	}
	// Where several processes share a log, its first line need not be of each.
	shared := slices.ContainsFunc(programs, func(other program) bool {
		return other.source.Pod != programs[0].source.Pod || other.source.Host != programs[0].source.Host || other.log != p.stream.Name
	})
	for _, one := range programs {
		times := []int64{one.first, one.last}
		if !shared {
			times = append(times, p.unix(e.first), p.unix(p.lastTime.at))
		}
		if slices.Max(times) <= 0 { // an export, whose lines begin with no time
			times = append(times, p.stream.Dated())
		}
		if times = slices.DeleteFunc(times, func(at int64) bool { return at <= 0 }); len(times) == 0 {
			continue
		}
		covered := tree.Coverage{Start: slices.Min(times), End: slices.Max(times), AllRequests: e.requests}
		if p.stream.Reached == 0 && !e.requests {
			p.emitCoverage(one, covered)
		}
		covered.Ended = true
		p.emitCoverage(one, covered)
	}
}

// emitStart goes before the first trace of a log. It tells of the silence since the first line, so that
// the requests of other logs are explained with it in their turn. Where the lines
// name their writers, the first need not be of this program. A log of all requests is never silent.
func (p *Parser) emitStart(one program) {
	own := one.log == p.stream.Name && one.source.Pod == p.writer.Pod && one.source.Host == p.writer.Host
	if start := p.unix(p.extent.first); own && !p.extent.requests && 0 < start && start < one.first {
		p.emitCoverage(one, tree.Coverage{Start: start, End: one.first})
	}
}

// emitCoverage emits the event at the start of what is covered or, once the log has ended, at its end.
func (p *Parser) emitCoverage(one program, c tree.Coverage) {
	kind, at, origin := kube.LogBegan, c.Start, tree.Origin{Line: 1, End: 1}
	if c.Ended {
		kind, at, origin = kube.LogEnded, c.End, tree.Origin{Line: max(1, p.line), Start: p.offset - 1, End: p.offset}
	}
	origin.Log, origin.File = one.log, p.file
	c.Running = p.extent.ofServer && !p.extent.changing && one.log == p.stream.Name && one.source.Service == kube.APIServer
	instant := bounds.Exactly(at)
	s := &tree.Span{Kind: tree.KindEvent, Role: kube.Unknown, Operation: kind, Start: instant, End: instant}
	format.Identify(s, c.Start, c.End, kind, one.source.Service, one.log)
	t := &tree.Trace{
		ID: format.TraceID(s.ID), Root: s, Emitter: tree.Kubernetes, Source: one.source, Origin: origin,
		Event: &tree.Event{Kind: kind}, Coverage: &c,
	}
	if one.source.Service == kube.Etcd {
		t.Emitter = tree.Etcd
	}
	p.folder.Emit(t)
}
