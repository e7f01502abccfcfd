package output

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// Table lays out printed columns, with no borders or colour, so that a pipe gets what a terminal does.
type Table struct {
	Gap int
	// Widths are the columns' least widths, as in a Printf verb: a negative one aligns left.
	// A column grows to its widest cell, so nothing is cut.
	Widths []int
}

// Columns returns a table with so many spaces between columns of these widths.
func Columns(gap int, widths ...int) Table { return Table{gap, widths} }

// Left and Right are the widths of columns that are just as wide as their cells.
const Left, Right = -1, 1

// Render returns whole lines. Only a cell of the last row may have several.
// It joins whole columns, since lipgloss/table takes 10 µs to style each cell.
func (t Table) Render(rows ...[]string) string {
	var blocks []string
	for i, least := range t.Widths {
		cells, align := []string{strings.Repeat(" ", max(least, -least))}, lipgloss.Left // a blank first line holds the least width
		if least > 0 {
			align = lipgloss.Right
		}
		for _, row := range rows {
			cells = append(cells, row[i])
		}
		blocks = append(blocks, lipgloss.JoinVertical(align, cells...), strings.Repeat(" ", t.Gap))
	}
	var b strings.Builder
	for _, line := range strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, blocks...), "\n")[1:] {
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

// Row renders one row, for output that cannot wait for the rest.
func (t Table) Row(cells ...string) string { return t.Render(cells) }

// Without renders the columns that are not dropped.
func (t Table) Without(dropped map[int]bool, rows [][]string) string {
	kept, cells := Table{Gap: t.Gap}, make([][]string, len(rows))
	for column, width := range t.Widths {
		if !dropped[column] {
			kept.Widths = append(kept.Widths, width)
			for i, row := range rows {
				cells[i] = append(cells[i], row[column])
			}
		}
	}
	return kept.Render(cells...)
}
