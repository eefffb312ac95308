package converter

import (
	"bytes"
	"fmt"

	"github.com/log2span/log2span/converter/internal/emitter"
	"github.com/log2span/log2span/converter/internal/envelope"
)

var lineTooLong = fmt.Sprintf("a line was skipped: it is over the limit of %d MiB", envelope.MaxLine>>20)

// A partialLine is the bytes since the last newline.
type partialLine struct {
	text []byte
	size int64 // in the stream, with what text does not hold
	// A line over the limit is streamed if it is a JSON document, and else refused.
	streamed, refused bool
}

// take cuts UTF-8 text into runs of whole lines.
func (p *Parser) take(b []byte) {
	for len(b) > 0 {
		piece := b[:min(len(b), chunkBytes)]
		b = b[len(piece):]
		head, body, tail := cutChunk(piece)
		p.takeChunk(head, body, tail, nil)
	}
}

// cutChunk returns the bytes through the first newline, the whole lines after
// it, and the rest.
func cutChunk(b []byte) (head, body, tail []byte) {
	first := bytes.IndexByte(b, '\n') + 1
	if first == 0 {
		return nil, nil, b
	}
	last := bytes.LastIndexByte(b, '\n') + 1
	return b[:first], b[first:last], b[last:]
}

// takeChunk reads the parts of a chunk. found is what is in body, if that has
// been sifted already.
func (p *Parser) takeChunk(head, body, tail []byte, found *findings) {
	switch {
	case len(head) == 0:
	case p.partial.size == 0 && found == nil:
		body = head[:len(head)+len(body)] // they are adjacent
	default:
		p.extendPartial(head)
		p.finishPartial(body)
	}
	if len(body) > 0 {
		if found == nil {
			found = p.sifter.sift(body)
		}
		p.consume(body, found, nil)
	}
	p.extendPartial(tail)
}

func (p *Parser) extendPartial(b []byte) {
	l := &p.partial
	l.size += int64(len(b))
	if l.refused {
		return
	}
	if len(l.text) == 0 && !l.streamed {
		b = bytes.TrimLeft(b, "\x00") // the hole that copy-and-truncate can leave
	}
	if l.text = append(l.text, b...); len(l.text) <= envelope.MaxLine && !l.streamed {
		return
	}
	p.rejoin.Flush()
	at := emitter.Place{File: p.file, Line: p.line + 1, Start: p.offset, End: p.offset + l.size}
	if !p.unwrap.Stream(string(l.text), at, p.writer) {
		if !l.streamed {
			p.stream.Warn(at, lineTooLong)
		}
		l.refused = true
	}
	l.text, l.streamed = nil, true
}

// finishPartial reads the line that has just got its newline. next is the text after it.
func (p *Parser) finishPartial(next []byte) {
	l := p.partial
	p.partial = partialLine{}
	if l.streamed {
		p.unwrap.EndStream()
		p.skipped.reset()
		p.line++
		p.offset += l.size
		return
	}
	if hole := l.size - int64(len(l.text)); hole > 0 {
		p.skipped.reset()
		p.offset += hole
	}
	if len(l.text) > 0 {
		p.consume(l.text, p.sifter.sift(l.text), next)
	}
	if cap(l.text) <= 4<<10 {
		p.partial.text = l.text[:0]
	}
}

// endPartial reads a last line that has no newline.
func (p *Parser) endPartial() {
	if p.partial.size == 0 {
		return
	}
	text := bytes.TrimSpace(p.partial.text)
	// Text that was pasted or exported often ends so, and then ends a record.
	cut := len(text) > 0 && text[len(text)-1] != '}' && text[len(text)-1] != ']' && !p.sifter.whole(string(text))
	p.finishPartial(nil)
	if cut {
		p.stream.Report(emitter.Place{File: p.file, Line: p.line}, "the last line has no newline, so the log may have been cut here", true)
	}
}
