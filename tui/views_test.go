package tui

import (
	"strconv"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// The lab must know the view's name, so this one takes the place of the first.
func TestAViewIsOneValue(t *testing.T) {
	view := &panel.View{
		Name:    tensor.QuantizeView,
		Knobs:   []string{"seed", "bits"},
		Metrics: []panel.Metric{{Name: "bits-per-value"}},
		Layouts: func(s *panel.Scene) []panel.Layout {
			draw := func(r canvas.Rect) { s.Say(r, "The grid has "+strconv.Itoa(s.Bits)+" bits.") }
			return []panel.Layout{panel.Pages(panel.Panel{Title: "Width", Draw: draw}.Block())}
		},
		Summary: func(*lab.Snapshot) panel.Summary {
			return panel.Summary{Unit: "token", Count: 12, Brief: []string{"a short story"}}
		},
		Keys: panel.Group("Stories", true, panel.Bind("u", "Take three bits.", panel.Doing(lab.SetAction("bits", "3"))).Hinted(0, "narrow")),
	}
	r := newRig(t, Options{Views: panel.Views{view}})
	r.want("Width", "The grid has 4 bits.", "seed ◀", "token 12", "a short story", "u narrow")
	r.keys("u") // comes before undo
	r.want("The grid has 3 bits.")
	r.send(tea.WindowSizeMsg{Width: 200, Height: 100})
	r.keys("?")
	r.want("Stories", "u Take three bits.")
}
