package converter_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

const exampleLog = `I0304 10:00:02.000460 1 trace.go:236] Trace[42]: "Get" url:/api/v1/namespaces/shop/pods/web (04-Mar-2026 10:00:01.100) (total time: 900ms):
Trace[42]: ---"About to write a response" 899ms (10:00:01.999)
Trace[42]: [900.21ms] [900.21ms] END
{"level":"info","ts":"2026-03-04T10:00:01.998Z","caller":"traceutil/trace.go:171","msg":"trace[7] range","detail":"{range_begin:/registry/pods/shop/web; range_end:; response_count:1; response_revision:9; }","duration":"897ms","start":"2026-03-04T10:00:01.101Z","end":"2026-03-04T10:00:01.998Z","steps":[],"step_count":0}
`

func ExampleRead() {
	cfg := converter.Config{File: "control-plane.log", Warn: func(p converter.Problem) { log.Print(p) }}
	for trace, err := range converter.Read(strings.NewReader(exampleLog), cfg) {
		if err != nil {
			log.Fatal(err)
		}
		for span := range trace.Root.All() {
			fmt.Println(trace.Source.Service, span.Kind, span.Operation, span.Duration())
		}
	}
	// Output:
	// kube-apiserver trace Get 900.21ms
	// kube-apiserver step About to write a response 899.28ms
	// etcd trace range 897ms
}

func ExampleJoiner() {
	joiner := converter.NewJoiner(converter.JoinConfig{}, func(request *tree.Trace) {
		for _, child := range request.Joined {
			fmt.Println(request.Root.Operation, "waited for", child.Root.Operation, "by", child.Evidence)
		}
	})
	for trace, err := range converter.Read(strings.NewReader(exampleLog), converter.Config{}) {
		if err != nil {
			log.Fatal(err)
		}
		joiner.Add(trace)
	}
	joiner.Flush()
	// Output: Get waited for range by key+time
}
