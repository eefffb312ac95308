package converter

import (
	"bytes"
	"slices"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format"
)

// Most lines hold no marker and are never looked at. Every line is read only
// at the head of a file, where a table's header or a document's first bracket
// is; around a line that cannot be read alone; and while a record is open.
const (
	headBytes    = 16 << 10
	contextBytes = 8 << 10
	// sampleBytes is how much text is examined for a terminal's width.
	sampleBytes = 32 << 10
	maxTried    = 32
)

// skippedLines are the last lines that were passed over, in case the next run
// of lines begins with one that needs them.
type skippedLines struct{ text []byte }

func (s *skippedLines) reset() { s.text = s.text[:0] }

func (s *skippedLines) add(text []byte) {
	if len(text) >= contextBytes {
		s.text = append(s.text[:0], lastLines(text)...)
	} else if s.text = append(s.text, text...); len(s.text) > 2*contextBytes {
		s.text = append(s.text[:0], lastLines(s.text)...)
	}
}

// lastLines returns the whole lines in the last contextBytes of text.
func lastLines(text []byte) []byte {
	if len(text) <= contextBytes {
		return text
	}
	return text[lineEnd(text, len(text)-contextBytes-1):]
}

// busy reports whether the next line is needed whatever it holds.
func (p *Parser) busy() bool {
	return p.rejoin.Width > 0 || p.stream.SeeksZone() || p.unwrap.Busy()
}

// consume reads a run of lines in order, given what was found in it. next is
// any text known to follow.
func (p *Parser) consume(text []byte, found *findings, next []byte) {
	if p.extent != nil {
		p.extent.noteLines(text)
		p.extent.recent.current, p.extent.recent.offset = text, p.offset
		defer p.extent.recent.keepEnd()
	}
	base, baseLine := p.offset, p.line
	p.lastTime.unseen, p.lastTime.offset = text, base
	done := p.readEach(text, next)
	thoroughEnd := done
	for i := range found.hits {
		h := &found.hits[i]
		start, end := int(h.at.Start), int(h.at.End)
		if start < thoroughEnd {
			continue
		}
		if h.record == nil && h.repeats == nil {
			context := lastLines(text[done:start])
			if done == 0 && len(context) == start && len(p.skipped.text) > 0 {
				p.readSkipped(text)
			}
			done = start - len(context)
			p.offset, p.line = base+int64(done), baseLine+h.at.Line-1-bytes.Count(context, newline)
			p.thorough = base + int64(end)
			done += p.readEach(text[done:], next)
			thoroughEnd = done
			continue
		}
		h.at.Place = format.Place{File: p.file, Line: baseLine + h.at.Line, Start: base + h.at.Start, End: base + h.at.End}
		switch {
		case h.record != nil:
			p.deliver(h.record, &h.at)
		case h.repeats.Repeat(h.later, h.at.Place):
			p.count(h.at.Place)
		default:
			p.readLine(string(text[start:end]), h.at.Place, 0)
		}
		done, p.offset, p.line = end, h.at.End, h.at.Line
		if lastOfLine := i+1 == len(found.hits) || int(found.hits[i+1].at.Start) != start; lastOfLine && p.stream.SeeksZone() {
			done += p.readEach(text[done:], next)
			thoroughEnd = done
		}
	}
	if found.screened != nil {
		p.deliver(found.screened, &format.Context{Place: format.Place{File: p.file, Line: baseLine, Start: base}, Writer: p.writer})
	}
	if done > 0 {
		p.skipped.reset()
	}
	p.skipped.add(text[done:])
	p.offset, p.line = base+int64(len(text)), baseLine+found.lines
	p.lastTime.before(p.offset) // while the text is at hand
}

// readSkipped goes back over the lines that were passed over just before text.
func (p *Parser) readSkipped(text []byte) {
	skipped := p.skipped.text
	p.thorough = p.offset
	p.offset, p.line = p.offset-int64(len(skipped)), p.line-bytes.Count(skipped, newline)
	p.readEach(skipped, text)
}

// readEach reads the lines of text one by one for as long as each is needed,
// and returns how many bytes that was.
func (p *Parser) readEach(text, next []byte) int {
	done := 0
	for done < len(text) && (p.offset < p.thorough || p.busy()) {
		if p.offset >= p.sampled && p.rejoin.Width == 0 && !p.unwrap.InLargeDocument() {
			sample := text[done:min(len(text), done+sampleBytes)]
			p.sampled = p.offset + int64(min(len(sample), sampleBytes/2))
			if len(sample) < sampleBytes {
				sample = slices.Concat(sample, next[:min(len(next), sampleBytes)])
			}
			p.rejoin.Width = p.wrapWidth(sample)
		}
		end := lineEnd(text, done)
		line, at := string(bytes.TrimSuffix(text[done:end], newline)), p.nextPlace(end-done)
		if at.Line == 1 && isFullOfNULs(line) {
			p.stream.Warn(at, "the text is full of NUL bytes, so it is likely UTF-16 without a byte order mark; convert it to UTF-8, as with iconv")
		}
		if p.rejoin.Width > 0 {
			p.rejoin.Add(line, at)
		} else {
			p.readLine(line, at, 0)
		}
		done = end
	}
	return done
}

// wrapWidth returns the column at which a terminal broke the lines of sample,
// or 0. A width is believed if mending at it makes more records whole.
func (p *Parser) wrapWidth(sample []byte) int {
	if markers.IndexBytes(sample) < 0 {
		return 0
	}
	width := envelope.WrapWidth(sample)
	if width == 0 || width == p.refuted || !p.failsToParse(sample) {
		return 0
	}
	gain := 0
	trial := envelope.Rejoiner{Width: width, Whole: p.searcher.whole, Line: func(text string, _ format.Place) {
		if p.searcher.whole(text) {
			gain++
		}
	}}
	for line := range bytes.Lines(sample) {
		text := string(bytes.TrimSuffix(line, newline))
		if p.searcher.whole(text) {
			gain--
		}
		trial.Add(text, format.Place{})
	}
	trial.Flush()
	if gain <= 0 {
		p.refuted = width
		return 0
	}
	return width
}

// failsToParse reports whether a line of sample has a marker, and yet cannot be read alone. Only
// the first lines that have one are tried: a terminal breaks nearly every line of a log.
func (p *Parser) failsToParse(sample []byte) bool {
	tried := 0
	for line := range bytes.Lines(sample) {
		if markers.IndexBytes(line) < 0 {
			continue
		}
		if alone, _ := p.searcher.try(string(line)); !alone {
			return true
		}
		if tried++; tried == maxTried {
			break
		}
	}
	return false
}
