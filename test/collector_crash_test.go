//go:build integration && linux

package test

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

func TestCollectorLosesNothingToCrashes(t *testing.T) {
	binary(t)
	var runs sync.WaitGroup
	for seed, config := range []string{"node.yaml", "gateway.yaml"} {
		// They mostly sleep, so they need not take turns for the cores as t.Parallel would have it.
		runs.Go(func() {
			t.Run(config, func(t *testing.T) { crashCollector(t, uint64(seed), config, pairedSets[seed]) })
		})
	}
	runs.Wait()
}

// crashCollector runs a shipped configuration with shorter waits, and kills it
// while the logs grow and the backend fails. A gateway's agent is killed too.
func crashCollector(t *testing.T, seed uint64, config, pair string) {
	const lives = 30
	dir, random, moods := t.TempDir(), rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	var healed atomic.Bool
	var faults atomic.Int64
	backend := otlptest.Start(t, otlptest.Config{Script: func(int) otlptest.Reply {
		mood := moods.IntN(8)
		if healed.Load() || mood > 3 {
			return otlptest.Reply{}
		}
		faults.Add(1)
		switch mood {
		case 0:
			return otlptest.Reply{Code: codes.Unavailable}
		case 1:
			return otlptest.Reply{Delay: time.Duration(moods.IntN(2000)) * time.Millisecond}
		}
		return otlptest.Reply{Code: codes.Unavailable, Keep: true} // the acknowledgement is lost
	}})

	listen := freeAddrs(t, 1)[0]
	env := func(state string) []string {
		return []string{
			"CLUSTER=prod-1", "POD_LOGS=" + filepath.Join(dir, "pods"), "STATE_DIR=" + filepath.Join(dir, state),
			"OTLP_ENDPOINT=" + backend.URL, "LISTEN=" + listen, "GATEWAYS=[" + listen + "]",
		}
	}
	start := func() *collector {
		// The short queue makes the connector meet the backend's failures too.
		return startCollector(t, config, env("state"), "connectors::log2span: {join_wait: 12s, max_lag: 8s}",
			"exporters::otlp_grpc: {sending_queue: {queue_size: 2}, retry_on_failure: {initial_interval: 100ms, max_interval: 500ms}}")
	}
	var agent *collector
	restartAgent := func() {
		if config != "gateway.yaml" {
			return
		}
		if agent != nil {
			agent.Kill()
		}
		agent = startCollector(t, "agent.yaml", env("agent"), "receivers::file_log: {poll_interval: 100ms, retry_on_failure: {initial_interval: 50ms, max_interval: 100ms}}")
	}

	logs := map[string]*logtest.Log{}
	for _, component := range []string{"etcd", "kube-apiserver"} {
		logs[component] = logtest.New(t, logtest.PodPath(dir, component, 0))
	}
	records := pairedRecords(t, pair)
	end := records[len(records)-1].at
	write := func(n int) {
		for _, r := range records[:n] {
			logs[r.component].Write(r.text)
		}
		records = records[n:]
	}
	var messages []string
	for life := range lives {
		c := start()
		messages = append(messages, c.log)
		if life%3 > 0 { // else the agent has to connect again by itself
			restartAgent()
		}
		// A life ends at any point of a request, a block or a split line. Every third is long enough for the waits to move on.
		share, steps := len(records)/(lives-life), 2+random.IntN(5)+32*(life%3/2)
		for range steps {
			write(share / steps)
			time.Sleep(time.Duration(50+random.IntN(100)) * time.Millisecond)
		}
		if life == lives-1 {
			write(len(records))
			c.await("spans and faults under fire", func() bool { return len(backend.Spans()) > 0 && faults.Load() > 0 })
		}
		c.Kill()
	}
	healed.Store(true)
	underFire := len(distinct(t, backend.Spans()))

	want := convertCluster(t, "prod-1", filepath.Join(dir, "pods"), "--join-wait=12s")
	// A much later trace ends the wait of all others.
	later := end.Add(time.Hour)
	logs["etcd"].Write(logtest.CRI(later, strings.TrimSpace(logtest.EtcdTrace(1, later)), 4096)[0])
	earlier := func() []otlptest.Span {
		return slices.DeleteFunc(backend.Spans(), func(s otlptest.Span) bool { return int64(s.GetEndTimeUnixNano()) > end.Add(time.Minute).UnixNano() })
	}
	last := start()
	restartAgent()
	last.await("every span", func() bool { return t.Failed() || len(distinct(t, earlier())) >= len(want) })
	last.shutDown()
	got := earlier()
	otlptest.Same(t, distinct(t, got), want)
	for life, log := range append(messages, last.log) {
		if said := readFile(t, log); bytes.Contains(said, []byte("damaged")) {
			t.Errorf("life %d raised a false alarm:\n%s", life, said)
		}
	}
	if countJoined(want) == 0 {
		t.Error("convert joined nothing, so parents across logs went unchecked")
	}
	t.Logf("%d kills, %d backend faults: %d spans, %d of them joined, %d before the last life; %d duplicates",
		lives, faults.Load(), len(want), countJoined(want), underFire, len(got)-len(want))
}
