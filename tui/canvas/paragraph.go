package canvas

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Paragraph draws spans wrapped to r, and returns the rest of r beneath them.
// A newline starts a new line. Text that does not fit ends in an ellipsis.
func (c *Canvas) Paragraph(r Rect, spans ...Span) (rest Rect) {
	lines := Wrap(r.W, spans...)
	if !r.Empty() && len(lines) > r.H {
		lines[r.H-1] = append(lines[r.H-1], Muted.Span("…"))
	}
	return c.Lines(r, lines)
}

// Lines draws as many lines as fit in r, and returns the rest of r beneath them.
func (c *Canvas) Lines(r Rect, lines [][]Span) (rest Rect) {
	for i, line := range lines[:upTo(len(lines), r.H)] {
		c.Line(r.Row(i), Left, line...)
	}
	_, rest = r.CutTop(len(lines))
	return rest
}

// unbreakable masks, byte for byte, the places where ansi.Wrap must not break:
// after a hyphen, which may be a minus sign, and between a number and its unit.
var unbreakable = strings.NewReplacer("-", "_", " %", "_%", " dB", "_dB")

// Wrap breaks spans into lines of at most width cells. It breaks at spaces, and
// inside a word only if that is longer than a line.
func Wrap(width int, spans ...Span) (lines [][]Span) {
	text, ends := "", make([]int, len(spans))
	for i, span := range spans {
		text += printable(span.Text, '\n')
		ends[i] = len(text)
	}
	if width <= 0 {
		return nil
	}
	masked, at := unbreakable.Replace(text), 0
	// ansi.Wrap alone overruns the width when a long word follows a leading space.
	for wrapped := range strings.Lines(ansi.Hardwrap(ansi.Wrap(masked, width, ""), width, true)) {
		wrapped = strings.TrimSuffix(wrapped, "\n")
		at += max(strings.Index(masked[at:], wrapped), 0) // past the spaces at the break
		var line []Span
		for i, end := range ends {
			if end = min(end, at+len(wrapped)); end > at {
				line, wrapped, at = append(line, spans[i].Style.Span(text[at:end])), wrapped[end-at:], end
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// WrapText is Wrap for prose of one style, in which any run of white space is one space.
func WrapText(width int, text string) string {
	var lines []string
	for _, line := range Wrap(width, Text.Span(strings.Join(strings.Fields(text), " "))) {
		if len(line) > 0 {
			lines = append(lines, line[0].Text)
		}
	}
	return strings.Join(lines, "\n")
}
