package envelope

import (
	"bufio"
	"encoding/csv"
	"fmt"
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

	first  line
	row    []byte // a row with a newline in a cell, so far
	quotes int
}

// noteHeader reports whether text is the header of a table of log lines.
func (t *table) noteHeader(l *line, text string) bool {
	if l.place.Line > headerLines || len(text) > 16<<10 || t.columns != nil {
		return false
	}
	for _, t.comma = range ",;\t" {
		cells := t.split(text)
		for _, cell := range cells {
			if len(cells) > 1 && roleOf(strings.TrimSpace(cell)) == roleMessage {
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
	if t.row == nil {
		t.first, t.quotes = *l, 0
	} else {
		t.row = append(t.row, '\n')
	}
	t.row, t.first.place.End = append(t.row, l.text...), l.place.End
	t.quotes += strings.Count(l.text, `"`)
	if len(t.row) > MaxLine {
		u.Warn(t.first.place, fmt.Sprintf("a CSV row was skipped: it is over the limit of %d MiB", MaxLine>>20))
		t.row = nil
	}
	if t.quotes%2 == 0 {
		t.finishRow(u)
	}
	return true
}

func (t *table) finishRow(u *Unwrapper) {
	if t.row == nil {
		return
	}
	row, l := string(t.row), t.first
	t.row = nil
	if t.quotes%2 != 0 {
		u.Warn(l.place, "a CSV row is cut short: a quote is never closed")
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
