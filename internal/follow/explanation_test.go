//go:build unix

package follow

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// etcd names itself and its voters only as it starts, and a restart of follow does not read that far back.
func TestARestartChangesNoExplanation(t *testing.T) {
	start, _, _ := strings.Cut(recorded(t, "etcd"), "ready to serve client requests")
	start = start[:strings.LastIndex(start, "\n")+1]
	later := func(id int, after time.Duration) string {
		return logtest.EtcdTrace(id, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(after))
	}
	for _, redact := range []bool{false, true} {
		r := newRig(t, joined)
		r.cfg.Redact, r.cfg.RedactKey = redact, "key"
		etcd := r.log("etcd")
		etcd.Write(start + later(1, 0) + later(2, time.Hour))
		r.start()
		r.pass(time.Hour)
		for i := range 2 {
			r.start()
			etcd.Write(later(3+i, time.Duration(2+i)*time.Hour))
			r.pass(time.Hour)
		}
		r.wantConverted()
		explained := slices.DeleteFunc(r.receiver.Spans(), func(s otlptest.Span) bool {
			subject := s.Attr("log2span.cause.subject")
			return s.Attr("log2span.cause") != "member-slow" || subject == "" || (subject == "etcd-1") == redact
		})
		if len(explained) != 4 {
			t.Errorf("redact %v: %d of 4 requests are put down to the sole member", redact, len(explained))
		}
	}
}
