package diff

import (
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

// chartPanel draws once the selected pair's histograms are known, and else says why they are not.
func (s *scene) chartPanel(p panel.Panel, draw func(canvas.Rect, *diff.Histograms)) panel.Block {
	p.Width, p.Height = 36, 7
	p.Draw = func(r canvas.Rect) {
		switch l, h := s.charts.Selection(), s.charts.Histograms; {
		case l == nil:
		case l.Skipped != "":
			s.Say(r, "It is not compared.")
		case h == nil:
			s.Say(r, "Reading…")
		case h.First.Counts == nil:
			s.Say(r, "No value is finite.")
		default:
			draw(r, h)
		}
	}
	return p.Block()
}

// selected is the selected line, or a blank one.
func (s *scene) selected() *diff.Line {
	if l := s.charts.Selection(); l != nil {
		return l
	}
	return new(diff.Line)
}

// drawHistogram draws h on axes that suit all of a set with the same bins. Linear
// counts leave the far tails to the corners, since a few outliers would squeeze the rest.
func (s *scene) drawHistogram(r canvas.Rect, name string, style canvas.Style, h device.Histogram, set ...device.Histogram) {
	log, from, to, tallest := tensor.StateOf(s.State).LogCounts, 0, len(h.Counts), uint64(0)
	if !log {
		from, to = to, from
		for _, each := range set {
			lo, hi := bulk(each.Counts)
			from, to = min(from, lo), max(to, hi)
		}
	}
	span := (to-from)/max(r.W-chart.Gutter, 1) + 1 // the most bins in a column
	for _, each := range set {
		for i := from; i < to; i++ {
			tallest = max(tallest, sum(each.Counts[i:min(i+span, to)]))
		}
	}
	edge := func(bin int) float64 { return float64(h.Lo) + float64(bin)*float64(h.Width) }
	chart.Histogram{
		X: chart.Axis{Name: name}, Y: chart.Axis{Log: log, Max: float64(tallest)}, Style: style,
		Data:  chart.Data{Counts: chart.Floats(h.Counts[from:to]), Lo: edge(from), Hi: edge(to)},
		Below: float64(sum(h.Counts[:from])), Above: float64(sum(h.Counts[to:])),
	}.Draw(s.Canvas, r)
}

// bulk returns the bins that hold all but a thousandth at either end, and a margin.
func bulk(counts []uint64) (from, to int) {
	tail := sum(counts) / 1000
	for left := tail; from < len(counts)-1 && counts[from] <= left; from++ {
		left -= counts[from]
	}
	to = len(counts)
	for left := tail; to > from+1 && counts[to-1] <= left; to-- {
		left -= counts[to-1]
	}
	margin := (to-from)/8 + 1
	return max(from-margin, 0), min(to+margin, len(counts))
}

func sum(counts []uint64) (total uint64) {
	for _, count := range counts {
		total += count
	}
	return total
}

func (s *scene) firstPanel() panel.Block {
	l := s.selected()
	stored := diff.FormatOf(l.First)
	if l.Fold != nil {
		stored += ", folded"
	}
	return s.chartPanel(panel.Panel{Name: "first", Title: panel.Shortened(l.Name, 24), Notes: []string{"original, " + stored, stored}},
		func(r canvas.Rect, h *diff.Histograms) {
			s.drawHistogram(r, "x", canvas.Input, h.First, h.First, h.Second)
		})
}

func (s *scene) secondPanel() panel.Block {
	second := s.selected().Second
	stored := diff.FormatOf(second)
	p := panel.Panel{Name: "second", Title: "Its copy", Notes: []string{stored + ", " + numfmt.Brief(second.StoredBits()) + " bits a value", stored}}
	return s.chartPanel(p, func(r canvas.Rect, h *diff.Histograms) {
		s.drawHistogram(r, "y", canvas.Output, h.Second, h.First, h.Second)
	})
}

func (s *scene) errorPanel() panel.Block {
	p, l := panel.Panel{Name: "error", Title: "Error", Hints: []panel.Hint{{Key: "g", Does: "log counts"}}}, s.selected()
	if l.Measured && !l.Exact() {
		sqnr := "SQNR " + numfmt.Decibels(l.SQNR)
		p.Notes = []string{"RMS " + panel.Number(math.Sqrt(l.MSE)) + " · " + sqnr, sqnr}
	}
	return s.chartPanel(p, func(r canvas.Rect, h *diff.Histograms) {
		if l.Exact() {
			s.Say(r, "There is none: the two are equal.")
		} else {
			s.drawHistogram(r, "y − x", canvas.Rounding, h.Error, h.Error)
		}
	})
}

func (s *scene) rowsPanel() panel.Block {
	p, l := panel.Panel{Name: "rows", Title: "SQNR of each row"}, s.selected()
	if l.Rows > diff.Stretches {
		p.Title = "SQNR of the worst rows"
	}
	return s.chartPanel(p, func(r canvas.Rect, h *diff.Histograms) {
		if len(h.Rows) < 2 {
			s.Say(r, "Fewer than two rows have an error.")
			return
		}
		plot := chart.Plot{X: chart.Axis{Name: "row", Integer: true}, Y: chart.Axis{Name: panel.RoomyName(r, "dB"), Span: 3}}
		rows := chart.Series{Style: canvas.Rounding}
		for _, row := range h.Rows {
			rows.X, rows.Y = append(rows.X, float64(row.Index)), append(rows.Y, row.SQNR)
		}
		if plot.Series = []chart.Series{rows}; l.Worst != nil {
			plot.Points = []chart.Point{{X: float64(l.Worst[0].Index), Y: l.Worst[0].SQNR, Glyph: '◆', Label: "worst", Style: canvas.Warning}}
		}
		plot.Draw(s.Canvas, r)
	})
}
