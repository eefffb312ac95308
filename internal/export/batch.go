package export

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
)

// A batch is closed by the span that takes it to one of these limits. Package
// mapping bounds a span at about 300 KiB, so a request stays far below the
// 4 MiB that receivers accept, and as a rule below the 1 MiB of a stock proxy.
const (
	batchBytes   = 512 << 10
	batchSpans   = 2048
	batchSources = 128
)

// An encoding is one of OTLP's two forms.
type encoding interface {
	resource(attrs []mapping.Attr) []byte
	appendSpan(b []byte, s *mapping.Span) []byte
	assemble(r *request, b *batch)
}

// A request is a closed batch, ready to send.
type request struct {
	body  []byte
	ends  []int // protobuf only: where each ResourceSpans ends in body
	spans int
}

// A batch collects encoded spans. They share one buffer, in order of arrival,
// so its memory does not depend on how many sources there are.
type batch struct {
	encoded []byte
	groups  []group
	spans   int
	// overhead is the size of the groups' resources.
	overhead int
}

// A group is the spans of one resource.
type group struct {
	source   tree.Source
	resource []byte
	runs     []run
	size     int
}

// A run is a stretch of batch.encoded.
type run struct{ start, end int }

// group returns the group for src, which is valid until the next call.
func (b *batch) group(src tree.Source, enc encoding, m *mapping.Mapper) *group {
	for i := range b.groups {
		if b.groups[i].source == src {
			return &b.groups[i]
		}
	}
	g := group{source: src, resource: enc.resource(m.Resource(src))}
	b.overhead += len(g.resource)
	b.groups = append(b.groups, g)
	return &b.groups[len(b.groups)-1]
}

func (b *batch) add(g *group, enc encoding, s *mapping.Span) {
	start := len(b.encoded)
	b.encoded = enc.appendSpan(b.encoded, s)
	if last := len(g.runs) - 1; last >= 0 && g.runs[last].end == start {
		g.runs[last].end = len(b.encoded)
	} else {
		g.runs = append(g.runs, run{start, len(b.encoded)})
	}
	g.size += len(b.encoded) - start
	b.spans++
}

func (b *batch) size() int { return len(b.encoded) + b.overhead }

func (b *batch) appendSpans(dst []byte, g *group) []byte {
	for _, r := range g.runs {
		dst = append(dst, b.encoded[r.start:r.end]...)
	}
	return dst
}

func (b *batch) reset() {
	clear(b.groups)
	*b = batch{encoded: b.encoded[:0], groups: b.groups[:0]}
}
