package batch

import (
	"fmt"
	"time"

	"github.com/log2span/log2span/internal/roster"
	"github.com/log2span/log2span/internal/text"
)

// maxLines is how many warnings are printed over all files.
const maxLines = 200

// A report adds up what the inputs met, and tells the user.
type report struct {
	Result
	run *run
}

func (r *report) printf(format string, args ...any) {
	r.run.printer.Printf(format, args...)
	if len(r.Warnings) < 2*maxLines {
		r.Warnings = append(r.Warnings, text.Safe(fmt.Sprintf(format, args...)))
	}
}

func (r *report) missing(name string, err error) {
	r.Unreadable++
	r.printf("%s: %v", name, err)
}

func (r *report) inputs(inputs []*input) {
	lines, unshown := 0, 0
	var unparsed []string
	for _, in := range inputs {
		for _, l := range in.dropForeign() {
			if l.damaged > 0 {
				unparsed = append(unparsed, l.name)
			}
		}
		for _, l := range in.logs {
			r.Files, r.Bytes, r.Damaged = r.Files+l.files, r.Bytes+l.bytes, r.Damaged+l.damaged
			r.Tallied = r.Tallied || l.tallied
			lines += len(l.warnings)
			if lines > maxLines && lines > len(l.warnings) {
				unshown += min(1, len(l.warnings))
				continue
			}
			for _, w := range l.warnings {
				r.printf("%s", w)
			}
		}
		for _, m := range in.messages {
			r.printf("%s", m)
		}
		r.PassedOver, r.Unreadable = r.PassedOver+in.passedOver, r.Unreadable+in.unreadable
	}
	if unshown > 0 {
		r.printf("the warnings of %s are not shown", text.Count(unshown, "more log"))
	}
	if len(unparsed) > 0 {
		r.printf("passed over %s with text that could not be parsed and no sign of etcd or Kubernetes, such as %s; "+
			"name one to see its warnings", text.Count(len(unparsed), "file"), unparsed[0])
	}
	r.notLogs(inputs)
}

// notLogs tells of files that the user would miss. A binary that was named is
// a failure only if no log was, since a shell's * names everything.
func (r *report) notLogs(inputs []*input) {
	for _, in := range inputs {
		switch why := in.notLog; {
		case why == nil, why.Empty, !in.Named && !why.Opaque:
		case in.Named && (why.Opaque || r.Files == 0):
			r.PassedOver, r.Unreadable = r.PassedOver-1, r.Unreadable+1
			r.printf("%s: cannot be read: it is %s", in.Name, why.Text)
		default:
			r.printf("%s: passed over: it is %s", in.Name, why.Text)
		}
	}
}

// times tells what was assumed or found about clocks.
func (r *report) times(m *merger) {
	if m.zoneAssumed != "" {
		r.ZoneAssumed = true
		r.printf("%s: the log names no time zone, so UTC was assumed; use --timezone if that is wrong", m.zoneAssumed)
	}
	if shift := r.ZoneShift; shift != 0 {
		zone := shift
		if r.run.Location != nil {
			_, east := m.last.In(r.run.Location).Zone()
			zone += time.Duration(east) * time.Second
		}
		advice := "which looks like a time zone; try --timezone " + roster.Offset(zone)
		if zone < -12*time.Hour || zone > 14*time.Hour {
			advice = "which no time zone explains; see whether they are of the same time"
		}
		r.printf("the apiserver and etcd logs miss each other by %s, %s", roster.Offset(shift.Abs())[1:], advice)
	}
	for _, o := range r.Offsets {
		if o.Offset == 0 {
			continue
		}
		way, effect := "ahead of", "times are as logged, and --align-clocks would move etcd's"
		if o.Offset < 0 {
			way = "behind"
		}
		if r.run.Join.AlignClocks {
			effect = "etcd's times were moved to match"
		}
		r.printf("%s: its clock is about %v %s that of %s, going by %s; %s", o.Etcd,
			o.Offset.Abs().Round(100*time.Microsecond), way, o.APIServer, text.Count(o.Pairs, "matched call"), effect)
	}
	if n := r.Late; n > 0 {
		r.printf("%s came too far out of order, and may not have been joined", text.Count(n, "trace"))
	}
	if r.Early > 0 {
		r.printf("%s", r.Shed())
	}
	for _, remark := range r.run.catalog.roster.Remarks() {
		r.printf("%s", remark)
	}
}
