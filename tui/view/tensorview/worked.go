package tensorview

import (
	"strings"

	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Line is one row of styled text.
type Line = []canvas.Span

// Equals parts the terms of an equation.
var Equals = canvas.Faint.Span(" = ")

// Worked sets out the steps of a formula in at most so many rows: in columns if
// they fit; else a step takes two rows while there are any to spare, and after
// that keeps its numbers and loses its letters.
func Worked(steps []worked.Line, width, rows int, result func(worked.Role) canvas.Style) []Line {
	var lines []Line
	columns, spare := columnWidths(steps, width), rows-len(steps)
	for _, step := range steps {
		if step.Name == "" {
			wrapped := canvas.Wrap(width, canvas.Muted.Span(step.Formula))
			lines, spare = append(lines, wrapped...), spare-len(wrapped)+1
			continue
		}
		style := result(step.Role)
		line := Equation(step, columns, style)
		switch {
		case canvas.SpansWidth(line...) <= width || step.Numbers == "":
		case spare > 0:
			spare--
			lines = append(lines, Equation(worked.Line{Name: step.Name, Formula: step.Formula}, columns, style))
			line = Equation(worked.Line{Name: " ", Numbers: step.Numbers, Result: step.Result}, columns, style)
		default:
			line = Equation(worked.Line{Name: step.Name, Numbers: step.Numbers, Result: step.Result}, columns, style)
		}
		if canvas.SpansWidth(line...) > width { // the result matters most
			line = Equation(worked.Line{Name: strings.TrimSpace(line[0].Text), Result: step.Result}, columns, style)
		}
		lines = append(lines, line)
	}
	return lines
}

// columnWidths are those of the name, the formula and the numbers. The last two
// are 0 if there is no room to line them up.
func columnWidths(steps []worked.Line, width int) [3]int {
	var w [4]int
	for _, step := range steps {
		for i, part := range [...]string{step.Name, step.Formula, step.Numbers, step.Result} {
			if i == 0 || step.Numbers != "" {
				w[i] = max(w[i], canvas.Width(part))
			}
		}
	}
	if w[0]+w[1]+w[2]+w[3]+3*len(Equals.Text) > width {
		return [3]int{w[0]}
	}
	return [3]int(w[:3])
}

// Equation is one step in a row, with its terms padded to the columns.
func Equation(step worked.Line, columns [3]int, result canvas.Style) Line {
	if step.Numbers == "" {
		columns[1] = 0
	}
	line := Line{result.Bold().Span(Padded(step.Name, columns[0]))}
	for _, part := range []canvas.Span{
		canvas.Muted.Span(Padded(step.Formula, columns[1])), canvas.Text.Span(Padded(step.Numbers, columns[2])), result.Bold().Span(step.Result),
	} {
		if strings.TrimSpace(part.Text) != "" {
			line = append(line, Equals, part)
		}
	}
	return line
}

// Padded fills a text up to a width.
func Padded(text string, width int) string {
	return text + strings.Repeat(" ", max(width-canvas.Width(text), 0))
}

// DrawLines draws a line in each row.
func (s *Scene) DrawLines(r canvas.Rect, lines []Line) {
	for i, line := range lines {
		for j := range line {
			line[j].Text = s.Spelled(line[j].Text)
		}
		s.Canvas.Line(r.Row(i), canvas.Left, line...)
	}
}
