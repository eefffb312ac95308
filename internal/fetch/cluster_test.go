package fetch

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/fakecluster"
)

func TestNodesProxyGivesEveryFileOnceAndGently(t *testing.T) {
	nodes := []string{"cp1", "cp2", "cp3", "cp4", "cp5", "cp6"}
	c := newCluster(t, nodes...)
	// No answer is sent until as many nodes are being read as may be.
	var open, asked atomic.Int32
	full := make(chan struct{})
	c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if open.Add(1) > maxNodes {
			t.Error("too many requests at once")
		}
		if strings.Contains(r.URL.Path, "/proxy/") {
			if asked.Add(1) == maxNodes {
				close(full)
			}
			<-full
		}
		open.Add(-1)
		next.ServeHTTP(w, r)
	}
	logs := c.fetch()
	wantFiles(t, logs, filesOf(nodes...))
	wantNotes(t, append(logs.Missing, logs.Limited...))
	if c.count("GET ") != len(c.Requests()) || c.count("/log?")+c.count("coredns") > 0 || c.count("/etcd/1.log.2") != len(nodes) {
		t.Errorf("it asked for %q", c.Requests())
	}
}

func TestPodLogsAloneSayWhatTheyLack(t *testing.T) {
	c := newCluster(t, "cp1", "cp2")
	c.Forbidden = []string{"nodes/proxy"}
	logs := c.fetch()
	wantFiles(t, logs, podLogsOf("cp1", "cp2"))
	wantNotes(t, logs.Missing)
	wantNotes(t, logs.Limited, "nodes/proxy, rotated logs and any audit log were not read")
}

func TestOpenShift(t *testing.T) {
	c := newCluster(t)
	want := map[string]string{"audit_logs/kube-apiserver/m0-audit.log": "{}\n", "audit_logs/kube-apiserver/m0-audit-2026-03-04T10-00-00.000.log": "[]\n"}
	write(t, filepath.Join(c.Root, "m0/var/log/kube-apiserver/audit.log"), "{}\n")
	write(t, filepath.Join(c.Root, "m0/var/log/kube-apiserver/audit-2026-03-04T10-00-00.000.log"), "[]\n")
	write(t, filepath.Join(c.Root, "m0/var/log/kube-apiserver/termination.log"), "no\n")
	for _, container := range []string{
		"openshift-etcd_etcd-m0_1/etcd", "openshift-kube-apiserver_kube-apiserver-m0_2/kube-apiserver",
		"openshift-kube-scheduler_openshift-kube-scheduler-m0_3/kube-scheduler",
		"openshift-kube-controller-manager_kube-controller-manager-m0_4/kube-controller-manager",
		"openshift-etcd_etcd-m0_1/etcd-metrics", "openshift-etcd_etcd-guard-m0_5/guard",
	} {
		write(t, filepath.Join(c.Root, "m0/var/log/pods", container, "0.log"), criLines(0, 2))
		if !strings.HasSuffix(container, "metrics") && !strings.HasSuffix(container, "guard") {
			want["pods/"+container+"/0.log"] = criLines(0, 2)
		}
	}
	wantFiles(t, c.fetch(), want)
	c.Forbidden = []string{"nodes/proxy"}
	if logs := c.fetch(); len(logs.Files) != 4+1 {
		t.Errorf("pods/log gave %v", logs.Files)
	}
}

func TestTheAuditLogIsFoundByTheAPIServersFlags(t *testing.T) {
	c := newCluster(t, "cp1")
	c.AuditLog = "/var/log/k8s/events.json"
	write(t, filepath.Join(c.Root, "cp1", c.AuditLog), "1\n")
	want := filesOf("cp1")
	want["audit_logs/kube-apiserver-2/cp1-audit.json"] = "1\n"
	wantFiles(t, c.fetch(), want)

	c.AuditLog = "/var/log/kubernetes/audit/audit.log" // where a pattern finds it too
	wantFiles(t, c.fetch(), filesOf("cp1"))

	c.AuditLog = "/var/lib/rancher/rke2/server/logs/audit.log"
	wantNotes(t, c.fetch().Limited, "only --from-node can read it")
}

func TestCutStreamsResumeWithNoLineTwice(t *testing.T) {
	for name, test := range map[string]struct {
		forbidden []string
		want      map[string]string
		end       func(r *http.Request)
	}{
		"nodes/proxy":             {nil, filesOf("cp1"), func(*http.Request) { panic(http.ErrAbortHandler) }},
		"pods/log":                {[]string{"nodes/proxy"}, podLogsOf("cp1"), func(*http.Request) { panic(http.ErrAbortHandler) }},
		"pods/log, ended as well": {[]string{"nodes/proxy"}, podLogsOf("cp1"), func(*http.Request) {}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, "cp1")
			c.Forbidden = test.forbidden
			var cuts atomic.Int32
			c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if !strings.HasSuffix(r.URL.Path, "log") {
					next.ServeHTTP(w, r)
				} else if !cutAfter(663, w, r, next) {
					cuts.Add(1)
					test.end(r)
				}
			}
			logs := c.fetch()
			wantFiles(t, logs, test.want)
			wantNotes(t, logs.Missing)
			if cuts.Load() <= maxAttempts {
				t.Errorf("only %d cuts", cuts.Load())
			}
		})
	}
}

func TestANodeThatFailsCostsOnlyItsOwnLogs(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"no answer for 2s": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"no route to host": func(w http.ResponseWriter, _ *http.Request) {
			fakecluster.Refuse(w, http.StatusServiceUnavailable, "error trying to reach service: dial tcp 192.0.2.2:10250: connect: no route to host")
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, "cp1", "cp2", "cp3")
			c.cfg.Timeout = 2 * time.Second
			c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				switch {
				case strings.Contains(r.URL.Path, "cp2"):
					answer(w, r)
				case strings.Contains(r.URL.Path, "cp3") && strings.HasSuffix(r.URL.Path, "/1.log"):
					for line := range strings.Lines(criLines(20, 100)) { // for longer than the timeout, but never silent for long
						_, _ = io.WriteString(w, line)
						w.(http.Flusher).Flush()
						time.Sleep(30 * time.Millisecond)
					}
				default:
					next.ServeHTTP(w, r)
				}
			}
			logs := c.fetch()
			wantFiles(t, logs, filesOf("cp1", "cp3"))
			wantNotes(t, logs.Missing, "Logs of cp2 are missing")
			wantNotes(t, logs.Missing, want)
			if n := c.count("cp2"); n > maxAttempts {
				t.Errorf("it was asked %d times", n)
			}
		})
	}
}

func TestARotationDuringTheFetch(t *testing.T) {
	for _, when := range []string{"before", "after"} {
		c := newCluster(t, "cp1")
		live, rotated := c.file("cp1", "etcd", "1.log"), c.file("cp1", "etcd", "1.log.20260304-100002")
		rotate := sync.OnceFunc(func() {
			write(t, live+".20260304-100011", criLines(20, 110))
			write(t, live, criLines(110, 120)+"a line that is still being wr")
		})
		c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			isLive := strings.HasSuffix(r.URL.Path, "/1.log")
			if isLive && when == "before" {
				rotate()
			} else if strings.HasSuffix(r.URL.Path, "100002") {
				_ = os.Rename(rotated, rotated+".gz") // the test fails without it
			}
			next.ServeHTTP(w, r)
			if isLive {
				rotate()
			}
		}
		want := filesOf("cp1")
		delete(want, podPath("cp1", "etcd", "1.log.20260304-100002"))
		maps.Copy(want, map[string]string{
			podPath("cp1", "etcd", "1.log.20260304-100002.gz"): criLines(10, 20),
			podPath("cp1", "etcd", "1.log.20260304-100011"):    criLines(20, 110),
			podPath("cp1", "etcd", "1.log"):                    criLines(110, 120),
		})
		wantFiles(t, c.fetch(), want)
	}
}

func TestWhatGoesWrongWithPodLogs(t *testing.T) {
	current, previous := podPath("cp1", "etcd", "1.log"), podPath("cp1", "etcd", "0.log")
	for name, test := range map[string]struct {
		// answer gets the nth request for etcd's log. If it returns "", the server answers.
		answer           func(n int32, ofPrevious bool) string
		change           func(files map[string]string)
		missing, limited []string
	}{
		"rotated between a cut and its resumption": {
			answer: func(n int32, _ bool) string {
				return map[int32]string{1: asPodLog(criLines(20, 24)) + "2026", 2: asPodLog(criLines(90, 100))}[n]
			},
			change:  func(files map[string]string) { files[current] = asPodLog(criLines(20, 24) + criLines(90, 100)) },
			missing: []string{"rotated before it could be resumed"},
		},
		"the previous run is the current one": {
			answer: func(int32, bool) string { return asPodLog(criLines(20, 100)) },
			change: func(files map[string]string) { delete(files, previous) },
		},
		"the previous container is gone": {
			answer: func(_ int32, ofPrevious bool) string {
				return map[bool]string{true: "unable to retrieve container logs for containerd://7c1e55a09b3d"}[ofPrevious]
			},
			change:  func(files map[string]string) { delete(files, previous) },
			limited: []string{"no longer has the log of the previous run of etcd"},
		},
		"the last line has no end": {
			answer: func(_ int32, ofPrevious bool) string {
				return map[bool]string{true: strings.TrimSpace(asPodLog(criLines(0, 10)))}[ofPrevious]
			},
			change: func(map[string]string) {},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, "cp1")
			c.Forbidden = []string{"nodes/proxy"}
			var requests atomic.Int32
			c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.FormValue("container") == "etcd" {
					if text := test.answer(requests.Add(1), r.FormValue("previous") != ""); text != "" {
						_, _ = io.WriteString(w, text)
						return
					}
				}
				next.ServeHTTP(w, r)
			}
			logs, want := c.fetch(), podLogsOf("cp1")
			test.change(want)
			wantFiles(t, logs, want)
			wantNotes(t, logs.Missing, test.missing...)
			wantNotes(t, logs.Limited, append(test.limited, "nodes/proxy")...)
		})
	}
}

func TestSinceIsPassedOn(t *testing.T) {
	c := newCluster(t, "cp1")
	c.cfg.Since = logStart.Add(5 * time.Second)
	want := filesOf("cp1")
	for _, old := range []string{"0.log", "1.log.20260304-100002"} {
		delete(want, podPath("cp1", "etcd", old))
		if err := os.Chtimes(c.file("cp1", "etcd", old), logStart, logStart); err != nil {
			t.Fatal(err)
		}
	}
	wantFiles(t, c.fetch(), want)
	c.Forbidden = []string{"nodes/proxy"}
	wantFiles(t, c.fetch(), map[string]string{podPath("cp1", "etcd", "1.log"): asPodLog(criLines(50, 100))})
}

func TestACredentialPluginIsAskedAgainWhenItsTokenExpires(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the plugin is a shell script")
	}
	c := newCluster(t, "cp1")
	plugin := filepath.Join(t.TempDir(), "plugin")
	write(t, plugin, `#!/bin/sh
if [ -e "$0.ran" ]; then token=`+fakecluster.Token+`; else token=first; : >"$0.ran"; fi
echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"'$token'"}}'`)
	write(t, c.cfg.Kubeconfig, strings.Replace(c.Kubeconfig(), "token: "+fakecluster.Token,
		"exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: "+plugin+"}", 1))
	c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pods") && r.Header.Get("Authorization") == "Bearer first" {
			r.Header.Set("Authorization", "Bearer "+fakecluster.Token)
		}
		next.ServeHTTP(w, r)
	}
	wantFiles(t, c.fetch(), filesOf("cp1"))
}

func TestAnInterruptEndsTheFetch(t *testing.T) {
	c := newCluster(t, "cp1")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/1.log") {
			interrupt()
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	}
	if _, err := Cluster(ctx, c.cfg); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEachFailureIsOneLineWithTheNextStep(t *testing.T) {
	edit := func(old, text string) func(*cluster) {
		return func(c *cluster) { write(c.t, c.cfg.Kubeconfig, strings.Replace(c.Kubeconfig(), old, text, 1)) }
	}
	answer := func(handler http.HandlerFunc) func(*cluster) {
		return func(c *cluster) {
			c.Intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler(w, r) }
		}
	}
	for _, test := range []struct {
		cause, next string
		arrange     func(*cluster)
	}{
		{"no kubeconfig", "set KUBECONFIG", func(c *cluster) { c.cfg.Kubeconfig = "" }},
		{"config.typo", "--kubeconfig", func(c *cluster) { c.cfg.Kubeconfig += ".typo" }},
		{"error loading config file", "mend it", edit("contexts: [", "contexts: ")},
		{`no context "prod"`, "it has fake", func(c *cluster) { c.cfg.Context = "prod" }},
		{`no context ""`, "--context", edit("current-context: fake", "")},
		{"names no server", "mend", edit("cluster: fake-cluster", "cluster: other")},
		{"no-such.crt", "mend", edit("token: "+fakecluster.Token, "client-certificate: no-such.crt, client-key: no-such.key")},
		{"may have expired", "log in again", edit(fakecluster.Token, "old")},
		{"no-such-plugin not found", "install it", edit("token: "+fakecluster.Token,
			"exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: no-such-plugin}")},
		{"x509", "certificate authority", edit("certificate-authority-data", "tls-server-name: other, certificate-authority-data")},
		{`cannot get resource "pods"`, "deploy/rbac/pod-logs.yaml", func(c *cluster) { c.Forbidden = []string{"pods"} }},
		{`cannot get resource "pods/log"`, "deploy/rbac/pod-logs.yaml", func(c *cluster) { c.Forbidden = []string{"pods/log", "nodes/proxy"} }},
		{"connection refused", "--from-node", func(c *cluster) { c.Close() }},
		{"etcdserver: request timed out", "--from-node", answer(func(w http.ResponseWriter, _ *http.Request) {
			fakecluster.Refuse(w, http.StatusInternalServerError, "etcdserver: request timed out")
		})},
		{"not an apiserver's", "check the kubeconfig", answer(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>\n") })},
		{"302 Found", "", answer(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })},
		{"k3s", "--from-node", func(c *cluster) { c.Root, c.Version = c.t.TempDir(), "v1.31.4+k3s1" }},
	} {
		t.Run(test.cause, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, "cp1")
			test.arrange(c)
			_, err := Cluster(t.Context(), c.cfg)
			if err == nil || !strings.Contains(err.Error(), test.cause) || !strings.Contains(err.Error(), test.next) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v", err)
			}
			t.Log(err)
		})
	}
}
