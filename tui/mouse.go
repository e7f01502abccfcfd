package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/screen"
)

// cellsPerStep is how far a knob is dragged for one fine step.
const cellsPerStep = 2

// drag is a press that has not been released. It has a knob or a hotspot.
type drag struct {
	knob    string
	x       int // where the knob last stepped
	hotspot panel.Hotspot
	acted   bool // further actions join the first, for undo
}

// mouse reports whether the screen may have changed.
func (m *model) mouse(msg tea.MouseMsg) bool {
	m.draw()
	at := msg.Mouse()
	switch msg.(type) {
	case tea.MouseClickMsg:
		if at.Button != tea.MouseLeft {
			return false
		}
		m.Message, m.Explain, m.drag = screen.Message{}, false, drag{}
		m.click(at.X, at.Y)
	case tea.MouseWheelMsg:
		switch at.Button {
		case tea.MouseWheelUp:
			m.wheel(at.X, at.Y, 1)
		case tea.MouseWheelDown:
			m.wheel(at.X, at.Y, -1)
		}
	case tea.MouseMotionMsg:
		return at.Button == tea.MouseLeft && m.dragTo(at.X, at.Y)
	default:
		m.drag = drag{}
		return false
	}
	return true
}

func (m *model) click(x, y int) {
	for _, t := range slices.Backward(m.placement.Targets) { // what was drawn last is on top
		if t.Click != nil && t.Contains(x, y) {
			t.Click(m, x)
			return
		}
	}
	for _, hotspot := range m.placement.Hotspots {
		if hotspot.Click != nil && hotspot.Contains(x, y) {
			m.drag.hotspot = hotspot
			m.dragTo(x, y)
			return
		}
	}
}

func (m *model) wheel(x, y, direction int) {
	m.Message, m.Explain = screen.Message{}, false
	for _, t := range slices.Backward(m.placement.Targets) {
		if t.Wheel != nil && t.Contains(x, y) {
			t.Wheel(m, direction)
			return
		}
	}
	for _, hotspot := range m.placement.Hotspots {
		if hotspot.Wheel != nil && hotspot.Contains(x, y) {
			if a, ok := hotspot.Wheel(x, y, direction); ok {
				m.Do(a)
			}
			return
		}
	}
}

func (m *model) dragTo(x, y int) (moved bool) {
	d := &m.drag
	act := func(a lab.Action) {
		a.Continues, d.acted, moved, m.Explain = d.acted, true, true, false
		m.Do(a)
	}
	if spot := d.hotspot; spot.Click != nil {
		if a, ok := spot.Click(min(max(x, spot.X), spot.Right()-1), min(max(y, spot.Y), spot.Bottom()-1)); ok {
			act(a)
		}
	}
	for ; d.knob != "" && x-d.x >= cellsPerStep; d.x += cellsPerStep {
		act(lab.TurnAction(d.knob, 1, false))
	}
	for ; d.knob != "" && d.x-x >= cellsPerStep; d.x -= cellsPerStep {
		act(lab.TurnAction(d.knob, -1, false))
	}
	return moved
}

func (m *model) Grab(knob string, x int) {
	m.selectKnob(knob)
	m.drag = drag{knob: knob, x: x}
}

func (m *model) TurnKnob(knob string, direction int) {
	m.Knob = knob
	m.turn(direction, false)
}

func (m *model) Dismiss() {
	if m.Prompt == nil {
		m.Pager = nil
	}
	m.Prompt = nil
}
