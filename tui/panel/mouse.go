package panel

import (
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
)

// WheelRows is how far a notch of the wheel moves the selection in a table.
const WheelRows = 3

// Hotspot is a part of the screen that answers the mouse. Either function may
// be nil, and may return false for no action.
type Hotspot struct {
	canvas.Rect
	// Click is called for a press, and again for each move of a drag.
	Click func(x, y int) (lab.Action, bool)
	// Wheel has the direction 1 for up and -1 for down.
	Wheel func(x, y, direction int) (lab.Action, bool)
}

// AddHotspot passes its Wheel all the notches that the snapshot does not show
// yet, so that none is lost when they come faster than snapshots do.
func (s *Scene) AddHotspot(h Hotspot) {
	if wheel, m := h.Wheel, s.Memory; wheel != nil {
		h.Wheel = func(x, y, direction int) (lab.Action, bool) {
			if m.turned != s.Snapshot || m.notches*direction < 0 {
				m.turned, m.notches = s.Snapshot, 0
			}
			m.notches += direction
			return wheel(x, y, m.notches)
		}
	}
	if !h.Empty() {
		s.hotspots = append(s.hotspots, h)
	}
}

// AddListHotspot makes a click choose the item at the pointer, and the wheel move from
// the selected one of count, by so many items a notch.
func (s *Scene) AddListHotspot(r canvas.Rect, at func(x, y int) (int, bool), selected, count, stride int, choose func(int) lab.Action) {
	s.AddHotspot(Hotspot{
		Rect: r,
		Click: func(x, y int) (lab.Action, bool) {
			if item, ok := at(x, y); ok {
				return choose(item), true
			}
			return lab.Action{}, false
		},
		Wheel: func(_, _, notches int) (lab.Action, bool) {
			next := min(max(selected-notches*stride, 0), count-1)
			return choose(next), next != selected
		},
	})
}
