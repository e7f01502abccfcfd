// Package quantize draws the input, the grid, the output and the error.
package quantize

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Quantize view.
var View = &panel.View{
	Name:    tensor.QuantizeView,
	Panels:  []string{"input", "output", "transfer", "error"},
	Layouts: layouts,
	Knobs:   []string{"bits", "scale", "zero-point", "symmetric", "observer", "data"},
	Also:    tensorview.Also(),
	Metrics: tensorview.Metrics,
	Summary: tensorview.Summary,
	Borrows: []string{"space", "p", "c", "y"},
	Keys: panel.Group("Views", false,
		panel.Bind("+ -", "Zoom in or out.", panel.Turning("zoom"), "-", "+", "_").Hinted(5, "zoom"),
		panel.Bind("{ }", "Move the centre of the zoom.", panel.Turning("center"), "{", "}"),
		panel.Bind("g", "Draw counts on a logarithmic axis.", panel.Turning("log-counts")).Hinted(6, "log"),
	),
}

type scene struct {
	*tensorview.Scene
	charts *tensor.QuantizeCharts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := new(scene)
	s.Scene, s.charts = tensorview.In[tensor.QuantizeCharts](p)
	if s.charts == nil {
		return nil
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	histograms, transfer, errors := panel.Joined(s.inputPanel(), s.outputPanel()), s.transferPanel(), s.errorPanel()
	return []panel.Layout{
		pages(beside(histograms.Times(3), above(transfer, errors).Times(2))),
		pages(above(histograms, beside(transfer, errors))),
		pages(histograms, above(transfer, errors)),
		pages(histograms, errors, transfer),
	}
}

func (s *scene) countsName() string {
	if s.LogCounts {
		return "log counts"
	}
	return "counts"
}

func (s *scene) inputPanel() panel.Block {
	grid := s.charts.Grid
	whose := "grid"
	if s.Sets() > 1 {
		whose = "grid of " + s.GridName()
	}
	ends := fmt.Sprintf("%s: %s to %s", whose, panel.Number(grid.Ends.Lo), panel.Number(grid.Ends.Hi))
	levels := fmt.Sprintf("%s in %s levels", ends, numfmt.Count(len(grid.Levels)))
	p := panel.Panel{Name: "input", Title: "Input " + s.countsName(), Notes: []string{levels, ends}, Width: 44, Height: 7, Draw: s.drawInput}
	if s.Sets() > 1 {
		p.Notes = append(p.Notes, whose)
	}
	if s.Zoom != 1 {
		p.Title += " · zoom ×" + panel.Number(s.Zoom)
	}
	return p.Block()
}

func (s *scene) drawInput(r canvas.Rect) {
	q := s.charts
	h := chart.Histogram{
		X: s.WindowAxis("x"), Data: binsOf(q.Input), Style: canvas.Input, Levels: s.combLevels(),
		Below: float64(q.Input.Below), Above: float64(q.Input.Above), Vertical: s.ProbeRule(),
	}
	// The bars are of the whole batch, which one channel's grid does not clip.
	if s.Sets() == 1 {
		h.Keep = s.Keep(q.Grid)
	}
	if s.FakeQuant {
		style := canvas.Grid.Dim(0.6)
		if h.Keep != nil {
			style = canvas.Clipped.Dim(0.5)
		}
		h.Vertical = append(h.Vertical, chart.Rule{At: q.Grid.Keep.Lo, Style: style}, chart.Rule{At: q.Grid.Keep.Hi, Style: style})
	}
	s.drawHistogram(r, "input", h)
}

func (s *scene) outputPanel() panel.Block {
	used, levels := s.Result.CodesUsed, s.Result.Levels
	if !s.Format.IsInt() && s.Sets() == 1 { // a float's codes include -0 and NaN
		used, levels = len(s.charts.Output.Spikes), len(s.charts.Grid.Levels)
	}
	note := fmt.Sprintf("%s of %s levels used", numfmt.Count(used), numfmt.Count(levels))
	if s.Sets() > 1 {
		note = fmt.Sprintf("all %s grids", numfmt.Count(s.Sets()))
	}
	if !s.FakeQuant {
		note = "fake-quant is off: y = x"
	}
	notes := []string{note, numfmt.Count(used) + " used"}
	if s.Pinned != nil {
		pin := "░ pinned"
		if len(s.PinnedOutput().Spikes) == 0 {
			pin = "⠒ pinned"
		}
		notes = []string{note + " · " + pin + ": " + s.Pinned.Label, pin + ": " + s.Pinned.Label, note + " · " + pin, pin}
	}
	title := "Output " + s.countsName()
	if len(s.charts.Output.Spikes) > 0 {
		title += " by level"
	}
	p := panel.Panel{Name: "output", Title: title, Notes: notes, Width: 44, Height: 7, Draw: s.drawOutput}
	if ends := s.charts.Grid.Ends; s.Sets() == 1 && ends.Hi-ends.Lo < (s.Window.Hi-s.Window.Lo)/8 {
		p.Hints = []panel.Hint{{Key: "+", Does: "zooms in"}}
	}
	return p.Block()
}

func (s *scene) drawOutput(r canvas.Rect) {
	q := s.charts
	h := chart.Histogram{
		X: s.WindowAxis("x, y"), Data: outputData(q.Output), Style: canvas.Output,
		Below: float64(q.Output.Bins.Below), Above: float64(q.Output.Bins.Above),
	}
	if s.Sets() == 1 && s.FakeQuant {
		h.Levels = s.combLevels()
	}
	if s.Pinned != nil {
		h.Ghost = outputData(s.PinnedOutput())
	}
	s.drawHistogram(r, "output", h)
}

func (s *scene) drawHistogram(r canvas.Rect, name string, h chart.Histogram) {
	h.Y = chart.Axis{Log: s.LogCounts, Held: s.Held(name, r, s.LogCounts)}
	frame := h.Draw(s.Canvas, r)
	if s.Result.Finite == 0 {
		s.Say(frame.Plot, "No value is finite.")
	}
	s.AddValueHotspot(frame)
}

// combLevels thins out a grid that is far finer than any screen.
func (s *scene) combLevels() []float64 {
	const most = 2048
	levels := s.charts.Grid.Levels
	if len(levels) <= most {
		return levels
	}
	first, _ := slices.BinarySearch(levels, s.Window.Lo)
	end, _ := slices.BinarySearch(levels, s.Window.Hi)
	thinned := []float64{levels[0]}
	for i := max(first, 1); i < min(end+1, len(levels)-1); i += (end-first)/most + 1 {
		thinned = append(thinned, levels[i])
	}
	return append(thinned, levels[len(levels)-1])
}

func binsOf(h dataset.Histogram) chart.Data {
	return chart.Data{Counts: chart.Floats(h.Counts), Lo: h.Lo, Hi: h.Hi}
}

func outputData(o tensor.Output) chart.Data {
	data := binsOf(o.Bins)
	data.Spikes = make([]chart.Spike, len(o.Spikes))
	for i, spike := range o.Spikes {
		data.Spikes[i] = chart.Spike(spike)
	}
	return data
}

func (s *scene) transferPanel() panel.Block {
	notes := []string{"step " + panel.Number(s.Scale())}
	switch {
	case !s.FakeQuant:
		notes = []string{"y = x"}
	case !s.Format.IsInt():
		notes = []string{s.Format.String()}
	}
	return panel.Panel{Name: "transfer", Title: s.OfGrid("Transfer y(x)"), Notes: notes, Width: 38, Height: 9, Draw: s.drawTransfer}.Block()
}

func (s *scene) drawTransfer(r canvas.Rect) {
	q, ends := s.charts, []float64{s.Window.Lo, s.Window.Hi}
	x, y := tensorview.Corners(q.TransferX, q.TransferY)
	plot := chart.Plot{
		X: s.WindowAxis("x"), Y: s.WindowAxis(panel.RoomyName(r, "y")),
		Series: []chart.Series{
			{X: ends, Y: ends, Style: canvas.Faint, Stroke: chart.Dotted},
			{X: x, Y: y, Style: canvas.Output, Steps: true, Keep: s.Keep(q.Grid)},
		},
		Marks: chart.Marks{Vertical: s.ProbeRule()},
	}
	s.AddValueHotspot(plot.Draw(s.Canvas, r))
}

func (s *scene) errorPanel() panel.Block {
	p := panel.Panel{Name: "error", Title: s.OfGrid("Error against x"), Width: 38, Height: 10, Draw: s.drawErrorByInput}
	if curve := s.charts.Error; curve != nil {
		p.Title, p.Notes = s.OfGrid("Error against scale"), tensorview.BestNotes(curve)
		p.Draw = func(r canvas.Rect) { s.AddScaleHotspot(errorPlot(curve).Draw(s.Canvas, r)) }
		if !s.FakeQuant {
			p.Notes = []string{"if fake-quant were on", "if on"}
		}
	}
	return p.Block()
}

// errorPlot draws the sum over its parts. Each runs along it where it is the
// greater, and shows there by the tint beneath.
func errorPlot(curve *errorcurve.Curve) chart.Plot {
	plot := tensorview.ScalePlot(curve)
	plot.Series = []chart.Series{
		{Name: "clipping", X: curve.Scales, Y: curve.Clipping, Style: canvas.Clipped, Stroke: chart.Dashed, Wash: true},
		{Name: "rounding", X: curve.Scales, Y: curve.Rounding, Style: canvas.Rounding, Stroke: chart.Dotted, Wash: true},
		tensorview.TotalSeries("sum", curve),
	}
	return plot
}

// drawErrorByInput is for the formats with no scale to choose. It shows how
// their error grows with the gaps between their levels.
func (s *scene) drawErrorByInput(r canvas.Rect) {
	q := s.charts
	errors, reach := slices.Clone(q.TransferY), 0.0
	for i, x := range q.TransferX {
		if errors[i] -= x; q.Grid.Ends.Lo <= x && x <= q.Grid.Ends.Hi {
			reach = max(reach, math.Abs(errors[i]))
		}
	}
	held := s.Held("error", r, false) // so that formats of much the same error share an axis
	if suits := held.Hi/4 <= reach && reach <= held.Hi; !suits {
		held.Hi = reach
	}
	s.AddValueHotspot(chart.Plot{
		X: s.WindowAxis("x"), Y: chart.Axis{Name: "y − x", Min: -1.5 * held.Hi, Max: 1.5 * held.Hi},
		Series: []chart.Series{{X: q.TransferX, Y: errors, Style: canvas.Rounding, Jump: reach / 8, Keep: s.Keep(q.Grid)}},
		Marks:  chart.Marks{Vertical: s.ProbeRule()},
	}.Draw(s.Canvas, r))
}
