// Package gradients draws the gradients of each rule, and the parameters learning from them.
package gradients

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Gradients view.
var View = &panel.View{
	Name:    gradients.View,
	Panels:  []string{"grad-x", "grad-scale", "grad-zero-point", "sums", "loss", "progress", "weight"},
	Layouts: layouts,
	Knobs:   []string{"gradient", "overlay", "scale", "zero-point", "bits", "optimizer", "learning-rate", "grad-factor"},
	Also:    tensorview.Also("zero-point-rate", "reduction", "weight-target", "weight-rate"),
	Metrics: tensorview.Metrics,
	Summary: tensorview.Summary,
	Borrows: []string{"+", "c", "y"},
	Keys: panel.Group("Learning", false,
		panel.Play("L", "Learn the scale and the zero point, or pause.", learning).With(panel.KeyHint{Rank: 2, Text: "learn", Local: true, Verb: gradients.Learn}),
		panel.Bind("l", "Take one learning step.", func(sh panel.Shell, _ int) { sh.Pause(); sh.Do(lab.Action{Verb: gradients.Learn}) }).
			With(panel.KeyHint{Rank: 4, Text: "step", Local: true, Verb: gradients.Learn}),
		panel.Bind("I", "Start from LSQ's initial scale.", panel.Doing(lab.Action{Verb: gradients.InitialStep})),
		panel.Bind("v", "Overlay the gradient rules.", panel.Turning("overlay")).Hinted(2, "overlay"),
	),
}

var learning = &panel.Activity{Verb: gradients.Learn, Label: "learning", Rate: func(*lab.Snapshot) float64 { return 30 }}

type scene struct {
	*tensorview.Scene
	charts *gradients.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := new(scene)
	s.Scene, s.charts = tensorview.In[gradients.Charts](p)
	g := s.charts
	if g == nil {
		return nil
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	input, sums := s.inputSlopePanel(), s.sumsPanel()
	if g.Weight == nil {
		return []panel.Layout{pages(above(input, sums))}
	}
	scale, zeroPoint := s.scaleSlopePanel().Times(3), s.zeroPointSlopePanel()
	loss, progress, weight := s.lossPanel().Times(3), s.progressPanel(), s.weightPanel()
	slopes := panel.Joined(input, scale, zeroPoint)
	// Learning comes to the front while it is what moves.
	ordered := func(curves, learning panel.Layout, rest ...panel.Block) panel.Layout {
		if g.Learning.Steps > 0 && !s.charts.Overlay {
			return slices.Concat(learning, rest, curves)
		}
		return slices.Concat(curves, learning, rest)
	}
	return []panel.Layout{
		pages(beside(above(slopes.Times(4), sums), above(loss, progress.Times(2), weight.Times(2)))),
		ordered(pages(slopes), pages(beside(above(loss, sums), above(progress, weight)))),
		ordered(pages(slopes), pages(above(loss, sums)), above(progress, weight)),
		ordered(pages(panel.Joined(input, scale), zeroPoint), pages(above(loss, sums)), above(progress, weight)),
		ordered(pages(panel.Joined(input, scale), above(zeroPoint, sums)), pages(loss), above(progress, weight)),
		ordered(pages(panel.Joined(input, zeroPoint), scale), pages(loss, above(progress, sums)), weight),
	}
}

func (s *scene) overlaid() bool { return len(s.charts.Curves) > 1 }

// withLegend is a panel's height with room to name the overlaid rules.
func (s *scene) withLegend(height int) int {
	if s.overlaid() {
		return height + 2
	}
	return height
}

func ruleStyle(rule quant.Rule) canvas.Style { return canvas.Series(int(rule)) }

var ruleStrokes = map[quant.Rule]chart.Stroke{quant.Learnable: chart.Solid, quant.Learnable2020: chart.Dashed, quant.LSQ: chart.Dotted}

// ruleTags fit the gutter of a chart.
var ruleTags = map[quant.Rule]string{quant.StraightThrough: "ste", quant.Learnable: "learn.", quant.Learnable2020: "2020", quant.LSQ: "lsq"}

// ruleCurves returns the curves in the order of their rules, whichever is in force.
func (s *scene) ruleCurves() []gradients.RuleCurves {
	return slices.SortedFunc(slices.Values(s.charts.Curves), func(a, b gradients.RuleCurves) int { return int(a.Rule - b.Rule) })
}

// slopePlot draws one slope of every rule that has it, at the height that place gives each value.
func (s *scene) slopePlot(of func(gradients.RuleCurves) []float64, place func(float64) float64) chart.Plot {
	g := s.charts
	plot := chart.Plot{X: s.WindowAxis("x"), Marks: chart.Marks{Vertical: s.ProbeRule()}}
	for _, curves := range s.ruleCurves() {
		x, y := tensorview.Corners(g.X, of(curves))
		for i := range y {
			y[i] = place(y[i])
		}
		series := chart.Series{X: x, Y: y, Style: canvas.Gradient}
		if s.overlaid() {
			series.Name, series.Style, series.Stroke = curves.Rule.String(), ruleStyle(curves.Rule), ruleStrokes[curves.Rule]
		}
		if len(y) > 0 {
			plot.Series = append(plot.Series, series)
		}
	}
	for _, r := range g.Differ {
		plot.Shades = append(plot.Shades, chart.Shade{Lo: r.Lo, Hi: r.Hi, Style: canvas.Warning})
		plot.Events = append(plot.Events, chart.Event{At: (r.Lo + r.Hi) / 2, Style: canvas.Warning})
	}
	if s.FakeQuant && !s.overlaid() {
		plot.Shades = []chart.Shade{
			{Lo: math.Inf(-1), Hi: g.Grid.Keep.Lo, Style: canvas.Clipped}, {Lo: g.Grid.Keep.Hi, Hi: math.Inf(1), Style: canvas.Clipped},
		}
	}
	return plot
}

// pointToClipped says at each edge where clipping begins, if that is off the
// chart, at the height that the slope then has.
func (s *scene) pointToClipped(plot *chart.Plot, below, above float64) {
	if !s.FakeQuant || s.Format != quant.Int {
		return
	}
	keep := s.charts.Grid.Keep
	if keep.Lo < s.Window.Lo {
		plot.Points = append(plot.Points, chart.Point{X: s.Window.Lo, Y: below, Glyph: '◀', Label: "x < " + panel.Number(keep.Lo), Style: canvas.Clipped})
	}
	if keep.Hi > s.Window.Hi {
		plot.Points = append(plot.Points, chart.Point{X: s.Window.Hi, Y: above, Glyph: '▶', Label: "x > " + panel.Number(keep.Hi), Style: canvas.Clipped})
	}
}

func (s *scene) drawSlopes(r canvas.Rect, plot chart.Plot, parameter string) {
	if len(plot.Series) == 0 {
		plot.Marks = chart.Marks{}
	}
	frame := plot.Draw(s.Canvas, r)
	if len(plot.Series) == 0 {
		s.Say(frame.Plot, s.Rule().String()+" gives the "+parameter+" no gradient.")
	}
	s.AddValueHotspot(frame)
}

func (s *scene) inputSlopePanel() panel.Block {
	p := panel.Panel{Name: "grad-x", Title: s.OfGrid("∂y/∂x"), Width: 46, Height: 6, Draw: s.drawInputSlope}
	p.Notes = []string{"rule " + s.Rule().String() + ": at 1 it passes, at 0 it is blocked", "rule " + s.Rule().String()}
	switch {
	case !s.FakeQuant:
		p.Notes = []string{"fake-quant is off: y = x"}
	case s.overlaid():
		p.Height, p.Notes = 8, []string{"1 along each rule's bar, else 0 · ▲ they differ", "1 on the bars · ▲ rules differ", "1 on the bars"}
	}
	return p.Block()
}

func (s *scene) drawInputSlope(r canvas.Rect) {
	plot := s.slopePlot(func(c gradients.RuleCurves) []float64 { return c.Input }, func(v float64) float64 { return v })
	plot.Y = chart.Axis{Min: -0.2, Max: 1.2, Ticks: []float64{0, 1}}
	for i := range plot.Shades {
		if !s.overlaid() {
			plot.Shades[i].Label = "clipped"
		}
	}
	if s.overlaid() {
		s.separateLanes(&plot)
	} else {
		s.pointToClipped(&plot, 0, 0)
	}
	s.drawSlopes(r, plot, "input")
}

// separateLanes gives each rule a bar of its own, since their curves would hide each other.
func (s *scene) separateLanes(plot *chart.Plot) {
	curves := s.ruleCurves()
	plot.Y = chart.Axis{Min: 0.5 - float64(len(curves)), Max: 0.5, Format: func(v float64) string { return ruleTags[curves[int(-v)].Rule] }}
	for lane := range plot.Series {
		series := &plot.Series[lane]
		series.Name, series.Stroke = "", chart.Thick
		if s.Canvas.ASCII { // plain dashes, since letters would not be the legend's
			series.Stroke, series.Steps = chart.Solid, true
		}
		for i, slope := range series.Y {
			if series.Y[i] = -float64(lane); slope == 0 {
				series.Y[i] = math.NaN()
			}
		}
		plot.Y.Ticks = append(plot.Y.Ticks, -float64(lane))
	}
}

func (s *scene) scaleSlopePanel() panel.Block {
	p := panel.Panel{Name: "grad-scale", Title: s.OfGrid("∂y/∂s"), Width: 46, Height: s.withLegend(9), Draw: s.drawScaleSlope}
	if s.FakeQuant && (s.overlaid() || s.Rule() != quant.StraightThrough) {
		p.Notes = []string{"the axis is squeezed beyond ±0.5", "squeezed beyond ±0.5"}
	}
	return p.Block()
}

// drawScaleSlope gives the sawtooth inside the grid half of the height. On an
// even axis, the slopes of clipped values would flatten it.
func (s *scene) drawScaleSlope(r canvas.Rect) {
	grid, z := s.Params.Grid, float64(s.ZeroPoint())
	squeeze := func(v float64) float64 {
		end := float64(grid.Max) - z
		if v < 0 {
			end = z - float64(grid.Min)
		}
		return 2*max(end, 1) - 1
	}
	place := func(v float64) float64 {
		inner := min(max(v, -0.5), 0.5)
		return inner + (v-inner)/squeeze(v)
	}
	plot := s.slopePlot(func(c gradients.RuleCurves) []float64 { return c.Scale }, place)
	s.pointToClipped(&plot, place(float64(grid.Min)-z), place(float64(grid.Max)-z))
	for i := range plot.Series {
		plot.Series[i].Jump = 0.4
	}
	plot.Y = tensorview.OnRows(r, s.overlaid(), 1)
	plot.Y.Ticks = append(plot.Y.Ticks, 0.4999, -0.4999) // between two rows, both take the inner one
	plot.Y.Format = func(v float64) string {
		inner := min(max(v, -0.5), 0.5)
		return panel.Number(inner + (v-inner)*squeeze(v))
	}
	s.drawSlopes(r, plot, "scale")
}

func (s *scene) zeroPointSlopePanel() panel.Block {
	scale := float64(s.Scale())
	return panel.Panel{
		Name: "grad-zero-point", Title: s.OfGrid("∂y/∂z"), Notes: []string{"s = " + panel.Number(scale)}, Width: 46, Height: s.withLegend(6),
		Draw: func(r canvas.Rect) {
			plot := s.slopePlot(func(c gradients.RuleCurves) []float64 { return c.ZeroPoint }, func(v float64) float64 { return v / scale })
			plot.Y = chart.Axis{Min: -1.2, Max: 0.2, Ticks: []float64{0, -1}, Format: func(v float64) string {
				if v < 0 {
					return "−s"
				}
				return "0"
			}}
			s.pointToClipped(&plot, -1, -1)
			s.drawSlopes(r, plot, "zero point")
		},
	}.Block()
}
