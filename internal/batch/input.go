package batch

import (
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch/diagnose"
	"github.com/log2span/log2span/internal/batch/spool"
	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text"
)

// An input parses the logs that a source.Input holds. It keeps their messages
// until the end of the run, so that those are printed in a fixed order.
type input struct {
	*source.Input
	run       *run
	out       *outlet[*tree.Trace] // nil unless it has a feed to itself
	lookahead int

	logs       []*logResult
	messages   []string
	lacks      []string // see notes.go
	passedOver int
	unreadable int
	// notLog is why the input itself was passed over.
	notLog *source.Reason
}

// A logResult is what remains of a log that has been read.
type logResult struct {
	name     string
	named    bool // on the command line, not found in a bundle
	dropped  bool
	runs     []spool.Run
	files    int
	bytes    int64
	damaged  int
	warnings []string
	// traces counts spans of kind trace, others the trees without one, and events what makes no span.
	traces, others, events int
	// unfinished counts those of the traces that may yet turn out to be no request: see unfinished.go.
	unfinished int
	// tallied is true if it has requests to count.
	tallied bool
	// verdict explains a log with no trace.
	verdict string
}

// foreign reports whether the file is text in a bundle that turned out to have
// nothing to do with etcd or Kubernetes.
func (l *logResult) foreign() bool {
	return !l.named && !l.tallied && l.traces+l.others+l.events == 0 && (l.verdict == diagnose.Other || l.verdict == diagnose.Empty)
}

// dropForeign leaves in logs only what counts as one, and returns the foreign files.
func (in *input) dropForeign() (foreign []*logResult) {
	in.logs = slices.DeleteFunc(in.logs, func(l *logResult) bool {
		if !l.dropped && l.foreign() {
			in.passedOver += l.files
			foreign = append(foreign, l)
		}
		return l.dropped || l.foreign()
	})
	return foreign
}

func (in *input) PassOver(name string, why source.Reason) {
	in.passedOver++
	if name == in.Name {
		in.notLog = &why
	} else if why.Opaque {
		in.Notice(name, "passed over: it is "+why.Text)
	}
}

func (in *input) Fail(name string, err error) {
	in.unreadable++
	in.Notice(name, err.Error())
}

func (in *input) Notice(name, text string) { in.messages = append(in.messages, name+": "+text) }

func (in *input) Open(info source.LogInfo) source.Log {
	if len(info.Paths) > 0 && path.Base(info.Paths[0]) == source.NotesFile {
		return notesReader{in}
	}
	r := in.run
	l := &logReader{run: r, live: info.Live, order: orderer{run: r, lookahead: r.budget.run}}
	l.logResult = &logResult{name: info.Name, named: in.Named && !info.Member}
	in.logs = append(in.logs, l.logResult)
	if in.out != nil && !info.Member {
		l.order.out, l.order.lookahead = in.out, in.lookahead
		l.order.goesBack = func() bool { return l.parser.PairsStages() || in.goesBack() }
		if info.Live {
			l.order.patience = r.budget.spool / 2
		}
	}
	cfg := r.Parser(converter.Config{File: info.Name, Location: r.Location, Written: in.written, Extent: true, Quote: r.Quote, Warn: l.warn})
	for _, p := range info.Paths {
		if s := converter.SourceOfPath(p); cfg.Source == (tree.Source{}) || cfg.Source.Pod == "" && s.Pod != "" {
			cfg.Source = s
		}
	}
	cfg.AuditLogs = r.pairing.logs
	cfg.BriefTally = r.Count == nil && r.Observe == nil // only the rules see the counts
	l.parser = converter.NewParser(cfg, l.emit)
	return l
}

// maxWarnings is how many are printed for one file.
const maxWarnings = 10

// A logReader takes the pieces of one log through one parser.
type logReader struct {
	*logResult
	run    *run
	live   bool
	parser *converter.Parser
	order  orderer
	head   []byte
	// warned counts the warnings of each piece, and pieces keeps their order.
	warned map[string]int
	pieces []string
}

func (l *logReader) emit(t *tree.Trace) {
	if t.Tally != "" {
		l.tallied = true
		l.order.add(t)
		return
	}
	if t.Unfinished() {
		if !l.run.pairing.take(l, t) {
			return
		}
		l.unfinished++
	}
	switch t.Main().Kind {
	case tree.KindTrace, tree.KindAPI:
		l.traces++
	case tree.KindEvent:
		l.events++
	default:
		l.others++
	}
	l.run.parsed.Add(1)
	l.order.add(t)
}

func (l *logReader) warn(p converter.Problem) {
	if !p.Notice {
		l.damaged++
	}
	if l.warned == nil {
		l.warned = map[string]int{}
	}
	switch l.warned[p.File]++; {
	case l.warned[p.File] <= maxWarnings:
		l.warnings = append(l.warnings, p.Error())
	case l.warned[p.File] == maxWarnings+1:
		l.pieces = append(l.pieces, p.File)
	}
}

func (l *logReader) Piece(name string, r io.Reader) error {
	l.files++
	if l.files > 1 {
		l.parser.NextFile(name)
	}
	if file, ok := r.(*io.SectionReader); ok {
		return l.readAtOffsets(file)
	}
	r = &headReader{r: r, log: l}
	if l.live {
		return l.follow(r)
	}
	_, err := l.parser.ReadFrom(r)
	return err
}

// readAtOffsets gives the parser the file itself, which it can read on every core.
func (l *logReader) readAtOffsets(file *io.SectionReader) error {
	head := make([]byte, diagnose.HeadSize-len(l.head))
	kept, _ := file.ReadAt(head, 0) // the parser meets any error too
	l.head = append(l.head, head[:kept]...)
	n, err := l.parser.ReadFrom(file)
	l.bytes += n
	return err
}

// A headReader counts a log's bytes and keeps the first of them.
type headReader struct {
	r   io.Reader
	log *logReader
}

func (h *headReader) Read(p []byte) (int, error) {
	n, err := h.r.Read(p)
	h.log.bytes += int64(n)
	h.log.head = append(h.log.head, p[:min(n, diagnose.HeadSize-len(h.log.head))]...)
	return n, err
}

func (l *logReader) Close() {
	// A log that is cut short by an interrupt is not a damaged one.
	if l.run.ctx.Err() == nil {
		_ = l.parser.Close() // it never fails
		if l.unfinished > 0 && !l.order.streaming {
			l.order.spill()
		}
		l.order.close()
	}
	for _, piece := range l.pieces {
		l.warnings = append(l.warnings, fmt.Sprintf("%s: %s not shown", piece, text.Count(l.warned[piece]-maxWarnings, "more warning")))
	}
	if at := l.order.late; at != nil {
		l.warnings = append(l.warnings, fmt.Sprintf("%s:%d: the log jumps back in time here, too far in for it to be sorted; "+
			"its traces are converted, but may not be joined, and copies may be sent twice. "+
			"If it is several logs one after another, pass them as separate files", at.File, at.Line))
	}
	if l.traces == l.unfinished {
		l.verdict = diagnose.Explain(l.head)
	}
	l.runs = l.order.runs
	// An archive keeps a reference to each of its logs until its end, so the parser's memory is freed here.
	*l = logReader{logResult: l.logResult}
}

func (l *logReader) Drop() { l.dropped = true }
