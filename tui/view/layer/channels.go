package layer

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// sizes are what matters: a weight's error is weighed by its input's RMS, but a grid must span the peaks.
func (s *scene) sizes(side layer.Side) []float64 {
	if s.RoundsInput() {
		return side.Peak
	}
	return side.RMS
}

// drawsPeaks keeps the figures of the peaks away from charts of the RMS, whose tallest bars they are not.
func drawsPeaks(s *lab.Snapshot) bool {
	c := chartsOf(s)
	return c != nil && c.Picture != nil && c.RoundsInput()
}

func (s *scene) transformed() bool { return s.Picture != nil && !s.Now.IsIdentity() }

// sizesPanel has one axis for both sides, set by plain rounding, so that an outlier is seen to move from one to the other.
func (s *scene) sizesPanel(name, title string, side func(*layer.Trial) layer.Side) panel.Block {
	unit := "RMS"
	if s.Picture != nil && s.RoundsInput() {
		unit = "peak"
	}
	notes := []string{unit + ", × the median's", unit}
	if s.transformed() {
		notes = []string{notes[0] + " · ░ before", unit + " · ░ before", unit}
	}
	return s.picture(panel.Panel{Name: name, Title: title, Notes: notes, Width: 44, Height: 7, Draw: func(r canvas.Rect) {
		top := max(slices.Max(s.sizes(s.Plain.Input)), slices.Max(s.sizes(s.Plain.Weight)), 2)
		s.drawBars(r, s.sizes(side(s.Now)), s.sizes(side(s.Plain)), top, canvas.Input, func(v float64) string { return numfmt.Sig(v, 3) + "×" }, 1)
	}})
}

func (s *scene) inputsPanel() panel.Block {
	return s.sizesPanel("inputs", "Input channels", func(t *layer.Trial) layer.Side { return t.Input })
}

func (s *scene) columnsPanel() panel.Block {
	return s.sizesPanel("columns", "Weight columns", func(t *layer.Trial) layer.Side { return t.Weight })
}

func (s *scene) blamePanel() panel.Block {
	notes := []string{"each channel's share", "share"}
	if s.Picture != nil && s.Now != s.Plain {
		notes = []string{"by channel, as a share of ░ plain rounding's", "% of ░ plain rounding's", "░ plain"}
	}
	return s.picture(panel.Panel{Name: "blame", Title: "Output's error", Notes: notes, Width: 44, Height: 7, Draw: func(r canvas.Rect) {
		whole := layer.Noise(s.Plain.OutputSQNR)
		if whole == 0 {
			s.Say(r, "Plain rounding has no error.")
			return
		}
		now, before := scaled(s.Now.Blame, 100/whole), scaled(s.Plain.Blame, 100/whole)
		s.drawBars(r, now, before, slices.Max(before), canvas.Rounding, func(v float64) string { return numfmt.Sig(v, 3) + "%" })
	}})
}

func scaled(values []float64, by float64) []float64 {
	values = slices.Clone(values)
	for i := range values {
		values[i] *= by
	}
	return values
}

// drawBars draws a bar for each channel, over what it was before. Of channels that share a column, the largest shows.
func (s *scene) drawBars(r canvas.Rect, now, before []float64, top float64, style canvas.Style, label func(float64) string, ticks ...float64) {
	if !(top > 0) || !numfmt.Finite(top) {
		s.Say(r, "These values are not finite.")
		return
	}
	step := math.Pow10(int(math.Floor(math.Log10(top)))) / 2
	top = math.Ceil(top/step) * step
	plot := chart.Plot{
		X: chart.Axis{Name: "channel", Integer: true, Min: -0.5, Max: float64(len(now)) - 0.5},
		Y: chart.Axis{Max: top, Format: label, Ticks: append([]float64{top, 0}, ticks...)},
	}.Draw(s.Canvas, r).Plot
	for x := range plot.W {
		first := x * len(now) / plot.W
		eighths := func(values []float64) int {
			tallest := slices.Max(values[first:max((x+1)*len(now)/plot.W, first+1)])
			if !(tallest > 0) {
				return 0
			}
			return max(int(math.Round(min(tallest/top, 2)*float64(8*plot.H))), 1)
		}
		height, was := eighths(now), eighths(before)
		for row := range plot.H {
			glyph, look := s.Canvas.Block(height-8*row), style.Dim(0.5*(1-float64(row+1)/float64(plot.H)))
			switch {
			case row == plot.H-1 && height > 8*plot.H+2:
				glyph = '▲'
			case height <= 8*row && was > 8*row+2:
				glyph, look = '░', canvas.Faint
			}
			s.Canvas.Set(plot, plot.X+x, plot.Bottom()-1-row, glyph, look)
		}
	}
}

func (s *scene) valuesPanels() (input, weight panel.Block) {
	of := func(name, title string, side func(*layer.Trial) layer.Side) panel.Block {
		p := panel.Panel{Name: name, Title: title, Width: 34, Height: 8}
		if s.Picture != nil {
			crest := numfmt.Sig(side(s.Now).Crest, 2)
			if p.Notes = []string{"the largest is " + crest + " × RMS", "max " + crest}; s.transformed() {
				change := numfmt.Sig(side(s.Plain).Crest, 2) + " → " + crest
				p.Notes = []string{"⠒ before · largest " + change + " × RMS", "⠒ before · max " + change, "max " + change}
			}
		}
		p.Draw = func(r canvas.Rect) {
			data := func(t *layer.Trial) chart.Data {
				return chart.Data{Counts: side(t).Counts, Lo: -layer.Reach, Hi: layer.Reach}
			}
			// The top is half again as high as a normal distribution's, whatever the knobs.
			y, total := chart.Axis{Log: tensor.StateOf(s.State).LogCounts}, 0.0
			for _, count := range side(s.Plain).Counts {
				total += count
			}
			if y.Max = total; !y.Log {
				y.Max = numfmt.Rounded(1.5*total/math.Sqrt(2*math.Pi)*2*layer.Reach/float64(max(r.W-chart.Gutter, 1)), 2)
			}
			chart.Histogram{
				X: chart.Axis{Name: "× RMS", Min: -layer.Reach, Max: layer.Reach}, Y: y,
				Data: data(s.Now), Ghost: data(s.Plain), Style: canvas.Input, Below: side(s.Now).Beyond[0], Above: side(s.Now).Beyond[1],
			}.Draw(s.Canvas, r)
		}
		return s.picture(p)
	}
	return of("input-values", "Input values", func(t *layer.Trial) layer.Side { return t.Input }),
		of("weight-values", "Weight values", func(t *layer.Trial) layer.Side { return t.Weight })
}
