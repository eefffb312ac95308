package envelope

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// The widths that a terminal can have.
const (
	minWidth = 40
	maxWidth = 1000
	// After this many lines that were not broken, the paste is over.
	maxUnbroken = 1000
	// longestWord is the most columns that wrapping at a word is taken to leave empty.
	longestWord = 60
)

// A Rejoiner mends the lines that a terminal broke at a fixed column.
type Rejoiner struct {
	Width int
	// Line takes each mended line.
	Line func(text string, at format.Place)
	// Whole reports whether text is a record that needs nothing more.
	Whole func(text string) bool

	held  []byte
	at    format.Place
	short int  // columns that the last piece lacked
	trims bool // an earlier piece was short, so the spaces at the ends of rows have been dropped
	// unbroken counts the lines since one was mended.
	unbroken int
}

// WrapWidth returns the width at which the lines of text may have been broken:
// that of the longest, but for a few that were pasted in with them. It is 0 if
// no line of that width is continued in the next.
func WrapWidth(text []byte) int {
	var all, broken [maxWidth + 2]int // by width; the last counts any longer
	lines := 0
	var previous []byte
	for l := range bytes.Lines(text) {
		l = bytes.TrimPrefix(bytes.TrimRight(l, "\r\n"), []byte(byteOrderMark))
		if last, _ := utf8.DecodeLastRune(bytes.TrimSpace(l)); strings.ContainsRune(frameSides, last) {
			if text, padding, framed := unframe(string(l)); framed && len(text) >= minWidth {
				return utf8.RuneCountInString(text) + padding
			}
		}
		width := min(utf8.RuneCount(previous), maxWidth+1)
		all[width]++
		if len(l) > 0 && !BeginsLine(previous, string(l[:min(len(l), 32)])) {
			broken[width]++
		}
		previous = l
		lines++
	}
	best, most, longer := 0, 0, all[maxWidth+1]
	for width := maxWidth; width >= minWidth && longer <= lines/10; width-- {
		if broken[width] > 2*most {
			best, most = width, broken[width]
		}
		longer += all[width]
	}
	return best
}

const frameSides = "│┃║|"

// unframe takes a row out of the frame that a terminal UI such as k9s draws, and
// returns how many spaces filled it up.
func unframe(row string) (text string, padding int, framed bool) {
	for side := range strings.SplitSeq(frameSides, "") {
		inside, left := strings.CutPrefix(strings.TrimSpace(row), side)
		inside, right := strings.CutSuffix(inside, side)
		if !left || !right {
			continue
		}
		if inner, margin := strings.CutPrefix(inside, " "); margin && strings.HasSuffix(inner, " ") {
			inside = inner[:len(inner)-1]
		}
		text = strings.TrimRight(inside, " ")
		return text, len(inside) - len(text), true
	}
	return row, 0, false
}

// Add takes the next physical line.
func (r *Rejoiner) Add(text string, at format.Place) {
	text = strings.TrimPrefix(strings.TrimRight(text, "\r"), byteOrderMark)
	text, padding, framed := unframe(text)
	if r.held != nil {
		if r.continuedBy(text) {
			// Copying from a terminal drops the spaces at the end of a row.
			r.held = append(r.held, "  "[:r.short]...)
			r.at.End, r.unbroken, r.trims = at.End, 0, r.trims || r.short > 0
		} else {
			r.Flush()
		}
	}
	if r.held == nil {
		r.at = at
	}
	r.held = append(r.held, text...)
	// Terminals count characters, and fold counts bytes.
	r.short = r.Width - utf8.RuneCountInString(text)
	if len(text) == r.Width && !r.trims {
		r.short = 0
	}
	if framed && padding <= longestWord {
		r.short = min(padding, 1) // inside a frame, some programs wrap at words
	}
	if r.short < 0 || r.short > 2 || len(r.held) > MaxLine {
		r.Flush()
		r.unbroken++
		if r.unbroken > maxUnbroken {
			r.Width, r.unbroken = 0, 0
		}
	}
}

func (r *Rejoiner) continuedBy(next string) bool {
	if next == "" || BeginsLine(r.held, next) {
		return false
	}
	return r.short == 0 || len(r.held) > 64<<10 || !r.Whole(string(r.held))
}

// Flush passes on the line that is held.
func (r *Rejoiner) Flush() {
	if held := r.held; held != nil {
		r.held = nil
		r.Line(string(held), r.at)
	}
}

// Pending returns the offset of the line that is held, or else otherwise.
func (r *Rejoiner) Pending(otherwise int64) int64 {
	if r.held != nil {
		return min(otherwise, r.at.Start)
	}
	return otherwise
}

// BeginsLine reports whether next is a line of its own and not the rest of held.
func BeginsLine(held []byte, next string) bool {
	return beginsRecord(held, next) || sameShape(string(held[:min(len(held), shapeBytes)]), next)
}

// beginsRecord reports whether next is plainly the start of a line and not the
// rest of held, which would then end in a prefix or an opening quote.
func beginsRecord(held []byte, next string) bool {
	if n := len(held); n > 0 && (held[n-1] == ' ' || held[n-1] == '"' || held[n-1] == '\t' || bytes.HasSuffix(held, []byte(`\n`))) {
		return false
	}
	if _, _, ok := clock.Parse(next); ok || bytes.HasSuffix(held, []byte("=<")) { // klog's value of several lines
		return true
	}
	isKlog := len(next) > 14 && strings.IndexByte("IWEF", next[0]) >= 0 && clock.Digits(next[1:]) == 4 && next[5] == ' ' && next[8] == ':'
	return isKlog || strings.HasPrefix(next, "Trace[") || strings.HasPrefix(next, `{"level"`) || strings.HasPrefix(next, `{"ts"`)
}

const shapeBytes = 16

// sameShape reports whether two lines begin alike but for their digits, as
// lines with one kind of prefix do.
func sameShape(a, b string) bool {
	if len(a) < shapeBytes || len(b) < shapeBytes {
		return false
	}
	for i := range shapeBytes {
		if a[i] != b[i] && (!clock.IsDigit(a[i]) || !clock.IsDigit(b[i])) {
			return false
		}
	}
	return true
}
