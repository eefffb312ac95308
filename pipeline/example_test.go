package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"

	"github.com/log2span/log2span/pipeline"
	"github.com/log2span/log2span/spanmap"
)

// This counts the slow patches by their cause.
func ExampleRequests() {
	options := pipeline.Options{
		Filter:   pipeline.Filter{MinDuration: 4 * time.Second, Include: map[string][]string{"verb": {"patch"}}},
		Messages: io.Discard,
	}
	causes := map[string]int{}
	for request, err := range pipeline.Requests(context.Background(), []string{"../testdata/faults/leader-killed"}, options) {
		if err != nil {
			log.Fatal(err)
		}
		if why := request.Explanation; why != nil {
			causes[why.Cause+" "+why.Subject]++
		}
	}
	fmt.Println(causes)
	// Output: map[leader-change etcd-3:4]
}

// This sends the spans of "log2span convert" through the SDK's exporter.
func ExampleRequests_otlp() {
	backend := startBackend() // it stands in for Jaeger or a Collector
	defer backend.Stop()

	ctx := context.Background()
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(backend.url))
	if err != nil {
		log.Fatal(err)
	}
	for request, err := range pipeline.Requests(ctx, []string{"../testdata/faults/follower-restart"}, pipeline.Options{}) {
		if err == nil {
			err = exporter.ExportSpans(ctx, spanmap.Spans(request, spanmap.Options{}))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := exporter.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(backend.spans.Load(), "spans")
	// Output: 21 spans
}
