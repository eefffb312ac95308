package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

const (
	// DefaultPatience lets a command report a dead endpoint within 30 s.
	DefaultPatience = 25 * time.Second
	// DefaultTimeout is longer than OTLP's usual 10 s, since resending to a
	// receiver that is only slow duplicates spans. It leaves room for a
	// second attempt within DefaultPatience.
	DefaultTimeout = 15 * time.Second

	// A receiver that asks us to wait is alive, and gets this many times the patience.
	throttledPatience = 5

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 3 * time.Second
	// maxPause is the longest that a receiver can make us wait. One wrong
	// answer must not stop a follower for a day.
	maxPause = time.Minute

	// splitAfter is how often a request fails before it is halved.
	splitAfter = 3
	// A trace is given up when it has failed for suspectAfter, and the receiver has meanwhile taken
	// the control this many times in a row. One that fails at random does that less than once in a billion.
	suspectAfter  = 10 * time.Second
	confirmations = 16
)

// An outcome is how one attempt ended.
type outcome struct {
	verdict verdict
	// message is the cause, or with accepted a partial success's remark. The
	// receiver may have written it.
	message  string
	rejected int64         // accepted: the spans that it refused all the same
	wait     time.Duration // throttled: the least pause it asks for
}

type verdict uint8

const (
	accepted    verdict = iota
	transient           // worth another attempt
	throttled           // the same, and the receiver is alive
	tooLarge            // worth another attempt in parts
	refused             // the receiver calls the spans bad, which is final
	misdirected         // final for any request: protocol, TLS, path or credentials
)

// A sender decides whether and when a request is tried again. The clients'
// own retrying is off: it cannot tell us what it delivered, and it counts a
// receiver's pauses against one deadline.
type sender struct {
	target    *Target
	transport transport
	timeout   time.Duration
	patience  time.Duration
	// hurried is true if an attempt ends with the patience, whatever its timeout.
	hurried bool
	// suspectAfter is how long a trace must have failed to be given up.
	suspectAfter time.Duration
	forever      bool
	counters     *counters

	reportMu sync.Mutex
	onEvent  func(Event)

	mu      sync.Mutex
	lastAck time.Time
	// control is one span that the receiver has taken, or nil.
	control *parcel
}

func newSender(ctx context.Context, target *Target, opts Options, c *counters) (*sender, error) {
	s := &sender{target: target, timeout: cmp.Or(target.timeout, DefaultTimeout), forever: opts.Forever, onEvent: opts.Report, counters: c}
	s.patience, s.hurried = cmp.Or(opts.Patience, max(DefaultPatience, s.timeout)), !opts.Forever
	if s.timeout == NoTimeout && opts.Patience == 0 {
		s.patience, s.hurried = DefaultPatience, false
	}
	s.suspectAfter = min(suspectAfter, s.patience/2)
	var err error
	if s.transport, err = newTransport(ctx, target); err != nil {
		return nil, fmt.Errorf("setting up the connection to %s: %w", target, err)
	}
	return s, nil
}

// deliver returns nil once the receiver has answered for all of a request, and an error when no request is worth
// sending any more. A request that keeps failing is halved, and its parts take turns, so that one bad trace holds up no other.
func (s *sender) deliver(ctx context.Context, request *parcel) error {
	began := time.Now()
	r := retry{began: began, alive: began, backoff: firstBackoff}
	for parts, failures := []*parcel{request}, 0; len(parts) > 0; parts = parts[1:] {
		p := parts[0]
		out, silent := s.attempt(ctx, p.resources, r.alive)
		if out.verdict == accepted {
			s.count(p, out)
			r.backoff = firstBackoff
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failures++
		s.counters.failures.Add(1)
		again := []*parcel{p}
		if out.verdict == tooLarge || out.verdict == transient && failures >= splitAfter {
			again = p.halves(out.verdict == tooLarge)
			if len(again) == 1 && s.isAtFault(ctx, p, &r) {
				out.verdict, out.message = refused, fmt.Sprintf("it takes others, but always fails on trace %s: %s", p.traces()[0], out.message)
			}
		}
		if out.verdict == refused {
			out.rejected = int64(p.spans)
			s.count(p, out)
			continue
		}
		parts = append(parts, again...)
		if out.verdict == tooLarge && len(again) > 1 {
			continue
		}
		// A last attempt that was cut short says less than the one before.
		if !silent || r.cause == "" {
			r.cause = out.message
		}
		wait, err := s.pause(&r, out)
		if err != nil {
			return err
		}
		s.report(Event{Err: s.target.explain("", out.message, out.verdict), Wait: wait})
		if sleep(ctx, wait) != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// isAtFault reports whether a trace that has just failed alone is to be given up. No status code
// tells a failing receiver from a trace that it cannot take, but whether it takes the control does.
func (s *sender) isAtFault(ctx context.Context, p *parcel, r *retry) bool {
	s.mu.Lock()
	control := s.control
	s.mu.Unlock()
	// In strict turns, a load balancer could always give the trace to its one broken backend.
	if control == nil || rand.N(2) == 0 {
		return false
	}
	if out, _ := s.attempt(ctx, control.resources, time.Now()); out.verdict != accepted || out.rejected > 0 {
		p.confirmed = 0
		return false
	}
	s.mu.Lock()
	s.lastAck = time.Now()
	s.mu.Unlock()
	p.confirmed, r.backoff = p.confirmed+1, firstBackoff
	return p.confirmed >= confirmations && time.Since(r.began) >= s.suspectAfter
}

// A retry is the history of one request's attempts.
type retry struct {
	began   time.Time
	alive   time.Time // when the last pause that the receiver asked for ended
	backoff time.Duration
	cause   string
}

// pause returns how long to wait after a failed attempt, or the reason to give up.
func (s *sender) pause(r *retry, out outcome) (time.Duration, error) {
	wait := r.backoff/2 + rand.N(r.backoff/2)
	r.backoff = min(2*r.backoff, maxBackoff)
	left := s.patience - s.quiet(r.alive)
	if out.verdict == throttled {
		wait = max(wait, min(out.wait, maxPause))
		left = throttledPatience*s.patience - s.quiet(r.began)
		r.alive = time.Now().Add(wait)
	}
	switch {
	case s.forever:
	case out.verdict == misdirected:
		return 0, s.target.explain("", r.cause, out.verdict)
	case out.verdict == throttled && wait > left:
		return 0, s.target.explain(fmt.Sprintf(", which asks to wait another %v", max(wait, out.wait).Round(time.Second)), r.cause, out.verdict)
	case left <= firstBackoff:
		return 0, s.target.explain(fmt.Sprintf(" after trying for %v", s.quiet(r.began).Round(time.Second)), r.cause, out.verdict)
	case out.verdict != throttled:
		wait = min(wait, max(left/2, firstBackoff))
	}
	return wait, nil
}

// attempt sends spans once. It gives up, and reports silent, when the receiver
// has acknowledged nothing for the timeout. The clock restarts with the answer
// to any request, since a slow receiver may be working through ours in turn.
func (s *sender) attempt(ctx context.Context, spans []*tracepb.ResourceSpans, alive time.Time) (out outcome, silent bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	answer := make(chan outcome, 1)
	go func() { answer <- s.transport.upload(ctx, spans) }()
	for {
		left := s.timeout - s.quiet(began)
		if s.hurried {
			left = min(left, s.patience-s.quiet(alive))
		}
		if left <= 0 {
			break
		}
		select {
		case out = <-answer:
			return out, false
		case <-time.After(left):
		}
	}
	cancel()
	out = <-answer
	if out.verdict == accepted {
		return out, false
	}
	return outcome{verdict: transient, message: fmt.Sprintf("%s in %v", noAnswer, time.Since(began).Round(100*time.Millisecond))}, true
}

// quiet returns the time since the last answer, or since t if that is later.
func (s *sender) quiet(t time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(time.Since(t), time.Since(s.lastAck))
}

// count counts a request that got its final answer. A partial success does
// not say which spans failed, so it is never resent.
func (s *sender) count(p *parcel, out outcome) {
	s.mu.Lock()
	s.lastAck = time.Now()
	if out.verdict == accepted && out.rejected == 0 && s.control == nil {
		s.control = p.firstSpan()
	}
	s.mu.Unlock()
	rejected := min(max(out.rejected, 0), int64(p.spans))
	s.counters.rejected.Add(rejected)
	s.counters.delivered.Add(int64(p.spans) - rejected)
	message := s.target.printable(cmp.Or(out.message, "no reason given"))
	if rejected > 0 {
		s.report(Event{Err: fmt.Errorf("%s rejected %d of %d spans: %s", s.target, rejected, p.spans, message), Rejected: int(rejected)})
	} else if out.message != "" {
		s.report(Event{Err: errors.New(s.target.String() + " warns: " + message)})
	}
}

func (s *sender) report(ev Event) {
	if s.onEvent != nil {
		s.reportMu.Lock()
		defer s.reportMu.Unlock()
		s.onEvent(ev)
	}
}
