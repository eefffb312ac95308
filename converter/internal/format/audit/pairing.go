package audit

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// This file pairs the stages of the requests of one log. A request is unfinished
// if it was received and is not among those that ended, in whatever order the
// two come. Memory is bounded, so that cannot always be known; then it is not claimed.

const (
	// timeout is the apiserver's default. The client has its answer by then, though the handler may go on.
	timeout = clock.Minute
	// giveUpAfter is how far a log that is still being written goes on before a request counts as unfinished.
	giveUpAfter = 2 * timeout
	// giveUpLate replaces it where to wait delays little, or the end is likely still to come.
	giveUpLate = 10 * timeout
	// backlogBytes beyond what a reader releases show that it is behind, and not waiting for the log to grow.
	backlogBytes = 7 << 20
	// maxOpen is many times the requests that an apiserver serves and queues at once.
	maxOpen = 32 << 10
	// maxEnds is one generation of the ends that are remembered of a log.
	maxEnds = 64 << 10
)

// unproved is the notice about requests that may or may not have ended.
const unproved = "some requests are received here and not seen to end, but the audit events are too far out of order, or too many are missing, " +
	"to prove that they hung; none of those is reported. Give the whole log, sorted by stageTimestamp, to find out"

const neverEnds = "requests are received here, but none is seen to end: the audit policy must not omit the stage ResponseComplete"

// An opened request has been received, and has not ended yet.
type opened struct {
	key   uint64
	start int64
	at    format.Context
	// A Screen leaves the line unparsed.
	line  string
	event *event
	// doubtful is true if its end may have come first, and been forgotten.
	doubtful bool
	// overdue is true if the log went on in order for giveUpAfter without its end.
	overdue bool
	silence tree.Silence
}

func (r *reader) receive(o *opened) {
	r.received = true
	switch began := instant(o.start); {
	case r.open[o.key] != nil || r.paired.has(o.key, began):
	case r.lone.has(o.key, began):
		r.paired.add(began, o.key)
		r.log.pairs++
		r.log.lone--
	default:
		if len(r.open) == maxOpen {
			r.makeRoom()
		}
		o.doubtful = r.paired.forgotten.overlaps(began) || r.lone.forgotten.overlaps(began)
		r.open[o.key] = o
	}
}

// end takes the last stage of requests that began in a period.
func (r *reader) end(began period, keys ...uint64) {
	lone := keys[:0]
	for _, key := range keys {
		switch {
		case len(r.open) > 0 && r.open[key] != nil:
			r.answer(began, key)
			r.log.pairs++
		case !r.times.disordered:
			lone = append(lone, key)
		case !r.paired.has(key, began) && !r.lone.has(key, began): // a repeated line must not make the log look like a sample
			r.lone.add(began, key)
			r.log.lone++
		}
	}
	r.lone.add(began, lone...)
	r.log.lone += len(lone)
}

// answer takes any stage that shows that requests did not hang.
func (r *reader) answer(began period, keys ...uint64) {
	for _, key := range keys {
		delete(r.open, key)
	}
	r.paired.add(began, keys...)
}

// noteTime takes the time of an event.
func (r *reader) noteTime(at int64, by way) {
	if r.times.stepsBack(at, by) && r.times.steady() || len(r.times.seconds) >= maxSeconds {
		r.review()
	}
	if len(r.times.seconds) >= maxSeconds {
		r.times.forgetFar()
	}
	r.times.note(at, by)
}

// review notes in each open request what the timeline shows of it, before that is lost.
func (r *reader) review() {
	for _, o := range r.open {
		r.reviewOne(o)
	}
}

func (r *reader) reviewOne(o *opened) {
	if !o.overdue {
		o.overdue = r.times.steady() && r.times.ranOnFor(giveUpAfter, o.start)
		o.silence = longer(o.silence, r.times.silenceAfter(o.start))
	}
}

func longer(a, b tree.Silence) tree.Silence {
	if b.Length() > a.Length() {
		return b
	}
	return a
}

// take removes the open requests that are due, and returns them oldest first.
func (r *reader) take(due func(*opened) bool) (taken []*opened) {
	for key, o := range r.open {
		if due(o) {
			taken = append(taken, o)
			delete(r.open, key)
		}
	}
	slices.SortFunc(taken, func(a, b *opened) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.at.Start, b.at.Start), cmp.Compare(a.key, b.key))
	})
	return taken
}

// makeRoom gives up the older half of the open requests.
func (r *reader) makeRoom() {
	all := r.take(func(*opened) bool { return true })
	for _, o := range all[len(all)/2:] {
		r.open[o.key] = o
	}
	for _, o := range all[:len(all)/2] {
		r.countOpen(o)
		if o.overdue || r.times.ranOnFor(giveUpAfter, o.start) {
			r.giveUp(o)
		} else {
			r.log.unproved++
			r.sayOnce(o, unproved)
		}
	}
}

// Release implements format.Reader. Only the reader of a log that is still being
// written calls it; any other learns of unfinished requests at Close.
func (r *reader) Release(before int64) {
	wait := giveUpAfter
	if r.offset-before > backlogBytes {
		wait = giveUpLate
	}
	for _, o := range r.take(func(o *opened) bool {
		if o.at.Start >= before {
			return false
		}
		if r.times.steppedBack && !r.times.steady() && r.times.covered.last-o.start > giveUpAfter && r.offset <= before {
			r.sayOnce(o, unproved)
		}
		// A collection is deleted object by object, which can take far longer than the timeout.
		return r.times.ranOnFor(wait, o.start) && (r.parse(o).verb != "deletecollection" || r.times.ranOnFor(giveUpLate, o.start))
	}) {
		r.countOpen(o)
		r.giveUp(o)
	}
}

// giveUp emits an overdue request before the end of its log.
func (r *reader) giveUp(o *opened) {
	if r.log.pairs == 0 {
		r.sayOnce(o, neverEnds)
		return
	}
	r.reviewOne(o)
	r.paired.add(instant(o.start), o.key) // a copy of its line is no news
	if t := r.unfinished(o); t != nil && int64(t.Root.Duration()) >= r.stream.APIMinDuration {
		r.stream.Emit(t)
	}
}

// Close implements format.Reader.
func (r *reader) Close() {
	logs := r.logs
	if r.log.events == 0 {
		return
	}
	if !logs.deferred {
		logs.noteEnds(&r.lone)
		if len(r.open) == 0 {
			return
		}
		logs = NewLogs(r.stream.APIMinDuration)
	}
	open := r.take(func(*opened) bool { return true })
	var claims []claim
	for _, o := range open {
		if r.reviewOne(o); o.overdue || !o.doubtful {
			claims = append(claims, claim{o.key, o.start, r.log, o.overdue, o.at.File})
		} else {
			r.log.unproved++
		}
	}
	r.log.covered, r.log.disordered = r.times.covered, r.times.disordered
	logs.add(r, claims)
	for i, o := range open {
		open[i] = nil // a parsed line takes several times the room
		r.countOpen(o)
		t, keep, notice := r.unfinished(o), true, ""
		switch {
		case t == nil:
			continue
		case o.doubtful && !o.overdue:
			keep, notice = false, unproved
		case !r.logs.deferred:
			keep, notice = logs.Settle(t)
		}
		if keep {
			r.stream.Emit(t)
		} else if notice != "" {
			r.sayOnce(o, notice)
		}
	}
}

func (r *reader) parse(o *opened) *event {
	if o.event == nil {
		members, _, _ := jsonscan.Members(o.line, nil)
		o.event, o.line = r.readEvent(members), ""
	}
	return o.event
}

// unfinished returns the trace of an open request. It returns nil for a stream, which
// need not end, and if another log or a damaged line has the request's end.
func (r *reader) unfinished(o *opened) *tree.Trace {
	e := r.parse(o)
	if e.span == nil || e.stream || r.damaged.has(keyOf(e.auditID, anyTime), always) || !r.logs.deferred && r.logs.hasEnd(o.key, o.start) {
		return nil
	}
	e.span.Incomplete, e.span.Error = true, "the log does not show its end"
	estimateEnd(e.span, r.times.covered.last)
	t := e.trace(&o.at, received)
	t.Request.Audit.Silence = o.silence
	return t
}

// estimateEnd ends an unfinished request, given the time of the last event. It hung,
// or its server died, and the log does not tell which or when. So its end can
// be anywhere from its start on, and is put where it would have timed out.
func estimateEnd(s *tree.Span, last int64) {
	start := s.Start.At
	s.End = tree.Time{At: min(last, start+timeout), Min: start, Max: min(last, start+giveUpAfter)}
}

// sayOnce gives a notice about a log's open requests, at the first of them.
func (r *reader) sayOnce(o *opened, notice string) {
	if r.log.pairs == 0 && r.log.lone == 0 {
		notice = neverEnds
	}
	if !r.explained {
		r.explained = true
		r.stream.Report(o.at.Place, notice, true)
	}
}
