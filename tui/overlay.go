package tui

import (
	"slices"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/pager"
)

// mouseHelp stands in the help beside the keys.
var mouseHelp = group("Mouse and paste", 0,
	Key{Label: "click", Help: "Choose a knob, an arrow, a tab, a hint or a point in a chart."},
	Key{Label: "drag  wheel", Help: "Turn the knob under the pointer."},
	Key{Label: "paste", Help: "Open a printed tensor([...]), or the path of a file."},
)

func (m *model) showHelp() {
	keys := slices.Concat(keyTable, mouseHelp)
	if m.stage == nil { // a scenario's keys then come last
		first := slices.IndexFunc(keys, func(k Key) bool { return k.Group != scenarioGroup && k.Group != challengeGroup })
		keys = slices.Concat(keys[first:], keys[:first])
	}
	var entries []pager.Entry
	for _, k := range keys {
		if m.options.ASCII {
			k.Label = arrowNames.Replace(k.Label)
		}
		entries = append(entries, pager.Entry{Group: k.Group, Label: k.Label, Help: k.Help})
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
