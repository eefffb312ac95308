package totals

import (
	"testing"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

type failureClock struct {
	Counter
	sum time.Duration
}

func (c *failureClock) CountFailureTime(_ string, d time.Duration) { c.sum += d }

func TestAnInstantOfFailureCountsOnce(t *testing.T) {
	clock := &failureClock{}
	live := NewLive(model.New(), clock)
	for _, v := range []model.Interval{{Start: 0, End: 30}, {Start: 0, End: 30}, {Start: 20, End: 50}, {Start: 90, End: 100}} {
		live.Outage(&rules.Condition{Rule: rules.EtcdUnreachable, Times: model.Track{v}})
	}
	if clock.sum != 60 {
		t.Errorf("%d, want 60", clock.sum)
	}
}
