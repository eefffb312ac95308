package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/text"
)

// clientsPerHabit is how many the text names.
const clientsPerHabit = 5

// Text returns the table and the habits for a terminal. order is that of the rows.
func (r *Result) Text(s text.Screen, order Order, habits []*Habit) string {
	if r.Total.Count == 0 {
		return "No requests.\n"
	}
	summary := fmt.Sprintf("%s, %s UTC, %s", text.Count(r.Total.Count, "request"), text.Period(r.Start, r.End), rate(r.Total.PerSecond, 0))
	if r.Total.Timed > 0 {
		summary += fmt.Sprintf(", p50 %s, p99 %s", text.Duration(r.Total.P50), text.Duration(r.Total.P99))
	}
	var b strings.Builder
	b.WriteString(s.Paragraph("", text.Bold, summary) + "\n" + r.table(s, order))
	if r.More > 0 {
		b.WriteString(s.Paragraph("", text.Dim, text.Count(r.More, "more row")+"; -n 0 shows all."))
	}
	for i := range habits {
		if !slices.ContainsFunc(habits[:i], func(earlier *Habit) bool { return earlier.ID == habits[i].ID }) {
			b.WriteString(habitText(s, habits[i:]))
		}
	}
	return b.String()
}

// table leaves out the columns that say nothing, and then those that do not fit.
func (r *Result) table(s text.Screen, order Order) string {
	columns := slices.DeleteFunc(slices.Clone(Columns), func(c *Column) bool { return c.value(&r.Total) == 0 })
	for spare := 1; ; spare++ {
		cells := r.cells(columns)
		widths, excess := s.Measure(cells)
		if excess > 0 && spare <= len(Columns) {
			columns = slices.DeleteFunc(columns, func(c *Column) bool { return c.spare == spare && c != order.column })
			continue
		}
		left := []int{len(widths) - 1}
		for i := range r.Keys {
			left = append(left, i)
		}
		r.narrowKeys(cells, widths[:len(r.Keys)], excess)
		return s.Table(cells, 0, left...)
	}
}

// narrowKeys takes that many cells from the widest keys. It cuts their middle, since names often differ only at one end.
func (r *Result) narrowKeys(cells [][]string, widths []int, excess int) {
	const narrowest = 16
	for ; excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for _, row := range cells {
		for i, width := range widths {
			if text.Width(row[i]) > width {
				head, tail := text.Clip(row[i], width/3), []rune(row[i])
				for tail = tail[max(0, len(tail)-width):]; text.Width(head)+text.Width(string(tail)) > width; {
					tail = tail[1:]
				}
				row[i] = head + string(tail)
			}
		}
	}
}

func (r *Result) cells(columns []*Column) [][]string {
	var heading []string
	for _, k := range r.Keys {
		heading = append(heading, k.Name)
	}
	for _, c := range columns {
		heading = append(heading, c.heading)
	}
	cells := [][]string{append(heading, "by "+r.Column.String())}
	for _, row := range r.Rows {
		var line []string
		for i, k := range r.Keys {
			line = append(line, k.shown(row.Values[i]))
		}
		for _, c := range columns {
			if c.timed && row.Timed == 0 {
				line = append(line, "-")
			} else {
				line = append(line, c.text(c.value(&row), c.value(&r.Total)))
			}
		}
		cells = append(cells, append(line, text.Chart(row.Chart, ' ')))
	}
	return cells
}

// shown returns a key's value for a terminal.
func (k *Key) shown(value string) string {
	switch {
	case k == Day:
		return value[:len(time.DateOnly)]
	case k.text == nil:
		return strings.Replace(value[:len("2026-03-04T10:00")], "T", " ", 1)
	case value == "", k == Status && value == "0":
		return "-"
	}
	return text.Safe(value)
}

// habitText writes the first habit, with the clients that share it.
func habitText(s text.Screen, habits []*Habit) string {
	first := habits[0]
	same := slices.DeleteFunc(slices.Clone(habits), func(h *Habit) bool { return h.ID != first.ID })
	var b strings.Builder
	b.WriteString("\n" + s.Paint(text.Yellow, first.ID) + "\n")
	shown := same[:min(len(same), clientsPerHabit)]
	for i, h := range shown {
		b.WriteString(s.Paragraph("  - ", text.Plain, h.Sentence()))
		last := i == len(shown)-1
		if last && len(same) > len(shown) {
			b.WriteString(s.Paragraph("  - ", text.Dim, text.Count(len(same)-len(shown), "more client")+"; --json has all."))
		}
		if last || h.FlowSchema != "" || h.Advice != shown[i+1].Advice {
			b.WriteString(s.Paragraph("  ", text.Plain, h.Advice))
		}
		if h.FlowSchema != "" { // not wrapped or indented, so that it can be pasted
			b.WriteString("\n" + h.FlowSchema)
		}
	}
	return b.String()
}

// Sentence says who did what, and how often. It is safe for a terminal.
func (h *Habit) Sentence() string {
	sentence := fmt.Sprintf("%s: %d %s", cmp.Or(h.Client, "a client with no name"), h.Count, h.What)
	if h.Example != "" {
		sentence += ", such as " + h.Example
	}
	if h.User != "" {
		sentence += ", as user " + h.User
	}
	return text.Safe(sentence) + "."
}
