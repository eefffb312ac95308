package diagnosis

import (
	"slices"
	"testing"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

func TestAWaitMeetsOnlyTheConditionsOfItsTime(t *testing.T) {
	const members, apart = 1000, 100 * model.Millisecond
	var list shortlist
	for i := range int64(members) {
		own := model.Interval{Start: i * apart, End: i*apart + apart/2}
		list.add(candidate{Condition: &rules.Condition{Times: model.Track{own, own.Moved(members * apart)}}})
	}
	for _, start := range []int64{50, 51, 55, 1500, 1499, 3} {
		wait := model.Interval{Start: start * apart, End: (start + 5) * apart}
		near := list.near(wait)
		if len(near) > members/20 {
			t.Errorf("the wait %v meets %d of %d conditions", wait, len(near), members)
		}
		for _, c := range list.all {
			if c.Times.Overlap(wait) > 0 && !slices.Contains(near, c) {
				t.Errorf("the wait %v misses the condition of %v", wait, c.Times)
			}
		}
	}
}
