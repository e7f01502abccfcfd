package inspect

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

func (s *scene) superBlockPanel(height int) panel.Block {
	b := s.charts.SuperBlock
	units := "d = " + panel.Number(b.Scale)
	if b.Codec.HasMinimum() {
		units += ", dmin = " + panel.Number(b.Min)
	}
	return panel.Panel{
		Name: "super-block", Title: fmt.Sprint("Super-block ", b.Number), Notes: []string{units + " · searched for on the CPU", units},
		Width: 56, Height: height, Draw: s.drawSuperBlock,
	}.Block()
}

// drawSuperBlock shows each sub-block's values between the ends of its grid, and beneath them the integers that set those.
func (s *scene) drawSuperBlock(r canvas.Rect) {
	b := s.charts.SuperBlock
	size, count := b.Codec.SubLen, (len(b.X)-1)/b.Codec.SubLen+1
	names, multiples := []string{"sc"}, [][16]int8{b.SubScales, b.SubMins}
	if b.Codec.HasMinimum() {
		names = append(names, "mn")
	}
	// Where the numbers would touch, they take turns in two rows, or else every other one is left out.
	widest := len(fmt.Sprint(b.Codec.SubCodes.Min, b.Codec.SubCodes.Max)) / 2
	crowded := r.W-chart.Gutter < count*(widest+1)
	stagger := 0
	if crowded && len(names) == 1 {
		stagger = 1
	}
	rows, r := r.CutBottom(len(names) + stagger)
	values := chart.Series{Name: "x", Style: canvas.Input, Stroke: chart.Scatter}
	for _, x := range b.X {
		values.Y = append(values.Y, float64(x))
	}
	bottom, top := chart.Series{Name: "ends of a sub-block's grid", Style: canvas.Grid, Steps: true}, chart.Series{Style: canvas.Grid, Steps: true}
	for g := range count + 1 {
		lo, hi := b.Ends(min(g, count-1))
		bottom.X, bottom.Y, top.Y = append(bottom.X, float64(g*size)), append(bottom.Y, float64(lo)), append(top.Y, float64(hi))
	}
	if top.X = bottom.X; r.H < 10 { // the legend's row is worth more to the grids
		values.Name, bottom.Name = "", ""
	}
	lowest, highest := slices.Min(bottom.Y), slices.Max(top.Y)
	margin := (highest - lowest) / 16
	frame := chart.Plot{
		X:      chart.Axis{Min: 0, Max: float64(count * size)},
		Y:      chart.Axis{Min: lowest - margin, Max: highest + margin},
		Series: []chart.Series{values, bottom, top},
		Marks:  chart.Marks{Points: []chart.Point{{X: float64(b.At), Y: float64(s.charts.X), Style: canvas.Accent.Bold()}}},
	}.Draw(s.Canvas, r)
	for i, name := range names {
		row := canvas.Rect{X: rows.X, Y: rows.Y + i, W: frame.Plot.X - rows.X - 1, H: 1}
		s.Canvas.TextRight(row, name, canvas.Muted)
		for g := range count {
			text, style := fmt.Sprint(multiples[i][g]), canvas.Text
			if g == b.Selected() {
				style = canvas.Accent.Bold()
			} else if crowded && stagger == 0 && (g-b.Selected())%2 != 0 {
				continue
			}
			middle, _ := frame.Column(float64(g*size + size/2))
			row.X, row.Y, row.W = min(middle-len(text)/2, rows.Right()-len(text)), rows.Y+i+g%2*stagger, len(text)
			s.Canvas.Text(row, text, style)
		}
	}
}

// superBlockBits are the stored fields that the selected value's scale and minimum come from.
func (s *scene) superBlockBits() []tensorview.Line {
	b := s.charts.SuperBlock
	line := func(unit, unitBits, name, bits string) tensorview.Line {
		return tensorview.Line{canvas.Muted.Span(name + " "), canvas.Grid.Span(bits), canvas.Muted.Span("  " + tensorview.Padded(unit, 5)), canvas.Grid.Span(unitBits)}
	}
	lines := []tensorview.Line{line("d", s.charts.ScaleBits, "sc", b.SubBits[0])}
	if b.Codec.HasMinimum() {
		lines = append(lines, line("dmin", b.MinBits, "mn", b.SubBits[1]))
	}
	return lines
}
