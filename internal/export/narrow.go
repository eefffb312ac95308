package export

import (
	"context"
	"fmt"
	"time"
)

// A receiver that fails is not told from a request that it cannot take by any
// status code. What tells them apart is whether it takes something else meanwhile.
const (
	// narrowAfter is how often a request fails before that is tried.
	narrowAfter = 3
	// suspectAfter is the least time for which a trace fails before it is given up.
	suspectAfter = 10 * time.Second
	// confirmations is how often it must then fail twice, while the control is
	// taken twice. A receiver that fails at random passes that once in a million.
	confirmations = 5
)

// narrow looks for the part of a failed request that is at fault, and delivers
// the rest. It reports false if the request is to be tried again as it is.
func (s *sender) narrow(ctx context.Context, p *parcel, out outcome, failures int, began time.Time) (done bool, err error) {
	if out.verdict == tooLarge {
		if halves := p.halves(true); halves != nil {
			return true, s.deliverAll(ctx, halves, began)
		}
	}
	if failures < narrowAfter || out.verdict == throttled || !s.takesControl(ctx, p, failures) {
		return false, nil
	}
	if halves := p.halves(false); halves != nil {
		return true, s.deliverAll(ctx, halves, began)
	}
	if time.Since(began) < s.suspectAfter {
		return false, nil
	}
	for range confirmations {
		for range 2 {
			if again, _ := s.attempt(ctx, p.resources, time.Now()); again.verdict == accepted {
				s.count(p, again)
				return true, nil
			}
		}
		for range 2 {
			if !s.takesControl(ctx, p, failures) {
				return false, nil
			}
		}
	}
	s.counters.rejected.Add(int64(p.spans))
	s.report(Event{Rejected: p.spans, Err: fmt.Errorf("gave up on %d spans of trace %s: %s takes others, but always fails on these: %s",
		p.spans, p.traces()[0], s.target, s.target.printable(out.message))})
	return true, nil
}

func (s *sender) deliverAll(ctx context.Context, parts []*parcel, began time.Time) error {
	for _, p := range parts {
		if err := s.deliver(ctx, p, began); err != nil {
			return err
		}
	}
	return nil
}

// takesControl reports whether the receiver takes a span that it has taken
// before. While there is none, it tries the nth of p.
func (s *sender) takesControl(ctx context.Context, p *parcel, n int) bool {
	s.mu.Lock()
	control := s.control
	s.mu.Unlock()
	if control == nil {
		if len(p.traces()) == 1 {
			return false
		}
		const stride = 7919 // a prime, which reaches every span and seldom the same trace twice running
		control = p.span(n * stride)
	}
	out, _ := s.attempt(ctx, control.resources, time.Now())
	if out.verdict != accepted || out.rejected > 0 {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.control, s.lastAck = control, time.Now()
	return true
}
