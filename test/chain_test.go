//go:build integration && linux

package test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// startDeployedCollector runs deploy/collector.yaml in front of a backend, and returns its URL.
func startDeployedCollector(t *testing.T, backend string) (*collector, string) {
	listen := freeAddrs(t, 1)[0]
	return startCollector(t, "../deploy/collector.yaml", []string{"LISTEN=" + listen, "OTLP_ENDPOINT=" + strings.TrimPrefix(backend, "http://")}), "http://" + listen
}

// etcd and kube-apiserver -> their logs -> follow -> Collector -> Jaeger, all real and all running.
func TestSlowRequestReachesJaeger(t *testing.T) {
	t.Run("as a block", func(t *testing.T) { slowRequestReachesJaeger(t, lab.Config{}) })
	t.Run("as an audit event", func(t *testing.T) {
		slowRequestReachesJaeger(t, lab.Config{AuditPolicy: checkout + "/deploy/audit-policy.yaml"})
	})
}

func slowRequestReachesJaeger(t *testing.T, cfg lab.Config) {
	const wait = "--join-wait=10s"
	jaeger, l, dir := startJaeger(t), startLab(t, cfg), t.TempDir()
	requests := cmp.Or(l.AuditLog, l.APIServerLog)
	_, endpoint := startDeployedCollector(t, jaeger.OTLPGRPC)
	follower := startFollow(t, filepath.Join(dir, "messages"), l.EtcdLog, requests, "--state", filepath.Join(dir, "state"), "--endpoint", endpoint, wait)

	// etcd times only the calls that it had begun when it froze, so it is kept
	// busy, and frozen until the logs hold such a call with its request.
	load, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for client := range 4 {
		clients.Go(func() {
			for n := 0; load.Err() == nil; n++ {
				// A failure is no fault here: the test goes by what gets logged.
				_, _ = l.Do(load, lab.Request{Method: http.MethodPost, Path: "/api/v1/namespaces/default/configmaps",
					Body: fmt.Sprintf(`{"metadata":{"name":"c%d-%d"}}`, client, n)})
			}
		})
	}
	isJoined := func(s span) bool { return s.Attributes["log2span.join"] != "" }
	eventually(t, "a stall has caught a call in etcd", func() bool {
		if err := l.Etcd().Stall(t.Context(), time.Second); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		return slices.ContainsFunc(convert(t, l.EtcdLog, requests, wait), isJoined)
	})
	stop()
	clients.Wait()

	all := convert(t, l.EtcdLog, requests, wait)
	id := all[slices.IndexFunc(all, isJoined)].TraceID
	want := slices.DeleteFunc(all, func(s span) bool { return s.TraceID != id })
	eventually(t, "Jaeger has the trace "+id, func() bool {
		if err := follower.Err(); err != nil {
			t.Fatal(err)
		}
		found, err := jaeger.Trace(t.Context(), id)
		return err == nil && len(readSpans(t, found)) >= len(want)
	})
	sameSpans(t, spansInJaeger(t, jaeger, id), want)

	root := want[slices.IndexFunc(want, func(s span) bool { return s.ParentSpanID == "" })]
	if auditID := root.Attributes["audit-id"]; root.Resource["service.name"] != "kube-apiserver" || strings.ReplaceAll(auditID, "-", "") != id {
		t.Errorf("the trace is not under the request's audit-id: %+v", root)
	}
	t.Logf("%s: %s, %v, %d spans", id, root.Name, time.Duration(root.End-root.Start), len(want))
}

// The configuration claims that the backend's failure reaches the follower.
func TestDeployedCollectorAcknowledgesNothingByItself(t *testing.T) {
	dir, backend := t.TempDir(), otlptest.Start(t, otlptest.Config{})
	backend.Stop()
	first, endpoint := startDeployedCollector(t, backend.URL)
	messages := filepath.Join(dir, "messages")
	args := []string{samples + "/etcd-2026-05-12.log", "--state", filepath.Join(dir, "state"), "--endpoint"}
	follower := startFollow(t, messages, append(args, endpoint)...)
	eventually(t, "the follower hears of the failure", func() bool { return bytes.Contains(readFile(t, messages), []byte("will retry")) })
	first.Kill()
	follower.Kill()

	backend.Restart()
	_, endpoint = startDeployedCollector(t, backend.URL)
	startFollow(t, messages, append(args, endpoint)...)
	out, _ := log2span(t, "convert", args[0], "--output", "-")
	want := otlptest.ParseJSON(t, out)
	eventually(t, "the backend has the spans", func() bool { return len(backend.Spans()) >= len(want) })
	otlptest.Same(t, backend.Spans(), want)
}
