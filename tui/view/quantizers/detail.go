package quantizers

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

const factRows = 7

func (s *scene) factsPanel() panel.Block {
	p, f := panel.Panel{Name: "quantizer", Title: "Quantizer", Width: 50, Height: factRows + 2, Text: true, Draw: func(canvas.Rect) {}}, s.charts.Selection()
	if f != nil {
		p.Title, p.Notes, p.Draw = shortened(f.Label(), 44), []string{string(f.Kind)}, func(r canvas.Rect) { s.drawFacts(r.Inset(1, 0), f) }
	}
	return p.Block()
}

// drawFacts shows what the state holds and, if there is room, every flag's sentence.
func (s *scene) drawFacts(r canvas.Rect, f *qat.Finding) {
	if f.Unreadable != "" {
		s.Say(r, safetext.Line(f.Verdict()))
		return
	}
	fact := func(name string, style canvas.Style, choices ...string) {
		var row canvas.Rect
		row, r = r.CutTop(1)
		label, value := row.CutLeft(12)
		s.Canvas.Text(label, name, canvas.Muted)
		text := s.FirstFitting(value.W, choices)
		if text == "" {
			text = choices[len(choices)-1]
		}
		s.Canvas.Text(value, text, style)
	}
	subject, grid := f.Subject(), f.Scheme.String()+", "+string(f.Scheme.Basis)
	switch w := f.Weight; {
	case w.Matched:
		fact("quantizes", canvas.Text, subject+" (told by its range)", subject)
	case f.EpsAssumed:
		fact("quantizes", canvas.Text, subject+" (eps taken as 1e-5)", subject, safetext.Line(w.Name)+", folded")
	case w.BatchNorm != "":
		fact("quantizes", canvas.Text, subject, safetext.Line(w.Name)+", folded")
	default:
		fact("quantizes", canvas.Text, subject)
	}
	fact("grid", gridOf(f).Style, grid+": "+f.Reason(), grid)
	scale := "none: an observer keeps only a range"
	if f.Scale != nil || f.Measured {
		scale = panel.Number(f.ShownScale())
	}
	if f.Measured {
		scale += ", best " + bestOf(f)
	}
	if f.Sets() > 1 {
		fact("scale", canvas.Text, fmt.Sprintf("%s in channel %d of %d", scale, f.Set, f.Sets()), fmt.Sprintf("%s (ch. %d)", scale, f.Set))
	} else {
		fact("scale", canvas.Text, scale)
	}
	fact("zero point", canvas.Text, extent(f.ZeroPoint, f.ZeroPoint))
	observed := "none"
	if f.Observed() {
		observed = extent(f.Min, f.Max)
	}
	fact("range seen", canvas.Input, observed)
	fact("switches", canvas.Text, switches(f, ", "), switches(f, " "))
	if f.Measured {
		shares := fmt.Sprintf("%s clipped, %s flushed", numfmt.Percent(f.Clipped), numfmt.Percent(f.Flushed))
		fact("result", canvas.Text, numfmt.Decibels(f.SQNR)+f.Doubt()+", "+shares, shares)
	}
	for _, flag := range f.Flags {
		if sentence := canvas.Bad.Span(flag.Sentence); len(canvas.Wrap(r.W, sentence)) <= r.H {
			r = s.Canvas.Paragraph(r, sentence)
		}
	}
}

func extent(lo, hi []float32) string {
	if len(lo) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact([]string{panel.Number(slices.Min(lo)), panel.Number(slices.Max(hi))}), " to ")
}

func switches(f *qat.Finding, between string) string {
	word := map[bool]string{true: "on", false: "off"}
	words := []string{"observe " + word[f.Observe], "quantize " + word[f.FakeQuant]}
	if f.Kind == qat.Learnable {
		words = append(words, "learn "+word[f.Learning])
	}
	return strings.Join(words, between)
}

func (s *scene) scalesPanel() panel.Block {
	p := panel.Panel{Name: "scales", Title: "Scale", Width: 36, Height: 9, Draw: s.drawScales}
	if f := s.charts.Selection(); f != nil && len(f.Best) == 1 {
		p.Title = "SQNR against scale"
	} else if f != nil && f.Measured {
		p.Title, p.Notes = "Scale over best", []string{"above 1× too coarse, below it clips", "below 1× it clips", "<1× clips"}
	}
	return p.Block()
}

func (s *scene) drawScales(r canvas.Rect) {
	f := s.charts.Selection()
	switch {
	case f == nil:
	case f.Weight.Name == "":
		s.Say(r, "With no data for it in the file, there is no best scale and no error to show.")
	case !f.Measured:
		s.Say(r, "These parameters give no numbers.")
	case len(f.Best) == 1:
		used := "stored"
		if float64(f.Params.Scale[0]) != f.ShownScale() { // as eps stands in for a negative one
			used = "in effect"
		}
		chart.Plot{
			X: chart.Axis{Name: "scale", Log: true}, Y: chart.Axis{Name: panel.RoomyName(r, "dB"), Zero: true},
			Series: []chart.Series{{X: f.Curve.Scales, Y: f.Curve.SQNR, Style: canvas.Text}},
			Marks: chart.Marks{Points: []chart.Point{
				{X: float64(f.Params.Scale[0]), Y: f.SQNR, Label: used, Style: canvas.Accent},
				{X: float64(f.Best[0]), Y: f.BestSQNR, Glyph: '◆', Label: "best", Style: canvas.Good},
			}},
		}.Draw(s.Canvas, r)
	default:
		s.drawRatios(r, f)
	}
}

// drawRatios has a bar for each channel, from its best scale to its stored one.
func (s *scene) drawRatios(r canvas.Rect, f *qat.Finding) {
	bars, reach := make([]chart.Bar, len(f.Best)), 0.5
	for set, best := range f.Best {
		octaves := math.Log2(float64(f.Params.Scale[set]) / float64(best))
		bars[set], reach = chart.Bar{Lo: min(octaves, 0), Hi: max(octaves, 0), Style: canvas.Rounding, Selected: set == f.Set}, max(reach, math.Abs(octaves))
		if octaves < 0 {
			bars[set].Style = canvas.Clipped
		}
	}
	reach = math.Exp2(math.Ceil(math.Log2(reach)))
	times := func(octaves float64) string { return numfmt.Sig(math.Exp2(octaves), 2) + "×" }
	chart.Ranges{
		Axis: chart.Axis{Min: -reach, Max: reach, Ticks: []float64{0, reach, -reach, reach / 2, -reach / 2}, Format: times},
		Bars: bars, Rules: []chart.Rule{{Style: canvas.Good}}, Upright: true, Index: "channel",
	}.Draw(s.Canvas, r)
}
