package text

import "strings"

// Table returns rows in columns, the first row being the heading. The column
// numbered text is set to the left and clipped to make the table fit; the others
// are set to the right, unless they are listed in left.
func (s Screen) Table(rows [][]string, text int, left ...int) string {
	const gap = "  "
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell))
		}
	}
	room := s.Width - len(gap)*(len(widths)-1) + widths[text]
	for _, w := range widths {
		room -= w
	}
	widths[text] = min(widths[text], max(room, 8))
	toLeft := map[int]bool{text: true}
	for _, i := range left {
		toLeft[i] = true
	}

	var b strings.Builder
	style := Bold
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Right(cell, widths[i])
			if toLeft[i] {
				cells[i] = Fit(cell, widths[i])
			}
		}
		b.WriteString(s.Paint(style, Clip(strings.TrimRight(strings.Join(cells, gap), " "), s.Width)) + "\n")
		style = Plain
	}
	return b.String()
}
