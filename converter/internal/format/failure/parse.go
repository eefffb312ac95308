package failure

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A meaning is what a line says, apart from its time. Lines that are alike share one, and nothing changes it.
type meaning struct {
	event   tree.Event
	program Program
	// isServers is true if only API servers print the line.
	isServers bool
	// isNamed is true if its row names the message, and does not take just any error.
	isNamed bool
	// isGeneral is true if it also holds for a line with other numbers.
	isGeneral bool
	// text is that of a klog line from its source file on, and level its first letter.
	text  string
	level byte
}

func (m *meaning) isCrash() bool { return m != nil && loggerOf[m.program] == Stderr }

func (l *Line) meaning() *meaning {
	e, row := l.match()
	if e == nil {
		return nil
	}
	return &meaning{
		event: *e, program: row.Program, isServers: l.Logger == Klog && kube.IsAPIServerLine(l.Caller, l.Message),
		isNamed: row.Begins != "", isGeneral: takesNoNumbers(row, e.Reason),
	}
}

// continued ends a klog line whose error has several lines, which follow.
const continued = " err=<"

// ParseText implements format.Reader.
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	logged, message, ok := format.CutKlogHeader(text)
	if !ok {
		return r.parseHeaderless(text)
	}
	if strings.HasPrefix(message, "Trace") || strings.HasPrefix(message, `"HTTP"`) {
		return nil, format.Foreign
	}
	header := text[:len(text)-len(message)-len("] ")]
	fromCaller := text[strings.LastIndexByte(header, ' ')+1:]
	if strings.HasSuffix(message, continued) {
		return &record{reader: r, logged: logged, text: text}, format.Partial
	}
	m := recentMeaning(text[:1], fromCaller)
	if m == nil {
		return nil, format.Foreign
	}
	return &record{reader: r, meaning: m, logged: logged, text: text, printedTime: text[:6+strings.IndexByte(text[6:], ' ')]}, format.Whole
}

// klogMeaning reads `wrap.go:53] "Message" key="value"` or `wrap.go:53] message`.
func klogMeaning(level, text string) *meaning {
	l := Line{Logger: Klog, Level: LevelOf(level)}
	l.Caller, l.Message, _ = strings.Cut(text, "] ")
	if l.Level != Info && strings.Contains(l.Message, "Trace[") {
		return nil // it quotes another log
	}
	if strings.HasPrefix(l.Message, `"`) {
		if end := jsonscan.StringEnd(l.Message, 1); end > 0 {
			l.Pairs, _ = jsonscan.Pairs(l.Message[end+1:], make([]jsonscan.Member, 0, 6))
			l.Message = jsonscan.Unescape(l.Message[1:end])
		}
	}
	l.unwrap()
	return l.meaning()
}

// unwrap takes off what Kubernetes and gRPC put before a message.
func (l *Line) unwrap() {
	if l.Message == "Unhandled Error" {
		l.Message, l.Pairs = l.value("err"), nil
	}
	l.Message = strings.TrimPrefix(strings.TrimSuffix(l.Message, "\n"), "[core] ")
	if strings.HasPrefix(l.Message, "[Channel #") {
		_, rest, _ := strings.Cut(l.Message, "]")
		l.Message = strings.TrimPrefix(rest, " ")
	}
}

// parseHeaderless reads the end of a failure to connect, a crash, a line of systemd's, or logrus's form for a terminal.
func (r *reader) parseHeaderless(text string) (format.Record, format.Verdict) {
	if strings.HasPrefix(text, "}. Err: connection error: ") {
		return endOfDial{r, text}, format.Whole
	}
	l, rec := Line{Message: text}, record{reader: r, text: text}
	switch {
	case isCrash(text):
		l.Logger, l.Level = Stderr, Fatal
	case strings.HasPrefix(text, "ERRO[") || strings.HasPrefix(text, "FATA["):
		l.Logger, l.Level = Logrus, LevelOf(text[:4])
		rec.stamp, _, _ = clock.Parse(text[5:]) // or else the seconds since its start
		_, l.Message, _ = strings.Cut(text, "] ")
		l.Message = strings.TrimSpace(l.Message)
	case text[0] >= 'A' && text[0] <= 'z' && (strings.HasPrefix(text, "Stopping ") || strings.Contains(text[:min(len(text), 64)], ".service: ")):
		l.Logger = Journal
	default:
		return nil, format.Foreign
	}
	if rec.meaning = l.meaning(); rec.meaning == nil {
		return nil, format.Foreign
	}
	return new(rec), format.Whole
}

// ParseObject reads Kubernetes' JSON logging, logrus's JSON and logfmt, and the JSON that etcd's client prints amid klog's text.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	var message jsonscan.Value
	var level, ts, logrusTime, caller string
	hasVerbosity := false
	for i := range members {
		switch m := &members[i]; m.Key {
		case "msg":
			if message = m.Value; level != "" && ts != "" && !isClientLine(m.Raw) || m.Raw == "HTTP" {
				return nil, format.Foreign // etcd's or httplog's
			}
		case "level":
			level = m.Raw
		case "ts":
			ts = m.Raw
		case "time":
			logrusTime = m.Raw
		case "caller":
			caller = m.Raw
		case "v":
			hasVerbosity = true
		}
	}
	l, rec := Line{Level: LevelOf(level), Caller: caller, Message: message.Text(), Pairs: members}, record{reader: r}
	switch unix, isEpoch := clock.Epoch(ts); {
	case l.Message == "" || strings.Contains(l.Message, "Trace["):
		return nil, format.Foreign
	case isClientLine(l.Message):
		l.Logger = ClientZap
		rec.stamp, _, _ = clock.Parse(ts)
		rec.printedTime = ts
	case level == "" && isEpoch && (caller != "" || hasVerbosity):
		if rec.unix = unix; !hasVerbosity {
			l.Level = Error // which is all that tells an error
		}
		l.unwrap()
	case level != "" && logrusTime != "" && ts == "" && caller == "" && !wrapsLine(l.Message):
		l.Logger = Logrus
		rec.stamp, _, _ = clock.Parse(logrusTime)
	default:
		return nil, format.Foreign
	}
	if rec.meaning = l.meaning(); rec.meaning == nil || rec.unix == 0 && rec.stamp.Local == 0 {
		return nil, format.Foreign
	}
	if r.stream.Quote {
		rec.text = l.text()
	}
	return new(rec), format.Whole
}

func isClientLine(message string) bool { return message == "retrying of unary invoker failed" }

// wrapsLine reports whether a message is a line of the program's child.
func wrapsLine(message string) bool {
	_, _, isKlog := format.CutKlogHeader(message)
	return isKlog || strings.HasPrefix(message, "{") || strings.HasPrefix(message, "time=")
}

// quote returns what may be shown of a line. Only a row can know that its lines hold nothing private.
func (m *meaning) quote(text string) string {
	e := &m.event
	switch {
	case e.Kind == kube.ErrorLine || e.Kind == kube.FatalExit:
		return strings.TrimPrefix(e.Caller+"] "+e.Detail, "] ")
	case m.program == Datastore:
		return template(text)
	}
	return withoutSecrets(text)
}
