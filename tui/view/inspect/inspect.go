// Package inspect draws one value on its way through the formula, and the tensor as a table.
package inspect

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Inspect view.
var View = &panel.View{
	Name:    inspect.View,
	Panels:  []string{"formula", "rounding", "bits", "slopes", "table", "super-block"},
	Layouts: layouts,
	Knobs:   []string{"index", "value", "bits", "scale", "zero-point", "symmetric", "format"},
	Also:    tensorview.Also("gradient"),
	Metrics: tensorview.Metrics,
	Summary: tensorview.Summary,
	Borrows: []string{"c", "y"},
	Keys: panel.Group("Values and channels", false,
		panel.Bind("[ ]", "Select the previous or the next.", moving(false), "[", "]").With(panel.KeyHint{Rank: 2, Text: "select", If: showsSelection}),
		panel.Bind("pgup pgdn", "Move the selection by a page.", moving(true), "pgup", "pgdown"),
		panel.Bind("w", "Jump to the worst value or channel.", findWorst).Hinted(2, "worst"),
		panel.Bind("t", "Inspect a near-tie.", func(sh panel.Shell, _ int) { sh.Open(inspect.View); sh.Do(lab.Action{Verb: inspect.Find, Arg: "tie"}) }).Hinted(3, "tie"),
		panel.Bind("i", "Type a value to inspect.", asking("value")).Hinted(3, "value"),
		panel.Bind("=", "Assign a float to the selected cell.", asking(inspect.Assign)).With(panel.KeyHint{Rank: 3, Text: "assign", Local: true, Verb: inspect.Assign}),
	),
}

func asking(command string) func(panel.Shell, int) {
	return func(sh panel.Shell, _ int) { sh.Open(inspect.View); sh.Ask(command) }
}

func severalSets(s *lab.Snapshot) bool { return tensor.Of(s) != nil && tensor.Of(s).Sets() > 1 }

func showsSelection(shown, preview *lab.Snapshot) bool {
	view := preview.View
	return view == inspect.View || view == channels.View || view == gradients.View && severalSets(shown)
}

// moving selects another value here, and another channel wherever channels are what the charts follow.
func moving(coarse bool) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		shown, preview := sh.Snapshots()
		what := "index"
		if view := preview.View; view == channels.View || view != inspect.View && view != gradients.View && severalSets(shown) {
			what = "channel"
		}
		sh.Do(lab.TurnAction(what, direction, coarse))
	}
}

func findWorst(sh panel.Shell, _ int) {
	what := "worst"
	switch shown, preview := sh.Snapshots(); {
	case preview.View == channels.View:
		what = "worst-channel"
	case preview.View != gradients.View || !severalSets(shown): // else the value's grid is shown there
		sh.Open(inspect.View)
	}
	sh.Do(lab.Action{Verb: inspect.Find, Arg: what})
}

type scene struct {
	*tensorview.Scene
	charts *inspect.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := new(scene)
	s.Scene, s.charts = tensorview.In[inspect.Charts](p)
	if s.charts == nil || len(s.charts.Table) == 0 {
		return nil
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	rounding, bits, slopes, values := s.roundingPanel(), s.bitsPanel(), s.slopesPanel(), s.tablePanel()
	formula := s.formulaPanel(44, 10)
	if s.charts.SuperBlock != nil {
		return []panel.Layout{
			pages(above(s.formulaPanel(80, 9), s.superBlockPanel(12).Times(2), beside(above(bits, rounding, slopes), values))),
			pages(above(s.formulaPanel(80, 9), s.superBlockPanel(12).Times(2), beside(bits, rounding).Times(0)), above(values, slopes)),
			pages(above(s.formulaPanel(44, 8).Times(0), s.superBlockPanel(9)), above(bits, values), above(rounding, slopes)),
			pages(above(s.formulaPanel(44, 8), bits), s.superBlockPanel(9), above(rounding, values), slopes),
		}
	}
	return []panel.Layout{
		pages(beside(above(s.formulaPanel(72, 11), rounding, bits, slopes), values.Times(4))),
		pages(above(s.formulaPanel(80, 10), beside(above(rounding, bits, slopes), values))),
		pages(above(s.formulaPanel(80, 10), beside(above(bits, slopes), rounding).Times(0), values)),
		pages(above(formula, values), above(rounding, bits, slopes)),
		pages(above(s.formulaPanel(44, 8), values), above(bits, slopes), rounding),
	}
}

func (s *scene) formulaPanel(width, height int) panel.Block {
	in := s.charts
	which := "x" + position(in.Position)
	if in.Typed {
		which = "the value " + panel.Number(in.X)
	}
	parameters := fmt.Sprintf("s = %s, z = %s", numfmt.Float32(s.Scale()), numfmt.Float32(s.ZeroPoint()))
	if !s.Format.IsInt() {
		parameters, height = s.Format.String(), height+max(len(in.Formula)-4, 0)
	}
	return panel.Panel{
		Name: "formula", Title: s.OfGrid("Formula for " + which), Notes: []string{parameters},
		Width: width, Height: height, Text: true, Draw: s.drawFormula,
	}.Block()
}

func position(indices []int) string { return strings.ReplaceAll(fmt.Sprint(indices), " ", ",") }

func (s *scene) drawFormula(r canvas.Rect) {
	in := s.charts
	r = r.Inset(1, 0)
	verdict := s.verdict(r.W >= 60 && r.H >= 8)
	if r.H <= 6 {
		verdict = verdict[len(verdict)-1:]
	}
	steps := slices.Concat([]worked.Line{{Name: "x", Result: numfmt.Float32(in.X), Role: worked.InputRole}}, in.Formula)
	lines := tensorview.Worked(steps, r.W, r.H-len(verdict), func(role worked.Role) canvas.Style {
		switch {
		case role == worked.InputRole:
			return canvas.Input
		case role == worked.OutputRole:
			return canvas.Output
		case role == worked.LevelRole && in.Clipped:
			return canvas.Clipped
		case role == worked.LevelRole:
			return canvas.Grid
		}
		return canvas.Text
	})
	if len(lines)+len(verdict) < r.H {
		lines = append(lines, nil)
	}
	s.DrawLines(r, append(lines, verdict...))
}

// verdict is the error and its cause, and on a near-tie what other arithmetic gives.
func (s *scene) verdict(roomy bool) []tensorview.Line {
	in := s.charts
	style, cause := canvas.Rounding, "from rounding"
	switch fault, _ := s.ScaleFault(s.Set); {
	case !numfmt.Finite(float64(in.X)):
		return []tensorview.Line{{canvas.Warning.Span("x is not finite, so the error leaves it out.")}}
	case fault != "" && in.Error != 0:
		style, cause = canvas.Warning, fmt.Sprintf("as the float16 scale %s", fault)
	case in.Clipped:
		style, cause = canvas.Clipped, "from clipping: x is beyond the grid"
	case in.Error == 0:
		cause = "exactly"
	case in.NearTie && math.Abs(math.Mod(float64(in.X)/float64(s.Scale()), 1)) == 0.5:
		cause = "on a tie"
	case in.NearTie:
		cause = "on a near-tie"
	case in.Output == 0:
		cause = "from rounding: flushed to zero"
	}
	lines := []tensorview.Line{{canvas.Muted.Span("y − x"), tensorview.Equals, style.Bold().Span(panel.Number(in.Error)), style.Span(" " + cause)}}
	if !in.NearTie {
		return lines
	}
	var brief tensorview.Line
	for _, other := range in.Alternatives {
		outcome := canvas.Text.Span(fmt.Sprintf("%d too", other.Code))
		if other.Differs {
			outcome = canvas.Warning.Bold().Span(fmt.Sprintf("%d, not %d", other.Code, in.Code))
		}
		lines = append(lines, tensorview.Line{canvas.Muted.Span(tensorview.Padded(other.Name+":", 14) + tensorview.Padded(other.Formula, 18)), tensorview.Equals, outcome})
		brief = append(brief, canvas.Muted.Span(other.Name+": "), outcome, canvas.Text.Span("  "))
	}
	if !roomy {
		return []tensorview.Line{lines[0], brief}
	}
	return lines
}

func (s *scene) roundingPanel() panel.Block {
	p := panel.Panel{Name: "rounding", Title: "Error of the values nearby", Width: 41, Height: 7, Draw: s.drawNeighbours}
	switch {
	case !s.FakeQuant || !(math.Abs(float64(s.charts.Scaled)) < 1e6):
	case s.Format.IsInt():
		p.Title, p.Draw = "Code q against v", s.drawRounding
	default:
		p.Title, p.Draw = "Level against v", s.drawLevels
	}
	return p.Block()
}

// drawRounding is the staircase around the value, or from the end of the grid to a clipped one.
func (s *scene) drawRounding(r canvas.Rect) {
	in, grid := s.charts, s.Params.Grid
	z, v, code := float64(s.ZeroPoint()), float64(in.Scaled), float64(in.Code)
	stairs := chart.Series{Style: canvas.Output, Steps: true, Keep: &chart.Range{Lo: float64(grid.Min) - z - 0.5, Hi: float64(grid.Max) - z + 0.5}}
	reach := 2.0 // codes on each side
	if r.H < 7 {
		reach = 1
	}
	lo, hi := min(code-z-reach-0.5, v-1), max(code-z+reach+0.5, v+1)
	for q := code - reach; q <= code+reach; q++ {
		stairs.X, stairs.Y = append(stairs.X, q-z-0.5), append(stairs.Y, min(max(q, float64(grid.Min)), float64(grid.Max)))
	}
	stairs.X[0] = lo
	stairs.X, stairs.Y = append(stairs.X, hi), append(stairs.Y, stairs.Y[len(stairs.Y)-1])
	axis := tensorview.OnRows(r, r.H >= 10, int(reach))
	axis.Name, axis.Ticks = panel.RoomyName(r, "q"), stairs.Y
	axis.Min, axis.Max = code+reach*axis.Min, code+reach*axis.Max
	axis.Format = func(q float64) string { return fmt.Sprint(q) }
	chart.Plot{
		X:      chart.Axis{Name: "v", Min: lo, Max: hi},
		Y:      axis,
		Series: []chart.Series{stairs},
		Marks: chart.Marks{
			Points:   []chart.Point{{X: v, Y: code, Label: s.Spelled(fmt.Sprintf("%s → %d", numfmt.Sig(v, 4), in.Code)), Style: canvas.Accent.Bold()}},
			Vertical: []chart.Rule{{At: v, Style: canvas.Accent.Dim(0.8)}},
		},
	}.Draw(s.Canvas, r)
}

// drawLevels is a format's staircase around the value, with its steps as uneven as they are.
func (s *scene) drawLevels(r canvas.Rect) {
	in := s.charts
	at, _ := slices.BinarySearch(in.Levels, in.Level)
	count := min(len(in.Levels), 16, max(r.H-2, 3))
	levels := in.Levels[min(max(at-count/2, 0), len(in.Levels)-count):][:count]
	v, first, last := float64(in.Scaled), levels[0], levels[count-1]
	lo, hi := min(first-(levels[1]-first)/2, v), max(last+(last-levels[count-2])/2, v)
	stairs := chart.Series{Style: canvas.Output, Steps: true, X: []float64{lo}, Y: slices.Concat(levels, []float64{last})}
	for i := range count - 1 {
		stairs.X = append(stairs.X, (levels[i]+levels[i+1])/2)
	}
	stairs.X = append(stairs.X, hi)
	margin := (last - first) / float64(2*max(r.H-3, 1))
	chart.Plot{
		X: chart.Axis{Name: "v", Min: lo, Max: hi},
		Y: chart.Axis{
			Name: panel.RoomyName(r, "level"), Min: first - margin, Max: last + margin,
			Ticks: slices.Concat([]float64{in.Level}, levels), Format: panel.Number[float64],
		},
		Series: []chart.Series{stairs},
		Marks: chart.Marks{
			Points:   []chart.Point{{X: v, Y: in.Level, Label: s.Spelled(numfmt.Sig(v, 4) + " → " + panel.Number(in.Level)), Style: canvas.Accent.Bold()}},
			Vertical: []chart.Rule{{At: v, Style: canvas.Accent.Dim(0.8)}},
		},
	}.Draw(s.Canvas, r)
}

func (s *scene) drawNeighbours(r canvas.Rect) {
	in := s.charts
	values := chart.Series{Style: canvas.Rounding, Stroke: chart.Scatter}
	for _, row := range in.Table {
		values.X, values.Y = append(values.X, float64(row.X)), append(values.Y, row.Error)
	}
	chart.Plot{
		X: chart.Axis{Name: "x", Zero: true}, Y: chart.Axis{Name: "y − x", Zero: true, Held: s.Held("rounding", r, false)},
		Series: []chart.Series{values},
		Marks:  chart.Marks{Points: []chart.Point{{X: float64(in.X), Y: in.Error, Label: "x", Style: canvas.Accent.Bold()}}},
	}.Draw(s.Canvas, r)
}

func (s *scene) bitsPanel() panel.Block {
	in, width := s.charts, s.Params.Grid.Bits()
	p := panel.Panel{Name: "bits", Title: "Bits", Notes: []string{fmt.Sprintf("32 bits become %d", width)}, Width: 44, Height: 5, Text: true, Draw: s.drawBits}
	if in.ScaleBits != "" {
		p.Height++
	}
	if in.SuperBlock != nil {
		p.Height += len(s.superBlockBits()) - 1
	}
	if block := s.Format.Block(); block > 0 {
		p.Notes = slices.Insert(p.Notes, 0, fmt.Sprintf("%d bits, and %d for a block of %d", width, s.Format.ScaleBits(), block))
	}
	if !s.FakeQuant {
		p.Notes = []string{"not quantized"}
	}
	return p.Block()
}

func (s *scene) drawBits(r canvas.Rect) {
	in := s.charts
	r = r.Inset(1, 0)
	value := s.FirstFitting(r.W-len(in.FloatBits)-3, []string{"  = " + numfmt.Float32(in.X)})
	lines := []tensorview.Line{
		{canvas.Faint.Span("sign exponent mantissa")},
		{canvas.Muted.Span("x  "), canvas.Input.Span(in.FloatBits), canvas.Muted.Span(value)},
	}
	if !s.FakeQuant {
		s.DrawLines(r, lines)
		return
	}
	meaning := fmt.Sprintf("  code %d", in.Code)
	if strings.Contains(in.CodeBits, " ") { // it has a float's fields
		meaning = "  = " + numfmt.Float32(float32(in.Level))
	}
	lines = append(lines, tensorview.Line{canvas.Muted.Span("q  "), canvas.Grid.Bold().Span(in.CodeBits), canvas.Muted.Span(meaning)})
	if in.SuperBlock != nil {
		lines = append(lines, s.superBlockBits()...)
	} else if in.ScaleBits != "" {
		kind := s.FirstFitting(r.W-len(in.ScaleBits)-3, []string{"  the scale, as " + in.ScaleType, "  " + in.ScaleType})
		lines = append(lines, tensorview.Line{canvas.Muted.Span("s  "), canvas.Grid.Span(in.ScaleBits), canvas.Muted.Span(kind)})
	}
	s.DrawLines(r, lines)
}

func (s *scene) slopesPanel() panel.Block {
	rules := slices.SortedFunc(slices.Values(s.charts.Slopes), func(a, b inspect.RuleSlopes) int { return int(a.Rule - b.Rule) })
	t := canvas.Table{
		Columns:  []canvas.Column{{Title: "rule", Width: 14}, panel.Figures("∂y/∂x", 0, 0), panel.Figures("∂y/∂s", 8, 0), panel.Figures("∂y/∂z", 8, 0)},
		Rows:     len(rules),
		Selected: slices.IndexFunc(rules, func(r inspect.RuleSlopes) bool { return r.Rule == s.Rule() }),
		Cell: func(row, column int) canvas.Span {
			at := rules[row]
			switch {
			case column == 0:
				return canvas.Text.Span(at.Rule.String())
			case column >= 2 && at.Rule == quant.StraightThrough, column == 3 && at.Rule == quant.LSQ:
				return canvas.Faint.Span("–")
			}
			return canvas.Gradient.Span(panel.Number([...]float32{at.Input, at.Scale, at.ZeroPoint}[column-1]))
		},
	}
	return panel.Panel{
		Name: "slopes", Title: "Slopes under each rule", Width: 47, Height: len(rules) + 3, Text: true,
		Draw: func(r canvas.Rect) { s.Canvas.Table(r, t) },
	}.Block()
}
