package exercise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Badge says how a challenge stands. It is about what is on screen, and nothing earlier.
func Badge(a *scenarios.Attempt) canvas.Span {
	switch {
	case a.Solved():
		return canvas.Good.Bold().Reverse().Span(" ✓ Solved ")
	case a.Judged && a.Solution == "":
		return canvas.Bad.Bold().Reverse().Span(" ✗ Not yet ")
	}
	return canvas.Warning.Bold().Reverse().Span(" Challenge ")
}

// Challenge returns what stands under a task: the goal, and the latest hint or the solution.
func Challenge(a *scenarios.Attempt, width int, ascii bool) []line {
	if a == nil {
		return nil
	}
	var help line
	switch {
	case a.Solution != "":
		help = line{canvas.Accent.Bold().Span("Solution: "), canvas.Text.Span(a.Solution + ".")}
		if !a.Passed {
			help = append(help, canvas.Muted.Span(" Press r to do it yourself."))
		}
	case len(a.Hints) > 0 && !a.Solved():
		help = line{canvas.Accent.Bold().Span(fmt.Sprintf("Hint %d/%d: ", len(a.Hints), a.HintsInAll)), canvas.Text.Span(a.Hints[len(a.Hints)-1])}
	default:
		return goalLines(a, width, ascii)
	}
	return append(goalLines(a, width, ascii), canvas.Wrap(width, help...)...)
}

// goalLines puts two goals on a line. They have columns, so that no value moves the others.
func goalLines(a *scenarios.Attempt, width int, ascii bool) (lines []line) {
	for _, v := range a.Goal {
		mark, found, style := "· ", v.Found(), canvas.Text
		switch {
		case a.Judged && v.Passed():
			mark, style = "✓ ", canvas.Good
		case a.Judged:
			mark, style = "✗ ", canvas.Bad
		case a.Blind:
			found = "?"
		}
		wanted := v.Goal()
		if ascii {
			wanted = canvas.Spell(wanted)
		}
		spans := line{style.Bold().Span(mark), canvas.Text.Span(v.Metric.Label + " "), style.Bold().Span(found), canvas.Muted.Span(", goal " + wanted)}
		last := len(lines) - 1
		if last >= 0 && len(lines[last]) == len(spans) {
			used := canvas.SpansWidth(lines[last]...)
			if gap := max(min(width/2, width-canvas.SpansWidth(spans...))-used, 2); used+gap+canvas.SpansWidth(spans...) <= width {
				lines[last] = slices.Concat(lines[last], line{{Text: strings.Repeat(" ", gap)}}, spans)
				continue
			}
		}
		lines = append(lines, spans)
	}
	return lines
}
