package spanmap_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/spanmap"
)

func Example() {
	const etcdLog = `{"level":"info","ts":"2026-03-04T10:00:01.350030Z","caller":"traceutil/trace.go:171","msg":"trace[42] range",` +
		`"detail":"{range_begin:/registry/pods/ns/p; range_end:; response_count:1; response_revision:9; }","duration":"250ms",` +
		`"start":"2026-03-04T10:00:01.100000Z","end":"2026-03-04T10:00:01.350000Z",` +
		`"steps":["trace[42] 'agreement among raft nodes before linearized reading'  (duration: 249.8ms)"],"step_count":1}` + "\n"

	// Any SDK exporter will do, such as otlptracegrpc's.
	exporter := tracetest.NewInMemoryExporter()
	opts := spanmap.Options{Resource: []attribute.KeyValue{attribute.String("k8s.cluster.name", "prod")}}

	for trace, err := range converter.Read(strings.NewReader(etcdLog), converter.Config{File: "etcd.log"}) {
		if err != nil {
			log.Fatal(err)
		}
		if err := exporter.ExportSpans(context.Background(), spanmap.Spans(trace, opts)); err != nil {
			log.Fatal(err)
		}
	}

	for _, span := range exporter.GetSpans() {
		fmt.Printf("%s: %v (%v)\n", span.Name, span.EndTime.Sub(span.StartTime), span.Resource)
	}
	// Output:
	// range: 250ms (k8s.cluster.name=prod,service.name=etcd)
	// agreement among raft nodes before linearized reading: 249.8ms (k8s.cluster.name=prod,service.name=etcd)
}
