package pager

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Entry is one key in the help. A group's entries stand together.
type Entry struct{ Group, Label, Help string }

// Help returns a pager that shares the groups among columns of about the same height.
func Help(entries []Entry) *Pager {
	return &Pager{title: "Keys", compose: func(screenWidth int) string {
		const gutter = 3
		count, width := min(max(screenWidth/62, 1), 3), screenWidth-4
		if count > 1 {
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
func helpGroups(entries []Entry, width int) (groups []string) {
	labels := 0
	for _, e := range entries {
		labels = max(labels, lipgloss.Width(e.Label)+2)
	}
	for i, e := range entries {
		if i == 0 || e.Group != entries[i-1].Group {
			groups = append(groups, "\n"+canvas.Text.Bold().LipGloss().Render(e.Group))
		}
		label := lipgloss.PlaceHorizontal(labels, lipgloss.Left, canvas.Accent.LipGloss().Render(e.Label))
		help := canvas.Muted.LipGloss().Render(canvas.WrapText(width-labels, e.Help))
		groups[len(groups)-1] += "\n" + lipgloss.JoinHorizontal(lipgloss.Top, label, help)
	}
	return groups
}
