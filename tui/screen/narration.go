package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/exercise"
)

type textLine = []canvas.Span

// narrationRows is the room kept for the narration. A longer one takes more, and at last scrolls.
const narrationRows = 3

func hasRoomForStage(all canvas.Rect) bool { return all.W >= 110 && all.H >= 34 }

// narrationBand draws the narration under a rule at the foot of r, and returns the rest.
func (d *Drawing) narrationBand(r canvas.Rect) canvas.Rect {
	lines := d.narrationLines(r.W-2, canvas.Text)
	band, rest := r.CutBottom(1 + min(max(len(lines), narrationRows), r.H/3))
	rule, text := band.CutTop(1)
	d.Fill(rule, '─', canvas.Accent.Dim(0.5))
	d.stageEdge(rule)
	d.narration(text.Inset(1, 0), band, lines)
	return rest
}

// narrationBox draws the narration in a box at the top of r, where a room can see it, and returns the rest.
func (d *Drawing) narrationBox(r canvas.Rect) canvas.Rect {
	const measure = 100
	width, padding := min(r.W-6, measure), 0
	if r.H >= 33 {
		padding = 1
	}
	lines := d.narrationLines(width, canvas.Text.Bold())
	box, rest := r.CutTop(2 + 2*padding + min(max(len(lines), narrationRows), r.H/3))
	text := d.Box(box, canvas.Box{Highlight: true}).Inset(0, padding)
	d.stageEdge(box.Row(0))
	d.narration(text.Center(width, len(lines)), box.Inset(0, 1), lines)
	return rest
}

func (d *Drawing) narration(r, area canvas.Rect, lines []textLine) {
	top := max(min(d.Stage.Top, len(lines)-r.H), 0)
	d.NarrationRows, d.NarrationLeft = r.H, max(len(lines)-top-r.H, 0)
	d.Lines(r, lines[top:])
	d.ScrollBar(canvas.Rect{X: area.X, Y: r.Y, W: area.W, H: r.H}, top, len(lines))
	d.Targets = append(d.Targets, Target{Rect: area, Wheel: func(c Controls, direction int) { c.ScrollNarration(-direction) }})
}

// stageEdge sets the title and the position into a rule.
func (d *Drawing) stageEdge(edge canvas.Rect) {
	s, edge := d.Stage, edge.Inset(2, 0)
	var state []canvas.Span
	switch {
	case s.Attempt != nil:
	case s.Strayed:
		state = []canvas.Span{canvas.Warning.Bold().Reverse().Span(" off script "), {Text: " "}}
	case s.Finished():
		state = []canvas.Span{canvas.Muted.Span("the end"), dot}
	case s.Autoplay:
		state = []canvas.Span{canvas.Good.Span("▶ autoplay" + OnlyIf(s.Speed != 1, fmt.Sprintf(" %g×", s.Speed))), dot}
	}
	position := canvas.Text.Span(fmt.Sprintf("%d/%d ", max(s.Stop, 0)+1, s.Stops))
	used := d.Line(edge, canvas.Right, slices.Concat([]canvas.Span{{Text: " "}}, state, []canvas.Span{position})...)
	d.onClick(used, Controls.ShowOutline)
	_, edge = edge.CutRight(used.W + 1)
	if s.Attempt != nil {
		d.challengeEdge(edge)
		return
	}
	if s.Question != nil {
		_, edge = edge.CutLeft(d.Line(edge, canvas.Left, canvas.Warning.Bold().Reverse().Span(" Question ")).W)
	}
	d.Line(edge, canvas.Left, canvas.Accent.Bold().Span(" "+cmp.Or(s.Title, "Scenario")+" "))
}

// challengeEdge offers a challenge's own keys, and leaves the bottom line to those that solve it.
func (d *Drawing) challengeEdge(edge canvas.Rect) {
	a := d.Stage.Attempt
	_, edge = edge.CutLeft(d.Line(edge, canvas.Left, exercise.Badge(a)).W + 1)
	for _, offer := range [][2]string{
		{"h", OnlyIf(len(a.Hints) < a.HintsInAll && !a.Answered(), "hint")},
		{"H", "solution"}, {"r", "start again"}, {"k", OnlyIf(!a.Answered(), "skip")},
	} {
		if row := d.KeyFor(offer[0]); offer[1] != "" && row != nil {
			used := d.Line(edge, canvas.Left, canvas.Accent.Span(" "+offer[0]), canvas.Muted.Span(" "+offer[1]+" "))
			d.onClick(used, func(Controls) { row.Act(1) })
			_, edge = edge.CutLeft(used.W + 1)
		}
	}
}

func (d *Drawing) narrationLines(width int, style canvas.Style) (lines []textLine) {
	s := d.Stage
	add := func(spans ...canvas.Span) { lines = append(lines, canvas.Wrap(width, spans...)...) }
	for _, failed := range s.Failed {
		add(canvas.Bad.Bold().Span("✗ Expectation failed: "), canvas.Bad.Span(failed.String()))
	}
	if !s.Moving {
		lines = append(lines, exercise.Verdict(s.Prediction, width)...)
	}
	const predict = "Predict:"
	if before, after, found := strings.Cut(s.Narration, predict); found {
		add(style.Span(before), canvas.Warning.Bold().Span(predict), style.Span(after))
	} else if s.Narration != "" {
		add(style.Span(s.Narration))
	} else if s.Stop >= 0 && !s.Moving {
		add(canvas.Muted.Span(s.Outline[s.Stop]))
	}
	if s.Moving {
		lines = append(lines, exercise.Verdict(s.Prediction, width)...)
	}
	return slices.Concat(lines, exercise.Question(s.Question, s.Reply, width), exercise.Challenge(s.Attempt, width, d.ASCII))
}
