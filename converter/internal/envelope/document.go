package envelope

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/log2span/log2span/converter/internal/emitter"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// batchBytes is how much of a long document is gathered before the records
// that are whole are read and let go.
const batchBytes = 256 << 10

// maxGap is how many lines of other writers can lie between two of a document.
const maxGap = 64

// A document gathers JSON that goes on past the end of its line: a
// pretty-printed record, or an export of any size.
type document struct {
	first    line
	text     []byte
	frames   []frame
	inString bool
	escaped  bool
	refused  bool
	lines    int // newlines since first that text no longer holds
	kept     int // length of text after the last batch
	lastLine int
}

// A frame is an object or array that is still open.
type frame struct {
	isArray bool
	at      int // of its bracket in text
}

func (d *document) open() bool { return len(d.frames) > 0 }

func (d *document) begin(u *Unwrapper, l *line) {
	if u.needsState() {
		return
	}
	first := *l // finishing another document reuses the memory of l
	d.finish(u)
	*d = document{first: first, lastLine: first.place.Line}
	d.feed(u, first.text)
}

// continues takes l if it can be the next line of the open document. If not,
// the document was cut, and l is left for others.
func (d *document) continues(u *Unwrapper, l *line) bool {
	if !d.open() || l.depth != d.first.depth || l.writer != d.first.writer {
		return false
	}
	text := trimIndent(l.text)
	var fits bool
	switch {
	case text == "":
		fits = true
	case d.inString: // a mail or an editor broke the line at a space
		fits = !beginsRecord(nil, text) && !sameShape(d.first.text, text) && text[0] != '{'
	case d.frames[len(d.frames)-1].isArray:
		fits = strings.IndexByte(`"{[]},`, text[0]) >= 0 || strings.Trim(text, "-+.0123456789, ") == "" || isKeyword(text)
	default:
		fits = strings.IndexByte(`"},:`, text[0]) >= 0 || bytes.HasSuffix(bytes.TrimRight(d.text, " "), []byte(":")) && len(text) < 32
	}
	if !fits {
		current := *l
		d.finish(u)
		*l = current
		return false
	}
	d.first.place.End, d.lastLine = l.place.End, l.place.Line
	if !d.inString {
		d.feed(u, "\n")
	} else if !bytes.HasSuffix(d.text, []byte(" ")) && l.text == text {
		d.feed(u, " ")
	}
	d.feed(u, l.text)
	return true
}

func isKeyword(text string) bool {
	text = strings.TrimRight(text, ", ")
	return text == "true" || text == "false" || text == "null"
}

// feed adds text to the document, and reads the document once it closes.
func (d *document) feed(u *Unwrapper, text string) {
	from := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case d.escaped:
			d.escaped = false
		case d.inString:
			if end := jsonscan.StringEnd(text, i); end >= 0 {
				i, d.inString = end, false
			} else {
				slashes := len(text) - i - len(strings.TrimRight(text[i:], `\`))
				i, d.escaped = len(text), slashes%2 == 1
			}
		case c == '"':
			d.inString = true
		case c == '{' || c == '[':
			if !d.open() {
				from = i
			}
			if len(d.frames) == 2*maxLayers {
				d.refuse(u, fmt.Sprintf("it nests deeper than the limit of %d levels", maxLayers))
				d.frames = d.frames[:1]
			}
			d.frames = append(d.frames, frame{isArray: c == '[', at: len(d.text) + i - from})
		case (c == '}' || c == ']') && d.open():
			if d.frames = d.frames[:len(d.frames)-1]; !d.open() {
				d.keep(u, text[from:i+1])
				d.read(u)
				d.text, d.refused, d.lines, d.kept = d.text[:0], false, 0, 0
			}
		case c == ',' && d.open() && d.frames[len(d.frames)-1].isArray && len(d.text)+i-from > 2*d.kept+batchBytes:
			d.keep(u, text[from:i])
			d.readBatch(u)
			from = i + 1
		}
	}
	if d.open() {
		d.keep(u, text[from:])
	}
}

func (d *document) keep(u *Unwrapper, text string) {
	if len(d.text)+len(text) > MaxLine {
		d.refuse(u, fmt.Sprintf("one record is over the limit of %d MiB", MaxLine>>20))
	}
	if !d.refused {
		d.text = append(d.text, text...)
	}
}

func (d *document) refuse(u *Unwrapper, why string) {
	if !d.refused {
		u.Warn(d.first.place, "the rest of a JSON document was skipped: "+why)
	}
	d.text, d.refused = nil, true
}

func (d *document) read(u *Unwrapper) {
	if d.refused || len(d.text) == 0 {
		return
	}
	v := jsonscan.Value{Raw: string(d.text), Kind: jsonscan.Object}
	if v.Raw[0] == '[' {
		v.Kind = jsonscan.Array
	}
	first := d.first
	first.place.Line += d.lines
	// Strings in the document may begin JSON of their own.
	held := *d
	*d = document{}
	u.walk(&first, v)
	d.finish(u)
	*d = held
}

// readBatch reads the whole records so far. It keeps the open brackets, and
// the members of open objects, which describe the records still to come.
func (d *document) readBatch(u *Unwrapper) {
	if d.refused {
		return
	}
	if u.hungry() || len(u.fragments.open) > 0 || u.fragments.wary > 0 || u.Markers.IndexBytes(d.text) >= 0 {
		d.read(u)
	}
	var kept []byte
	for i, f := range d.frames {
		end := f.at + 1
		if !f.isArray {
			end = d.frames[i+1].at
		}
		d.frames[i].at = len(kept)
		kept = append(kept, d.text[f.at:end]...)
	}
	d.lines += bytes.Count(d.text, []byte("\n")) - bytes.Count(kept, []byte("\n"))
	d.text, d.kept = append(d.text[:0], kept...), len(kept)
}

// finish reads what there is of a document that was cut.
func (d *document) finish(u *Unwrapper) {
	if !d.open() {
		return
	}
	claimed := u.claimed
	d.read(u)
	// Other programs print stray brackets and JSON of their own.
	if u.claimed == claimed && (u.Markers.IndexBytes(d.text) >= 0 || d.lines > 0) {
		u.Warn(d.first.place, "JSON that begins here is cut short; its whole records were read")
	}
	*d = document{}
}

// Stream takes a piece of a line that is too long to hold. It reports whether
// the line is a JSON document, which can be read in pieces, and whether the
// rest of it is wanted.
func (u *Unwrapper) Stream(piece string, at emitter.Place, w *emitter.Writer) (isDocument, wanted bool) {
	d := &u.document
	if !d.open() {
		if piece = strings.TrimLeft(piece, " \t"+byteOrderMark); !u.streaming && (piece == "" || !beginsJSON(piece)) {
			return false, false
		}
		*d = document{first: line{writer: *w, place: at}}
	}
	d.first.place.End, d.lastLine, u.streaming = at.End, at.Line, true
	d.feed(u, piece)
	return true, !d.refused
}

// EndStream ends the line that Stream took.
func (u *Unwrapper) EndStream() {
	if u.streaming = false; u.document.refused {
		u.document = document{}
	}
}
