package converter_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

const (
	blockC = `I0304 10:00:02.000460       1 trace.go:236] Trace[42]: "Create" audit-id:a1,client:::1,verb:POST (04-Mar-2026 10:00:01.100) (total time: 900ms):
Trace[42]: ---"Conversion done" 30ms (10:00:01.131)
Trace[42]: ["Create etcd3" audit-id:a1,key:/pods/ns/p,type:*core.Pod,resource:pods 860ms (10:00:01.140)
Trace[42]:  ---"Txn call succeeded" 700ms (10:00:01.842)]
Trace[42]: ---"Writing http response done" 157ms (10:00:02.000)
Trace[42]: [900.21ms] [900.21ms] END`

	blockPatch = `Trace[7]: "Patch" url:/api/v1/nodes/n (04-Mar-2026 10:00:01.000) (total time: 1000ms):
Trace[7]: ["GuaranteedUpdate etcd3" key:/minions/n 999ms (10:00:01.001)
Trace[7]:  ---"About to Encode" 600ms (10:00:01.601)]
Trace[7]: ["Call validating webhook" webhook:w 995ms (10:00:01.005)
Trace[7]:  ---"Request completed" 590ms (10:00:01.595)]
Trace[7]: ---"Object stored in database" 45ms (10:00:01.640)
Trace[7]: ---"Writing http response done" 359ms (10:00:01.999)
Trace[7]: [1s] [1s] END`

	blockB = `I0304 11:00:01.700100       1 trace.go:116] Trace[42]: "List" url:/api/v1/pods (started: 2020-03-04 11:00:01.1 +0100 CET m=+81.5) (total time: 600ms):
Trace[42]: [450ms] [449.9ms] Listing from storage done
Trace[42]: [599.9ms] [149.9ms] Writing http response done count:12`

	blockA = `I0304 10:00:01.700100       1 trace.go:61] Trace "List /api/v1/pods" (started 2017-03-04 10:00:01.1 +0000 UTC):
[20µs] [20µs] About to List from storage
"List /api/v1/pods" [600ms] [599.98ms] END`

	blockNoSeconds = `Trace[9]: "Update" url:/x (04-Mar-2021 10:00:57.548) (total time: 4312ms):
Trace[9]: ---"About to store object in database" 1400ms (10:00:00.950)
Trace[9]: ---"Object stored in database" 2910ms (10:01:00.860)
Trace[9]: [4.3128s] [4.3128s] END`

	blockJSON = `{"ts":1772614802000.46,"caller":"trace/trace.go:236","msg":"Trace[42]: \"Get\" url:/x (04-Mar-2026 10:00:01.100) (total time: 900ms):\nTrace[42]: [900.21ms] [900.21ms] END","v":0}`
)

// outline returns each span's depth, name and times, in UTC and to a tenth of a millisecond.
func outline(s *tree.Span, indent string) string {
	const layout = "15:04:05.0000"
	text := fmt.Sprintf("%s%s %s-%s\n", indent, s.Operation, s.Start.UTC().Format(layout), s.End.UTC().Format(layout))
	for _, c := range s.Children {
		text += outline(c, indent+" ")
	}
	return text
}

func TestPlacement(t *testing.T) {
	for name, c := range map[string]struct{ log, want string }{
		"a nested trace ends with its last step, not after its count": {blockC, `
Create 10:00:01.1002-10:00:02.0004
 Conversion done 10:00:01.1010-10:00:01.1315
 Create etcd3 10:00:01.1405-10:00:01.8425
  Txn call succeeded 10:00:01.1420-10:00:01.8425
 Writing http response done 10:00:01.8430-10:00:02.0004`},
		"an update outlasts the webhook that it called": {blockPatch, `
Patch 10:00:01.0005-10:00:02.0005
 GuaranteedUpdate etcd3 10:00:01.0015-10:00:01.6405
  About to Encode 10:00:01.0015-10:00:01.6015
 Call validating webhook 10:00:01.0055-10:00:01.5955
  Request completed 10:00:01.0055-10:00:01.5955
 Object stored in database 10:00:01.5955-10:00:01.6405
 Writing http response done 10:00:01.6405-10:00:01.9995`},
		"format B is exact and has its zone": {blockB, `
List 10:00:01.1000-10:00:01.7000
 Listing from storage done 10:00:01.1001-10:00:01.5500
 Writing http response done 10:00:01.5500-10:00:01.6999`},
		"format A": {blockA, `
List /api/v1/pods 10:00:01.1000-10:00:01.7000
 About to List from storage 10:00:01.1000-10:00:01.1000`},
		"seconds shown as 00": {blockNoSeconds, `
Update 10:00:57.5485-10:01:01.8613
 About to store object in database 10:00:57.5500-10:00:58.9505
 Object stored in database 10:00:58.9505-10:01:01.8605`},
		"JSON logging gives the zone and the printing time": {blockJSON, `
Get 09:00:01.1002-09:00:02.0004`},
		"midnight and New Year": {`I0101 00:00:00.400300 1 trace.go:236] Trace[1]: "Get" (31-Dec-2025 23:59:59.600) (total time: 800ms):
Trace[1]: ---"a" 300ms (23:59:59.900)
Trace[1]: ---"b" 499ms (00:00:00.399)
Trace[1]: [800ms] [800ms] END`, `
Get 23:59:59.6002-00:00:00.4002
 a 23:59:59.6002-23:59:59.9005
 b 23:59:59.9005-00:00:00.3995`},
		"daylight saving begins inside the block": {`2026-03-29T03:00:00.4003+02:00 stderr F Trace[1]: "Get" (29-Mar-2026 01:59:59.600) (total time: 800ms):
2026-03-29T03:00:00.4003+02:00 stderr F Trace[1]: ---"b" 799ms (03:00:00.399)
2026-03-29T03:00:00.4003+02:00 stderr F Trace[1]: [800ms] [800ms] END`, `
Get 00:59:59.6005-01:00:00.4005
 b 00:59:59.6005-01:00:00.3995`},
		"a negative step has no length": {`Trace[1]: "Patch" (04-Mar-2026 10:00:01.000) (total time: 700ms):
Trace[1]: ---"About to apply patch" -692ms (10:00:01.002)
Trace[1]: [700ms] [700ms] END`, `
Patch 10:00:01.0005-10:00:01.7005
 About to apply patch 10:00:01.0025-10:00:01.0025`},
		"spaces squeezed by a paste": {`Trace[1]: "List" (04-Mar-2026 10:00:01.000) (total time: 700ms):
Trace[1]: ["cacher.GetList" 700ms (10:00:01.000)
Trace[1]: ["List(recursive=false) etcd3" 699ms (10:00:01.001)]
Trace[1]: ---"watchCache fresh enough" 90ms (10:00:01.650)]
Trace[1]: [700ms] [700ms] END`, `
List 10:00:01.0005-10:00:01.7005
 cacher.GetList 10:00:01.0005-10:00:01.6505
  List(recursive=false) etcd3 10:00:01.0015-10:00:01.5600
  watchCache fresh enough 10:00:01.5600-10:00:01.6505`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := "\n" + outline(one(t, c.log).Root, ""); got != c.want+"\n" {
				t.Errorf("got%swant%s", got, c.want)
			}
		})
	}
}

func TestUnprovenTimesHaveWideBounds(t *testing.T) {
	list := one(t, `Trace[1]: "List" (04-Mar-2026 10:00:01.000) (total time: 3000ms):
Trace[1]: ["List(recursive=true) etcd3" 3000ms (10:00:01.000)]
Trace[1]: [3s] [3s] END`).Root.Children[0]
	if got := list.Uncertainty().Round(10 * time.Millisecond); got != 2500*time.Millisecond {
		t.Errorf("a nested trace that may have ended at its threshold has uncertainty %v", got)
	}
	jumped := one(t, `Trace[1]: "Get" (04-Mar-2026 10:00:01.000) (total time: 900ms):
Trace[1]: ---"a" 100ms (10:07:11.000)
Trace[1]: [900ms] [900ms] END`).Root.Children[0]
	if got := jumped.Uncertainty(); got < 800*time.Millisecond {
		t.Errorf("a step after a jump of the clock has uncertainty %v", got)
	}
}

func TestMangledBlocks(t *testing.T) {
	want := describe([]*tree.Trace{one(t, blockC)})
	for _, log := range []string{
		"Mar  4 10:00:02 cp-1 apiserver[1]: " + strings.ReplaceAll(blockC, "\n", "#012"),
		strings.ReplaceAll(blockC, "\n", " "),
		strings.ReplaceAll(blockC, "\n", `\n`),
		strings.ReplaceAll(blockC, "\n", "\r"),
		strings.ReplaceAll(blockC, `"`, "&quot;"),
		strings.ReplaceAll(blockC, "  ", " \u00a0"),
		strings.ReplaceAll(blockC, "Trace[", "\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K["),
		strings.ReplaceAll(blockC, " (total", "\n(total"),
		`[0] kube: [1.5, {"log"=>"` + strings.ReplaceAll(blockC, "\n", `"}]`+"\n"+`[1] kube: [1.5, {"log"=>"`) + `"}]`,
		regexp.MustCompile(`.+`).ReplaceAllString(blockC, "$0\n$0"),
		"| " + strings.ReplaceAll(blockC, "\n", " |\n| ") + " |",
	} {
		if diff := difference(describe([]*tree.Trace{one(t, log)}), want); diff != "" {
			t.Errorf("%q:\n%s", log, diff)
		}
	}
}

func TestFields(t *testing.T) {
	for text, want := range map[string][]string{
		"accept:application/json, */*,audit-id:,client:::1,protocol:HTTP/2.0,resource:pods,scope:cluster,url:/a,b:c,user-agent:x,verb:GET (y),verb:LIST": {
			"accept=application/json, */*", "audit-id=", "client=::1", "protocol=HTTP/2.0", "resource=pods", "scope=cluster",
			"url=/a,b:c", "user-agent=x,verb:GET (y)", "verb=LIST",
		},
		"webhook:w,resource:/v1, Resource=pods,subresource:,UID:7": {"webhook=w", "resource=/v1, Resource=pods", "subresource=", "UID=7"},
		"len:5,err:rpc error,code:1\nsecond line":                  {"len=5", "err=rpc error,code:1\nsecond line"},
	} {
		var got []string
		for _, f := range one(t, strings.Repeat("a longer line shows that none was wrapped ", 9)+"\n\n"+`Trace[1]: "List" `+text+" (04-Mar-2026 10:00:01.000) (total time: 900ms):\nTrace[1]: [900ms] [900ms] END").Root.Fields {
			got = append(got, f.Key+"="+f.Value)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailures(t *testing.T) {
	root := one(t, strings.Replace(blockC, `"Txn call succeeded"`, `"Txn call failed" err:etcdserver: request timed out`, 1)).Root
	if storage := root.Children[1]; storage.Error != "etcdserver: request timed out" || storage.Children[0].Error != storage.Error {
		t.Errorf("the storage trace has error %q", storage.Error)
	}
	if s := one(t, strings.Replace(blockC, `"Conversion done"`, `"Conversion done" err:<nil>`, 1)).Root; s.Error != "" {
		t.Errorf("err:<nil> is the error %q", s.Error)
	}
}

func TestAuditIDIsTheTraceID(t *testing.T) {
	trace := one(t, strings.ReplaceAll(blockC, "audit-id:a1", "audit-id:17b40895-e315-4c6f-8a81-8fef1e32d9a8"))
	if got := trace.ID.String(); got != "17b40895e3154c6f8a818fef1e32d9a8" {
		t.Errorf("trace ID %s", got)
	}
}

// Spans in backends and the state of followers depend on these values.
func TestIDsNeverChange(t *testing.T) {
	for log, want := range map[string]string{
		blockC:    "6f1358033a01bbf7f19b72831c6c83a0 99a51482d5b68d75 8d271ffeae2cbe59",
		etcdWrite: "ebf977214bc9d2fea7ecde617855f59c b90564826ac8d61f 7f56ecda2260e439",
	} {
		trace := one(t, log)
		if got := fmt.Sprint(trace.ID, trace.Root.ID, trace.Root.Children[0].ID); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestServiceNames(t *testing.T) {
	for _, c := range []struct{ prefix, name, want string }{
		{"", "Scheduling", "kube-scheduler"},
		{"", "iptables restore", "unknown_service"},
		{"", "Reflector ListAndWatch", "unknown_service"},
		{"", "Get etcd3", "kube-apiserver"},
		{"Mar 04 10:00:02 n1 k3s[7]: ", "iptables ChainExists", "k3s"},
		{"keda keda-metrics-7d9 keda-metrics ", "List", "keda-metrics"},
		{"Mar 04 10:00:02 n1 kubelet[7]: ", "Reflector ListAndWatch", "kubelet"},
		{"Mar 04 10:00:02 n1 k3s[7]: ", "Get", "kube-apiserver"},
		{"[pod/x-7d9/my-operator] ", "DeltaFIFO Pop Process", "my-operator"},
		{"[pod/apiserver-7d9/openshift-apiserver] ", "List", "openshift-apiserver"},
	} {
		log := c.prefix + `Trace[1]: "` + c.name + "\" (04-Mar-2026 10:00:01.000) (total time: 900ms):\n" + c.prefix + "Trace[1]: [900ms] [900ms] END"
		if got := one(t, log).Source.Service; got != c.want {
			t.Errorf("%s%s: service %q, want %q", c.prefix, c.name, got, c.want)
		}
	}
}

func TestQuotedTextIsNoTrace(t *testing.T) {
	const forged = `Trace[1]: \"Get\" (04-Mar-2026 10:00:01.000) (total time: 900ms):`
	for _, log := range []string{
		`I0304 10:00:02.000460       1 httplog.go:132] "HTTP" verb="GET" latency="1ms" userAgent="` + forged + `"`,
		`{"kind":"Event","auditID":"7","userAgent":"` + forged + `"}`,
		`{"level":"warn","ts":"2026-03-04T10:00:01.35Z","caller":"a/b.go:1","msg":"rejected","key":"` + forged + `"}`,
	} {
		if r := convert(t, log+"\n", converter.Config{}); len(r.traces)+len(r.problems) > 0 {
			t.Errorf("%s gave %d traces and %v", log, len(r.traces), r.problems)
		}
	}
}

func TestOneNumberInTwoPods(t *testing.T) {
	var log strings.Builder
	for line := range strings.Lines(blockC + "\n") {
		log.WriteString("[pod/a/c] " + line + "[pod/b/c] " + strings.ReplaceAll(line, "10:00:", "10:05:"))
	}
	r := convert(t, log.String(), converter.Config{})
	if len(r.traces) != 2 || len(r.problems) > 0 || len(r.traces[0].Root.Children) != 3 || len(r.traces[1].Root.Children) != 3 {
		t.Errorf("got %q and %v", describe(r.traces), r.problems)
	}
}
