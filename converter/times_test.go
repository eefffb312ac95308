package converter_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A spread is a set of errors or bounds.
type spread []time.Duration

func (s spread) at(quantile float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(quantile*float64(len(s)-1))]
}

// within returns the share of s that is at most limit.
func (s spread) within(limit time.Duration) float64 {
	n := 0
	for _, d := range s {
		if d <= limit {
			n++
		}
	}
	return float64(n) / float64(len(s))
}

func off(got tree.Time, want int64) time.Duration { return time.Duration(got.At - want).Abs() }

// accuracy gathers the errors of one source's spans.
type accuracy struct {
	roots, steps, nestedStarts, nestedEnds, stepBounds spread
	beyond                                             spread // how far the truth is outside each span's uncertainty
}

func (a *accuracy) add(s *tree.Span, start, end int64) {
	if s.Kind == tree.KindStep {
		start = min(start, end) // a step recorded while a sibling ran has a negative length
	}
	worst := max(off(s.Start, start), off(s.End, end))
	a.beyond = append(a.beyond, worst-s.Uncertainty())
	switch s.Kind {
	case tree.KindStep:
		a.steps, a.stepBounds = append(a.steps, worst), append(a.stepBounds, s.Uncertainty())
	case tree.KindNested:
		a.nestedStarts, a.nestedEnds = append(a.nestedStarts, off(s.Start, start)), append(a.nestedEnds, off(s.End, end))
	default:
		a.roots = append(a.roots, worst)
	}
}

// addChildren pairs each printed item with the true one of its name that is
// nearest to the time which the log prints for it.
func (a *accuracy) addChildren(t *testing.T, parent *tree.Span, steps []trueStep) {
	t.Helper()
	for _, s := range parent.Children {
		best, bestOff := -1, time.Duration(math.MaxInt64)
		for i, step := range steps {
			d := off(s.End, step.End)
			if step.Nested {
				d = off(s.Start, step.Start)
			}
			if step.Name == s.Operation && !step.Omitted && step.Nested == (s.Kind == tree.KindNested) && d < bestOff {
				best, bestOff = i, d
			}
		}
		if best < 0 {
			t.Fatalf("the truth has no %q", s.Operation)
		}
		a.add(s, steps[best].Start, steps[best].End)
		a.addChildren(t, s, steps)
	}
}

func measure(t *testing.T, r recording, requests []*tree.Trace, emitter tree.Emitter) accuracy {
	t.Helper()
	var a accuracy
	for _, request := range requests {
		for trace := range request.All() {
			if want, ok := r.truthOf(trace); ok && trace.Emitter == emitter {
				a.add(trace.Main(), want.Start, want.End)
				a.addChildren(t, trace.Main(), want.Steps)
			}
		}
	}
	return a
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	t.Logf("%s: %.1f%%", what, 100*got)
	if !(got >= want) {
		t.Errorf("%s: %.2f%%, want at least %.1f%%", what, 100*got, 100*want)
	}
}

func atMost(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	t.Logf("%s: %v", what, got)
	if got > want {
		t.Errorf("%s: %v, want at most %v", what, got, want)
	}
}

func TestEtcdTimes(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			a := measure(t, r, r.traces(t, "etcd"), tree.Etcd)
			// etcd reads the wall clock and the monotonic one apart, and can be preempted in between.
			atMost(t, "99% of roots", a.roots.at(0.99), time.Microsecond)
			t.Logf("worst root: %v", a.roots.at(1))
			t.Logf("%d roots; %d steps: median %v, 99%% %v, worst %v", len(a.roots), len(a.steps), a.steps.at(0.5), a.steps.at(0.99), a.steps.at(1))
			atMost(t, "median uncertainty of steps", a.stepBounds.at(0.5), 2*time.Millisecond)
			atLeast(t, "spans within their uncertainty", a.beyond.within(0), 1)
		})
	}
}

func TestAPIServerTimes(t *testing.T) {
	for _, r := range recordings(t) {
		joined, _ := joinAll(converter.JoinConfig{}, r.traces(t, "apiserver"), r.traces(t, "etcd"))
		for name, traces := range map[string][]*tree.Trace{"alone": r.traces(t, "apiserver"), "joined": joined} {
			t.Run(r.name+"/"+name, func(t *testing.T) {
				a := measure(t, r, traces, tree.Kubernetes)
				for what, s := range map[string]spread{"root": a.roots, "step": a.steps, "nested start": a.nestedStarts} {
					atMost(t, "worst "+what, s.at(1), 2*time.Millisecond)
					atMost(t, "median "+what, s.at(0.5), time.Millisecond)
				}
				atLeast(t, "nested ends within 2 ms", a.nestedEnds.within(2*time.Millisecond), 0.90)
				atLeast(t, "nested ends within 20 ms", a.nestedEnds.within(20*time.Millisecond), 0.95)
				t.Logf("%d nested ends: worst %v", len(a.nestedEnds), a.nestedEnds.at(1))
				atMost(t, "median uncertainty of steps", a.stepBounds.at(0.5), 2*time.Millisecond)
				// The truth reads the clock at a slightly different moment.
				atLeast(t, "spans within their uncertainty", a.beyond.within(500*time.Microsecond), 0.995)
			})
		}
	}
}

// A write's key comes from the line that was matched with its trace.
func TestEtcdKeys(t *testing.T) {
	for _, r := range recordings(t) {
		keyed, ambiguous := 0, 0
		for _, trace := range r.traces(t, "etcd") {
			main := trace.Main()
			want, ok := r.truthOf(trace)
			if !ok || main.Operation != "transaction" || main.Field("key") == "" {
				continue
			}
			keyed++
			if main.Ambiguous {
				ambiguous++
			} else if main.Field("key") != want.Key {
				t.Errorf("%s line %d: key %q, want %q", r.name, trace.Origin.Line, main.Field("key"), want.Key)
			}
		}
		t.Logf("%s: %d writes have a key, %d of them marked ambiguous", r.name, keyed, ambiguous)
		if keyed == 0 || ambiguous > keyed/10 {
			t.Errorf("%s: too few writes have a sure key", r.name)
		}
	}
}
