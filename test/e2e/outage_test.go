//go:build e2e && linux

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/jaeger"
	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// joinWait outlasts every request of these tests, and spares them the default's minute.
const joinWait = "--join-wait=20s"

// An installation is log2span on the node, with the Jaeger that it sends to.
type installation struct {
	*testing.T
	jaeger *jaeger.Server
	link   *lab.Link // from port 4317 to Jaeger
	// pod is the arguments of "kubectl get" for a list of our one pod.
	pod string
}

func newInstallation(t *testing.T, pod string) *installation {
	server, err := jaeger.Start(t.Context(), jaeger.Config{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(server.Stop)
	link := lab.NewLink(":4317", strings.TrimPrefix(server.OTLPGRPC, "http://"))
	must(t, link.Mend())
	t.Cleanup(link.Cut)
	return &installation{T: t, jaeger: server, link: link, pod: pod}
}

// startLoad creates config maps through the apiserver until the test ends.
func startLoad(t *testing.T) {
	start(t, "kubectl", "proxy", "--port=8001")
	for range 3 {
		repeat(t, 150*time.Millisecond, func(ctx context.Context) {
			_ = createConfigMap(ctx, rand.Text()) // it fails while the apiserver is away
		})
	}
}

func createConfigMap(ctx context.Context, auditID string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1:8001/api/v1/namespaces/default/configmaps?timeout=10s",
		strings.NewReader(fmt.Sprintf(`{"metadata":{"name":%q}}`, strings.ToLower(auditID))))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Audit-Id": {auditID}}
	_, err = child.Fetch(http.DefaultClient, req)
	return err
}

func (in *installation) stallEtcd() {
	must(in.T, lab.SlowDisk(in.Context(), pidOf(in.T, "etcd", 0), 6*time.Second, "/run"))
}

// findStalledRequest makes a request during a stall, and looks it up by its audit-id.
func (in *installation) findStalledRequest(auditID string) {
	created := make(chan error, 1)
	time.AfterFunc(2*time.Second, func() { created <- createConfigMap(in.Context(), auditID) })
	in.stallEtcd()
	must(in.T, <-created)
	eventually(in.T, "Jaeger has the request with etcd's steps inside", func() error {
		trace, err := in.jaeger.Trace(in.Context(), strings.ReplaceAll(auditID, "-", ""))
		if err == nil && !slices.ContainsFunc(otlptest.ParseJSON(in, trace), func(s otlptest.Span) bool {
			return s.Attr("service.name") == "etcd" && s.GetName() == "process raft request"
		}) {
			err = fmt.Errorf("it has only %s", trace)
		}
		return err
	})
}

func (in *installation) status(path string) string {
	return `.items[*].status.containerStatuses[?(@.name=="log2span")].` + path
}

// get fetches one of follow's routes from inside its pod's network.
func (in *installation) get(route string) (string, error) {
	host, err := field(in.pod, ".items[*].status.podIP")
	if err != nil {
		return "", err
	}
	if host == nodeIP {
		host = "127.0.0.1"
	}
	req, err := http.NewRequestWithContext(in.Context(), http.MethodGet, "http://"+host+":9464"+route, nil)
	must(in.T, err)
	body, err := child.Fetch(&http.Client{Timeout: 5 * time.Second}, req)
	return string(body), err
}

// awaitImage leaves out the tag, since containerd reports any that the image has.
func (in *installation) awaitImage(name string) {
	eventually(in.T, "the container runs "+name, func() error {
		image, err := field(in.pod, in.status("image"))
		if err == nil && !strings.HasPrefix(image, name+":") {
			err = fmt.Errorf("it runs %q", image)
		}
		return err
	})
}

func (in *installation) awaitReady() {
	eventually(in.T, "/readyz answers 200", func() error {
		_, err := in.get("/readyz")
		return err
	})
	awaitField(in.T, in.pod, in.status("ready"), "true")
}

func (in *installation) rotateLogs() {
	eventually(in.T, "every log has been rotated", func() error {
		in.stallEtcd()
		if count("/var/log/pods/*/etcd/*.gz") < 2 || count("/var/log/pods/*/kube-apiserver/*.gz") < 1 || count("/var/log/kubernetes/audit/*") < 2 {
			return errors.New("too little was logged")
		}
		return nil
	})
}

// crash kills a container's process.
func (in *installation) crash(container string) {
	pid := pidOf(in.T, container, 0)
	must(in.T, syscall.Kill(pid, syscall.SIGKILL))
	pidOf(in.T, container, pid)
	awaitAPIServer(in.T)
}

// loseJaeger cuts the link until the probes show it, and stalls etcd meanwhile.
// With no readiness probe, the container stays ready.
func (in *installation) loseJaeger(ready string) {
	pid := pidOf(in.T, "log2span", 0)
	in.link.Cut()
	in.stallEtcd()
	eventually(in.T, "/readyz answers 503", func() error {
		if _, err := in.get("/readyz"); err == nil || !strings.Contains(err.Error(), "503") {
			return errors.Join(errors.New("no 503"), err)
		}
		return nil
	})
	in.stallEtcd()
	awaitField(in.T, in.pod, in.status("ready"), ready)
	_, err := in.get("/healthz")
	must(in.T, err)
	must(in.T, in.link.Mend())
	in.awaitReady()
	if pidOf(in.T, "log2span", 0) != pid {
		in.Error("log2span was restarted while Jaeger was away")
	}
}

// checkLimits checks that only the test has ended the container, and how near it came to its limit.
func (in *installation) checkLimits(kills int) {
	awaitField(in.T, in.pod, in.status("restartCount"), strconv.Itoa(kills))
	if reason, err := field(in.pod, in.status("lastState.terminated.reason")); err != nil || reason == "OOMKilled" {
		in.Errorf("its last end: %s %v", reason, err)
	}
	status := readFile(in.T, fmt.Sprintf("/proc/%d/status", pidOf(in.T, "log2span", 0)))
	peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1])
	if in.Logf("peak RSS %d MiB", peak>>10); err != nil || peak>>10 >= 256 {
		in.Errorf("that is over the limit (%v)", err)
	}
}

// survive takes an installation of the released image through an upgrade and an outage.
func (in *installation) survive(upgrade func(), readyWithoutJaeger string) {
	in.awaitImage("localhost/released")
	in.awaitReady()
	startLoad(in.T)
	in.findStalledRequest("00000000-0000-4000-8000-000000000001")
	in.checkLimits(0)

	in.stallEtcd()
	upgrade()
	in.awaitImage("localhost/log2span")
	in.awaitReady()
	in.findStalledRequest("00000000-0000-4000-8000-000000000002")
	in.rotateLogs()
	in.crash("etcd")
	in.stallEtcd()
	in.checkLimits(0)
	in.crash("log2span")
	in.awaitReady()
	in.loseJaeger(readyWithoutJaeger)

	sameAsConvert(in.T, in.jaeger, joinWait, keptLogs, "/var/log/kubernetes")
	in.checkLimits(1)
	if metrics, err := in.get("/metrics"); !strings.Contains(metrics, "\nlog2span_gaps_total 0\n") {
		in.Errorf("follow reports a gap: %v\n%s", err, metrics)
	}
}
