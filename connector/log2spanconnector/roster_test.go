package log2spanconnector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABlockTakesItsZoneFromTheAuditLog(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000001"
	r := start(t, nil)
	r.send("a", "kube-apiserver.log",
		`I0512 12:00:00.600100       1 trace.go:236] Trace[1]: "Get" audit-id:`+id+
			`,url:/api/v1/namespaces/default/pods/web,verb:GET (12-May-2026 12:00:00.000) (total time: 600ms):`,
		`Trace[1]: ---"About to write a response" 599ms (12:00:00.599)`,
		`Trace[1]: [600ms] [600ms] END`)
	r.send("a", "audit.log", `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"`+id+`","stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/default/pods/web","verb":"get","user":{"username":"alice"},"responseStatus":{"metadata":{},"code":200},`+
		`"requestReceivedTimestamp":"2026-05-12T09:59:59.999000Z","stageTimestamp":"2026-05-12T10:00:00.601000Z"}`)
	r.stop()
	spans, outermost := r.rows("a"), 0
	require.Len(t, spans, 3)
	for _, span := range spans {
		assert.WithinDuration(t, time.Date(2026, 5, 12, 10, 0, 0, 600e6, time.UTC), time.Unix(0, span.end), 10*time.Millisecond)
		if span.parent == "" {
			outermost++
		}
	}
	assert.Equal(t, 1, outermost)
}
