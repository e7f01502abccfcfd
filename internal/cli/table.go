package cli

import (
	"strings"

	"charm.land/lipgloss/v2"
	glosstable "charm.land/lipgloss/v2/table"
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

// render returns whole lines. A cell may have several.
func (t table) render(rows ...[]string) string {
	styles := make([]lipgloss.Style, len(t.widths))
	for i, least := range t.widths {
		styles[i] = lipgloss.NewStyle().Width(max(least, -least, columnWidth(rows, i)) + t.gap).PaddingRight(t.gap)
		if least > 0 {
			styles[i] = styles[i].Align(lipgloss.Right)
		}
	}
	grid := glosstable.New().Rows(rows...).StyleFunc(func(_, column int) lipgloss.Style { return styles[column] }).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false)
	var b strings.Builder
	for line := range strings.Lines(grid.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}

// row renders one row, for output that cannot wait for the rest.
func (t table) row(cells ...string) string { return t.render(cells) }

func columnWidth(rows [][]string, column int) (width int) {
	for _, row := range rows {
		width = max(width, lipgloss.Width(row[column]))
	}
	return width
}
