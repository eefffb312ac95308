// Package audit reads Kubernetes audit events, as k8s.io/apiserver's
// pkg/endpoints/filters/audit.go writes them.
// A request's last event has both of its times, so it is a whole span.
package audit

import (
	"math"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// Format describes audit logs, and the two forms that give no duration.
var Format = format.Format{
	Markers: []string{"auditID", "AuditId", legacySign, "methodName"},
	New:     newReader,
}

const legacySign = `AUDIT: id="`

// A reader emits each request at its last event. It remembers those that were
// received, in case that event never comes: see pairing.go.
type reader struct {
	format.SingleLines
	stream *format.Stream
	logs   *Logs
	log    *summary
	times  timeline
	// offset is the end of the last line with an event.
	offset int64

	open map[uint64]*opened
	// paired has the requests that need no other stage, and lone those whose end came without their start.
	paired, lone endSet
	// damaged has the audit-ids of events that could not be read.
	damaged             endSet
	received, explained bool
}

func newReader(s *format.Stream) format.Reader {
	return &reader{
		stream: s, logs: NewLiveLogs(), log: new(summary), open: map[uint64]*opened{},
		paired: endSet{limit: maxEnds}, lone: endSet{limit: maxEnds}, damaged: endSet{limit: maxEnds},
	}
}

// ParseObject implements format.Reader.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	for _, m := range members {
		switch {
		case m.Key == "auditID":
			if e := r.readEvent(members); e.stage != "" {
				return e, format.Whole
			}
		case m.Key == "protoPayload" && strings.Contains(m.Raw, `"io.k8s.`):
			return r.readGKE(members), format.Whole
		}
	}
	return nil, format.Foreign
}

// ParseText implements format.Reader.
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	if strings.HasPrefix(text, legacySign) {
		return r.readLegacy(strings.TrimPrefix(text, "AUDIT: ")), format.Whole
	}
	return nil, format.Foreign
}

// Leftover implements format.Reader.
func (r *reader) Leftover(text string, at *format.Context) bool {
	ours := strings.Contains(text, `"auditID":"`) && strings.Contains(text, "audit.k8s.io/")
	if ours {
		for _, rest := range strings.Split(text, `"auditID":"`)[1:] {
			if auditID, rest, _ := strings.Cut(rest, `"`); !strings.HasPrefix(rest, `,"stage":"`+received) {
				r.damaged.add(always, keyOf(auditID, anyTime))
			}
		}
		r.stream.Warn(at.Place, "an audit event was skipped: it is cut short or its JSON is broken")
	}
	return ours
}

// Pending implements format.Reader.
func (r *reader) Pending() int64 {
	first := int64(math.MaxInt64)
	for _, o := range r.open {
		first = min(first, o.at.Start)
	}
	return first
}
