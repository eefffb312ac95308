package follow

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

func TestABlockTakesItsZoneFromTheAuditLog(t *testing.T) {
	r := newRig(t, converter.JoinConfig{})
	own, audit := r.log("kube-apiserver"), r.log("audit")
	r.start()
	for n := range 3 {
		const layout = "2006-01-02T15:04:05.000000Z"
		id, end := fmt.Sprintf("00000000-0000-4000-8000-%012d", n), time.Date(2026, 5, 12, 10, 0, n, 0, time.UTC)
		own.Write(strings.Join(block(fmt.Sprint(n+1), id, end.Add(2*time.Hour)), ""))
		audit.Write(fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete",`+
			`"requestURI":"/api/v1/namespaces/default/pods/web","verb":"get","user":{"username":"alice"},"responseStatus":{"metadata":{},"code":200},`+
			`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n", id, end.Add(-601*time.Millisecond).Format(layout), end.Add(time.Millisecond).Format(layout)))
		r.pass(10 * time.Second)
	}
	r.pass(10 * time.Minute)
	r.wantConverted()
	if r.saidCount("+02:00 was taken from") == 0 {
		t.Errorf("it says %q", r.said)
	}
}
