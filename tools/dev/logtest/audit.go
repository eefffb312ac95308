package logtest

import (
	"fmt"
	"time"
)

// AuditEvent returns the audit event of a client's read of a pod that ended at that time.
func AuditEvent(client string, code int, end time.Time, took time.Duration) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%s-%d","stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/shop/pods/web","verb":"get","user":{"username":"ana"},"sourceIPs":["10.0.0.7"],"userAgent":"%[1]s/v1",`+
		`"responseStatus":{"metadata":{},"code":%[3]d},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		client, end.UnixMicro(), code, end.Add(-took).UTC().Format(layout), end.UTC().Format(layout))
}
