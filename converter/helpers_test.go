package converter_test

import (
	"cmp"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/converttest"
)

var (
	readFile    = converttest.ReadFile
	one         = converttest.One
	checkTrace  = converttest.CheckTrace
	checkInside = converttest.CheckInside
	describe    = converttest.Describe
	difference  = converttest.Difference
	joinAll     = converttest.JoinAll
	spanByID    = converttest.SpanByID
	quote       = converttest.Quote
)

// A result is all that converting one log gave.
type result struct {
	traces   []*tree.Trace
	problems []converter.Problem
}

func (r *result) parser(cfg converter.Config) *converter.Parser {
	cfg.File = cmp.Or(cfg.File, "test.log")
	cfg.Warn = func(p converter.Problem) { r.problems = append(r.problems, p) }
	return converter.NewParser(cfg, func(t *tree.Trace) { r.traces = append(r.traces, t) })
}

// convert converts a whole log and checks that every trace is valid.
func convert[T string | []byte](t testing.TB, log T, cfg converter.Config) (r result) {
	t.Helper()
	r.traces, r.problems = converttest.Convert(t, log, cfg)
	return r
}
