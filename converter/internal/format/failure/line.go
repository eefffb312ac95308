// Package failure reads the lines that announce a failure, a start or a stop, and
// have no duration. [Rows] is the table of them. An error that no row knows becomes
// an event too, with its message reduced to a template.
//
// The package's own Format reads klog, logrus, systemd and crashes. Package etcd, which
// knows whose log it reads, passes etcd's lines to [Line.Event].
package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Program is who prints the lines of a row.
type Program uint8

// The programs.
const (
	APIServer    Program = iota
	Controller           // any user of client-go
	ControlPlane         // an API server, the scheduler, a controller manager, or a program that embeds them
	EtcdClient
	Etcd
	Datastore // kine or k8s-dqlite
	K3s       // or RKE2, or k0s
	Systemd
	GoRuntime   // as any program of the control plane crashes
	CommandLine // of an API server that cannot start
)

// A Logger is a way of printing lines. It tells which programs' rows can match.
type Logger uint8

// The loggers.
const (
	Klog Logger = iota
	ClientZap
	EtcdLog // zap or capnslog
	Logrus
	Journal
	Stderr // no header and no time
)

var loggerOf = [...]Logger{
	APIServer: Klog, Controller: Klog, ControlPlane: Klog, EtcdClient: ClientZap, Etcd: EtcdLog, Datastore: Logrus, K3s: Logrus, Systemd: Journal,
	GoRuntime: Stderr, CommandLine: Stderr,
}

// A Level is a line's severity.
type Level uint8

// The levels. Info stands for warnings too.
const (
	Info Level = iota
	Error
	Fatal
)

// LevelOf returns the level that any of the loggers calls so.
func LevelOf(name string) Level {
	switch name {
	case "E", "error", "ERROR", "ERRO":
		return Error
	case "F", "C", "fatal", "FATAL", "FATA", "panic", "PANIC":
		return Fatal
	}
	return Info
}

// A Line is a log entry, whatever its encoding.
type Line struct {
	Logger          Logger
	Level           Level
	Caller, Message string
	Pairs           []jsonscan.Member
}

// A Row is one kind of line.
type Row struct {
	Program Program
	// Begins is how the message begins. A leading "* " stands for one word.
	Begins string
	// Holds, if not empty, must be in the message or its error.
	Holds string
	// Versions are those of the program that are known to print it.
	Versions string
	// Marker is what the search finds the line by. An error needs none, since the search finds its level.
	Marker string
	// Kind is the kind of event, or routine.
	Kind string
	// take fills in what the line says beyond its reason. It returns false if the line is not the row's after all.
	take func(*Line, *tree.Event) bool
	// Example is such a line without its time, and Gives is what is taken from it.
	Example, Gives string
}

const (
	// routine is the kind of an error that healthy clusters log.
	routine = "routine"
	// wrapsError, as a row's Begins, stands for all of errorWrappers.
	wrapsError = "…"
)

// errorWrappers begin the lines in which an API server passes on an error of its storage.
var errorWrappers = []string{
	"apiserver received an error that is not an metav1.Status", "watch chan error", "cacher (", "storage/cacher.go:",
	"failed to prepare current and previous objects", "etcd: endpoint (",
}

var rowsOf = func() (rows [Stderr + 1][]*Row) {
	for i := range Rows {
		logger := loggerOf[Rows[i].Program]
		rows[logger] = append(rows[logger], &Rows[i])
	}
	return rows
}()

// Event returns what the line tells of, or nil.
func (l *Line) Event() *tree.Event {
	e, _ := l.match()
	return e
}

// match returns the event of the first row that fits, and that row.
func (l *Line) match() (*tree.Event, *Row) {
	var e *tree.Event
	var text, reason string
	for _, row := range rowsOf[l.Logger] {
		if row.Marker == "" && l.Level == Info || !row.begins(l.Message) {
			continue
		}
		if text == "" {
			text = l.text()
		}
		if !strings.Contains(text, row.Holds) {
			continue
		}
		if e == nil {
			e, reason = new(tree.Event), kube.ReasonOf(text)
		}
		*e = tree.Event{Kind: row.Kind, Reason: reason}
		if row.take != nil && !row.take(l, e) {
			continue
		}
		if e.Kind == routine {
			return nil, row
		}
		if e.Reason == kube.ReasonExpired {
			e.Expired = expiry(text)
		}
		return e, row
	}
	return nil, nil
}

func (row *Row) begins(message string) bool {
	switch begins := row.Begins; {
	case begins != "" && message != "" && begins[0] != message[0] && begins[0] != '*' && begins[0] != wrapsError[0]:
		return false
	case begins == wrapsError:
		return slices.ContainsFunc(errorWrappers, func(wrapper string) bool { return strings.HasPrefix(message, wrapper) })
	case strings.HasPrefix(begins, "* "):
		_, rest, _ := strings.Cut(message, " ")
		return strings.HasPrefix(rest, begins[2:])
	default:
		return strings.HasPrefix(message, begins)
	}
}

// value returns that of the first of the keys that the line has.
func (l *Line) value(keys ...string) string {
	for _, key := range keys {
		for i := range l.Pairs {
			if l.Pairs[i].Key == key {
				return l.Pairs[i].Text()
			}
		}
	}
	return ""
}

// text returns the message with its error.
func (l *Line) text() string {
	if err := l.value("err", "error"); err != "" && err != l.Message {
		return l.Message + ": " + err
	}
	return l.Message
}

// valueOr returns a key's value or, from a logger that has no keys, the part of the message between two texts.
func (l *Line) valueOr(key, before, after string) string {
	return cmp.Or(l.value(key), format.Between(l.Message, before, after))
}
