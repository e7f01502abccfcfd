// Package tensorview holds what the views of one tensor share.
package tensorview

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// Scene is a tensor being drawn.
type Scene struct {
	*panel.Scene
	*tensor.Snapshot
	*lab.Knobs // which both of those have
}

// In returns the scene with its tensor, and the view's charts. Those are nil
// for a snapshot of another view.
func In[C any](s *panel.Scene) (*Scene, *C) {
	s.Memory.About(tensor.StateOf(s.State).Input().Label)
	return &Scene{s, tensor.Of(s.Snapshot), &s.Knobs}, tensor.ChartsOf[C](s.Snapshot)
}

// GridName names the channel, group or block that a chart of one grid belongs
// to. It is empty if the tensor has a single grid.
func (s *Scene) GridName() string {
	if s.Sets() <= 1 {
		return ""
	}
	kind := "group"
	switch {
	case s.Format.IsKQuant():
		kind = "sub-block"
	case s.Format.Block() > 0:
		kind = "block"
	case s.Params.Granularity == quant.PerChannel(s.Axis.Value):
		kind = "channel"
	}
	return fmt.Sprintf("%s %d", kind, s.Set)
}

// OfGrid adds the grid's name to a title.
func (s *Scene) OfGrid(title string) string {
	if name := s.GridName(); name != "" {
		return title + " · " + name
	}
	return title
}

// WindowAxis is the x axis of the charts over the input.
func (s *Scene) WindowAxis(name string) chart.Axis {
	return chart.Axis{Name: name, Min: s.Window.Lo, Max: s.Window.Hi}
}

// Keep is the inputs that are not clipped, or nil if none is.
func (s *Scene) Keep(grid tensor.GridInfo) *chart.Range {
	if !s.FakeQuant {
		return nil
	}
	return &chart.Range{Lo: grid.Keep.Lo, Hi: grid.Keep.Hi}
}

// OnRows is a y axis from -1 to 1. Its ticks, so many to a unit, are evenly
// spaced rows if there are enough of those.
func OnRows(r canvas.Rect, header bool, ticks int) chart.Axis {
	rows := r.H - 2
	if header && r.H >= 6 {
		rows--
	}
	perUnit := max((rows-1)/2, 1)
	if perUnit > ticks {
		perUnit -= perUnit % ticks
	}
	rows = max(rows, 3)
	row, below := 1/float64(perUnit), (rows-1)/2
	least := -(float64(below) + 0.5) * row
	return chart.Axis{Min: least, Max: least + row*float64(rows), Ticks: []float64{1, -1, 0}}
}

// ProbeRule marks the value that Inspect follows.
func (s *Scene) ProbeRule() []chart.Rule {
	if !s.Probe.Set {
		return nil
	}
	return []chart.Rule{{At: s.Probe.Value, Label: "value " + panel.Number(s.Probe.Value), Style: canvas.Accent, Solid: true}}
}

// Corners drops the points inside level stretches of a curve, which are most of them.
func Corners(xs, ys []float64) (x, y []float64) {
	for i, v := range ys {
		if i == 0 || i == len(ys)-1 || v != ys[i-1] || v != ys[i+1] {
			x, y = append(x, xs[i]), append(y, v)
		}
	}
	return x, y
}

// BestNotes name the current and the best scale of an error curve.
func BestNotes(curve *errorcurve.Curve) []string {
	best := "◆ best " + panel.Number(curve.Best.Scale)
	return []string{"● now " + panel.Number(curve.Current.Scale) + "  " + best, best}
}

// ScalePlot is the axes of an error curve, with the current and the best scale marked.
func ScalePlot(curve *errorcurve.Curve) chart.Plot {
	onChart := func(p errorcurve.Point) float64 { return max(p.MSE, curve.Axis.Lo) }
	return chart.Plot{
		X: chart.Axis{Name: "scale", Log: true, Min: curve.Scales[0], Max: curve.Scales[len(curve.Scales)-1]},
		Y: chart.Axis{Name: "MSE", Log: true, Min: curve.Axis.Lo, Max: curve.Axis.Hi},
		Marks: chart.Marks{
			Points: []chart.Point{
				{X: curve.Current.Scale, Y: onChart(curve.Current), Label: "now", Style: canvas.Accent.Bold()},
				{X: curve.Best.Scale, Y: onChart(curve.Best), Glyph: '◆', Label: "best", Style: canvas.Good},
			},
			Vertical: []chart.Rule{{At: curve.Current.Scale, Style: canvas.Accent.Dim(0.8)}},
		},
	}
}

// TotalSeries passes through the best point, which lies between the curve's samples.
func TotalSeries(name string, curve *errorcurve.Curve) chart.Series {
	at, _ := slices.BinarySearch(curve.Scales, curve.Best.Scale)
	return chart.Series{
		Name: name, Style: canvas.Text, Covers: true,
		X: slices.Insert(slices.Clone(curve.Scales), at, curve.Best.Scale),
		Y: slices.Insert(slices.Clone(curve.Total), at, curve.Best.MSE),
	}
}
