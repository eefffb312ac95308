package log2spanconnector

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/log2span/log2span/tools/dev/logtest"
)

// quickReads returns the audit events of reads of 20 ms, ten to a second.
func quickReads(from, n int) (lines []string) {
	for i := from; i < from+n; i++ {
		end := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC).Add(time.Duration(i) * 100 * time.Millisecond)
		lines = append(lines, strings.TrimSpace(logtest.AuditEvent("payroll", http.StatusOK, end, 20*time.Millisecond)))
	}
	return lines
}

func TestRequestsAreCountedByClient(t *testing.T) {
	for redact, named := range map[bool]int64{false: 300, true: 0} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, func(c *Config) { c.Redact = redact })
			r.send("a", "audit.log", quickReads(0, 300)...)
			time.Sleep(5 * time.Minute)
			assert.Equal(t, named, labelled[int64](r, "requests", "client", "payroll"))
			assert.EqualValues(t, 300, labelled[int64](r, "requests", "status", "2xx"))
			assert.InDelta(t, 6, labelled[float64](r, "request_time", "verb", "get"), 1e-6)
			assert.EqualValues(t, 0, labelled[int64](r, "requests_within", "le", "0.005"))
			assert.EqualValues(t, 300, labelled[int64](r, "requests_within", "le", "0.025"))
			assert.EqualValues(t, 300, labelled[int64](r, "requests_within", "le", "+Inf"))
		})
	}
}

func TestACrashCountsEachRequestOnce(t *testing.T) {
	for _, life := range []time.Duration{time.Second, 40 * time.Second, 100 * time.Second, 3 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			d := newDisk()
			r := startOn(t, d, nil)
			r.send("a", "audit.log", quickReads(0, 1500)...)
			time.Sleep(life)
			synctest.Wait()
			var before int64
			if _, err := r.telemetry.GetMetric("otelcol_connector_log2span_requests"); err == nil { // it has no series until it counts
				before = labelled[int64](r, "requests", "client", "payroll")
			}
			r = startOn(t, r.crash(d), nil)
			r.send("a", "audit.log", quickReads(1500, 100)...)
			time.Sleep(10 * time.Minute)
			assert.EqualValues(t, 1600, before+labelled[int64](r, "requests", "client", "payroll"), "a crash after %v", life)
		})
	}
}
