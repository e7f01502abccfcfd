package tui

import (
	"slices"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/terminal"
)

// mouseHelp stands in the help beside the keys.
var mouseHelp = group("Mouse and paste", 0,
	bind("click", "Choose a knob, an arrow, a tab, a hint or a point in a chart.", nil),
	bind("drag  wheel", "Turn the knob under the pointer.", nil),
	bind("paste", "Open a printed tensor([...]), or the path of a file.", nil),
)

func (m *model) showHelp() {
	keys := slices.Concat(m.keyTable, mouseHelp)
	if m.stage == nil { // a scenario's keys then come last
		first := slices.IndexFunc(keys, func(k binding) bool { return !k.staged })
		keys = slices.Concat(keys[first:], keys[:first])
	}
	var entries []pager.Entry
	for _, k := range keys {
		entries = append(entries, pager.Entry{Group: k.Group, Label: terminal.KeyLabel(k.Help().Key, m.options.ASCII), Help: k.Help().Desc})
	}
	m.pager = pager.Help(entries)
}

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
