package text

import (
	"slices"
	"strings"
)

const columnGap = "  "

// Measure returns the width of each column of a table, and by how much the table is wider than the screen.
func (s Screen) Measure(rows [][]string) (widths []int, excess int) {
	widths = make([]int, len(rows[0]))
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], Width(row[i]))
		}
		excess += widths[i] + len(columnGap)
	}
	return widths, excess - len(columnGap) - s.Width
}

// Table returns rows in columns, the first row being the heading. The column
// numbered text is set to the left and clipped to make the table fit; the others
// are set to the right, unless they are listed in left.
func (s Screen) Table(rows [][]string, text int, left ...int) string {
	const narrowest = 8
	widths, excess := s.Measure(rows)
	widths[text] = min(widths[text], max(widths[text]-excess, narrowest))

	var b strings.Builder
	style := Bold
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Right(cell, widths[i])
			if i == text || slices.Contains(left, i) {
				cells[i] = Fit(cell, widths[i])
			}
		}
		b.WriteString(s.Paint(style, Clip(strings.TrimRight(strings.Join(cells, columnGap), " "), s.Width)) + "\n")
		style = Plain
	}
	return b.String()
}
