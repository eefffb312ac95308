package kube

import "strings"

// reasonSigns has the words by which the errors of Go, gRPC, etcd, SQLite and Kubernetes give
// their reason. An error wraps others, so the sign that says most comes first.
var reasonSigns = []struct{ sign, reason string }{
	{"remote error: tls: bad certificate", ReasonOwnCertificate},
	{"remote error: tls: expired certificate", ReasonOwnCertificate},
	{"remote error: tls: unknown certificate", ReasonOwnCertificate},
	{"remote error: tls: certificate required", ReasonOwnCertificate},
	{"x509: certificate has expired", ReasonExpired},
	{"x509: certificate signed by unknown authority", ReasonUntrusted},
	{"x509: certificate is valid for", ReasonWrongName},
	{"x509: certificate is not valid for any names", ReasonWrongName},
	{"x509: cannot validate certificate for", ReasonWrongName},
	{"x509: certificate relies on legacy Common Name", ReasonWrongName},
	{"does not match any of DNSNames", ReasonWrongName},
	{"x509: certificate", ReasonBadCertificate},
	{"tls: client didn't provide a certificate", ReasonNoCertificate},

	{"database space exceeded", ReasonNoSpace},
	{"etcdserver: no space", ReasonNoSpace},
	{"etcdserver: no leader", ReasonNoLeader},
	{"etcdserver: leader changed", ReasonLeaderChanged},
	{"etcdserver: request timed out", ReasonTimedOut},
	{"etcdserver: too many requests", ReasonTooManyRequests},
	{"etcdserver: corrupt cluster", ReasonCorrupt},
	{"Was the raft log corrupted", ReasonCorrupt},
	{"wal: max entry size limit exceeded", ReasonCorrupt},
	{"failed to get all reachable pages", ReasonCorrupt},
	{"invalid freelist page", ReasonCorrupt},
	{"permanently removed from the cluster", ReasonRemoved},
	{"no available dqlite leader", ReasonNoLeader},
	{"database is locked", ReasonLocked},
	{"database table is locked", ReasonLocked},
	{"sql: database is closed", ReasonClosed},
	{"sql: statement is closed", ReasonClosed},
	{"database disk image is malformed", ReasonCorrupt},
	{"database or disk is full", ReasonDiskFull},
	{"no space left on device", ReasonDiskFull},
	{"runtime: out of memory", ReasonNoMemory},

	{"http: Handler timeout", ReasonHandlerTimeout},
	{"eaderelection lost", ReasonLeaseLost},
	{"leader election lost", ReasonLeaseLost},
	{"no matching prefix found", ReasonNoKey},
	{"no matching key was found", ReasonNoKey},
	{" is forbidden: ", ReasonForbidden},

	{"no endpoints available", ReasonNoEndpoints},
	{"connection refused", ReasonRefused},
	{"no route to host", ReasonNoRoute},
	{"network is unreachable", ReasonUnreachable},
	{"no such host", ReasonNoHost},
	{"connect: no such file", ReasonNoFile},
	{"address already in use", ReasonPortInUse},
	{"i/o timeout", ReasonIOTimeout},
	{"deadline exceeded", ReasonNoAnswer},
	{"= DeadlineExceeded", ReasonNoAnswer},
	{"Client.Timeout exceeded", ReasonNoAnswer},
	{"handshake timeout", ReasonNoAnswer},
	{"timed out waiting", ReasonNoAnswer},
	{"did not complete within", ReasonNoAnswer},
	{"in the time allotted", ReasonNoAnswer},
	{"connection timed out", ReasonBroken},
	{"connection reset by peer", ReasonBroken},
	{"broken pipe", ReasonBroken},
	{"http2: stream closed", ReasonBroken},
	{"client connection lost", ReasonBroken},
	{"client disconnected", ReasonBroken},
	{"context canceled", ReasonCanceled},
	{"operation was canceled", ReasonCanceled},
	{"service unavailable", ReasonUnavailable},
	{"ResponseCode: 503", ReasonUnavailable},
	{"currently unable to handle the request", ReasonUnavailable},

	// Every authenticator adds its refusal, also where another could not be reached.
	{"invalid bearer token", ReasonBadToken},
	{"token has expired", ReasonBadToken},
	{"token is expired", ReasonBadToken},
	{"token has been invalidated", ReasonBadToken},
}

// ReasonOf returns the reason that the text of an error gives, or "".
func ReasonOf(text string) string {
	// Most signs are ruled out by the pairs of bytes that the text has, which saves a quarter of the time of a flood.
	var pairs [1 << 10]bool
	for i := 1; i < len(text); i++ {
		pairs[pairAt(text, i)] = true
	}
	for _, s := range reasonSigns {
		last := len(s.sign) - 1
		if !pairs[pairAt(s.sign, 1)] || !pairs[pairAt(s.sign, last/2)] || !pairs[pairAt(s.sign, last)] || !strings.Contains(text, s.sign) {
			continue
		}
		if s.reason == ReasonExpired && strings.Contains(text, " is before ") {
			return ReasonNotYetValid
		}
		return s.reason
	}
	return ""
}

// pairAt returns ten bits for text[i] and the byte before it.
func pairAt(text string, i int) int { return int(text[i-1]&31)<<5 | int(text[i]&31) }
