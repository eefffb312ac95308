// Package text prepares text for a terminal: escapes, widths in cells, wrapping,
// tables and colour. Text from a log must go through [Safe] before the rest.
package text

import (
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// The widths that output is laid out for.
const (
	PipeWidth = 100
	minWidth  = 40
	maxWidth  = 200
)

// A Screen is where text goes.
type Screen struct {
	Width int
	Color bool
}

// Detect describes w. Only a terminal gets colour, and then not under NO_COLOR
// or TERM=dumb. Anything else is as wide as COLUMNS says, or PipeWidth.
func Detect(w io.Writer) Screen {
	s := Screen{Width: PipeWidth}
	if n, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && n > 0 {
		s.Width = n
	}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		if n, _, err := term.GetSize(int(f.Fd())); err == nil && n > 0 {
			s.Width = n
		}
		s.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && understandsColor(f)
	}
	s.Width = min(max(s.Width, minWidth), maxWidth)
	return s
}

// A Style is an SGR parameter.
type Style string

// The styles. They are the terminal's own colours, so they suit its theme.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Yellow Style = "33"
	Blue   Style = "34"
	Cyan   Style = "36"
)

// Paint returns text in a style, if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Width returns the number of cells that text takes.
func Width(text string) int { return uniseg.StringWidth(text) }

// split cuts text after as many whole characters as fit in width.
func split(text string, width int) (head, rest string) {
	for rest = text; rest != ""; {
		_, after, cells, _ := uniseg.FirstGraphemeClusterInString(rest, -1)
		width -= cells
		if width < 0 {
			break
		}
		rest = after
	}
	return text[:len(text)-len(rest)], rest
}

// Clip shortens text to width, ending it with an ellipsis if it did not fit.
func Clip(text string, width int) string {
	if Width(text) <= width {
		return text
	}
	head, _ := split(text, width-1)
	return head + "…"
}

// Fit clips or pads text to exactly width.
func Fit(text string, width int) string {
	text = Clip(text, width)
	return text + strings.Repeat(" ", max(0, width-Width(text)))
}

// Right pads text on the left to width.
func Right(text string, width int) string {
	return strings.Repeat(" ", max(0, width-Width(text))) + text
}

// Wrap breaks text into lines of at most width, inside a word only if it is longer than a line.
func Wrap(text string, width int) []string {
	width = max(width, 2) // the widest character
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && Width(line)+1+Width(word) <= width {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		for line = word; Width(line) > width; {
			head, rest := split(line, width)
			if head == "" {
				break
			}
			lines, line = append(lines, head), rest
		}
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

// Paragraph returns text wrapped to the screen, after label on its first line and indented as far on the rest.
func (s Screen) Paragraph(label string, style Style, text string) string {
	var b strings.Builder
	indent := Width(label)
	label = s.Paint(Dim, label)
	for _, line := range Wrap(text, s.Width-indent) {
		b.WriteString(label + s.Paint(style, line) + "\n")
		label = strings.Repeat(" ", indent)
	}
	return b.String()
}
