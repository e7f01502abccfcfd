package screen

import "github.com/quantscope/quantscope/tui/canvas"

// overlay draws the pager over the panels in r. A click outside it closes it.
func (d *Drawing) overlay(r canvas.Rect) {
	wheelRows := 1
	d.Targets = append(d.Targets, Target{
		Rect:  d.Bounds(),
		Click: func(c Controls, _ int) { c.Dismiss() },
		Wheel: func(c Controls, direction int) { d.Pager.Scroll(-wheelRows * direction) },
	})
	box := d.Pager.Draw(d.Canvas, r, func(row canvas.Rect, stop int) { d.onClick(row, func(c Controls) { c.Jump(stop) }) })
	if d.Pager.Outline == nil {
		wheelRows = 3
		d.onClick(box, func(Controls) {})
	}
}
