//go:build unix

package follow

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/tools/dev/logtest"
)

func TestABacklogInOneLogIsJoined(t *testing.T) {
	r := newRig(t, converter.JoinConfig{})
	var text strings.Builder
	for i := range 900 {
		end := noon.Add(time.Duration(i) * 5 * time.Second)
		text.WriteString(strings.Repeat(end.Format("I0102 15:04:05.000000")+" 1 other.go:1] "+strings.Repeat("x", 300)+"\n", 10))
		text.WriteString(logtest.EtcdTrace(i, end.Add(-2*time.Millisecond)))
		lines := strings.Join(block(fmt.Sprint(i+1), fmt.Sprint("id-", i), end), "")
		text.WriteString(strings.Replace(lines, "/web", fmt.Sprint("/p", i), 1))
	}
	r.log("k3s").Write(text.String())
	r.start()
	r.pass(10 * time.Minute)
	if report := r.engine.Report(); report.Joined != 900 {
		t.Errorf("%d of 900 traces were joined, and %d were late", report.Joined, report.Late)
	}
	r.wantConverted()
}

func TestAFloodIsCountedOnceAndLetsThePositionMove(t *testing.T) {
	r := newRig(t, converter.JoinConfig{})
	// Each line is a little out of order, so the lines of one second lie among those of the next.
	var lines []string
	for i := range 6000 {
		lines = append(lines, logtest.WebhookFailure("policy.example.org", noon.Add(time.Duration(i^1)*50*time.Millisecond+50*time.Millisecond)))
	}
	log := r.log("kube-apiserver")
	log.Write(strings.Join(lines, ""))
	logtest.New(t, logtest.PodPath(r.dir, "kube-apiserver", 1)).Write(strings.Join(lines[2222:], ""))
	r.start()
	r.pass(10 * time.Second)
	for _, s := range r.streams { // the last minute or two stay within reach
		if s.resume == 0 || s.resume == s.offset {
			t.Errorf("a restart would read %s from %d of %d", s.log.Path, s.resume, s.offset)
		}
	}
	r.pass(10 * time.Minute)
	if len(r.held) > 0 || len(r.copies) > 0 {
		t.Errorf("%d traces and %d copies are still held", len(r.held), len(r.copies))
	}
	page := httptest.NewRecorder()
	r.Metrics.Server().Handler.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if want := `log2span_events_total{kind="webhook-failed"} 6000` + "\n"; !strings.Contains(page.Body.String(), want) {
		t.Errorf("the metrics lack %s%s", want, page.Body)
	}
}
