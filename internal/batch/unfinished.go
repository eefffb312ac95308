package batch

import (
	"sync"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// A request that has the audit stage RequestReceived and no end may still end in another
// audit log. That is known only when all logs have been read. So such a log goes through
// the spool, and its unfinished requests are checked as they are read back.

// A pairing is what the logs of a run share, to pair the stages of their requests.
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

// keeps is false for an unfinished request from the spool whose end has turned up in another log.
func (p *pairing) keeps(t *tree.Trace) bool {
	if !t.Unfinished() {
		return true
	}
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
