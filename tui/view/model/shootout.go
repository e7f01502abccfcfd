package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

func (s *scene) tensorPanel() panel.Block {
	p := panel.Panel{Name: "tensor", Title: "Selected", Width: 44, Height: 6, Text: true, Draw: func(canvas.Rect) {}}
	if t := s.charts.Selection(); t != nil {
		p.Title, p.Draw = panel.Shortened(t.Name, 44), func(r canvas.Rect) { s.drawTensor(r.Inset(1, 0), t) }
		if shape := numfmt.Shape(t.Shape); t.Shape != nil {
			p.Notes = []string{shape + " " + t.DType, shape}
			if role.IsQuantized(t.Info) {
				stored := fmt.Sprintf("%s, %.2f bits", safetext.Line(t.StoredAs()), t.StoredBits())
				p.Notes = []string{shape + " " + stored, stored, safetext.Line(t.StoredAs()), shape}
			}
		}
	}
	return p.Block()
}

// drawTensor has the columns that a narrow table drops.
func (s *scene) drawTensor(r canvas.Rect, t *checkpoint.Tensor) {
	switch {
	case t.Skipped != "":
		s.Canvas.Paragraph(r, canvas.Warning.Span("Skipped: "), canvas.Text.Span(safetext.Line(t.Skipped)))
		return
	case !t.Measured:
		s.Say(r, "Not measured yet.")
		return
	}
	facts, r := r.CutRight(min(26, r.W*3/5))
	fact := func(row int, label string, value ...canvas.Span) {
		s.Canvas.Line(s.Canvas.Text(facts.Row(row), label, canvas.Muted), canvas.Right, value...)
	}
	fact(0, "peak/RMS", outlierRatio(t))
	fact(1, "flushed", canvas.Rounding.Span(numfmt.Percent(t.Flushed)))
	fact(2, "rows wiped", wipedRows(t.Wiped), canvas.Muted.Span(" of "+numfmt.Count(t.Rows)))
	fact(3, "size", canvas.Muted.Span(s.Spelled(numfmt.Bytes(t.Bytes)+" → ")), canvas.Output.Span(numfmt.Bytes(t.QuantizedBytes())))
	_, r = r.CutRight(2)
	if t.Histogram == nil {
		s.Say(r, "No value is finite.")
		return
	}
	axis, bars := r.CutBottom(1)
	s.drawHistogramOf(bars, t)
	axis = s.Canvas.TextRight(s.Canvas.Text(axis, panel.Number(t.Min), canvas.Muted), panel.Number(t.Max), canvas.Muted)
	name := "log counts"
	if t.Fallback != "" {
		name = "per tensor: no such axis"
	}
	s.Canvas.TextCenter(axis, s.FirstFitting(axis.W-2, []string{name}), canvas.Faint)
}

// measures names what the shoot-out is judged by, and what else it could be.
func (s *scene) measures() (judged, other string) {
	if s.charts.JudgesRows() {
		return "median row", "SQNR"
	}
	return "SQNR", "median row"
}

// bestMark commends a best trade-off, or warns of one that wipes rows.
func bestMark(t checkpoint.Trial) (rune, canvas.Style) {
	if t.Wiped > 0 {
		return '!', canvas.Warning
	}
	return '◆', canvas.Good
}

func (s *scene) shootoutPanel() panel.Block {
	judged, other := s.measures()
	notes := []string{"◆ best trade-off  ○ beaten  ● now", "◆ best  ● now"}
	for i, t := range s.charts.Shootout.Trials {
		if s.charts.Shootout.Best[i] && t.Wiped > 0 {
			notes = []string{
				"◆ best  ! best, but wipes rows  ○ beaten  ● now", "◆ best  ! wipes rows  ○ beaten  ● now",
				"◆ best  ! wipes rows  ● now", "◆ best  ! wipes rows", "! wipes rows",
			}
		}
	}
	if shootout := s.charts.Shootout; len(shootout.Trials) < shootout.Candidates {
		notes = []string{fmt.Sprintf("%d of %d tried", len(shootout.Trials), shootout.Candidates)}
	}
	title := strings.ToUpper(judged[:1]) + judged[1:] + " against size"
	if s.charts.Total.Outputs.Known > 0 { // it knows neither the output nor the method
		title = "Rounded weight's " + judged
	}
	return panel.Panel{
		Name: "shootout", Title: title, Notes: notes,
		Hints: []panel.Hint{{Key: "v", Does: "judges by " + other}}, Width: 44, Height: 10, Draw: s.drawShootout,
	}.Block()
}

// explainNoTrials fills a panel of the shoot-out, if it has nothing to show.
func (s *scene) explainNoTrials(r canvas.Rect) bool {
	switch t := s.charts.Selection(); {
	case len(s.charts.Shootout.Trials) > 0:
		return false
	case t == nil || t.Skipped != "":
	case !s.charts.Survey:
		s.Say(r, "The survey is stopped.")
	case s.charts.Shootout.Candidates == 0:
		s.Say(r, "Select a tensor, or wait for the ranking.")
	default:
		s.Say(r, "Reading the tensor…")
	}
	return true
}

func using(t checkpoint.Trial) lab.Action { return lab.Action{Verb: model.Use, Arg: t.String()} }

// shootoutPoints names the block formats, and with room the best trade-offs. The chart drops what is crowded.
func (s *scene) shootoutPoints(roomy bool) (best, beaten []chart.Point) {
	shootout := s.charts.Shootout
	for i, t := range shootout.Trials {
		point := chart.Point{X: t.BitsPerValue, Y: t.Score(s.charts.JudgesRows()), Glyph: '○', Style: canvas.Faint}
		if t.Format.Block() > 0 {
			point.Label, point.Style = t.String(), canvas.Muted
		}
		switch {
		case !numfmt.Finite(point.Y) || t.Impossible:
		case !shootout.Best[i]:
			beaten = append(beaten, point)
		default:
			if point.Glyph, point.Style = bestMark(t); roomy {
				point.Label = t.String()
			}
			best = append(best, point)
		}
	}
	return best, beaten
}

func (s *scene) drawShootout(r canvas.Rect) {
	if s.explainNoTrials(r) {
		return
	}
	best, beaten := s.shootoutPoints(r.H >= 12)
	points := slices.Concat(best, beaten)
	if len(points) == 0 {
		s.Say(r, "No choice has an error to draw.")
		return
	}
	x := chart.Axis{Name: s.FirstFitting(r.W-48, []string{"bits a value"}), Min: 1.75, Max: 9.5, Integer: true}
	x.Name = cmp.Or(x.Name, "bits")
	y := chart.Axis{Name: panel.RoomyName(r, "dB")}
	for _, point := range points {
		if y.Max = max(y.Max, point.Y+2); point.X > 12 { // the scales of a tiny tensor
			x.Max = max(x.Max, point.X+1)
		}
	}
	frontier := chart.Series{Style: canvas.Good.Dim(0.7), Steps: true}
	for _, point := range best {
		frontier.X, frontier.Y = append(frontier.X, point.X), append(frontier.Y, point.Y)
	}
	if t := s.charts.Selection(); t.Measured && numfmt.Finite(t.Score(s.charts.JudgesRows())) {
		points = slices.Insert(points, 0, chart.Point{X: t.BitsPerValue, Y: t.Score(s.charts.JudgesRows()), Label: "now", Style: canvas.Accent.Bold()})
	}
	frame := chart.Plot{X: x, Y: y, Series: []chart.Series{frontier}, Marks: chart.Marks{Points: points}}.Draw(s.Canvas, r)
	s.AddHotspot(panel.Hotspot{
		Rect:  frame.Plot,
		Click: func(x, y int) (lab.Action, bool) { return s.useNearest(frame, x, y) },
		Wheel: func(_, _, notches int) (lab.Action, bool) {
			trade, ok := s.charts.NextTrade(notches)
			return using(trade), ok
		},
	})
}

// useNearest takes the trial by a cell; of those that share one, the best.
func (s *scene) useNearest(frame chart.Frame, x, y int) (action lab.Action, ok bool) {
	const reach = 4
	least, most := reach, math.Inf(-1)
	for _, t := range s.charts.Shootout.Trials {
		score := t.Score(s.charts.JudgesRows())
		column, _ := frame.Column(t.BitsPerValue)
		row, _ := frame.Row(score)
		distance := max(column-x, x-column) + 2*max(row-y, y-row)
		if numfmt.Finite(score) && !t.Impossible && (distance < least || distance == least && score > most) {
			least, most, action, ok = distance, score, using(t), true
		}
	}
	return action, ok
}

func (s *scene) choicesPanel() panel.Block {
	title := "Shoot-out"
	if t := s.charts.Selection(); t != nil {
		title += " · " + panel.Shortened(t.Name, 26)
	}
	judged, _ := s.measures()
	return panel.Panel{
		Name: "choices", Title: title, Notes: []string{"◆ best trade-off by " + judged, "◆ best by " + judged, "◆ best"}, Hints: []panel.Hint{{Key: "{ }", Does: "uses the next"}},
		Width: 44, Height: 7, Draw: s.drawChoices,
	}.Block()
}

func (s *scene) drawChoices(r canvas.Rect) {
	if s.explainNoTrials(r) {
		return
	}
	shootout, place := s.charts.Shootout, s.charts.ShootoutPlace()
	whole, median := "◆SQNR", "median"
	if s.charts.JudgesRows() {
		whole, median = "SQNR", "◆median"
	}
	frame := s.Canvas.Table(r, canvas.Table{
		Columns: []canvas.Column{{Title: "  choice", Width: 18}, panel.Figures("bits", 4, 0), panel.Figures(whole, 5, 0), panel.Figures(median, 7, 0), panel.Figures("wiped", 0, 1)},
		Rows:    len(shootout.Trials), Selected: shootout.Current, Top: place - (r.H-1)/2,
		Cell: func(row, column int) canvas.Span {
			t, style, mark := shootout.Trials[row], canvas.Muted, ' '
			if shootout.Best[row] {
				mark, style = bestMark(t)
			}
			if t.Impossible { // no file could hold it, so its figures are of no use
				return canvas.Faint.Span([...]string{"× " + t.String() + " impossible", "–", "–", "–", "–"}[column])
			} else if column == 4 {
				return wipedRows(t.Wiped)
			}
			return style.Span([...]string{string(mark) + " " + t.String(), fmt.Sprintf("%.2f", t.BitsPerValue), panel.Decibels(t.SQNR), panel.Decibels(t.Median)}[column])
		},
	})
	use := func(row int) lab.Action { return using(shootout.Trials[row]) }
	stride := 0 // the wheel has nowhere to start from until the trials are in
	if shootout.Placed() {
		stride = 1
	}
	s.AddListHotspot(frame.Body, frame.RowAt, place, len(shootout.Trials), stride, use)
}
