package views

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
)

func (s *scene) canLearn() bool { return s.FakeQuant && s.Rule() != quant.StraightThrough }

func (s *scene) sumsPanel() block {
	loss := fmt.Sprintf("L = %s of (y − x)² = %s", s.Reduction, number(s.Gradients.Loss))
	return panel{
		name: "sums", title: s.ofSet("Gradients of L"), notes: []string{loss, "L = " + number(s.Gradients.Loss)},
		width: 46, height: 7, text: true, draw: s.drawSums,
	}.block()
}

func (s *scene) drawSums(r canvas.Rect) {
	g, none := s.Gradients, canvas.Faint.Span("–")
	gradient := func(v float64) canvas.Span { return canvas.Gradient.Bold().Span(number(v)) }
	rows := [][5]canvas.Span{
		{canvas.Text.Span("x"), {}, gradient(g.Sums.Input)},
		{canvas.Text.Span("scale"), canvas.Text.Span(numfmt.Sig(float64(s.Scale()), 4)), none},
		{canvas.Text.Span("zero point"), canvas.Text.Span(numfmt.Sig(g.Learning.ZeroPoint, 4)), none},
	}
	if s.canLearn() {
		rows[1][2], rows[1][3], rows[1][4] = gradient(g.Sums.Scale), canvas.Text.Span(number(g.Learning.ScaleRate)), descent(g.Sums.Scale)
	}
	if s.canLearn() && s.Rule() != quant.LSQ {
		rows[2][2], rows[2][3], rows[2][4] = gradient(g.Sums.ZeroPoint), canvas.Text.Span(number(g.Learning.ZeroPointRate)), descent(g.Sums.ZeroPoint)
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
	s.c.Table(top, canvas.Table{
		Columns: []canvas.Column{
			{Width: 10}, {Title: "value", Width: 7, Align: canvas.Right, Grow: true, Drop: 1},
			{Title: "gradient", Width: 9, Align: canvas.Right, Grow: true},
			{Title: "rate", Width: 7, Align: canvas.Right, Grow: true, Drop: 2}, {Title: "descent", Width: 6, Align: canvas.Right, Grow: true, Drop: 3},
		},
		Rows: len(rows), Selected: -1, Cell: func(row, column int) canvas.Span { return rows[row][column] },
	})
	s.c.Text(rest.Inset(2, 0), s.spelled(s.optimizerLine()), canvas.Muted)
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
	g := s.Gradients
	switch {
	case !s.Format.IsInt():
		return s.Format.String() + " is straight-through, and learns no scale."
	case !s.FakeQuant:
		return "Nothing learns while fake-quant is off."
	case !s.canLearn():
		return "The rule ste learns no parameters."
	}
	return fmt.Sprintf("%s · factor %s · step %s", s.Optimizer, number(g.Factor), numfmt.Count(g.Learning.Steps))
}

func (s *scene) lossPanel() block {
	p := panel{name: "loss", title: s.ofSet("Loss against scale"), width: 40, height: 11, draw: s.drawLoss}
	if curve := s.Gradients.Error; curve != nil {
		p.notes = bestNotes(curve)
	}
	if s.canLearn() {
		p.hints = []hint{{"L", "learns"}}
	}
	return p.block()
}

func (s *scene) drawLoss(r canvas.Rect) {
	curve := s.Gradients.Error
	if curve == nil {
		s.say(r, "No value is both finite and other than 0, so no scale is better than another.")
		return
	}
	plot := scalePlot(curve)
	// With no parts to follow down, the axis need not reach far beneath the best.
	plot.Y.Min = max(plot.Y.Min, math.Pow(10, math.Floor(math.Log10(curve.Best.MSE/2))))
	plot.Series = []chart.Series{totalSeries("loss at z = "+number(s.ZeroPoint()), curve)}
	trail := chart.Series{Name: "trail", Style: canvas.Gradient, Stroke: chart.Thick, Covers: true}
	for _, at := range s.Gradients.Learning.Trail {
		if s.Sets() > 1 { // the trail's loss is the whole batch's, and the curve is one set's
			i, _ := slices.BinarySearch(curve.Scales, at.Scale)
			at.MSE = curve.Total[min(i, len(curve.Total)-1)]
		}
		trail.X, trail.Y = append(trail.X, at.Scale), append(trail.Y, at.MSE)
	}
	if len(trail.X) > 0 {
		plot.Series = append(plot.Series, trail)
	}
	s.addScaleHotspot(plot.Draw(s.c, r))
}

func (s *scene) progressPanel() block {
	learning := s.Gradients.Learning
	step := "step " + numfmt.Count(learning.Steps)
	title := "MSE over steps"
	if s.Sets() > 1 {
		title = "The tensor's " + title
	}
	return panel{
		name: "progress", title: title, notes: []string{step + " · z = " + numfmt.Sig(learning.ZeroPoint, 4), step},
		width: 40, height: 7, draw: s.drawProgress,
	}.block()
}

func (s *scene) drawProgress(r canvas.Rect) {
	trail := s.Gradients.Learning.Trail
	if len(trail) == 0 {
		trail = []lab.TrailPoint{{MSE: s.Result.MSE}}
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
		Y:      chart.Axis{Name: roomyName(r, "MSE"), Held: s.held("progress", r, false), Span: now.MSE / 10, Tight: true},
		Series: []chart.Series{series},
		Marks:  chart.Marks{Points: []chart.Point{{X: float64(now.Step), Y: now.MSE, Label: number(now.MSE), Style: canvas.Accent.Bold()}}},
	}.Draw(s.c, r)
	if len(trail) == 1 && s.live && s.canLearn() && frame.Plot.H >= 3 {
		s.sayAside(frame.Plot, "No step yet: L learns.")
	}
}

func (s *scene) weightPanel() block {
	w := s.Gradients.Weight
	flips := fmt.Sprintf("%d flips in %d steps", w.Flips, len(w.Latent))
	if w.Flips == 1 {
		flips = fmt.Sprintf("1 flip in %d steps", len(w.Latent))
	}
	target := "target " + number(w.Target)
	return panel{
		name: "weight", title: "One latent weight", width: 40, height: 7, draw: s.drawWeight,
		notes: []string{fmt.Sprintf("%s · %s at 1 · %s", target, numfmt.Percent(w.Upper), flips), target + " · " + flips, flips, target},
	}.block()
}

// drawWeight magnifies the weight's small moves around the threshold, between
// two rails that show which level it rounds to.
func (s *scene) drawWeight(r canvas.Rect) {
	const threshold, reach = 0.5, 1.25 // the rails are so many times the rate from the threshold
	w := s.Gradients.Weight
	latent := chart.Series{Name: "latent w", Style: canvas.Input}
	level := chart.Series{Name: "q(w)", Style: canvas.Output, Stroke: chart.Thick, Steps: true, Jump: 1}
	for i := range min(len(w.Latent), max((r.W-chart.Gutter)/2, 10)) {
		latent.X = append(latent.X, float64(w.FirstStep+i))
		latent.Y = append(latent.Y, (w.Latent[i]-threshold)/(reach*s.WeightRate))
		level.Y = append(level.Y, 2*w.Quantized[i]-1)
	}
	level.X = latent.X
	if r.H < 8 {
		latent.Name, level.Name = "", ""
	}
	axis := onRows(r, latent.Name != "", 1)
	axis.Ticks = append(axis.Ticks, 0.48, -0.48)
	axis.Format = func(v float64) string {
		if v == 1 || v == -1 {
			return fmt.Sprint("q = ", max(v, 0))
		}
		return numfmt.Sig(threshold+v*reach*s.WeightRate, 4)
	}
	chart.Plot{
		X: chart.Axis{Name: "step", Integer: true}, Y: axis,
		Series: []chart.Series{latent, level},
		Marks:  chart.Marks{Horizontal: []chart.Rule{{At: 0, Style: canvas.Grid.Dim(0.5)}}},
	}.Draw(s.c, r)
}
