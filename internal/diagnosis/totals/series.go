package totals

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/tally"
)

const (
	maxSeriesSteps = 1500
	// A step tells apart namesPerStep names, and a series keeps seriesNames of each key.
	namesPerStep = 512
	seriesNames  = 30
)

// A Series is all requests over time, by their ends, in equal steps from Start.
type Series struct {
	Start                   int64
	Step                    time.Duration
	Count, Failed, Rejected []int64
	P99                     []time.Duration
	// By has the largest names of "client", "verb" and "resource", the largest first.
	By map[string][]NamedSeries
}

// A NamedSeries is the requests of one name, and the sum of their durations, in each step.
type NamedSeries struct {
	Name  string
	Count []int64
	Busy  []time.Duration
}

type series struct {
	step  int64
	span  model.Interval
	steps map[int64]*seriesStep
}

type seriesStep struct {
	all   tally.Counts
	names map[seriesName]amount
}

type seriesName struct{ key, name string }

type amount struct {
	count int64
	busy  time.Duration
}

func (a amount) plus(b amount) amount { return amount{a.count + b.count, a.busy + b.busy} }

func (s *series) at(instant int64) *seriesStep {
	start := floor(instant, s.step)
	if s.steps[start] == nil {
		s.steps[start] = &seriesStep{names: map[seriesName]amount{}}
	}
	return s.steps[start]
}

func (s *seriesStep) addName(name seriesName, more amount) {
	if before, known := s.names[name]; name.name != "" && (known || len(s.names) < namesPerStep) {
		s.names[name] = before.plus(more)
	}
}

func (s *series) add(at int64, cell *tally.Cell) {
	if s.steps == nil {
		s.step, s.steps = tally.Step, map[int64]*seriesStep{}
	}
	s.span = s.span.Hull(model.Interval{Start: at, End: at + 1})
	for s.span.End/s.step-s.span.Start/s.step >= maxSeriesSteps {
		s.doubleStep()
	}
	step := s.at(at)
	step.all.Merge(&cell.Counts)
	for _, name := range [...]seriesName{{"client", cell.Client}, {"verb", cell.Verb}, {"resource", cell.Resource}} {
		step.addName(name, amount{cell.Requests, cell.Busy})
	}
}

func (s *series) doubleStep() {
	fine := s.steps
	s.step, s.steps = 2*s.step, map[int64]*seriesStep{}
	for start, from := range fine {
		into := s.at(start)
		into.all.Merge(&from.all)
		for name, more := range from.names {
			into.names[name] = into.names[name].plus(more)
		}
	}
	for _, step := range s.steps {
		names := largestFirst(step.names, &step.all)
		for _, name := range names[min(len(names), namesPerStep/2):] {
			delete(step.names, name)
		}
	}
}

// largestFirst sorts names by their share of all requests or of all their time, whichever is greater.
func largestFirst(names map[seriesName]amount, all *tally.Counts) []seriesName {
	size := func(name seriesName) float64 {
		return max(float64(names[name].count)/float64(all.Requests), float64(names[name].busy)/float64(max(all.Busy, 1)))
	}
	return slices.SortedFunc(maps.Keys(names), func(a, b seriesName) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.name, b.name), cmp.Compare(a.key, b.key))
	})
}

// finish returns nil if nothing was added.
func (s *series) finish(all *tally.Counts) *Series {
	if s.steps == nil {
		return nil
	}
	out := &Series{Start: floor(s.span.Start, s.step), Step: time.Duration(s.step), By: map[string][]NamedSeries{}}
	var steps []*seriesStep
	sums := map[seriesName]amount{}
	for start := out.Start; start < s.span.End; start += s.step {
		step := s.at(start)
		steps = append(steps, step)
		out.Count, out.P99 = append(out.Count, step.all.Requests), append(out.P99, step.all.Quantile(0.99))
		out.Failed, out.Rejected = append(out.Failed, step.all.Failed), append(out.Rejected, step.all.Rejected)
		for name, more := range step.names {
			sums[name] = sums[name].plus(more)
		}
	}
	for _, name := range largestFirst(sums, all) {
		if len(out.By[name.key]) == seriesNames {
			continue
		}
		named := NamedSeries{Name: model.Clean(name.name)}
		for _, step := range steps {
			named.Count, named.Busy = append(named.Count, step.names[name].count), append(named.Busy, step.names[name].busy)
		}
		out.By[name.key] = append(out.By[name.key], named)
	}
	return out
}
