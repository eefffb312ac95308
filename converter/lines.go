package converter

import (
	"bytes"
	"fmt"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format"
)

var lineTooLong = fmt.Sprintf("a line was skipped: it is over the limit of %d MiB", envelope.MaxLine>>20)

// A partialLine is the bytes since the last newline.
type partialLine struct {
	text []byte
	size int64 // in the stream, with what text does not hold
	// A line over the limit is streamed if it is a JSON document, and else refused.
	streamed, refused bool
	// shortened is true if text lacks some of an audit event's bodies.
	shortened bool
	// left is where the line began, if that was in the file before this one.
	left *format.Place
}

// take cuts UTF-8 text into runs of whole lines.
func (p *Parser) take(b []byte) {
	if p.partial.left != nil && len(b) > 0 {
		p.resolveCarried(b)
	}
	for len(b) > 0 {
		piece := b[:min(len(b), chunkBytes)]
		b = b[len(piece):]
		head, body, tail := cutChunk(piece)
		p.takeChunk(head, body, tail, nil)
	}
}

// resolveCarried decides about half a line that a file ended in, now that the
// next file has begun: a rotation either cut it in two, or lost its rest.
func (p *Parser) resolveCarried(next []byte) {
	if envelope.BeginsLine(p.partial.text, string(next[:min(len(next), 64)])) {
		p.endPartial()
	}
	p.partial.left = nil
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
// been searched already.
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
			found = p.searcher.search(body)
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
	whole := len(l.text) + len(b)
	l.text = append(l.text, b...)
	if !l.streamed {
		l.text = envelope.Shorten(l.text)
		l.shortened = l.shortened || len(l.text) < whole
	}
	if len(l.text) <= envelope.MaxLine && !l.streamed {
		return
	}
	p.rejoin.Flush()
	at := format.Place{File: p.file, Line: p.line + 1, Start: p.offset, End: p.offset + l.size}
	isDocument, wanted := true, false
	p.withEnvelopes(at, func() { isDocument, wanted = p.unwrap.Stream(string(l.text), at, p.writer) })
	if !isDocument {
		p.stream.Warn(at, lineTooLong)
	}
	l.text, l.streamed, l.refused = nil, true, !wanted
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
	if l.shortened {
		p.skipped.reset()
		p.readLine(string(l.text), p.nextPlace(int(l.size)), 0)
		return
	}
	if hole := l.size - int64(len(l.text)); hole > 0 {
		p.skipped.reset()
		p.offset += hole
	}
	if len(l.text) > 0 {
		p.consume(l.text, p.searcher.search(l.text), next)
	}
	if cap(l.text) <= 4<<10 {
		p.partial.text = l.text[:0]
	}
}

func endsJSON(line []byte) bool {
	line = bytes.TrimRight(line, "] ")
	return len(line) == 0 || line[len(line)-1] == '}'
}

// endPartial reads a last line that has no newline.
func (p *Parser) endPartial() {
	if p.partial.size == 0 {
		return
	}
	if left := p.partial.left; left != nil {
		defer func(file string, line int) { p.file, p.line = file, line }(p.file, p.line)
		p.file, p.line = left.File, left.Line
	}
	text := bytes.TrimSpace(p.partial.text)
	// Text that was pasted or exported often ends so, and then ends a record.
	cut := len(text) > 0 && !endsJSON(text) && !p.searcher.whole(string(text))
	warnings := p.warnings
	p.finishPartial(nil)
	p.withEnvelopes(p.place(), p.unwrap.EndLine)
	if cut && p.warnings == warnings {
		p.stream.Report(p.place(), "the last line has no newline, so the log may have been cut here", true)
	}
}
