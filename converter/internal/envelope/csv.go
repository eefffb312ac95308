package envelope

import (
	"bufio"
	"encoding/csv"
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// headerLines is how far into a file a table's header is looked for. Exports
// and spreadsheets put a title or a query above it.
const headerLines = 32

// A table reads CSV once a header has named a column of messages. Without a
// header the lines are still found, as quoted text behind an unknown prefix.
type table struct {
	columns []string
	comma   rune
	depth   int
	buffer  *bufio.Reader

	row   []line // a row with a newline in a cell, so far
	bytes int
}

// noteHeader reports whether text is the header of a table of log lines.
func (t *table) noteHeader(l *line, text string) bool {
	if l.place.Line > headerLines || len(text) > 16<<10 || t.columns != nil {
		return false
	}
	for _, t.comma = range ",;\t" {
		cells := t.split(text)
		for _, cell := range cells {
			if len(cells) > 1 && (roleOf(strings.TrimSpace(cell)) == roleMessage || cell == "AuditId") {
				t.columns, t.depth = cells, l.depth
				for i := range cells {
					cells[i] = strings.TrimSpace(cells[i])
				}
				return true
			}
		}
	}
	return false
}

func (t *table) split(row string) []string {
	if t.buffer == nil {
		t.buffer = bufio.NewReader(nil)
	}
	t.buffer.Reset(strings.NewReader(row))
	r := csv.NewReader(t.buffer)
	r.Comma, r.LazyQuotes = t.comma, true
	cells, _ := r.Read() // with lazy quotes only an empty row fails
	return cells
}

// peelCSV reads a row of the table.
func peelCSV(u *Unwrapper, l *line) bool {
	t := &u.table
	if t.columns == nil || l.depth != t.depth {
		return false
	}
	current := *l // reading a row reuses the memory of l
	if t.row != nil && (t.bytes > MaxLine || !t.staysQuoted(current.text)) {
		t.finishRow(u)
	}
	const lineCost = 256
	wasOpen := t.row != nil
	t.row, t.bytes = append(t.row, current), t.bytes+len(current.text)+lineCost
	if hasOddQuotes(current.text) == wasOpen {
		rows := t.row
		t.row, t.bytes = nil, 0
		t.readRow(u, rows)
	}
	return true
}

func hasOddQuotes(text string) bool { return strings.Count(text, `"`)%2 == 1 }

// staysQuoted reports whether text can go on with a quoted cell: its first
// quote that is not doubled, if it has one, is at the end of a cell.
func (t *table) staysQuoted(text string) bool {
	for {
		_, rest, found := strings.Cut(text, `"`)
		if !found || rest == "" || rune(rest[0]) == t.comma {
			return true
		}
		if rest[0] != '"' {
			return false
		}
		text = rest[1:]
	}
}

// finishRow gives up on a row whose quote is never closed. The whole rows that
// it has swallowed are read on their own.
func (t *table) finishRow(u *Unwrapper) {
	if t.row == nil {
		return
	}
	lines := t.row
	t.row, t.bytes = nil, 0
	u.Warn(lines[0].place, "a CSV row is cut short: a quote is never closed")
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && len(t.split(lines[n].text)) != len(t.columns) {
			n++
		}
		t.readRow(u, lines[:n])
		lines = lines[n:]
	}
}

func (t *table) readRow(u *Unwrapper, lines []line) {
	l, row := lines[0], lines[0].text
	if len(lines) > 1 {
		texts := make([]string, len(lines))
		for i := range lines {
			texts[i] = lines[i].text
		}
		row, l.place.End = strings.Join(texts, "\n"), lines[len(lines)-1].place.End
	}
	cells := t.split(row)
	if len(cells) != len(t.columns) {
		// Not a row after all, or a damaged one: read its lines as plain text.
		l.depth++
		u.peel(&l, row)
		return
	}
	members := make([]jsonscan.Member, 0, len(cells))
	for i, cell := range cells {
		if cell != "" {
			// Cloud Logging spreads a parsed line over columns such as jsonPayload.msg.
			members = append(members, jsonscan.Member{Key: strings.TrimPrefix(t.columns[i], "jsonPayload."), Value: jsonscan.Plain(cell)})
		}
	}
	u.walkMembers(&l, members, true)
}
