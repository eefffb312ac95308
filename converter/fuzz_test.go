package converter_test

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// fuzzLog checks that any bytes give valid traces, before and after the join,
// and that the join loses none.
func fuzzLog(t *testing.T, log []byte) {
	r := convert(t, log, converter.Config{})
	requests, report := joinAll(converter.JoinConfig{AlignClocks: true, Wait: time.Minute}, r.traces)
	count := report.Duplicates
	for _, request := range requests {
		for trace := range request.All() {
			count++
			checkTrace(t, trace)
			if trace != request {
				parent := spanByID(request, trace.Parent)
				if parent == nil || trace.ID != request.ID {
					t.Fatalf("a joined trace has no parent in its request")
				}
			} else if trace.Parent != (tree.SpanID{}) {
				t.Fatalf("an outermost trace has a parent")
			}
		}
	}
	if count != len(r.traces) {
		t.Fatalf("%d traces went into the join and %d came out", len(r.traces), count)
	}
}

func FuzzKubernetes(f *testing.F) {
	for _, seed := range []string{blockC, blockPatch, blockB, blockA, blockNoSeconds, blockJSON} {
		f.Add([]byte(seed + "\n"))
	}
	f.Fuzz(fuzzLog)
}

func FuzzEtcd(f *testing.F) {
	for _, seed := range slices.Concat(recordLines(), []string{etcdRead, etcdWrite, etcd37, etcdConsole, capnslogRead}) {
		f.Add([]byte(seed + "\n"))
	}
	f.Fuzz(fuzzLog)
}

func FuzzEnvelopes(f *testing.F) {
	files, _ := filepath.Glob("testdata/field/*")
	for _, file := range files {
		if log := readFile(f, file); len(log) < 6000 {
			f.Add(log)
		}
	}
	var lines []logLine
	for text := range bytes.Lines([]byte(blockC + "\n" + etcd37)) {
		lines = append(lines, logLine{string(bytes.TrimSpace(text)), time.Unix(1772618402, 0)})
	}
	for seed := range uint64(60) {
		text, _ := wrapAtRandom(rand.New(rand.NewPCG(seed, 5)), lines)
		f.Add([]byte(text))
	}
	f.Fuzz(fuzzLog)
}
