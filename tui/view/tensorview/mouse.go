package tensorview

import (
	"math"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

const (
	zoomStep = 1.5
	maxZoom  = 1 << 40
	// maxListedScales bounds the text of an action that changes one scale of many.
	maxListedScales = 1 << 16
)

// valueAt is x at a column, or at the nearest one for a drag that has left the plot.
func valueAt(frame chart.Frame, column int) float64 {
	return frame.XAt(min(max(column, frame.Plot.X), frame.Plot.Right()-1))
}

// AddValueHotspot makes a chart over x answer a click with that value, and the wheel with zoom.
func (s *Scene) AddValueHotspot(frame chart.Frame) {
	s.AddHotspot(panel.Hotspot{
		Rect: frame.Plot,
		Click: func(x, _ int) (lab.Action, bool) {
			v, column := valueAt(frame, x), (s.Window.Hi-s.Window.Lo)/float64(frame.Plot.W)
			digits := 2 + int(math.Log10(max(math.Abs(v)/column, 1))) // enough to tell columns apart
			return checked(lab.SetAction("value", typed(v, digits)))
		},
		Wheel: func(x, _, notches int) (lab.Action, bool) { return s.zoomAround(valueAt(frame, x), notches) },
	})
}

// zoomAround zooms by so many steps, and moves the centre so that x stays under the pointer.
func (s *Scene) zoomAround(x float64, steps int) (lab.Action, bool) {
	zoom := min(s.Zoom*math.Pow(zoomStep, float64(steps)), maxZoom)
	zoom, _ = strconv.ParseFloat(typed(zoom, 3), 64)
	center := 0.0
	if zoom < 1.1 {
		if zoom = 1; s.Zoom == 1 || s.Zoom < 1 && steps < 0 {
			return lab.Action{}, false
		}
	} else {
		before := min(max(s.Center, s.Window.Lo), s.Window.Hi)
		unzoomed := before + (x-before)*s.Zoom
		center = (x*zoom - unzoomed) / (zoom - 1)
	}
	return checked(lab.Action{Verb: lab.Set, Set: []lab.Assignment{
		{Name: "zoom", Value: typed(zoom, -1)}, {Name: "center", Value: typed(center, 9)},
	}})
}

// AddScaleHotspot makes an error curve set the scale of the grid that it belongs to.
func (s *Scene) AddScaleHotspot(frame chart.Frame) {
	if s.Sets() > maxListedScales {
		return
	}
	s.AddHotspot(panel.Hotspot{Rect: frame.Plot, Click: func(x, _ int) (lab.Action, bool) {
		scales := make([]string, s.Sets())
		for i, scale := range s.Params.Scale {
			scales[i] = numfmt.Float32(scale)
		}
		scales[s.Set] = typed(min(max(valueAt(frame, x), quant.MinScale), quant.MaxScale), 3)
		return checked(lab.SetAction("scale", strings.Join(scales, ",")))
	}})
}

// checked drops an action whose numbers are past a setting's limits.
func checked(a lab.Action) (lab.Action, bool) { return a, feature.All.Check(a) == nil }

// typed writes a number as a setting takes it.
func typed(v float64, digits int) string { return strconv.FormatFloat(v, 'g', digits, 64) }
