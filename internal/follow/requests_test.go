//go:build unix

package follow

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/tools/dev/logtest"
)

// quickReads returns the audit events of reads of 20 ms, ten to a second.
func quickReads(from, n int) string {
	var text strings.Builder
	for i := from; i < from+n; i++ {
		text.WriteString(logtest.AuditEvent("payroll", http.StatusOK, noon.Add(time.Duration(i)*100*time.Millisecond), 20*time.Millisecond))
	}
	return text.String()
}

func (r *rig) metricsPage() string {
	page := httptest.NewRecorder()
	r.Metrics.Server().Handler.ServeHTTP(page, httptest.NewRequestWithContext(r.Context(), http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func (r *rig) requestsCounted() (n int) {
	for _, m := range regexp.MustCompile(`(?m)^log2span_requests_total\S* (\d+)$`).FindAllStringSubmatch(r.metricsPage(), -1) {
		count, err := strconv.Atoi(m[1])
		r.must(err)
		n += count
	}
	return n
}

func TestRequestsAreCountedByClient(t *testing.T) {
	for _, redact := range []bool{false, true} {
		r := newRig(t, converter.JoinConfig{})
		r.cfg.Redact = redact
		r.log("kube-apiserver").Write(quickReads(0, 300))
		r.start()
		r.pass(10 * time.Second)
		r.pass(10 * time.Minute)
		page := r.metricsPage()
		if got := r.requestsCounted(); got != 300 || strings.Contains(page, "payroll") == redact {
			t.Errorf("redacted %v: %d requests in\n%s", redact, got, page)
		}
		for _, want := range []string{`status="2xx",verb="get",le="0.005"} 0`, `status="2xx",verb="get",le="0.025"} 300`} {
			if !strings.Contains(page, want+"\n") {
				t.Errorf("the metrics lack %s", want)
			}
		}
	}
}

func TestARestartCountsNoRequestAgain(t *testing.T) {
	// The second life begins within a step of the first, and reads minutes again for their context.
	const first, second = 3005, 995
	r := newRig(t, converter.JoinConfig{})
	log, counted := r.log("kube-apiserver"), 0
	for _, lines := range []string{quickReads(0, first), quickReads(first, second), ""} {
		log.Write(lines)
		r.start()
		r.pass(10 * time.Second)
		r.pass(10 * time.Minute)
		counted += r.requestsCounted()
	}
	if counted != first+second {
		t.Errorf("%d requests were counted, want %d", counted, first+second)
	}
}
