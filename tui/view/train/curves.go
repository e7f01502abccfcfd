package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// stepPlot is a chart over the steps of training. Its axis grows by jumps, so
// that the curve advances across a still frame.
func (s *scene) stepPlot(y chart.Axis, series ...chart.Series) chart.Plot {
	t := s.charts
	span, steps := 200, t.Steps
	if s.Pinned != nil {
		steps = max(steps, s.pinned.Steps)
	}
	for i := 0; span < steps; i++ {
		span = span * []int{5, 4, 4}[i%3] / 2 // 200, 500, 1,000, 2,000, …
	}
	plot := chart.Plot{X: chart.Axis{Name: "step", Integer: true, Max: float64(span)}, Y: y, Series: series}
	if t.FrozenAt.Set {
		plot.Vertical = []chart.Rule{{At: float64(t.FrozenAt.Value), Label: "frozen", Style: canvas.Warning}}
	}
	return plot
}

func overSteps(name string, style canvas.Style, curve []network.Point, of func(network.Point) float64) chart.Series {
	series := chart.Series{Name: name, Style: style}
	for _, point := range curve {
		series.X, series.Y = append(series.X, float64(point.Step)), append(series.Y, of(point))
	}
	return series
}

// level is a value that training does not change.
func level(plot *chart.Plot, name string, y float64, style canvas.Style, stroke chart.Stroke) chart.Series {
	return chart.Series{Name: name, X: []float64{0, plot.X.Max}, Y: []float64{y, y}, Style: style, Stroke: stroke}
}

// inTurns keeps the even or the odd stretches of a level. A cell has one
// colour, so of two levels in one row only the later would show.
func inTurns(level chart.Series, turn int) chart.Series {
	const stretches = 12
	length, y := level.X[1]/stretches, level.Y[0]
	level.X, level.Y = nil, nil
	for i := turn; i < stretches; i += 2 {
		from := float64(i) * length
		level.X, level.Y = append(level.X, from, from+length, from+length), append(level.Y, y, y, math.NaN())
	}
	return level
}

// afterTheClimb leaves out a run's first tenth, whose depth would press the rest into one row.
func afterTheClimb(curve []network.Point) []network.Point {
	return slices.DeleteFunc(slices.Clone(curve), func(p network.Point) bool { return p.Step < curve[len(curve)-1].Step/10 })
}

func percentTick(share float64) string { return numfmt.Sig(100*share, 3) + " %" }

func (s *scene) accuracyPanel(height int) panel.Block {
	step := "step " + numfmt.Count(s.charts.Steps)
	notes := []string{s.Rule().String() + " · " + step, step}
	if s.Pinned != nil {
		pinned := " · pinned at " + numfmt.Count(s.pinned.Steps)
		notes = []string{notes[0] + " · pinned " + s.Pinned.Label, notes[0] + pinned, step + pinned, step}
	}
	return panel.Panel{
		Name: "accuracy", Title: "Held-out accuracy", Notes: notes,
		Width: 50, Height: height, Draw: s.drawAccuracy,
	}.Block()
}

func (s *scene) drawAccuracy(r canvas.Rect) {
	t, accuracy := s.charts, func(p network.Point) float64 { return p.Accuracy }
	least := min(t.PTQ.Accuracy, t.Float.Accuracy)
	other := t.Earlier
	if s.Pinned != nil {
		other = s.pinned.Curve
	}
	for _, point := range slices.Concat(t.Curve, afterTheClimb(other)) {
		least = min(least, point.Accuracy)
	}
	plot := s.stepPlot(accuracyAxis(least, r.H))
	if other != nil && s.Pinned == nil {
		plot.Series = append(plot.Series, overSteps("last run", canvas.Faint, other, accuracy))
	}
	float := level(&plot, "float", t.Float.Accuracy, floatStyle, chart.Dashed)
	ptq := level(&plot, "post-training", t.PTQ.Accuracy, ptqStyle, chart.Dotted)
	if row := (1 - plot.Y.Min) / float64(max(r.H-3, 1)); math.Abs(t.Float.Accuracy-t.PTQ.Accuracy) < row {
		float, ptq = inTurns(float, 1), inTurns(ptq, 0)
	}
	plot.Series = append(plot.Series, float, ptq)
	if s.Pinned != nil {
		plot.Series = append(plot.Series, overSteps("pinned", pinStyle, other, accuracy))
		plot.Points = []chart.Point{{X: float64(s.pinned.Steps), Y: s.pinned.Latest().Accuracy, Style: pinStyle}}
	}
	trained := overSteps("trained", qatStyle, t.Curve, accuracy)
	trained.Stroke, trained.Covers = chart.Thick, true
	plot.Series = append(plot.Series, trained)
	if t.Steps > 0 {
		plot.Points = append(plot.Points, chart.Point{X: float64(t.Steps), Y: t.QAT.Accuracy, Style: qatStyle.Bold()})
	}
	if r.H < 10 { // the panel above has the same colours
		for i := range plot.Series {
			plot.Series[i].Name = ""
		}
	}
	frame := plot.Draw(s.Canvas, r)
	if t.Steps == 0 && s.Live && frame.Plot.H >= 3 {
		s.invite(frame, t.Float.Accuracy, t.PTQ.Accuracy)
	}
}

// invite writes how to start, on the row nearest the middle that no level crosses.
func (s *scene) invite(frame chart.Frame, levels ...float64) {
	taken := map[int]bool{}
	for _, y := range levels {
		row, _ := frame.Row(y)
		taken[row-frame.Plot.Y] = true
	}
	for _, away := range []int{0, 1, -1} {
		if row := frame.Plot.H/2 + away; !taken[row] && s.Offers(s.PlayKey) {
			s.Canvas.Line(frame.Plot.Row(row), canvas.Center, canvas.Accent.Span(s.PlayKey), canvas.Muted.Span(" trains the network"))
			return
		}
	}
}

// accuracyAxis ends at 100 %, and starts at one of a few round values, so that
// it seldom moves when a knob does.
func accuracyAxis(least float64, height int) chart.Axis {
	axis := chart.Axis{Max: 1, Format: percentTick}
	for _, start := range []float64{0.2, 0.4, 0.6, 0.8, 0.9} {
		if start < least {
			axis.Min = start
		}
	}
	if height < 10 {
		axis.Ticks = []float64{1, axis.Min}
	}
	return axis
}

func (s *scene) lossPanel() panel.Block {
	return panel.Panel{
		Name: "loss", Title: "Loss", Notes: []string{"cross-entropy, on a log axis", "log axis"}, Width: 50, Height: 8, Draw: s.drawLoss,
	}.Block()
}

func (s *scene) drawLoss(r canvas.Rect) {
	t := s.charts
	plot := s.stepPlot(chart.Axis{Log: true, Tight: true, Held: s.Held("loss", r, true)})
	batches := overSteps("training", canvas.Gradient, t.Curve, func(p network.Point) float64 { return p.TrainingLoss })
	heldOut := overSteps("held out", qatStyle, t.Curve, func(p network.Point) float64 { return p.Loss })
	heldOut.Stroke, batches.Covers = chart.Thick, true
	plot.Series = []chart.Series{level(&plot, "float, held out", t.Float.Loss, floatStyle, chart.Dashed), batches, heldOut}
	plot.Draw(s.Canvas, r)
}

func (s *scene) scalesPanel() panel.Block {
	how := "learned"
	if s.Rule() == quant.StraightThrough {
		how = "observed"
	}
	return panel.Panel{
		Name: "scales", Title: "Scales", Notes: []string{how + ", as a share of the first", "as a share of the first"},
		Width: 40, Height: 8, Draw: s.drawScales,
	}.Block()
}

func (s *scene) drawScales(r canvas.Rect) {
	curve := s.charts.Curve
	if s.Format != quant.Int {
		s.Say(r, "The format "+s.Format.String()+" takes new scales from the weights at every step.")
		return
	}
	plot := s.stepPlot(chart.Axis{Format: percentTick, Span: 0.2, Tight: true, Held: s.Held("scales", r, false)})
	for site := range network.Sites {
		if first := float64(curve[0].Scale[site]); !math.IsNaN(first) {
			name := fmt.Sprintf("%c%d", siteKind(site)[0], site.Layer()+1)
			plot.Series = append(plot.Series, overSteps(name, siteStyle(site), curve, func(p network.Point) float64 { return float64(p.Scale[site]) / first }))
		}
	}
	plot.Draw(s.Canvas, r)
}

func (s *scene) oscillatingPanel() panel.Block {
	share := numfmt.Percent(s.charts.Oscillating)
	return panel.Panel{
		Name: "oscillating", Title: "Oscillating weights", Width: 40, Height: 7, Draw: s.drawOscillating,
		Notes: []string{fmt.Sprintf("%s flipped back in %d steps", share, network.OscillationSteps), share},
	}.Block()
}

func (s *scene) drawOscillating(r canvas.Rect) {
	s.stepPlot(
		chart.Axis{Zero: true, NonNegative: true, Span: 0.01, Format: percentTick, Held: s.Held("oscillating", r, false)},
		overSteps("", canvas.Rounding, s.charts.Curve, func(p network.Point) float64 { return p.Oscillating }),
	).Draw(s.Canvas, r)
}
