package model

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Run is a process's time between two starts, as far as its own log shows it.
type Run struct {
	Interval
	// Last is the line with which it began to shut down, or failed. It is nil if there was none.
	Last *Event
	log  string
}

// noteRun takes each trace of p, with its event or nil. An audit log shows no shutdown, so it proves no run.
func (p *Process) noteRun(t *tree.Trace, e *Event) {
	run, at := &p.run, t.Root.End.At
	switch {
	case e.IsStart():
		// Between two logs there can be a third, with the shutdown. The kubelet waits at most five minutes to start a container again.
		if run.log != "" && at-run.Start > Second && (run.log == t.Origin.Log || at-run.End <= MaxQuiet) {
			e.Previous = new(*run)
		}
		*run = Run{Interval: Interval{at, at}, log: t.Origin.Log}
	case t.Coverage != nil && t.Coverage.Running && run.log == "": // a quiet log has no other trace
		*run = Run{Interval: Interval{t.Coverage.Start, at}, log: t.Origin.Log}
	case e == nil && t.Event != nil: // a start prints what describes it before its own line
		if t.Event.Kind == kube.LogEnded && run.log == t.Origin.Log {
			run.End = max(run.End, at)
		}
	case t.Root.Kind == tree.KindAPI || e != nil && t.Request != nil && t.Root.Kind == tree.KindEvent:
	case run.Last != nil:
		if e.IsExit() {
			// An error after a signal is part of the shutdown, and Go repeats a panic that a logger has printed.
			since := at - run.Last.End
			e.Redundant = run.Last.IsStop() && since < longestShutdown || e.Kind == kube.FatalExit && run.Last.Kind == e.Kind && since < Second
		}
	default:
		run.Interval, run.log = run.Hull(Interval{at, at}), t.Origin.Log
		if e.IsStop() || e.IsExit() {
			run.Last = e
		}
	}
}

// longestShutdown outlasts the grace period of OpenShift's apiservers.
const longestShutdown = 4 * Minute
