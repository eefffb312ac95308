package follow

import (
	"context"
	"time"

	"github.com/log2span/log2span/internal/follow/tail"
)

// drain sends what the logs hold now, without waiting for partners. If they cannot be read
// to their end in time, it sends only finished requests: the next run will find the others' partners.
func (f *follower) drain(ctx context.Context) error {
	began := f.now()
	f.draining = true
	f.scannedAt, f.lateAt = time.Time{}, time.Time{}
	for _, pause := range []time.Duration{tail.Linger, leastCompanionWait, 0} {
		for more := true; more; {
			if f.now().Sub(began) > drainFor {
				return f.send(ctx)
			}
			var err error
			if more, err = f.step(ctx); err != nil {
				return err
			}
			more = f.unblock() || more
		}
		time.Sleep(pause)
	}
	// The newest traces may still get more lines, so they are left for the next run.
	for _, s := range f.streams {
		s.flushBefore(f.now().Add(-leastCompanionWait))
	}
	f.engine.Flush()
	return f.send(ctx)
}

// unblock stops the logs that are at their end from holding up one that is
// not, and reports whether there is such a log.
func (f *follower) unblock() (behind bool) {
	for _, s := range f.streams {
		s.flushBefore(f.now().Add(-leastCompanionWait))
		behind = behind || !s.atEnd
	}
	if behind && !f.engine.Advance() {
		time.Sleep(leastCompanionWait / 10)
	}
	return behind
}
