package pager

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/internal/explain"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Help returns a pager that shares the groups among columns of about the same height.
func Help(title string, entries []explain.Entry) *Pager {
	return &Pager{title: title, compose: func(screenWidth int) string {
		const gutter = 3
		count, width := min(max(screenWidth/62, 1), 3), screenWidth-4
		if len(entries) < 8 { // too few to share out
			count, width = 1, min(width, 76)
		} else if count > 1 {
			width = min((screenWidth-12+gutter)/count-gutter, 76)
		}
		groups := helpGroups(entries, width)
		columns, placed, total := make([]string, count), 0, lipgloss.Height(strings.Join(groups, "\n"))
		for _, group := range groups {
			height := lipgloss.Height(group)
			columns[(placed+height/2)*count/total] += "\n" + group
			placed += height
		}
		for i, column := range columns {
			columns[i] = lipgloss.PlaceHorizontal(width+gutter*min(count-1-i, 1), lipgloss.Left, strings.TrimLeft(column, "\n"))
		}
		return lipgloss.JoinHorizontal(lipgloss.Top, columns...)
	}}
}

// helpGroups renders each group under a blank line and its heading.
func helpGroups(entries []explain.Entry, width int) (groups []string) {
	labels := 0
	for _, e := range entries {
		labels = max(labels, lipgloss.Width(e.Name)+2)
	}
	for i, e := range entries {
		if i == 0 || e.Group != entries[i-1].Group {
			groups = append(groups, "\n"+canvas.Text.Bold().LipGloss().Render(e.Group))
		}
		label := lipgloss.PlaceHorizontal(labels, lipgloss.Left, canvas.Accent.LipGloss().Render(e.Name))
		help := canvas.Muted.LipGloss().Render(canvas.WrapText(width-labels, e.Text))
		groups[len(groups)-1] += "\n" + lipgloss.JoinHorizontal(lipgloss.Top, label, help)
	}
	return groups
}
