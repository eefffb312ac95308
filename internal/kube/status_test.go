package kube

import "testing"

func TestStatusReason(t *testing.T) {
	const refused = `Post "https://127.0.0.1:8443/x?timeout=10s": dial tcp 127.0.0.1:8443: connect: connection refused`
	for message, want := range map[string]string{
		"conversion webhook for fruit.example.com/v1, Kind=Crate failed: " + refused:                             ReasonConversion,
		`Internal error occurred: failed calling webhook "gate.example.com": failed to call webhook: ` + refused: ReasonWebhook,
		`Internal error occurred: failed calling admission webhook "gate.example.com": ` + refused:               ReasonWebhook,
		"error trying to reach service: dial tcp 10.96.71.18:443: i/o timeout":                                   ReasonAggregatedAPI,
		"failed to decrypt DEK, error: rpc error: code = DeadlineExceeded":                                       ReasonKMS,
		"failed to encrypt DEK, error: rpc error: code = DeadlineExceeded":                                       ReasonKMS,
		`encryptedDEKSource with keyID hash "sha256:6b86" expired at 2026-03-04T09:58:00Z`:                       ReasonKMS,
		"Internal error occurred: got unexpected nil transformer":                                                ReasonKMS,
		"storage is (re)initializing":               ReasonCacheNotReady,
		"etcdserver: mvcc: database space exceeded": ReasonNoSpace,
		"something else":                            "",
	} {
		if got := StatusReason(message); got != want || IsReason(got) != (want != "") || IsReason(message) {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
