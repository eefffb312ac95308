package batch

import (
	"cmp"
	"slices"
	"sync"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// Whether a request never ended is known only when all audit logs have been read,
// and yet it must be merged in its turn. So a log that has the stage
// RequestReceived goes through the spool, and is settled on its way out.

// A pairing is what the logs of a run share to that end.
type pairing struct {
	logs *converter.AuditLogs

	mu sync.Mutex
	// spooled has the logs that have spooled an unfinished request, by its Origin.Log.
	spooled map[string]*logResult
	// noticed has those of which it has been said that a hang is not proved.
	noticed map[*logResult]bool
}

func newPairing(options engine.Options) *pairing {
	return &pairing{
		logs:    converter.NewAuditLogs(options.Parser(converter.Config{})),
		spooled: map[string]*logResult{}, noticed: map[*logResult]bool{},
	}
}

// take reports whether an unfinished request goes on to its log's orderer. One
// that cannot be spooled any more is settled by what has been read so far.
func (p *pairing) take(l *logReader, t *tree.Trace) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.order.streaming {
		return p.settle(l.logResult, t)
	}
	p.spooled[t.Origin.Log] = l.logResult
	return true
}

// keeps reports whether a request that leaves the spool is unfinished after all.
func (p *pairing) keeps(t *tree.Trace) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.spooled[t.Origin.Log]
	if l == nil || p.settle(l, t) {
		return true
	}
	l.traces--
	return false
}

func (p *pairing) settle(l *logResult, t *tree.Trace) bool {
	keep, notice := p.logs.Settle(t)
	if notice != "" && !p.noticed[l] {
		p.noticed[l] = true
		l.warnings = append(l.warnings, converter.Problem{File: t.Origin.File, Line: t.Origin.Line, Cause: notice}.Error())
	}
	return keep
}

// A settler passes on the traces of a feed, without the requests that turn out
// to have ended. It must not be used before every file has been read, or streams.
type settler struct {
	pairing *pairing
	out     func(*tree.Trace)
	// held are unfinished requests that wait for their turn, which settling can put off.
	held []dueTrace
}

type dueTrace struct {
	*tree.Trace
	due int64
}

func (s *settler) add(t *tree.Trace) {
	for len(s.held) > 0 && s.held[0].due < t.Root.End.At {
		s.out(s.held[0].Trace)
		s.held = s.held[1:]
	}
	if !t.Unfinished() {
		s.out(t)
	} else if s.pairing.keeps(t) {
		next := dueTrace{t, engine.Due(t)}
		at, _ := slices.BinarySearchFunc(s.held, next, func(a, b dueTrace) int {
			return cmp.Or(cmp.Compare(a.due, b.due), engine.Compare(a.Trace, b.Trace))
		})
		s.held = slices.Insert(s.held, at, next)
	}
}

func (s *settler) close() {
	for _, t := range s.held {
		s.out(t.Trace)
	}
}
