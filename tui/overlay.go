package tui

import "github.com/quantscope/quantscope/tui/canvas"

// overlay draws the pager over the panels in r. A click outside it closes it.
func (d *drawing) overlay(r canvas.Rect) {
	wheelRows := 1
	d.targets = append(d.targets, target{
		Rect:  d.Bounds(),
		click: func(m *model, _ int) { m.pager = nil },
		wheel: func(m *model, direction int) { m.pager.Scroll(-wheelRows * direction) },
	})
	box := d.pager.Draw(d.Canvas, r, func(row canvas.Rect, stop int) { d.onClick(row, func(m *model) { m.jump(stop) }) })
	if d.pager.Outline == nil {
		wheelRows = 3
		d.onClick(box, func(*model) {})
	}
}
