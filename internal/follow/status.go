package follow

import (
	"fmt"

	"github.com/log2span/log2span/converter"
)

// lost reports a gap in a log.
func (f *follower) lost(cause string, bytes int64) {
	f.status.Gaps++
	f.status.LostBytes += bytes
	if bytes > 0 {
		cause += fmt.Sprintf(" (at least %d bytes lost)", bytes)
	}
	f.Note(cause)
}

// warn reports input that could not be converted whole.
func (f *follower) warn(p converter.Problem) {
	if !p.Notice {
		f.status.Damaged++
	}
	f.notes.damage(p.Error())
}

func (f *follower) publish() {
	s, early := &f.status, f.status.Join.Early
	s.Join, s.Logs, s.Unreadable = f.engine.Report().JoinReport, len(f.streams), len(f.faults)
	s.Waiting, s.Unread = len(f.held)+len(f.batch.traces), 0
	for _, stream := range f.streams {
		s.Unread += stream.log.Unread()
	}
	switch {
	case f.stalled:
		s.NotReady = "the receiver is not taking spans"
	case f.saveErr != nil:
		s.NotReady = "the state cannot be written"
	case len(f.faults) > 0:
		s.NotReady = "a log cannot be read"
	default:
		s.NotReady = ""
	}
	if shift := s.Join.ZoneShift; shift != 0 {
		f.notes.repeating(fmt.Sprintf("the logs match only %v apart, so they are not joined: give the apiserver's zone with --timezone", shift))
	}
	for _, remark := range f.roster.Remarks() {
		f.notes.repeating(remark)
	}
	if s.Join.Early > early {
		f.notes.repeating("the join's window is full, so traces leave it early and some may not be joined; see log2span_join_cut_short_total")
	}
	f.Metrics.Update(*s)
}
