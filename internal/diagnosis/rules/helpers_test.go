package rules_test

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/dev/built"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
)

type (
	cases  = map[string]built.Case
	traces = built.Traces
)

// three returns a cluster of the members a, b and c, which a leads.
func three(more ...*tree.Trace) traces { return append(built.Members("a", "b", "c"), more...) }

// first returns the first finding.
func first(all ...*tree.Trace) totals.Finding {
	return built.Run(diagnosis.Config{}, all...).Findings[0]
}

// repeat returns what one gives for n times, each that much after the last.
func repeat(n int, every int64, one func(at int64) *tree.Trace) (all traces) {
	for i := range int64(n) {
		all = append(all, one(i*every))
	}
	return all
}
