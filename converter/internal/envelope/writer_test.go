package envelope_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/converttest"
)

func TestTitlesNameTheProgram(t *testing.T) {
	block := func(number, name string) string {
		return "Trace[" + number + `]: "` + name + "\" (04-Mar-2026 10:00:01.000) (total time: 900ms):\nTrace[" + number + "]: [900ms] [900ms] END\n"
	}
	// Past the head of a file only lines with a marker are looked at.
	noise := strings.Repeat("noise\n", 100_000)
	log := noise + "==== START logs for container kube-proxy of pod kube-system/kube-proxy-x7 ====\n" + noise + block("1", "iptables restore") +
		"==== END logs for container kube-proxy of pod kube-system/kube-proxy-x7 ====\n" + noise + block("2", "iptables restore") +
		"==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-cp-1 ====\n" + block("3", "Reflector ListAndWatch") +
		noise + "* ==> storage-provisioner [7c1e55a09b3d] <==\r\n" + noise + block("4", "Reflector ListAndWatch") +
		noise + "==> dmesg <==\n" + noise + block("5", "Reflector ListAndWatch") +
		"==> /var/log/kube-scheduler.log <==\n" + block("6", "Reflector ListAndWatch")
	want := map[string]string{
		"1": "kube-proxy kube-proxy-x7 ", "2": "unknown_service  ", "3": "kube-apiserver kube-apiserver-cp-1 cp-1",
		"4": "storage-provisioner  ", "5": "unknown_service  ", "6": "kube-scheduler  ",
	}
	traces, _ := converttest.Convert(t, log, converter.Config{})
	if len(traces) != len(want) {
		t.Fatalf("got %d traces", len(traces))
	}
	for _, trace := range traces {
		if got := trace.Source.Service + " " + trace.Source.Pod + " " + trace.Source.Host; got != want[trace.Root.Number] {
			t.Errorf("Trace[%s] is of %q, want %q", trace.Root.Number, got, want[trace.Root.Number])
		}
	}
}

func TestSourceOfPath(t *testing.T) {
	id := strings.Repeat("ab", 16)
	for path, want := range map[string]tree.Source{
		"/var/log/pods/kube-system_etcd-cp-1_" + id + "/etcd/0.log.20260304-100000.gz": {Host: "cp-1", Namespace: "kube-system", Pod: "etcd-cp-1", Container: "etcd"},
		"/var/log/containers/etcd-0_shop_etcd-" + id + ".log":                          {Namespace: "shop", Pod: "etcd-0", Container: "etcd"},
		`mg\namespaces\openshift-etcd\pods\etcd-m0\etcd\etcd\logs\current.log`:         {Host: "m0", Namespace: "openshift-etcd", Pod: "etcd-m0", Container: "etcd"},
		"logs/kube-scheduler.log": {Service: "kube-scheduler"},
		"my_old_notes/a.log":      {},
	} {
		if got := envelope.SourceOfPath(path); got != want {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}
