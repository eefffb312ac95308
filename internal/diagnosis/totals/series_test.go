package totals

import (
	"testing"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/tally"
)

func TestALongSeriesKeepsItsSumsInFewSteps(t *testing.T) {
	const steps = 3 * maxSeriesSteps
	f := New(model.New(), func(*Request) {})
	for i := range int64(steps) {
		for _, s := range []*tally.Slice{sliceOf("web", "get", 200, 2, time.Millisecond), sliceOf("bot", "list", 500, int(i/(steps-1)), time.Hour)} {
			if s.Start, s.First, s.Last = day+i*tally.Step, day+i*tally.Step, day+i*tally.Step; s.Cells[0].Requests > 0 {
				f.Traffic(s)
			}
		}
	}
	s := f.Finish(time.Time{}, time.Time{}).Series
	clients, last := s.By["client"], len(s.Count)-1
	if s.Step != 8*time.Second || s.Start != day || len(s.Count) != steps/4 || s.Count[0] != 8 || s.Failed[last] != 1 || s.P99[last] != time.Hour {
		t.Fatalf("%d steps of %v from %d", len(s.Count), s.Step, s.Start)
	}
	if len(clients) != 2 || clients[1].Name != "bot" || clients[1].Busy[last] != time.Hour || clients[0].Count[last] != 8 {
		t.Errorf("%d clients, the first %s", len(clients), clients[0].Name)
	}
}
