//go:build integration && linux

package test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// clusterFromPath lets one agent stand for those of many clusters.
const clusterFromPath = `receivers::file_log::operators: [
  {type: regex_parser, parse_from: 'attributes["log.file.path"]', regex: '/(?P<name>cluster-\d+)/', cache: {size: 100}},
  {type: move, from: attributes.name, to: 'resource["` + clusterKey + `"]'}]`

// A fleet is an agent and two gateways.
type fleet struct {
	agent    *collector
	gateways [2]*collector
}

// startFleet ships the logs in root/cluster-N to a backend for each gateway.
func startFleet(t testing.TB, root string, backends [2]string, changes ...string) fleet {
	t.Helper()
	var f fleet
	addrs := freeAddrs(t, len(backends))
	for i, addr := range addrs {
		f.gateways[i] = startCollector(t, "gateway.yaml", []string{"LISTEN=" + addr, "OTLP_ENDPOINT=" + backends[i]}, append(changes, lastRun)...)
	}
	env := []string{"CLUSTER=none", "POD_LOGS=" + root + "/*", "GATEWAYS=[" + strings.Join(addrs, ", ") + "]"}
	f.agent = startCollector(t, "agent.yaml", env, clusterFromPath)
	return f
}

func (f fleet) count(name string) int { return f.gateways[0].count(name) + f.gateways[1].count(name) }

var identifier = regexp.MustCompile(`([Tt]race\[|audit-id:)[0-9a-f]`)

// asCluster gives logs trace numbers and audit-ids of their own. Keys and times
// stay the same in every cluster, which is the worst case for the join.
func asCluster(logs controlPlane, n int) controlPlane {
	own := controlPlane{}
	for program, text := range logs {
		// file_log takes files that begin alike for one file.
		own[program] = fmt.Sprintf("%s of cluster %d\n", program, n) + identifier.ReplaceAllString(text, fmt.Sprintf("${1}%d", n))
	}
	return own
}

func TestFleetJoinsWithinEachCluster(t *testing.T) {
	root, records := t.TempDir(), 0
	want := map[string][]otlptest.Span{}
	for n := 1; n <= 8; n++ {
		name, logs := fmt.Sprint("cluster-", n), asCluster(pairedLogs(t, pairedSets[n/5]), n)
		// These lack one log each, so a join across clusters would look certain.
		delete(logs, map[int]string{7: "etcd", 8: "kube-apiserver"}[n])
		records += writePods(t, filepath.Join(root, name), logs)
		want[name] = convertCluster(t, name, filepath.Join(root, name))
		if joined := countJoined(want[name]); (joined > 0) != (len(logs) == 2) {
			t.Fatalf("%s has %d logs and %d joins", name, len(logs), joined)
		}
	}
	if countJoined(convertCluster(t, "mixed", filepath.Join(root, "cluster-7"), filepath.Join(root, "cluster-8"))) == 0 {
		t.Fatal("mixing two clusters joins nothing, so this test could not see it")
	}

	// The ports are random, and one time in 128 their hashes leave a gateway idle.
	for range 4 {
		backends := [2]*otlptest.Receiver{otlptest.Start(t, otlptest.Config{}), otlptest.Start(t, otlptest.Config{})}
		// A busy test machine must not make a stream look idle.
		f := startFleet(t, root, [2]string{backends[0].URL, backends[1].URL}, "connectors::log2span::max_lag: 5m")
		f.agent.await("every line", func() bool { return f.count("records") == records })
		f.agent.shutDown()
		got, gatewayOf := map[string][]otlptest.Span{}, map[string]int{}
		for i, gateway := range f.gateways {
			gateway.shutDown()
			for _, s := range backends[i].Spans() {
				name := s.Attr(clusterKey)
				if first, seen := gatewayOf[name]; seen && first != i {
					t.Fatalf("%s went through both gateways", name)
				}
				got[name], gatewayOf[name] = append(got[name], s), i
			}
		}
		if len(got) != len(want) {
			t.Fatalf("spans of %d clusters arrived, want %d", len(got), len(want))
		}
		for name := range want {
			otlptest.Same(t, got[name], want[name])
		}
		t.Logf("%d lines; the gateways sent %d and %d spans", records, len(backends[0].Spans()), len(backends[1].Spans()))
		if len(backends[0].Spans()) > 0 && len(backends[1].Spans()) > 0 {
			return
		}
	}
	t.Error("one gateway got every cluster, four times in a row")
}

func TestCollectorsPickUpTheAuditLog(t *testing.T) {
	dir := t.TempDir() + "/cp-1" // explanations name the node, which convert knows only from the path
	// One body is larger than a gateway accepts, and than file_log's default for a line.
	log := strings.Replace(auditLog(t), `"responseObject":{`, `"responseObject":{"x":"`+strings.Repeat("x", 6<<20)+`",`, 1)
	writeFile(t, dir+"/audit/audit.log", log)
	env, records := []string{"CLUSTER=prod-1", "NODE_NAME=cp-1", "AUDIT_LOGS=" + dir, "POD_LOGS=" + t.TempDir()}, strings.Count(log, "\n")
	for _, config := range []string{"node.yaml", "gateway.yaml"} {
		backend, listen := otlptest.Start(t, otlptest.Config{}), freeAddrs(t, 1)[0]
		c := startCollector(t, config, append(env, "LISTEN="+listen, "OTLP_ENDPOINT="+backend.URL), lastRun)
		args := []string{dir}
		if config == "gateway.yaml" {
			startCollector(t, "agent.yaml", append(env, "GATEWAYS=["+listen+"]"))
			args = append(args, "--resource=host.name=cp-1")
		}
		c.await("every line", func() bool { return c.count("records") == records })
		c.shutDown()
		otlptest.Same(t, backend.Spans(), convertCluster(t, "prod-1", args...))
	}
}
