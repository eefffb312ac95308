package converter

import (
	"cmp"
	"time"

	"github.com/log2span/log2span/converter/internal/format/audit"
	"github.com/log2span/log2span/converter/tree"
)

const defaultAPIMinDuration = 100 * time.Millisecond

// AuditLogs lets Parsers pair the stages of a request across audit logs, such as
// the files of an export or two copies of one log. A Parser without it takes a
// request whose end is in another log as unfinished. It is safe for concurrent use.
type AuditLogs struct{ logs *audit.Logs }

// NewLiveAuditLogs returns the AuditLogs of Parsers that read logs as they are
// written. Each emits no unfinished request whose end another has read by then.
func NewLiveAuditLogs() *AuditLogs { return &AuditLogs{audit.NewLiveLogs()} }

// NewAuditLogs returns the AuditLogs of Parsers that read logs to their ends, with
// the APIMinDuration of cfg. At Close each emits all requests that are open in its
// own log, marked Incomplete, and the caller must give these to [AuditLogs.Settle].
func NewAuditLogs(cfg Config) *AuditLogs {
	return &AuditLogs{audit.NewLogs(int64(cmp.Or(cfg.APIMinDuration, defaultAPIMinDuration)))}
}

// Settle reports whether a request is unfinished by all the logs that have been
// closed, and moves its estimated end on if one of them continues its own.
// If the logs can neither prove nor disprove it, notice says why.
func (a *AuditLogs) Settle(t *tree.Trace) (keep bool, notice string) { return a.logs.Settle(t) }
