package gradients

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

func (s *scene) canLearn() bool { return s.FakeQuant && s.Rule() != quant.StraightThrough }

func (s *scene) sumsPanel() panel.Block {
	loss := fmt.Sprintf("L = %s of (y − x)² = %s", s.charts.Reduction, panel.Number(s.charts.Loss))
	return panel.Panel{
		Name: "sums", Title: s.OfGrid("Gradients of L"), Notes: []string{loss, "L = " + panel.Number(s.charts.Loss)},
		Width: 46, Height: 7, Text: true, Draw: s.drawSums,
	}.Block()
}

func (s *scene) drawSums(r canvas.Rect) {
	g, none := s.charts, canvas.Faint.Span("–")
	gradient := func(v float64) canvas.Span { return canvas.Gradient.Bold().Span(panel.Number(v)) }
	rows := [][5]canvas.Span{
		{canvas.Text.Span("x"), {}, gradient(g.Sums.Input)},
		{canvas.Text.Span("scale"), canvas.Text.Span(numfmt.Sig(float64(s.Scale()), 4)), none},
		{canvas.Text.Span("zero point"), canvas.Text.Span(numfmt.Sig(g.Learning.ZeroPoint, 4)), none},
	}
	if s.canLearn() {
		rows[1][2], rows[1][3], rows[1][4] = gradient(g.Sums.Scale), canvas.Text.Span(panel.Number(g.Learning.ScaleRate)), descent(g.Sums.Scale)
	}
	if s.canLearn() && s.Rule() != quant.LSQ {
		rows[2][2], rows[2][3], rows[2][4] = gradient(g.Sums.ZeroPoint), canvas.Text.Span(panel.Number(g.Learning.ZeroPointRate)), descent(g.Sums.ZeroPoint)
		switch grid, z := s.Params.Grid, g.Learning.ZeroPoint; {
		case s.Symmetric:
			rows[2][3], rows[2][4] = none, canvas.Muted.Span("locked")
		case s.FloatZeroPoint:
		case z <= float64(grid.Min) && g.Sums.ZeroPoint > 0:
			rows[2][4] = canvas.Muted.Span("at qmin")
		case z >= float64(grid.Max) && g.Sums.ZeroPoint < 0:
			rows[2][4] = canvas.Muted.Span("at qmax")
		}
	}
	if !s.Format.IsInt() {
		rows[2][1] = none
	}
	top, rest := r.CutTop(4)
	s.Canvas.Table(top, canvas.Table{
		Columns: []canvas.Column{
			{Width: 10}, panel.Figures("value", 7, 1),
			panel.Figures("gradient", 9, 0),
			panel.Figures("rate", 7, 2), panel.Figures("descent", 6, 3),
		},
		Rows: len(rows), Selected: -1, Cell: func(row, column int) canvas.Span { return rows[row][column] },
	})
	s.Canvas.Text(rest.Inset(2, 0), s.Spelled(s.optimizerLine()), canvas.Muted)
}

func descent(gradient float64) canvas.Span {
	switch {
	case gradient > 0:
		return canvas.Muted.Span("▼ less")
	case gradient < 0:
		return canvas.Muted.Span("▲ more")
	}
	return canvas.Span{}
}

func (s *scene) optimizerLine() string {
	g := s.charts
	switch {
	case !s.Format.IsInt():
		return s.Format.String() + " is straight-through, and learns no scale."
	case !s.FakeQuant:
		return "Nothing learns while fake-quant is off."
	case !s.canLearn():
		return "The rule ste learns no parameters."
	}
	return fmt.Sprintf("%s · factor %s · step %s", s.Optimizer, panel.Number(g.Factor), numfmt.Count(g.Learning.Steps))
}

func (s *scene) lossPanel() panel.Block {
	p := panel.Panel{Name: "loss", Title: s.OfGrid("Loss against scale"), Width: 40, Height: 11, Draw: s.drawLoss}
	if curve := s.charts.Error; curve != nil {
		p.Notes = tensorview.BestNotes(curve)
	}
	if s.canLearn() {
		p.Hints = []panel.Hint{{Key: "L", Does: "learns"}}
	}
	return p.Block()
}

func (s *scene) drawLoss(r canvas.Rect) {
	curve := s.charts.Error
	if curve == nil {
		s.Say(r, "No value is both finite and other than 0, so no scale is better than another.")
		return
	}
	plot := tensorview.ScalePlot(curve)
	// With no parts to follow down, the axis need not reach far beneath the best.
	plot.Y.Min = max(plot.Y.Min, math.Pow(10, math.Floor(math.Log10(curve.Best.MSE/2))))
	plot.Series = []chart.Series{tensorview.TotalSeries("loss at z = "+panel.Number(s.ZeroPoint()), curve)}
	trail := chart.Series{Name: "trail", Style: canvas.Gradient, Stroke: chart.Thick, Covers: true}
	for _, at := range s.charts.Learning.Trail {
		if s.Sets() > 1 { // the trail's loss is the whole batch's, and the curve is one grid's
			i, _ := slices.BinarySearch(curve.Scales, at.Scale)
			at.MSE = curve.Total[min(i, len(curve.Total)-1)]
		}
		trail.X, trail.Y = append(trail.X, at.Scale), append(trail.Y, at.MSE)
	}
	if len(trail.X) > 0 {
		plot.Series = append(plot.Series, trail)
	}
	s.AddScaleHotspot(plot.Draw(s.Canvas, r))
}

func (s *scene) progressPanel() panel.Block {
	learning := s.charts.Learning
	step := "step " + numfmt.Count(learning.Steps)
	title := "MSE over steps"
	if s.Sets() > 1 {
		title = "The tensor's " + title
	}
	return panel.Panel{
		Name: "progress", Title: title, Notes: []string{step + " · z = " + numfmt.Sig(learning.ZeroPoint, 4), step},
		Width: 40, Height: 7, Draw: s.drawProgress,
	}.Block()
}

func (s *scene) drawProgress(r canvas.Rect) {
	trail := s.charts.Learning.Trail
	if len(trail) == 0 {
		trail = []gradients.TrailPoint{{MSE: s.Result.MSE}}
	}
	series := chart.Series{Style: canvas.Gradient}
	for _, at := range trail {
		series.X, series.Y = append(series.X, float64(at.Step)), append(series.Y, at.MSE)
	}
	first, now, span := trail[0], trail[len(trail)-1], 75
	for span < now.Step-first.Step {
		span *= 2
	}
	frame := chart.Plot{
		X:      chart.Axis{Name: "step", Integer: true, Min: float64(first.Step), Max: float64(first.Step + span)},
		Y:      chart.Axis{Name: panel.RoomyName(r, "MSE"), Held: s.Held("progress", r, false), NonNegative: true, Span: now.MSE / 10, Tight: true},
		Series: []chart.Series{series},
		Marks:  chart.Marks{Points: []chart.Point{{X: float64(now.Step), Y: now.MSE, Label: panel.Number(now.MSE), Style: canvas.Accent.Bold()}}},
	}.Draw(s.Canvas, r)
	if len(trail) == 1 && s.Offers("L") && s.canLearn() && frame.Plot.H >= 3 {
		s.SayAside(frame.Plot, "No step yet: L learns.")
	}
}

func (s *scene) weightPanel() panel.Block {
	w := s.charts.Weight
	flips := fmt.Sprintf("%d flips in %d steps", w.Flips, len(w.Latent))
	if w.Flips == 1 {
		flips = fmt.Sprintf("1 flip in %d steps", len(w.Latent))
	}
	target := "target " + panel.Number(w.Target)
	return panel.Panel{
		Name: "weight", Title: "One latent weight", Width: 40, Height: 7, Draw: s.drawWeight,
		Notes: []string{fmt.Sprintf("%s · %s at 1 · %s", target, numfmt.Percent(w.Upper), flips), target + " · " + flips, flips, target},
	}.Block()
}

// drawWeight magnifies the weight's small moves around the threshold, between
// two rails that show which level it rounds to.
func (s *scene) drawWeight(r canvas.Rect) {
	const threshold, reach = 0.5, 1.25 // the rails are so many times the rate from the threshold
	w := s.charts.Weight
	latent := chart.Series{Name: "latent w", Style: canvas.Input}
	level := chart.Series{Name: "q(w)", Style: canvas.Output, Stroke: chart.Thick, Steps: true, Jump: 1}
	for i := range min(len(w.Latent), max((r.W-chart.Gutter)/2, 10)) {
		latent.X = append(latent.X, float64(w.FirstStep+i))
		latent.Y = append(latent.Y, (w.Latent[i]-threshold)/(reach*s.charts.WeightRate))
		level.Y = append(level.Y, 2*w.Quantized[i]-1)
	}
	level.X = latent.X
	if r.H < 8 {
		latent.Name, level.Name = "", ""
	}
	axis := tensorview.OnRows(r, latent.Name != "", 1)
	axis.Ticks = append(axis.Ticks, 0.48, -0.48)
	axis.Format = func(v float64) string {
		if v == 1 || v == -1 {
			return fmt.Sprint("q = ", max(v, 0))
		}
		return numfmt.Sig(threshold+v*reach*s.charts.WeightRate, 4)
	}
	chart.Plot{
		X: chart.Axis{Name: "step", Integer: true}, Y: axis,
		Series: []chart.Series{latent, level},
		Marks:  chart.Marks{Horizontal: []chart.Rule{{At: 0, Style: canvas.Grid.Dim(0.5)}}},
	}.Draw(s.Canvas, r)
}
