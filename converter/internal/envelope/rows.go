package envelope

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// peelRows reads a table in JSON, with the names of the columns once and then
// lists of values, as the query APIs of Log Analytics, Elasticsearch and Splunk reply.
func (u *Unwrapper) peelRows(outer *line, members []jsonscan.Member) bool {
	var names, rows string
	namesComeLast := false
	for i := range min(len(members), maxKeys) {
		if m := &members[i]; m.Kind == jsonscan.Array {
			switch strings.ToLower(m.Key) {
			case "columns", "fields":
				names, namesComeLast = m.Raw, rows != ""
			case "rows", "values", "data":
				rows = m.Raw
			}
		}
	}
	if names == "" || rows == "" {
		return false
	}
	columns := readColumns(names)
	if _, isAudit := auditPrefix(columns); !isAudit {
		return false // a log line is found in its row without a name
	}
	l := u.inner(outer)
	if l == nil {
		return true
	}
	if namesComeLast && l.resumed {
		u.warn(l.place, `the rows above were skipped: in a large table "columns" must come before "rows"; sort the keys, as with jq -S`)
	}
	before, _, _ := strings.Cut(l.text, rows[:min(len(rows), 64)])
	l.place.Line += strings.Count(before, "\n")
	from := 0
	for row := range jsonscan.Elements(rows) {
		if row.Kind != jsonscan.Array {
			continue
		}
		at := from + 1 + strings.IndexByte(rows[from+1:], '[')
		l.place.Line += strings.Count(rows[from:at], "\n")
		u.peelRow(l, columns, row.Raw)
		l.place.Line += strings.Count(row.Raw[:len(row.Raw)-1], "\n")
		from = at + len(row.Raw) - 1
	}
	return true
}

// readColumns returns members with no values, from a list of names or of objects that have one.
func readColumns(list string) (columns []jsonscan.Member) {
	for v := range jsonscan.Elements(list) {
		name := v.Raw
		if v.Kind == jsonscan.Object {
			members, _, _ := jsonscan.Members(v.Raw, nil)
			name = raw(members, "name") + raw(members, "ColumnName")
		}
		columns = append(columns, jsonscan.Member{Key: name})
	}
	return columns
}

func (u *Unwrapper) peelRow(l *line, columns []jsonscan.Member, row string) {
	n := 0
	for v := range jsonscan.Elements(row) {
		if n < len(columns) {
			columns[n].Value = v
		}
		n++
	}
	if n != len(columns) {
		u.warnOfRow(l, n, len(columns))
		return
	}
	u.peelExportedEvent(l, columns)
}
