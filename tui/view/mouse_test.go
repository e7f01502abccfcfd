package view_test

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

// hotspot draws one panel's page, and returns the last hotspot on it.
func hotspot(t *testing.T, l *lab.Lab, name string) panel.Hotspot {
	t.Helper()
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, l), Highlight: name}
	draw(f, 56, 20)
	return f.Hotspots[len(f.Hotspots)-1]
}

func click(t *testing.T, l *lab.Lab, name string, column, row int) *tensor.Snapshot {
	t.Helper()
	h := hotspot(t, l, name)
	action, ok := h.Click(h.X+column, h.Y+row)
	if !ok {
		t.Fatalf("a click on %s does nothing", name)
	}
	apply(t, l, action)
	return tensor.Of(snapshot(t, l))
}

func wheel(t *testing.T, l *lab.Lab, name string, column, direction int) *tensor.Snapshot {
	t.Helper()
	h := hotspot(t, l, name)
	if action, ok := h.Wheel(h.X+column, h.Y, direction); ok {
		apply(t, l, action)
	}
	return tensor.Of(snapshot(t, l))
}

func under(s *tensor.Snapshot, column, columns int) float64 {
	return s.Window.Lo + (s.Window.Hi-s.Window.Lo)*(float64(column)+0.5)/float64(columns)
}

func TestClickingAHistogramSetsTheValue(t *testing.T) {
	l := open(t, "view quantize")
	columns := hotspot(t, l, "output").W
	s := click(t, l, "output", 35, 0)
	if want := under(s, 35, columns); !s.Probe.Set || math.Abs(s.Probe.Value-want) > 0.05 {
		t.Errorf("value is %v, want %v", s.Probe, want)
	}
}

func TestTheWheelZoomsAroundThePointer(t *testing.T) {
	l := open(t, "view quantize")
	columns, whole := hotspot(t, l, "output").W, tensor.Of(snapshot(t, l)).Window
	for _, column := range []int{35, 35, 10, 40, 3} {
		before := tensor.Of(snapshot(t, l))
		after := wheel(t, l, "output", column, 1)
		if from, to := under(before, column, columns), under(after, column, columns); after.Zoom <= before.Zoom || math.Abs(from-to) > 1e-4 {
			t.Errorf("zoom %v to %v moved x under the pointer from %v to %v", before.Zoom, after.Zoom, from, to)
		}
	}
	for range 6 {
		wheel(t, l, "output", 20, -1)
	}
	if s := tensor.Of(snapshot(t, l)); s.Zoom != 1 || s.Window != whole {
		t.Errorf("zooming out ends at %v, %v", s.Zoom, s.Window)
	}
}

func TestDraggingOnTheErrorCurveSetsOneScale(t *testing.T) {
	for _, commands := range []string{"view quantize", "axis 0;channel 2", "group 64;index 130"} {
		l := open(t, commands)
		before := tensor.Of(snapshot(t, l))
		left, right := click(t, l, "error", 10, 0), click(t, l, "error", 30, 0)
		if left.Scale() >= right.Scale() {
			t.Errorf("%s: the scale goes from %v to %v", commands, left.Scale(), right.Scale())
		}
		for set, scale := range right.Params.Scale {
			if changed := scale != before.Params.Scale[set]; changed != (set == before.Set) {
				t.Errorf("%s: scale %d went from %v to %v", commands, set, before.Params.Scale[set], scale)
			}
		}
	}
}

func TestTheTableSelectsAndScrolls(t *testing.T) {
	l := open(t, "view inspect;value 1")
	if s := click(t, l, "table", 5, 2); s.Index != 2 || s.Probe.Set {
		t.Errorf("a click on the third row gives index %d and value %v", s.Index, s.Probe)
	}
	if s := wheel(t, l, "table", 5, -1); s.Index != 5 {
		t.Errorf("the wheel down gives index %d", s.Index)
	}
	wheel(t, l, "table", 5, 1)
	if s := wheel(t, l, "table", 5, 1); s.Index != 0 {
		t.Errorf("the wheel up ends at index %d", s.Index)
	}
}

func TestClickingSelectsAChannel(t *testing.T) {
	l := open(t, "view channels;data [[1, 2], [3, 4], [5, 6]]")
	if s := click(t, l, "error", hotspot(t, l, "error").W-1, 0); s.Charts.(*channels.Charts).Selected != 2 {
		t.Errorf("a click on the last bar selects channel %d", s.Charts.(*channels.Charts).Selected)
	}
}

func TestNotchesBetweenSnapshotsAddUp(t *testing.T) {
	l := open(t, "view inspect")
	h := hotspot(t, l, "table")
	for range 4 {
		action, _ := h.Wheel(h.X, h.Y, -1)
		apply(t, l, action)
	}
	if s := tensor.Of(snapshot(t, l)); s.Index != 12 {
		t.Errorf("four notches of three rows end at index %d", s.Index)
	}
}
