package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// timeout is the apiserver's default. The client has its answer by then, though the handler may go on.
	timeout = clock.Minute
	// giveUpAfter is how far the log goes on before a request counts as never finished.
	giveUpAfter = 2 * timeout
	// maxOpen is many times the requests that an apiserver serves and queues at once.
	maxOpen = 32 << 10
)

// An opened request has been received, and has not ended yet.
type opened struct {
	at    format.Context
	event *event
	// A Screen leaves the line unparsed, with its time.
	line  string
	start int64
}

func (r *reader) receive(key uint64, o *opened) {
	if o.event != nil {
		o.start = o.event.start.Unix()
	}
	if r.ended[key] || r.endedBefore[key] {
		r.pairs = true
		return
	}
	if len(r.open) == maxOpen {
		r.reportUnfinished(math.MaxInt64)
	}
	r.open[key] = o
}

func (r *reader) end(key uint64) {
	if r.open[key] != nil {
		r.pairs = true
		delete(r.open, key)
		return
	}
	// Exports run newest first, or sort by a coarser clock.
	if r.ended == nil || len(r.ended) == maxOpen {
		r.ended, r.endedBefore = map[uint64]bool{}, r.ended
	}
	r.ended[key] = true
}

// Expire implements format.Reader. While a Screen is at work, it waits for that to tell which requests have ended.
func (r *reader) Expire() {
	if !r.screened {
		r.sweep()
	}
}

func (r *reader) sweep() {
	if clock.Abs(r.latest-r.swept) > clock.Second {
		r.swept = r.latest
		r.reportUnfinished(r.latest - giveUpAfter)
	}
}

// reportUnfinished emits the open requests that began before a time. Such a
// request hung, or its server died, and the log does not tell which or when. So
// its end can be anywhere from its start on, and is put where it would have timed out.
func (r *reader) reportUnfinished(before int64) {
	var lost []*opened
	for key, o := range r.open {
		if o.start < before {
			lost = append(lost, o)
			delete(r.open, key)
		}
	}
	// Under a policy that leaves out the last stage, no request would seem to end.
	if !r.pairs {
		if len(lost) > 0 && !r.explained && r.latest-lost[0].start > timeout {
			r.explained = true
			r.stream.Report(lost[0].at.Place, "requests are received here, but none is seen to end: the audit policy must not omit the stage ResponseComplete", true)
		}
		return
	}
	slices.SortFunc(lost, func(a, b *opened) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.at.Start, b.at.Start))
	})
	for _, o := range lost {
		if o.event == nil {
			members, _, _ := jsonscan.Members(o.line, nil)
			o.event = r.readEvent(members)
		}
		s := o.event.span
		if s == nil || r.latest <= o.start {
			continue
		}
		s.End = tree.Time{At: min(r.latest, o.start+timeout), Min: o.start, Max: min(r.latest, o.start+giveUpAfter)}
		s.Incomplete, s.Error = true, "the log does not show its end"
		o.event.emit(&o.at, received)
	}
}
