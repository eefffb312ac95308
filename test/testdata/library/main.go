// Command library converts logs and sends its spans through an SDK exporter
// of its own, as a program outside this module would:
//
//	go run . logs/ http://localhost:4317
package main

import (
	"context"
	"log"
	"os"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"

	"github.com/log2span/log2span/pipeline"
	"github.com/log2span/log2span/spanmap"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: library PATH ENDPOINT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path, endpoint string) error {
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	if err != nil {
		return err
	}
	for request, err := range pipeline.Requests(ctx, []string{path}, pipeline.Options{}) {
		if err == nil {
			err = exporter.ExportSpans(ctx, spanmap.Spans(request, spanmap.Options{}))
		}
		if err != nil {
			return err
		}
	}
	return exporter.Shutdown(ctx)
}
