// Command library converts one log and sends its spans through an SDK exporter
// of its own, as a program outside this module would:
//
//	go run . apiserver.log http://localhost:4317
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/spanmap"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: library LOG ENDPOINT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path, endpoint string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	if err != nil {
		return err
	}
	var failed error
	joiner := converter.NewJoiner(converter.JoinConfig{}, func(request *tree.Trace) {
		if failed == nil {
			failed = exporter.ExportSpans(ctx, spanmap.Spans(request, spanmap.Options{}))
		}
	})
	for trace, err := range converter.Read(file, converter.Config{File: path, Warn: func(p converter.Problem) { log.Print(p) }}) {
		if err != nil {
			return err
		}
		joiner.Add(trace)
	}
	joiner.Flush()
	return errors.Join(failed, exporter.Shutdown(ctx))
}
