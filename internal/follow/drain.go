package follow

import (
	"context"
	"time"

	"github.com/log2span/log2span/internal/follow/tail"
)

// drain sends what the logs hold now, without waiting for partners. With a
// backlog it sends only what is decided, since the partners are in that backlog.
func (f *follower) drain(ctx context.Context) error {
	began := f.now()
	f.scannedAt, f.lateAt = time.Time{}, time.Time{}
	for _, pause := range []time.Duration{tail.Linger, leastCompanionWait, 0} {
		for more := true; more; {
			if f.now().Sub(began) > drainFor {
				return f.send(ctx, never)
			}
			var err error
			if more, err = f.step(ctx); err != nil {
				return err
			}
			more = f.unblock() || more
		}
		time.Sleep(pause)
	}
	// The last lines may be waiting for companions, and are the next run's.
	for _, s := range f.streams {
		s.flushBefore(f.now().Add(-leastCompanionWait))
	}
	f.engine.Flush()
	return f.send(ctx, never)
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
