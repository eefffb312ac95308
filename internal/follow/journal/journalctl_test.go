package journal

import (
	"strings"
	"testing"
)

func TestArgsMatchAnyOfTheUnits(t *testing.T) {
	got := strings.Join(Args([]string{"k3s", "snap.microk8s.daemon-etcd", "etcd.service", "SYSLOG_IDENTIFIER=k0s"}), " ")
	const want = " _SYSTEMD_UNIT=k3s.service + _SYSTEMD_UNIT=snap.microk8s.daemon-etcd.service + _SYSTEMD_UNIT=etcd.service + SYSLOG_IDENTIFIER=k0s"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want it to end with%s", got, want)
	}
}
