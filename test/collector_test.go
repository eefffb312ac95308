//go:build integration && linux

package test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

const clusterKey = "k8s.cluster.name"

// convertCluster returns what the command gives for a cluster's logs.
func convertCluster(t testing.TB, cluster string, paths ...string) []otlptest.Span {
	t.Helper()
	cmd := command(binary(t), append([]string{"convert", "--output", "-"}, paths...)...)
	cmd.Env = append(cmd.Env, "OTEL_RESOURCE_ATTRIBUTES="+clusterKey+"="+cluster)
	out, _ := mustRun(t, cmd)
	return otlptest.ParseJSON(t, out)
}

func countJoined(spans []otlptest.Span) (n int) {
	for _, s := range spans {
		if s.Attr("log2span.join") != "" {
			n++
		}
	}
	return n
}

func startNode(t *testing.T, pods, endpoint string, env []string, changes ...string) *collector {
	t.Helper()
	return startCollector(t, "node.yaml", append(env, "CLUSTER=prod-1", "POD_LOGS="+pods, "OTLP_ENDPOINT="+endpoint), changes...)
}

// inCRI wraps each line as a runtime does, and cuts the long ones. Its clock is
// of another year, so it says nothing of the zone.
func inCRI(logs controlPlane) controlPlane {
	const width = 300
	wrapped := controlPlane{}
	for program, text := range logs {
		var b strings.Builder
		for line := range strings.Lines(text) {
			for ; len(line) > width; line = line[width:] {
				fmt.Fprintf(&b, "2020-01-01T00:00:00.123456789Z stderr P %s\n", line[:width])
			}
			fmt.Fprintf(&b, "2020-01-01T00:00:00.123456789Z stderr F %s", line)
		}
		wrapped[program] = b.String()
	}
	return wrapped
}

// Everything is compared: IDs, parents, times, attributes, links and resources.
func TestCollectorGivesTheSpansOfConvert(t *testing.T) {
	for _, set := range pairedSets {
		for name, logs := range map[string]controlPlane{"plain": pairedLogs(t, set), "cri": inCRI(pairedLogs(t, set))} {
			t.Run(set+"/"+name, func(t *testing.T) {
				pods, backend := t.TempDir(), otlptest.Start(t, otlptest.Config{})
				records, want := writePods(t, pods, logs), convertCluster(t, "prod-1", pods)
				if countJoined(want) == 0 {
					t.Fatal("convert joined nothing, so parents across logs would go unchecked")
				}
				node := startNode(t, pods, backend.URL, nil, lastRun)
				node.await("every line", func() bool { return node.count("records") == records })
				node.shutDown()
				otlptest.Same(t, backend.Spans(), want)
				t.Logf("%d spans, %d of them joined", len(want), countJoined(want))
			})
		}
	}
}

func TestCollectorTakesWhatOperatorsParsed(t *testing.T) {
	plain := pairedLogs(t, pairedSets[1])
	// A float64 cannot hold these.
	plain["etcd"] = regexp.MustCompile(`(request-id":\d{9})\d+`).ReplaceAllString(plain["etcd"], "$1")
	const isJSON = `if: 'body startsWith "{"'`
	for name, test := range map[string]struct {
		logs      controlPlane
		operators string
	}{
		"container":          {inCRI(plain), `[{type: container, add_metadata_from_filepath: false}]`},
		"JSON in the body":   {plain, `[{type: json_parser, parse_to: body, ` + isJSON + `}]`},
		"JSON in attributes": {plain, `[{type: json_parser, ` + isJSON + `}, {type: move, from: attributes.msg, to: body, ` + isJSON + `}]`},
	} {
		t.Run(name, func(t *testing.T) {
			pods, backend := t.TempDir(), otlptest.Start(t, otlptest.Config{})
			records := writePods(t, t.TempDir(), plain)
			writePods(t, pods, test.logs)
			node := startNode(t, pods, backend.URL, nil, lastRun, "receivers::file_log::operators: "+test.operators)
			node.await("every line", func() bool { return node.count("records") == records })
			node.shutDown()
			got, want := backend.Spans(), convertCluster(t, "prod-1", pods)
			// Parsing loses the order of an entry's keys.
			for _, s := range slices.Concat(got, want) {
				slices.SortFunc(s.Attributes, func(a, b *commonpb.KeyValue) int { return strings.Compare(a.GetKey(), b.GetKey()) })
			}
			otlptest.Same(t, got, want)
		})
	}
}

// The node configuration as it is shipped, but for shorter waits.
func TestCollectorOutlastsItsBackend(t *testing.T) {
	pods, backend := t.TempDir(), otlptest.Start(t, otlptest.Config{})
	writePods(t, pods, pairedLogs(t, pairedSets[0]))
	want := convertCluster(t, "prod-1", pods, "--join-wait", "3s")
	backend.Stop()
	node := startNode(t, pods, backend.URL, nil, "connectors::log2span: {join_wait: 3s, max_lag: 4s}",
		"exporters::otlp_grpc: {sending_queue: {queue_size: 1}, retry_on_failure: {initial_interval: 100ms, max_interval: 1s}}")
	node.await("a full queue", func() bool { return node.count("spans_sent") > 0 && node.count("spans_held") > 0 })
	backend.Restart()
	node.await("every span", func() bool { return len(backend.Spans()) >= len(want) })
	node.shutDown()
	otlptest.Same(t, backend.Spans(), want)
}

// The first run has only etcd's log, and the second the apiserver's.
func TestCollectorJoinsAcrossARestart(t *testing.T) {
	pods, backend, state := t.TempDir(), otlptest.Start(t, otlptest.Config{}), []string{"STATE_DIR=" + t.TempDir()}
	logs := pairedLogs(t, pairedSets[0])
	const patient = "connectors::log2span::max_lag: 5m" // a busy test machine must not make a stream look idle
	for _, run := range []struct {
		program string
		changes []string
	}{{"etcd", []string{patient}}, {"kube-apiserver", []string{patient, lastRun}}} {
		records := writePods(t, pods, controlPlane{run.program: logs[run.program]})
		node := startNode(t, pods, backend.URL, state, run.changes...)
		node.await("the new lines, and no others", func() bool { return node.count("records") == records })
		node.shutDown()
	}
	otlptest.Same(t, backend.Spans(), convertCluster(t, "prod-1", pods))
}

func TestCollectorNeedsStorageOrConsentToLoss(t *testing.T) {
	validate := func(change string) (string, error) {
		cmd := command(collectorBinary, "validate", "--config", checkout+"/collector/gateway.yaml", "--config", "yaml:connectors::log2span: "+change)
		cmd.Env = append(cmd.Env, "OTLP_ENDPOINT=127.0.0.1:1", "STATE_DIR="+t.TempDir())
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	if said, err := validate("{storage: null}"); err == nil || !strings.Contains(said, "accept_loss") {
		t.Errorf("with no storage: %v: %s", err, said)
	}
	if said, err := validate("{storage: null, accept_loss: true}"); err != nil {
		t.Errorf("with accept_loss: %v: %s", err, said)
	}
}
