package panel

import (
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Tab is a view's label in the header, with its spaces.
type Tab struct{ Number, Title string }

// Tabs labels the views as fully as leaves room for the status: with spaces,
// then without, then with titles cut short, and last by number. The open one keeps its title.
func Tabs(titles []string, open, width int) (tabs []Tab) {
	const roomyStatus, tightStatus = 20, 15
	for _, form := range []struct {
		gap    string
		title  func(string) string
		status int
	}{
		{" ", func(t string) string { return t + " " }, roomyStatus},
		{"", func(t string) string { return t }, tightStatus},
		{"", abbreviation, tightStatus},
		{" ", func(string) string { return "" }, 0},
	} {
		tabs = nil
		used := form.status
		for i, title := range titles {
			tab := Tab{" " + strconv.Itoa(i+1) + form.gap, form.title(title)}
			if i == open {
				tab.Title = title + " "
			}
			tabs, used = append(tabs, tab), used+canvas.Width(tab.Number+tab.Title)
		}
		if used <= width {
			break
		}
	}
	return tabs
}

// abbreviation makes Obs of Observe, and Grad of Gradients.
func abbreviation(title string) string {
	if len(title) <= 5 {
		return title
	}
	return strings.TrimRight(title[:4], "aeiou")
}
