package converter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A score counts the etcd traces of a recording by what the join made of them.
type score struct {
	right, wrong int // given a parent that can be judged
	wanted       int // whose cause printed a block
	found        int // of those, given it as parent
	linked       int // of the rest, given it as a candidate
	mistakes     []string
	missed       []string
}

func (s score) precision() float64 { return float64(s.right) / float64(s.right+s.wrong) }
func (s score) recall() float64    { return float64(s.found) / float64(s.wanted) }

func scoreJoin(r recording, requests []*tree.Trace) score {
	var s score
	numbers := map[tree.TraceID]string{}
	for _, request := range requests {
		numbers[request.ID] = request.Root.Number
	}
	for _, request := range requests {
		for trace := range request.All() {
			want, ok := r.truthOf(trace)
			if !ok || trace.Emitter != tree.Etcd {
				continue
			}
			auditID, hasParent := request.Root.Field("audit-id"), trace != request
			isRight := hasParent && want.CausedBy != nil && *want.CausedBy == auditID
			note := fmt.Sprintf("line %d, caused by Trace[%s]", trace.Origin.Line, want.CauseID)
			switch {
			case isRight:
				s.right++
			case hasParent && (want.CausedBy == nil && auditID != "" || want.CausedBy != nil && *want.CausedBy != "unknown"):
				s.wrong++
				s.mistakes = append(s.mistakes, note+", is under Trace["+request.Root.Number+"]")
			}
			if !want.CausePrinted {
				continue
			}
			s.wanted++
			if isRight {
				s.found++
				continue
			}
			s.missed = append(s.missed, note)
			for _, link := range trace.Root.Links {
				if link.Reason == "candidate" && numbers[link.Trace] == want.CauseID {
					s.linked++
				}
			}
		}
	}
	return s
}

func shifted(traces []*tree.Trace, by time.Duration) []*tree.Trace {
	for _, t := range traces {
		t.Root.Shift(by)
	}
	return traces
}

func TestJoinPrecisionAndRecall(t *testing.T) {
	for _, r := range recordings(t) {
		var unskewed float64
		for _, skew := range []time.Duration{0, 250 * time.Millisecond, -250 * time.Millisecond, 2 * time.Millisecond, -3 * time.Second} {
			t.Run(fmt.Sprint(r.name, "/", skew), func(t *testing.T) {
				requests, report := joinAll(converter.JoinConfig{}, r.traces(t, "apiserver"), shifted(r.traces(t, "etcd"), skew))
				s := scoreJoin(r, requests)
				t.Logf("%d right, %d wrong %q; %d of %d found, %d more linked; %+v", s.right, s.wrong, s.mistakes, s.found, s.wanted, s.linked, report)
				atLeast(t, "precision", s.precision(), 0.99)
				if skew == 0 {
					t.Logf("missed: %q", s.missed)
					unskewed = s.recall()
					atLeast(t, "recall", s.recall(), 0.85)
				} else {
					atLeast(t, "recall", s.recall(), unskewed-0.05)
				}
				if len(report.Offsets) != 1 {
					t.Fatalf("offsets: %+v, want one", report.Offsets)
				}
				atMost(t, "error of the offset", (report.Offsets[0].Offset - skew).Abs(), time.Millisecond)
			})
		}
	}
}

func TestJoinedTracesLieInsideTheirParents(t *testing.T) {
	for _, r := range recordings(t) {
		for _, skew := range []time.Duration{0, 250 * time.Millisecond} {
			requests, _ := joinAll(converter.JoinConfig{AlignClocks: skew != 0}, r.traces(t, "apiserver"), shifted(r.traces(t, "etcd"), skew))
			for _, request := range requests {
				checkTrace(t, request)
				for _, trace := range request.Joined {
					checkTrace(t, trace)
					checkInside(t, trace.Root, spanByID(request, trace.Parent))
				}
			}
		}
	}
}

func TestUnrelatedLogsJoinNothing(t *testing.T) {
	all := recordings(t)
	for i, r := range all {
		other := all[(i+1)%len(all)]
		// From the same start, and then from others, so that stalls fall together by chance.
		worst, total, trials := 0.0, 0, 0
		for lag := time.Duration(0); lag < 20*time.Second; lag += 997 * time.Millisecond {
			apiserver, etcd := r.traces(t, "apiserver"), other.traces(t, "etcd")
			together := time.Duration(r.traces(t, "etcd")[0].Root.Start.At - etcd[0].Root.Start.At)
			_, report := joinAll(converter.JoinConfig{}, apiserver, shifted(etcd, together+lag))
			worst, total, trials = max(worst, float64(report.Joined)/float64(len(etcd))), total+report.Joined, trials+1
			if report.ZoneShift != 0 {
				t.Errorf("lag %v: a zone shift of %v between unrelated logs", lag, report.ZoneShift)
			}
		}
		t.Logf("%s against %s: %d parents in %d trials", r.name, other.name, total, trials)
		atLeast(t, "etcd traces without a parent, in the worst trial", 1-worst, 0.99)
	}
}

func TestZoneShiftIsFound(t *testing.T) {
	for _, r := range recordings(t) {
		for _, zone := range []time.Duration{0, 8 * time.Hour, -210 * time.Minute} {
			_, report := joinAll(converter.JoinConfig{}, shifted(r.traces(t, "apiserver"), zone), r.traces(t, "etcd"))
			if report.ZoneShift != zone {
				t.Errorf("%s: zone shift %v, want %v", r.name, report.ZoneShift, zone)
			}
		}
	}
}
