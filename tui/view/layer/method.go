package layer

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// methodPanel shows the search for α, or else the rounding of a row.
func (s *scene) methodPanel() panel.Block {
	p, m := panel.Panel{Name: "method", Width: 40, Height: 7}, s.Method
	if s.Picture != nil {
		m = s.Applied()
	}
	if s.Method.Unfinished > 0 {
		p.Height = 15
	}
	switch {
	case m.Algorithm == ptq.AWQ:
		s.fillAlpha(&p, "AWQ", "awq-alpha", func() float64 { return s.Now.Alpha })
	case m.Algorithm == ptq.RTN && m.Smooth:
		s.fillAlpha(&p, "SmoothQuant", "smooth", func() float64 { return m.SmoothAlpha })
	case m.Algorithm == ptq.GPTQ:
		p.Title, p.Draw, p.Hints = "GPTQ on row 0", s.drawSteps, []panel.Hint{{Key: s.PlayKey, Does: "plays"}, {Key: "n", Does: "steps"}}
		if p.Notes = []string{"largest input first"}; m.InOrder {
			p.Notes = []string{"left to right"}
		}
	default:
		p.Title, p.Draw, p.Hints = "Rounding row 0", s.drawSteps, []panel.Hint{{Key: s.PlayKey, Does: "plays GPTQ"}}
		p.Notes = []string{"each weight alone"}
	}
	return s.picture(p)
}

func (s *scene) fillAlpha(p *panel.Panel, method, setting string, now func() float64) {
	p.Title = method + ": error against α"
	curve := s.AlphaCurve()
	if s.Picture == nil || s.Facts.Unscaled || curve == nil {
		p.Draw = func(r canvas.Rect) {
			if s.Facts.Unscaled {
				s.Say(r, "This input takes no scales.")
			} else {
				s.Say(r, s.progress()[0])
			}
		}
		return
	}
	best, samples := curve.Best(), "held out"
	if s.Now.Errors != nil {
		samples = "as fitted"
	}
	marks := fmt.Sprintf("● now %.2g  ◆ best %.2g", now(), curve.Alpha(best))
	p.Notes = []string{samples + " · " + marks, marks, fmt.Sprintf("◆ best %.2g", curve.Alpha(best))}
	p.Draw = func(r canvas.Rect) {
		alphas := make([]float64, len(curve))
		for i := range alphas {
			alphas[i] = curve.Alpha(i)
		}
		// Between two of the curve's points, the mark lies on the line that joins them.
		at := now() * float64(len(curve)-1)
		i := min(int(at), len(curve)-2)
		height := curve[i] + (curve[i+1]-curve[i])*(at-float64(i))
		plot := chart.Plot{
			X:      chart.Axis{Name: "α", Min: 0, Max: 1},
			Y:      chart.Axis{Name: panel.RoomyName(r, "error, × the least"), Tight: true, Span: 0.1, Format: func(v float64) string { return numfmt.Sig(v, 3) + "×" }},
			Series: []chart.Series{{X: alphas, Y: scaled(curve, 1/curve[best]), Style: canvas.Text}},
			Marks: chart.Marks{
				Points: []chart.Point{
					{X: now(), Y: height / curve[best], Label: "now", Style: canvas.Accent.Bold()},
					{X: alphas[best], Y: 1, Glyph: '◆', Label: "best", Style: canvas.Good},
				},
				Vertical: []chart.Rule{{At: now(), Style: canvas.Accent.Dim(0.8)}},
			},
		}
		plot.Y.Log = slices.Max(curve) > 10*curve[best]
		frame := plot.Draw(s.Canvas, r)
		s.AddHotspot(panel.Hotspot{Rect: frame.Plot, Click: func(x, _ int) (lab.Action, bool) {
			return lab.SetAction(setting, lab.NumberText(math.Round(20*min(max(frame.XAt(x), 0), 1))/20)), true
		}})
	}
}

// column returns the one that is rounded in a place.
func (s *scene) column(place int) int {
	if s.Now.Order == nil {
		return place
	}
	return int(s.Now.Order[place])
}

// stems draws a line from 0 to the value of each of the columns in the places from … to-1.
func (s *scene) stems(style canvas.Style, from, to int, value func(column int) float64) chart.Series {
	series := chart.Series{Style: style}
	for place := from; place < to; place++ {
		x := float64(place)
		series.X, series.Y = append(series.X, x, x, x), append(series.Y, 0, value(s.column(place)), math.NaN())
	}
	return series
}

// drawSteps draws how far each weight of a row has moved, and beneath it where the last error went.
func (s *scene) drawSteps(r canvas.Rect) {
	now, n, reach := s.Now, len(s.Now.Row), 0.0
	for j, w := range s.Plain.Row {
		reach = max(reach, 1.5*math.Abs(float64(s.Plain.Rounded[j]-w)))
	}
	reach = numfmt.Rounded(reach, 1)
	moved := func(j int) float64 { return float64(now.Rounded[j] - now.Row[j]) }
	// A column takes a cell. The window follows the one in hand, and has more of those to come.
	width, first := min(max(r.W-chart.Gutter, 1), n), 0
	if s.Done < n {
		first = min(max(s.Done-width/3, 0), n-width)
	}
	end := first + width
	plot := chart.Plot{
		X:      chart.Axis{Name: "step", Integer: true, Min: float64(first) - 0.25, Max: float64(end) - 0.25},
		Y:      chart.Axis{Name: "how far each weight has moved", Min: -reach, Max: reach, Ticks: []float64{reach, -reach, 0}},
		Series: []chart.Series{s.stems(canvas.Rounding, first, min(s.Done, end), moved)},
	}
	if s.Done < n {
		plot.Series = append(plot.Series, s.stems(canvas.Accent, s.Done, end, moved))
	}
	if s.Before == nil {
		plot.Draw(s.Canvas, r)
		return
	}
	last := s.column(s.Done - 1)
	from, to := s.Before.Rounded[last], now.Rounded[last]
	caption, r := r.CutTop(1)
	change := fmt.Sprintf("%s → %s", panel.Number(from), panel.Number(to))
	s.Canvas.Line(caption.Inset(1, 0), canvas.Left, canvas.Accent.Span(fmt.Sprint("column ", last, ": ")), canvas.Text.Span(s.FirstFitting(caption.W-15, []string{
		fmt.Sprintf("%s, which leaves %s to make up for", change, panel.Number(from-to)), fmt.Sprintf("%s, error %s", change, panel.Number(from-to)), change,
	})))
	plot.Vertical = []chart.Rule{{At: float64(s.Done - 1), Style: canvas.Muted}}
	plot.Y.Name = "the move so far: rounded ┊ still float"
	if r.H < 10 {
		plot.Draw(s.Canvas, r)
		return
	}
	below, r := r.CutBottom(r.H / 2)
	plot.Draw(s.Canvas, r)
	shares := s.stems(canvas.Accent, s.Done, end, func(j int) float64 {
		return 100 * float64((now.Rounded[j]-s.Before.Rounded[j])/(from-to))
	})
	top := shareReach(shares.Y)
	plot.Y = chart.Axis{Name: "the share of that error that each takes", Min: -top, Max: top, Ticks: []float64{top, -top, 0}, Format: func(v float64) string { return fmt.Sprint(v, "%") }}
	plot.Series = []chart.Series{shares}
	plot.Draw(s.Canvas, below)
}

// shareReach is the axis that cuts no share off. It grows in coarse steps, so that it mostly holds still.
func shareReach(shares []float64) float64 {
	reach := 25.0
	for _, share := range shares {
		for numfmt.Finite(share) && math.Abs(share) > reach {
			reach *= 2
		}
	}
	return reach
}
