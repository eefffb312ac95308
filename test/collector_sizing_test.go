//go:build integration && linux

package test

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	collogspb "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
)

// These benchmarks give the sizing figures of docs/collector.md. Each is one
// run of real processes, so use -benchtime 1x.

// A spanCounter is a backend that keeps nothing.
type spanCounter struct {
	coltracepb.UnimplementedTraceServiceServer
	addr  string
	spans atomic.Int64
}

func startSpanCounter(b *testing.B) *spanCounter {
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	c, server := &spanCounter{addr: listener.Addr().String()}, grpc.NewServer()
	coltracepb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }() // it ends with Stop
	b.Cleanup(server.Stop)
	return c
}

func (c *spanCounter) Export(_ context.Context, req *coltracepb.ExportTraceServiceRequest) (*coltracepb.ExportTraceServiceResponse, error) {
	for _, resource := range req.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans.Add(int64(len(scope.GetSpans())))
		}
	}
	return &coltracepb.ExportTraceServiceResponse{}, nil
}

func (c *spanCounter) expect(b *testing.B, spans int) {
	if got := int(c.spans.Load()); got != spans {
		b.Fatalf("%d spans arrived, want %d", got, spans)
	}
}

// totalCPU returns the seconds that a process used, once it has ended.
func (c *collector) totalCPU() float64 {
	return (c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime()).Seconds()
}

// Eight clusters' backlog, each a recording 20 times over, as fast as it goes.
func BenchmarkFleet(b *testing.B) {
	root, backend := b.TempDir(), startSpanCounter(b)
	recording, records, spans, size := pairedLogs(b, pairedSets[0]), 0, 0, 0
	long := controlPlane{}
	for program, text := range recording {
		for year := 2027; year < 2047; year++ {
			long[program] += strings.NewReplacer("2026-12-25", fmt.Sprint(year, "-12-25"), "25-Dec-2026", fmt.Sprint("25-Dec-", year)).Replace(text)
		}
	}
	for n := 1; n <= 8; n++ {
		dir, logs := filepath.Join(root, fmt.Sprint("cluster-", n)), asCluster(long, n)
		records += writePods(b, dir, logs)
		spans += len(convert(b, dir))
		size += len(logs["etcd"]) + len(logs["kube-apiserver"])
	}
	f := startFleet(b, root, [2]string{backend.addr, backend.addr})
	began := time.Now()
	f.agent.await("every line", func() bool { return f.count("records") == records })
	b.ReportMetric(float64(f.count("traces_late")), "late-traces")
	peaks := []float64{f.agent.peakMB(), f.gateways[0].peakMB(), f.gateways[1].peakMB()}
	for _, c := range []*collector{f.agent, f.gateways[0], f.gateways[1]} {
		c.shutDown()
	}
	wall := time.Since(began).Seconds()
	backend.expect(b, spans)
	b.Logf("%d lines, %d MB, %d spans", records, size/1e6, spans)
	b.ReportMetric(float64(spans)/wall, "spans/s")
	b.ReportMetric(float64(records)/wall, "lines/s")
	b.ReportMetric(f.agent.totalCPU(), "agent-cpu-s")
	b.ReportMetric(f.gateways[0].totalCPU()+f.gateways[1].totalCPU(), "gateways-cpu-s")
	b.ReportMetric(peaks[0], "agent-MB")
	b.ReportMetric(peaks[1]+peaks[2], "gateways-MB")
}

// An agent stands for agent.yaml on one node, without the cost of a process.
type agent struct {
	b             *testing.B
	client        collogspb.LogsServiceClient
	cluster, node int
}

func textValue(s string) *commonpb.AnyValue {
	return &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: s}}
}

func (a agent) send(program string, lines []string) {
	path := fmt.Sprintf("/var/log/pods/kube-system_%s-node%d_%s/%[1]s/0.log", program, a.node, strings.Repeat("1f", 16))
	attrs := []*commonpb.KeyValue{{Key: "log.file.name", Value: textValue("0.log")}, {Key: "log.file.path", Value: textValue(path)}}
	scope := &logspb.ScopeLogs{}
	for _, line := range lines {
		scope.LogRecords = append(scope.LogRecords, &logspb.LogRecord{Body: textValue(line), Attributes: attrs})
	}
	resource := &resourcepb.Resource{Attributes: []*commonpb.KeyValue{{Key: clusterKey, Value: textValue(fmt.Sprint("cluster-", a.cluster))}}}
	req := &collogspb.ExportLogsServiceRequest{ResourceLogs: []*logspb.ResourceLogs{{Resource: resource, ScopeLogs: []*logspb.ScopeLogs{scope}}}}
	if _, err := a.client.Export(a.b.Context(), req, grpc.UseCompressor(gzip.Name), grpc.WaitForReady(true)); err != nil {
		a.b.Error(err)
	}
}

// One gateway with 1,000 clusters of three nodes, each node with a connection
// and two logs. The costs are taken one after another.
func BenchmarkGateway(b *testing.B) {
	const clusters, nodes, troubled = 1000, 3, 150
	backend, addr := startSpanCounter(b), freeAddrs(b, 1)[0]
	gateway := startCollector(b, "gateway.yaml", []string{"LISTEN=" + addr, "OTLP_ENDPOINT=" + backend.addr})
	b.ReportMetric(gateway.peakMB(), "empty-MB")
	cpuOf := func(work func()) float64 {
		before := gateway.cpuSeconds()
		work()
		return gateway.cpuSeconds() - before
	}

	recording := pairedLogs(b, pairedSets[0])
	// What etcd prints as it starts holds no trace.
	ordinary := slices.Repeat(strings.Split(recording["etcd"], "\n")[:2], 50)
	var agents []agent
	for i := range clusters * nodes {
		conn, err := grpc.NewClient(addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = conn.Close() })
		agents = append(agents, agent{b, collogspb.NewLogsServiceClient(conn), i / nodes, i % nodes})
	}
	round := func(lines []string) {
		// Agents send at the same time, and so share the storage's transactions.
		const together = 30
		var senders sync.WaitGroup
		for some := range slices.Chunk(agents, len(agents)/together) {
			senders.Go(func() {
				for _, a := range some {
					a.send("etcd", lines)
					a.send("kube-apiserver", lines)
				}
			})
		}
		senders.Wait()
	}
	round(ordinary) // a parser reads the head of a log more closely
	requests := float64(2 * len(agents))
	one, hundred := cpuOf(func() { round(ordinary[:1]) }), cpuOf(func() { round(ordinary) })
	b.ReportMetric(1e6*one/requests, "µs/request")
	b.ReportMetric(1e6*(hundred-one)/requests/99, "µs/line")
	b.ReportMetric(cpuOf(func() { time.Sleep(20 * time.Second) })/20, "idle-cores")
	b.ReportMetric(gateway.peakMB(), "calm-MB")
	if got := gateway.count("streams"); got != 2*len(agents) {
		b.Fatalf("the gateway has %d streams", got)
	}

	dir := b.TempDir()
	writePods(b, dir, recording)
	spans := troubled * len(convert(b, dir))
	cpu := cpuOf(func() {
		for cluster := range troubled {
			for program, text := range recording {
				for lines := range slices.Chunk(strings.Split(text, "\n"), 100) {
					agents[cluster*nodes].send(program, lines)
				}
			}
		}
		b.ReportMetric(float64(gateway.count("spans_held")), "held-spans")
		gateway.await("every span", func() bool {
			time.Sleep(2 * time.Second) // each look at the metrics costs the gateway too
			return int(backend.spans.Load()) >= spans
		})
	})
	backend.expect(b, spans)
	b.ReportMetric(1e6*cpu/float64(spans), "µs/span")
	b.ReportMetric(gateway.peakMB(), "troubled-MB")
}
