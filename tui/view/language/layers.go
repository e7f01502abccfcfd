package language

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// kindsOf returns the kinds of layer in a block, as they run.
func kindsOf(cells []language.Cell) (kinds []string) {
	for _, c := range cells {
		if c.Block == 0 {
			kinds = append(kinds, c.Kind)
		}
	}
	return kinds
}

// mapScale is the greatest KL, and the power of ten in which that has two or three digits.
func mapScale(m *language.Map) (most, unit float64) {
	if m.Worst < 0 || !(m.Cells[m.Worst].KL.Mean > 0) || !numfmt.Finite(m.Cells[m.Worst].KL.Mean) {
		return 1, 0.001
	}
	most = m.Cells[m.Worst].KL.Mean
	return most, math.Pow10(int(math.Ceil(math.Log10(most / 999))))
}

func (s *scene) mapPanel() panel.Block {
	m := s.charts.Map
	most, unit := mapScale(m)
	in := "× " + numfmt.Sig(unit, 1)
	p := panel.Panel{
		Name: "map", Title: "KL, one layer at a time", Width: 47, Height: min(s.charts.Outline.Blocks, 6) + 5,
		Notes: []string{in},
		Hints: []panel.Hint{{Key: "{ }", Does: "layer"}, {Key: "O", Does: "methods"}, {Key: "enter", Does: "weights"}, {Key: "X", Does: "inputs"}},
	}
	if m.Unavailable != "" {
		p.Notes = nil
	} else if !m.Complete() {
		done := fmt.Sprintf("%d/%d", m.Done, m.Quantized)
		if p.Notes = []string{done + " tried · " + in, done + " · " + in, done}; m.Off {
			p.Notes = slices.Insert(p.Notes, 0, "stopped at "+done+" · "+in, "stopped · "+in)
		}
	}
	p.Draw = func(r canvas.Rect) {
		if m.Unavailable != "" {
			s.Say(r, m.Unavailable)
			return
		}
		foot, r := r.Inset(1, 0).CutBottom(2)
		s.drawMap(r, foot.Row(0), most, unit)
		s.drawSelection(foot.Row(1), m)
	}
	return p.Block()
}

// drawMap has a row for each block. The embedding and the head, if they are quantized, go in outside.
func (s *scene) drawMap(r, outside canvas.Rect, most, unit float64) {
	m, blocks := s.charts.Map, s.charts.Outline.Blocks
	kinds := kindsOf(m.Cells)
	header, r := r.CutTop(1)
	rows := min(max(r.H/blocks, 1), 3) // for each block
	places, visible := make([]canvas.Rect, len(m.Cells)), max(r.H/rows, 1)
	if block := m.Cells[m.Selected].Block; block >= 0 {
		s.Memory.TableTop = min(max(s.Memory.TableTop, block-visible+1), block)
	}
	top := max(min(s.Memory.TableTop, blocks-visible), 0)
	if blocks > visible {
		s.Canvas.ScrollBar(canvas.Rect{X: r.X, Y: r.Y, W: r.W + min(r.W, 1), H: r.H}, top, blocks)
	}
	digits, colon := len(strconv.Itoa(blocks-1)), ""
	if (r.W-digits)%len(kinds) > 0 { // a spare column parts a block's number from its first KL
		colon = ":"
	}
	numbers, _ := r.CutLeft(digits + len(colon))
	width := (r.W - numbers.W) / len(kinds)
	cellAt := func(kind, y, h int) canvas.Rect {
		return canvas.Rect{X: numbers.Right() + kind*width + 1, Y: y, W: max(width-1, 0), H: h}
	}
	for i, kind := range kinds {
		s.Canvas.Text(cellAt(i, header.Y, 1).Intersect(header), kind, canvas.Muted)
	}
	for i, c := range m.Cells {
		switch {
		case c.Block >= top && c.Block < top+visible:
			s.Canvas.TextRight(numbers.Row((c.Block-top+1)*rows-1), strconv.Itoa(c.Block)+colon, canvas.Text)
			places[i] = cellAt(slices.Index(kinds, c.Kind), r.Y+(c.Block-top)*rows, rows).Intersect(r)
		case c.Block < 0 && c.Quantized:
			places[i], outside = s.Canvas.Text(outside, c.Kind+" ", canvas.Muted).CutLeft(width - 1)
			_, outside = outside.CutLeft(3)
		default:
			continue
		}
		s.drawCell(places[i], c, most, unit, i == m.Selected)
	}
	all := canvas.Rect{X: r.X, Y: r.Y, W: r.W, H: r.H + outside.H}
	s.AddListHotspot(all, func(x, y int) (int, bool) {
		i := slices.IndexFunc(places, func(at canvas.Rect) bool { return at.Contains(x, y) })
		return i - 1, i > 0 && i < len(places)-1
	}, m.Selected-1, len(m.Cells)-2, len(kinds), func(i int) lab.Action { return selectLayer(m.Cells[i+1]) })
}

// drawCell writes a layer's KL, with a bar for its share of the greatest.
func (s *scene) drawCell(r canvas.Rect, c language.Cell, most, unit float64, selected bool) {
	share, text := c.KL.Mean/most, fmt.Sprintf("%.0f", c.KL.Mean/unit)
	style := canvas.Muted
	switch {
	case !c.Quantized:
		text, style = "–", canvas.Faint
	case c.Tried && math.IsNaN(c.KL.Mean):
		text, style = "nan", canvas.Bad
	case math.IsNaN(share):
		text, style = "·", canvas.Faint
	case c.Stale:
		style = canvas.Faint
	case share >= 0.6:
		style = canvas.Bad.Bold()
	case share >= 0.25:
		style = canvas.Warning
	}
	number, bar := r.CutBottom(1) // it stands on its number, or else beside it
	if bar, _ = bar.CutLeft(max(r.W-1, 3)); bar.Empty() {
		bar, number = r.CutLeft(min(max(r.W-3, 0), 1))
	}
	for row := range bar.H {
		if eighths := math.Ceil(8*float64(bar.H)*share) - 8*float64(row); eighths > 0 {
			s.Canvas.Fill(bar.Row(bar.H-1-row), s.Canvas.Block(int(min(eighths, 8))), style.Dim(0.3))
		}
	}
	if selected {
		style = style.Reverse()
	}
	s.Canvas.Text(number, text, style)
}

func (s *scene) drawSelection(r canvas.Rect, m *language.Map) {
	c := m.Cells[m.Selected]
	name, facts := language.Describe(c.Layer), []string{": not tried yet"}
	if !c.Quantized {
		facts = []string{": float"}
	} else if c.Tried {
		kl, sqnr := ": KL "+numfmt.Padded(c.KL.Mean, 2), numfmt.Decibels(c.SQNR)
		facts = []string{
			": KL " + c.KL.String() + " · its " + numfmt.Shape(c.Shape) + " weights have SQNR " + sqnr,
			": KL " + c.KL.String() + " · weights' SQNR " + sqnr, kl + " · weights' SQNR " + sqnr, kl + " · SQNR " + sqnr, kl,
		}
	}
	s.Canvas.Line(r, canvas.Left, canvas.Accent.Span(name), canvas.Text.Span(s.FirstFitting(r.W-len(name), facts)))
}

func (s *scene) buildUpPanel() panel.Block {
	b := s.charts.BuildUp
	return panel.Panel{
		Name: "build-up", Title: "Error's build-up", Width: 36, Height: 8,
		Notes: s.notes([]string{"tracing the error"}, "the stream's SQNR after each block, dB", "SQNR after each block", "SQNR, dB"),
		Draw: func(r canvas.Rect) {
			switch {
			case b == nil && s.charts.Map.Off:
				s.Say(r, "Not traced, like the map.")
			case b == nil:
				s.sayWaiting(r)
			case !slices.ContainsFunc(b.SQNR, numfmt.Finite):
				s.Say(r, "The blocks add no error that can be drawn.")
			default:
				s.drawBuildUp(r, b.SQNR)
				s.fade(r, b.Stale)
			}
		},
	}.Block()
}

func (s *scene) drawBuildUp(r canvas.Rect, sqnr []float64) {
	last := len(sqnr) - 1
	plot := chart.Plot{
		X:      chart.Axis{Name: "block", Integer: true, Min: -0.25, Max: float64(last) + 0.25},
		Y:      chart.Axis{Zero: true, Held: s.Held("build-up", r, false)},
		Series: []chart.Series{{Y: sqnr, Style: canvas.Output}},
	}
	for _, block := range []int{last, 0} {
		plot.Points = append(plot.Points, chart.Point{X: float64(block), Y: sqnr[block], Label: numfmt.Decibels(sqnr[block]), Style: canvas.Output})
	}
	plot.Draw(s.Canvas, r)
}
