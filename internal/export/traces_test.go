package export

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// builder makes traces with distinct IDs.
type builder struct{ n uint64 }

func (b *builder) span(kind tree.Kind, operation string, fields []tree.Field, children ...*tree.Span) *tree.Span {
	b.n++
	at := 1_780_000_000_000_000_000 + int64(b.n)
	s := &tree.Span{Kind: kind, Operation: operation, Fields: fields, Children: children,
		Start: tree.Time{At: at, Min: at, Max: at + 999}, End: tree.Time{At: at + 3e8, Min: at + 3e8, Max: at + 3e8}}
	binary.BigEndian.PutUint64(s.ID[:], b.n)
	return s
}

func (b *builder) trace(root *tree.Span) *tree.Trace {
	t := &tree.Trace{Root: root, Emitter: tree.Etcd}
	copy(t.ID[:], root.ID[:])
	return t
}

const spansPerRead = 3

// read is a typical slow etcd read.
func (b *builder) read() *tree.Trace {
	const key = "/registry/leases/kube-node-lease/worker-17"
	main := b.span(tree.KindTrace, "range",
		[]tree.Field{{Key: "range_begin", Value: key}, {Key: "range_end"}, {Key: "response_count", Value: "1"}, {Key: "response_revision", Value: "81234"}},
		b.span(tree.KindStep, "agreement among raft nodes before linearized reading", nil))
	main.Number = "1272223800"
	return b.trace(b.span(tree.KindRequest, "/etcdserverpb.KV/Range",
		[]tree.Field{{Key: "remote", Value: "127.0.0.1:49174"}, {Key: "request size", Value: "44"}, {Key: "request content", Value: `key:"` + key + `" `}}, main))
}

func (b *builder) reads(n int) []*tree.Trace {
	traces := make([]*tree.Trace, n)
	for i := range traces {
		traces[i] = b.read()
	}
	return traces
}

// awkward covers every field of the encodings, every size of length prefix,
// text that needs care, and more sources than a batch holds.
func (b *builder) awkward() []*tree.Trace {
	const text = "\"\\\n\t\x00\x1b\x7f\u0085\u009b µ 世界 😀 \xff\xc2"
	var many []tree.Field
	for i := range 140 {
		many = append(many, tree.Field{Key: fmt.Sprint("k", i), Value: strings.Repeat("é", i*9)})
	}
	root := b.span(tree.KindTrace, "Get",
		[]tree.Field{{Key: "url", Value: "/api/v1/pods"}, {Key: text, Value: text}, {Key: "len", Value: "-1"}, {Key: "count", Value: "0"}, {Key: "firstWrite", Value: "false"}},
		b.span(tree.KindStep, text, many))
	root.Error, root.Incomplete = text, true
	for i := range 130 {
		root.Links = append(root.Links, tree.Link{Trace: tree.TraceID{1, byte(i)}, Span: tree.SpanID{2}, Reason: "candidate"})
	}
	outer := b.trace(root)
	outer.Emitter, outer.Source.Host = tree.Kubernetes, text
	outer.During = []tree.Event{{Kind: "alarm", Subject: text, Time: root.Start.At}, {Kind: text, Time: root.End.At}}
	for i := range 2 * batchSources {
		j := b.read()
		j.ID, j.Parent, j.Evidence, j.Source.Member = outer.ID, root.ID, "key+time", fmt.Sprint(i%(batchSources+9))
		outer.Joined = append(outer.Joined, j)
	}
	return append(b.reads(3), outer, b.read())
}

func resolve(tb testing.TB, f Flags) *Target {
	tb.Helper()
	target, err := Resolve(f, func(string) string { return "" })
	if err != nil {
		tb.Fatal(err)
	}
	return target
}

func open(tb testing.TB, f Flags, opts Options) *Exporter {
	tb.Helper()
	e, err := New(resolve(tb, f), opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(e.Close)
	return e
}

// sendAll adds the traces and flushes.
func sendAll(tb testing.TB, e *Exporter, traces []*tree.Trace) error {
	for _, t := range traces {
		if err := e.Add(tb.Context(), t); err != nil {
			return err
		}
	}
	return e.Flush(tb.Context())
}

func mustSend(tb testing.TB, e *Exporter, traces []*tree.Trace) {
	tb.Helper()
	if err := sendAll(tb, e, traces); err != nil {
		tb.Fatal(err)
	}
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	t.Helper()
	t.Parallel()
	for _, protocol := range otlptest.Protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}
