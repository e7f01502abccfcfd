package screen

import (
	"github.com/quantscope/quantscope/tui/canvas"
)

// Controls are what a click or the wheel can ask of the app.
type Controls interface {
	Open(view string)
	OpenCourse()
	TurnPage(direction int)
	Dismiss() // the prompt, or else the pager

	Choose(direction int)
	Grab(knob string, x int) // selects it, and starts a drag
	TurnKnob(knob string, direction int)
	ToggleKnobs()

	ShowOutline()
	Jump(stop int)
	ScrollNarration(direction int) (turned bool)
}

// Target is a part of the app's own screen that answers the mouse.
type Target struct {
	canvas.Rect
	Click func(c Controls, x int)
	Wheel func(c Controls, direction int)
}

func (d *Drawing) onClick(r canvas.Rect, click func(Controls)) {
	d.Targets = append(d.Targets, Target{Rect: r, Click: func(c Controls, _ int) { click(c) }})
}
