package envelope

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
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
	syntax
	first    line
	text     []byte
	refused  bool
	broken   bool // a syntax error has been reported
	lines    int  // newlines since first that text no longer holds
	kept     int  // length of text after the last batch
	lastLine int
	// afterRecord is true if the last element of the open array was an object or an array.
	afterRecord bool
}

func (d *document) begin(u *Unwrapper, l *line) {
	if u.needsState() {
		return
	}
	first := *l // finishing another document reuses the memory of l
	d.finish(u)
	*d = document{first: first, lastLine: first.place.Line}
	d.feedAll(u, first.text, first.indent)
}

// continues takes l if it can be the next line of the open document. If not,
// the document was cut, and l is left for others.
func (d *document) continues(u *Unwrapper, l *line) bool {
	if !d.open() || l.depth != d.first.depth || l.writer != d.first.writer {
		return false
	}
	current := *l // reading the document reuses the memory of l
	taken := d.fits(u, l) && d.addLine(u, &current)
	if !taken {
		d.finish(u)
	}
	*l = current
	return taken
}

// fits reports whether the layout of l allows it to go on with the document.
func (d *document) fits(u *Unwrapper, l *line) bool {
	text := l.text[l.indent:]
	switch {
	case text == "":
		return true
	case d.inString: // a mail or an editor broke the line at a space
		return !beginsRecord(nil, text) && !sameShape(d.first.text, text) && text[0] != '{' && !u.Whole(text)
	case text[0] == '{' || text[0] == '[':
		// A record that is not indented is read alone. So it cannot become part
		// of one that was cut, and a list of them is read all the same.
		return l.indent > d.innermost().indent
	}
	return strings.IndexByte(`"]},:`, text[0]) >= 0 || isLoneLiteral(text)
}

func isLoneLiteral(text string) bool {
	text = strings.TrimRight(text, ", ")
	return text == "true" || text == "false" || text == "null" || strings.Trim(text, "-+.eE0123456789, ") == ""
}

// addLine reports whether it took l. A line that breaks the syntax is left to
// be read alone, unless a record in it has been read already.
func (d *document) addLine(u *Unwrapper, l *line) bool {
	before := len(d.text)
	u.afterDocument = maxGap
	if !d.inString {
		d.feed(u, "\n", l.indent)
	} else if !bytes.HasSuffix(d.text, []byte(" ")) && l.indent == 0 {
		d.feed(u, " ", l.indent)
	}
	d.first.place.End, d.lastLine = l.place.End, l.place.Line
	rest, read := d.feed(u, l.text, l.indent)
	if rest != "" && !read {
		d.text = d.text[:min(before, len(d.text))]
		return false
	}
	if rest != "" {
		d.restart(u, rest)
		d.feedAll(u, rest, l.indent)
	}
	return true
}

// feedAll is feed, but after a syntax error it looks for the next record.
func (d *document) feedAll(u *Unwrapper, text string, indent int) {
	for text, _ = d.feed(u, text, indent); text != ""; text, _ = d.feed(u, text, indent) {
		d.restart(u, text)
	}
}

// restart ends the document at a syntax error, which rest begins with.
func (d *document) restart(u *Unwrapper, rest string) {
	next := document{first: d.first, lastLine: d.lastLine, broken: d.broken}
	next.first.place.Line = d.lastLine
	if !d.broken && (u.streaming || u.Markers.In(rest)) {
		next.broken = true
		u.Warn(next.first.place, "JSON is broken in this line; its whole records were read")
	}
	d.read(u)
	*d = next
}

// feed adds text, from a line with that indentation, and returns the rest of it
// from a syntax error on. It reads the document once that closes, and reports
// whether it read any records.
func (d *document) feed(u *Unwrapper, text string, indent int) (rest string, read bool) {
	from := 0
	for i := 0; i < len(text); i++ {
		var t token
		t, i = d.next(text, i)
		afterRecord := d.afterRecord
		if t != otherToken {
			d.afterRecord = t == closing
		}
		switch {
		case t == syntaxError:
			d.keep(u, text[from:i])
			return text[i:], read
		case t == opening:
			if len(d.frames) == 1 {
				from = i
			}
			d.innermost().at, d.innermost().indent = len(d.text)+i-from, indent
			if len(d.frames) > 2*maxLayers {
				d.refuse(u, fmt.Sprintf("it nests deeper than the limit of %d levels", maxLayers))
				d.frames = slices.Delete(d.frames, 1, len(d.frames)-1)
			}
		case t == closing && !d.open():
			d.keep(u, text[from:i+1])
			d.read(u)
			d.text, d.refused, d.lines, d.kept, read = d.text[:0], false, 0, 0, true
		case t == elementComma && len(d.text)+i-from > 2*d.kept+d.batchSize(afterRecord):
			d.keep(u, text[from:i])
			d.readBatch(u)
			from, read = i+1, true
		}
	}
	if d.open() {
		d.keep(u, text[from:])
	}
	return "", read
}

// batchSize returns how much text must be there for a batch to end at the comma at
// hand. A comma within a row, or in a list of plain values, is likely inside a
// record, and serves only if no other comes.
func (d *document) batchSize(afterRecord bool) int {
	if inRow := len(d.frames) > 1 && d.frames[len(d.frames)-2].isArray; inRow || !afterRecord {
		return 4 * batchBytes
	}
	return batchBytes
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
	first.place.Line, first.resumed = first.place.Line+d.lines, d.kept > 0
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
	if u.needsNextLine() || len(u.fragments.open) > 0 || u.fragments.readAll > 0 || u.Markers.IndexBytes(d.text) >= 0 {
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
	if u.claimed == claimed && !d.broken && (u.Markers.IndexBytes(d.text) >= 0 || d.lines > 0) {
		u.Warn(d.first.place, "JSON that begins here is cut short; its whole records were read")
	}
	*d = document{}
}

// InLargeDocument reports whether more than a batch of JSON has been sound so far,
// which shows that no terminal broke its lines.
func (u *Unwrapper) InLargeDocument() bool { return u.document.open() && u.document.kept > 0 }

// Stream takes a piece of a line that is too long to hold. It reports whether
// the line is a JSON document, which can be read in pieces, and whether the
// rest of it is wanted.
func (u *Unwrapper) Stream(piece string, at format.Place, w *format.Writer) (isDocument, wanted bool) {
	d := &u.document
	if !u.streaming && (!d.open() || d.inString || strings.HasPrefix(piece, "{")) {
		d.finish(u)
		piece = strings.TrimLeft(piece, " \t"+byteOrderMark)
		if piece == "" || !beginsJSON(piece) {
			return false, false
		}
		*d = document{first: line{writer: *w, place: at}}
	}
	d.first.place.End, d.lastLine, u.streaming = at.End, at.Line, true
	d.feedAll(u, piece, 0)
	return true, !d.refused
}

// EndStream ends the line that Stream took.
func (u *Unwrapper) EndStream() {
	u.streaming = false
	if u.document.refused {
		u.document = document{}
	}
}
