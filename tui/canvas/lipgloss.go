package canvas

import (
	"image/color"

	"charm.land/lipgloss/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A role passes through Lip Gloss as an indexed colour, so that what has been
// rendered holds in every theme. The indices below this one are the basic colours.
const firstRoleColour = 16

func (s Style) colour() color.Color { return lipgloss.ANSIColor(firstRoleColour + s.Role()) }

// LipGloss is s's role and weight as a Lip Gloss style, for text that [Rendered] will read.
func (s Style) LipGloss() lipgloss.Style {
	return lipgloss.NewStyle().Foreground(s.colour()).Bold(s&bold != 0)
}

// Rendered turns the output of Lip Gloss or Bubbles into lines for [Canvas.Lines].
// Composing and reading it is slow, so keep the lines for as long as they hold.
func Rendered(block string) (lines [][]Span) {
	for _, cells := range uv.NewStyledString(block).Lines(ansi.GraphemeWidth) {
		var line []Span
		for _, cell := range cells {
			style := Text
			if index, ok := cell.Style.Fg.(lipgloss.ANSIColor); ok {
				style = Style(index - firstRoleColour).Role()
			}
			if cell.Style.Attrs&uv.AttrBold != 0 {
				style = style.Bold()
			}
			if last := len(line) - 1; last >= 0 && line[last].Style == style {
				line[last].Text += cell.Content
			} else {
				line = append(line, style.Span(cell.Content))
			}
		}
		lines = append(lines, line)
	}
	return lines
}
