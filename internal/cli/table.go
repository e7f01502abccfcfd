package cli

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// table lays out printed columns, with no borders or colour, so that a pipe gets what a terminal does.
type table struct {
	gap int
	// widths are the columns' least widths, as in a Printf verb: a negative one aligns left.
	// A column grows to its widest cell, so nothing is cut.
	widths []int
}

// left and right are the widths of columns that are just as wide as their cells.
const left, right = -1, 1

// render returns whole lines. Only a cell of the last row may have several.
// It joins whole columns, since lipgloss/table takes 10 µs to style each cell.
func (t table) render(rows ...[]string) string {
	var blocks []string
	for i, least := range t.widths {
		cells, align := []string{strings.Repeat(" ", max(least, -least))}, lipgloss.Left // a blank first line holds the least width
		if least > 0 {
			align = lipgloss.Right
		}
		for _, row := range rows {
			cells = append(cells, row[i])
		}
		blocks = append(blocks, lipgloss.JoinVertical(align, cells...), strings.Repeat(" ", t.gap))
	}
	var b strings.Builder
	for _, line := range strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, blocks...), "\n")[1:] {
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

// row renders one row, for output that cannot wait for the rest.
func (t table) row(cells ...string) string { return t.render(cells) }
