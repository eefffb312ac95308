//go:build integration && linux

package test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/log2span/log2span/internal/dev/otlptest"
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
				// With no queue on disk, a shutdown leaves nothing for the next start.
				node := startNode(t, pods, backend.URL, nil, "exporters::otlp_grpc::sending_queue::enabled: false")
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
			node := startNode(t, pods, backend.URL, nil,
				"exporters::otlp_grpc::sending_queue::enabled: false", "receivers::file_log::operators: "+test.operators)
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

func TestCollectorLosesNothingAtARestart(t *testing.T) {
	pods, backend, state := t.TempDir(), otlptest.Start(t, otlptest.Config{}), []string{"STATE_DIR=" + t.TempDir()}
	records, want := writePods(t, pods, pairedLogs(t, pairedSets[0])), convertCluster(t, "prod-1", pods)
	backend.Stop()
	node := startNode(t, pods, backend.URL, state)
	node.await("every line", func() bool { return node.count("records") == records })
	node.shutDown()

	backend.Restart()
	node = startNode(t, pods, backend.URL, state)
	node.await("every span", func() bool { return len(backend.Spans()) >= len(want) })
	if again := node.count("records"); again != 0 {
		t.Errorf("%d lines were read again", again)
	}
	node.shutDown()
	otlptest.Same(t, backend.Spans(), want)
}

// This holds the manual to its word.
func TestCollectorSaysWhatACrashWouldLose(t *testing.T) {
	pods, backend := t.TempDir(), otlptest.Start(t, otlptest.Config{})
	writePods(t, pods, pairedLogs(t, pairedSets[0]))
	spans := len(convertCluster(t, "prod-1", pods))
	node := startNode(t, pods, backend.URL, nil, "connectors::log2span: {join_wait: 1h, max_lag: 4s}")
	node.await("every span to be held", func() bool { return node.count("spans_held") == spans })
	node.Kill()
	if got := len(backend.Spans()); got != 0 {
		t.Errorf("%d spans arrived that were said to be held", got)
	}
}
