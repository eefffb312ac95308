package top

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/log2span/log2span/internal/text"
)

// WriteJSON writes the table and the habits in the schema of docs/top.md.
func (r *Result) WriteJSON(w io.Writer, habits []*Habit) error {
	doc := struct {
		Requests int64             `json:"requests"`
		Start    time.Time         `json:"start,omitzero"`
		End      time.Time         `json:"end,omitzero"`
		Error    int64             `json:"count_error,omitempty"`
		Rows     []json.RawMessage `json:"rows"`
		Habits   []*Habit          `json:"habits"`
	}{Requests: r.Total.Count, Error: r.Error, Rows: []json.RawMessage{}, Habits: append([]*Habit{}, habits...)}
	if r.Total.Count > 0 {
		doc.Start, doc.End = r.Start, r.End
	}
	names := r.names()
	for _, row := range r.Rows {
		var object []byte
		for i, value := range r.values(&row, "null") {
			if i < len(r.Keys) && r.Keys[i] != Status {
				quoted, _ := json.Marshal(value) // a string cannot fail
				value = string(quoted)
			}
			object = fmt.Appendf(object, ",%q:%s", names[i], value)
		}
		object[0] = '{'
		doc.Rows = append(doc.Rows, append(object, '}'))
	}
	encoded, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	encoded = unsafeInJSON.ReplaceAllFunc(encoded, func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, []rune(string(c))[0]) })
	_, err = w.Write(append(encoded, '\n'))
	return err
}

var (
	// unsafeInJSON matches the characters that a terminal acts on and that encoding/json leaves as they are.
	unsafeInJSON = regexp.MustCompile(`[\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	// formula matches where a spreadsheet could see one begin. In some languages a semicolon parts the cells.
	formula = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@－＝＋＠])`)
)

// WriteCSV writes the table, with the names of JSON as its header.
func (r *Result) WriteCSV(w io.Writer) error {
	lines := [][]string{r.names()}
	for _, row := range r.Rows {
		line := r.values(&row, "")
		for i := range r.Keys {
			line[i] = formula.ReplaceAllString(text.Safe(line[i]), "$1'$2")
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func (r *Result) names() (names []string) {
	for _, k := range r.Keys {
		names = append(names, k.Name)
	}
	for _, c := range Columns {
		names = append(names, c.Name)
	}
	if r.Error > 0 {
		names = append(names, "count_error")
	}
	return names
}

// values returns a row's keys and figures, with none for a figure that it does not have.
func (r *Result) values(row *Row, none string) []string {
	values := append([]string{}, row.Values...)
	for _, c := range Columns {
		if c.timed && row.Timed == 0 {
			values = append(values, none)
		} else {
			values = append(values, strconv.FormatFloat(c.value(row), 'f', -1, 64))
		}
	}
	if r.Error > 0 {
		values = append(values, strconv.FormatInt(row.Error, 10))
	}
	return values
}
