package envelope

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// headerLines is how far into a file a table's header is looked for. Exports
// and spreadsheets put a title or a query above it.
const headerLines = 32

// A table reads CSV once a header has named a column of messages, or the
// fields of an audit event. Without a header the lines are still found, as quoted text behind an unknown prefix.
type table struct {
	columns []jsonscan.Member // with no values
	isAudit bool              // a row is an audit event
	comma   rune
	depth   int
	buffer  *bufio.Reader

	row   []line // a row with a newline in a cell, so far
	bytes int
}

// noteHeader reports whether text is the header of a table, given a test of the names of its columns.
func (t *table) noteHeader(l *line, text string, wanted func([]jsonscan.Member) bool) bool {
	if l.place.Line > headerLines || len(text) > 64<<10 || t.columns != nil {
		return false
	}
	for _, t.comma = range ",;\t" {
		var columns []jsonscan.Member
		for _, cell := range t.split(text) {
			// Cloud Logging spreads a parsed line over columns such as jsonPayload.msg.
			columns = append(columns, jsonscan.Member{Key: strings.TrimPrefix(strings.TrimSpace(cell), "jsonPayload.")})
		}
		if len(columns) > 1 && wanted(columns) {
			t.columns, t.depth, t.isAudit = columns, l.depth, namesEvent(columns) && !namesMessage(columns)
			return true
		}
	}
	return false
}

func namesMessage(columns []jsonscan.Member) bool {
	return slices.ContainsFunc(columns, func(c jsonscan.Member) bool {
		return roleOf(c.Key) == roleMessage && !strings.Contains(strings.ToLower(c.Key), "response")
	})
}

func namesEvent(columns []jsonscan.Member) bool {
	prefix, ok := auditPrefix(columns)
	if !ok {
		return false
	}
	// Prose can end in one such name, and JSON has a value after each.
	known := 0
	for _, c := range columns {
		if _, isKey := auditKeys[strings.TrimPrefix(string(fold(nil, c.Key)), prefix)]; isKey && !strings.Contains(c.Key, `":`) {
			known++
		}
	}
	return known >= 3
}

// peelAuditHeader reads the header of a table of audit events. It holds a marker,
// so a later layer would take it for a prefix and quoted text.
func peelAuditHeader(u *Unwrapper, l *line) bool {
	return !u.stateless && u.table.noteHeader(l, l.text, namesEvent)
}

func (t *table) split(row string) []string {
	if t.buffer == nil {
		t.buffer = bufio.NewReader(nil)
	}
	t.buffer.Reset(strings.NewReader(row))
	r := csv.NewReader(t.buffer)
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = t.comma, true, t.comma != '\t'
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
	if len(cells) != len(t.columns) && t.isAudit && len(cells) > 1 && !beginsJSON(row) {
		u.warnOfRow(&l, len(cells), len(t.columns))
		return
	}
	if len(cells) != len(t.columns) {
		// Not a row after all, or a damaged one: read its lines as plain text.
		l.depth++
		u.peel(&l, row)
		return
	}
	members := make([]jsonscan.Member, 0, len(cells))
	for i, cell := range cells {
		if cell != "" {
			members = append(members, jsonscan.Member{Key: t.columns[i].Key, Value: jsonscan.Plain(cell)})
		}
	}
	if !t.isAudit || cells[0] != t.columns[0].Key || cells[1] != t.columns[1].Key { // joined files repeat the header
		u.walkMembers(&l, members, true)
	}
}

func (u *Unwrapper) warnOfRow(l *line, values, columns int) {
	u.warn(l.place, fmt.Sprintf("an audit event was skipped: its row has %d values, but the table has %d columns", values, columns))
}
