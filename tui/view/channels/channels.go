// Package channels draws each channel's range and error.
package channels

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Channels view.
var View = &panel.View{
	Name:    channels.View,
	Panels:  []string{"ranges", "error", "schemes", "compare"},
	Layouts: layouts,
	Knobs:   []string{"channel", "axis", "group", "bits", "symmetric", "format", "data"},
	Also:    tensorview.Also(),
	Metrics: tensorview.Metrics,
	Summary: tensorview.Summary,
	Borrows: []string{"w", "p", "c", "y"},
}

type scene struct {
	*tensorview.Scene
	charts *channels.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := new(scene)
	s.Scene, s.charts = tensorview.In[channels.Charts](p)
	ch := s.charts
	if ch == nil {
		return nil
	}
	if ch.Unavailable != "" {
		return s.Unavailable("ranges", "Channels", ch.Unavailable)
	}
	pages, above := panel.Pages, panel.Above
	channels, schemes, compare := panel.Joined(s.rangesPanel(), s.channelErrorPanel()), s.schemesPanel(), s.comparePanel()
	return []panel.Layout{
		pages(above(channels.Times(3), schemes, compare)),
		pages(channels, above(schemes, compare)),
	}
}

func (s *scene) scheme() channels.Scheme { return s.charts.Schemes[s.charts.Current] }

// hasWorst is false if no channel has an error that can be told from the others'.
func (s *scene) hasWorst() bool {
	sqnr := s.scheme().SQNR
	return sqnr != nil && numfmt.Finite(sqnr[s.charts.Worst])
}

func (s *scene) rangesPanel() panel.Block {
	ch := s.charts
	note := fmt.Sprintf("▲ %d: no finite value", ch.Selected)
	if r := ch.Ranges[ch.Selected]; !r.Empty() {
		note = fmt.Sprintf("▲ %d: %s to %s", ch.Selected, panel.Number(r.Lo), panel.Number(r.Hi))
	}
	count := fmt.Sprintf("%s channels on axis %d · ", numfmt.Count(len(ch.Ranges)), ch.Axis)
	return panel.Panel{
		Name: "ranges", Title: "Range of each channel", Notes: []string{count + note, note}, Width: 40, Height: 8,
		Draw: func(r canvas.Rect) {
			bars := make([]chart.Bar, len(ch.Ranges))
			for i, ends := range ch.Ranges {
				if bars[i] = (chart.Bar{Lo: ends.Lo, Hi: ends.Hi, Style: canvas.Input}); ends.Empty() {
					bars[i].Lo = math.NaN()
				}
			}
			s.drawChannels(r, chart.Axis{Name: panel.RoomyName(r, "x"), Zero: true, Held: s.Held("ranges", r, false)}, bars, s.hasWorst())
		},
	}.Block()
}

func (s *scene) channelErrorPanel() panel.Block {
	ch, scheme := s.charts, s.scheme()
	p := panel.Panel{Name: "error", Title: "Error/signal", Width: 40, Height: 7}
	if s.hasWorst() {
		worst := fmt.Sprintf("◆ worst %d: %s dB", ch.Worst, panel.Decibels(scheme.SQNR[ch.Worst]))
		both := fmt.Sprintf("▲ %d: %s dB  %s", ch.Selected, panel.Decibels(scheme.SQNR[ch.Selected]), worst)
		p.Notes, p.Hints = []string{scheme.Label + " · SQNR " + both, both, worst}, []panel.Hint{{Key: "w", Does: "jumps to the worst"}}
	}
	if !s.FakeQuant {
		p.Notes = []string{"if fake-quant were on"}
	}
	p.Draw = func(r canvas.Rect) {
		axis := percentAxis(panel.RoomyName(r, "RMS ratio"))
		axis.Held = s.Held("error", r, false)
		s.drawChannelErrors(r, axis, scheme, s.hasWorst())
	}
	return p.Block()
}

func percentAxis(name string) chart.Axis {
	return chart.Axis{Name: name, Zero: true, NonNegative: true, Format: func(v float64) string { return numfmt.Sig(100*v, 3) + "%" }}
}

// relativeError turns an SQNR into a ratio of amplitudes, so that the worst
// channel has the tallest bar and shows however many share its column.
func relativeError(sqnr float64) float64 { return math.Exp(-sqnr * math.Ln10 / 20) }

func (s *scene) drawChannelErrors(r canvas.Rect, axis chart.Axis, scheme channels.Scheme, markWorst bool) {
	if scheme.SQNR == nil {
		frame := chart.Plot{X: chart.Axis{Name: "channel", Integer: true, Max: float64(len(s.charts.Ranges) - 1)}, Y: axis}.Draw(s.Canvas, r)
		s.Say(frame.Plot, "Too large to split by channel.")
		return
	}
	bars := make([]chart.Bar, len(scheme.SQNR))
	for i, sqnr := range scheme.SQNR {
		bars[i] = chart.Bar{Hi: relativeError(sqnr), Style: canvas.Rounding}
	}
	s.drawChannels(r, axis, bars, markWorst)
}

func (s *scene) drawChannels(r canvas.Rect, axis chart.Axis, bars []chart.Bar, markWorst bool) {
	ch := s.charts
	bars[ch.Selected].Selected = true
	if markWorst {
		bars[ch.Worst].Style = canvas.Bad
	}
	ranges := chart.Ranges{Axis: axis, Bars: bars, Upright: true, Index: "channel"}
	if r.W < 48 || len(bars) < 8 { // the whole word would hide numbers
		ranges.Index = "ch."
	}
	frame := ranges.Draw(s.Canvas, r)
	if markWorst && !frame.Plot.Empty() {
		s.Canvas.Set(r, worstColumn(frame, ch), frame.Plot.Bottom(), '◆', canvas.Bad)
	}
	choose := func(channel int) lab.Action { return lab.SetAction("channel", strconv.Itoa(channel)) }
	s.AddListHotspot(frame.Plot, frame.BarAt, ch.Selected, len(ch.Ranges), 1, choose)
}

// worstColumn steps aside where the mark would hide that of the selected channel.
func worstColumn(frame chart.RangesFrame, ch *channels.Charts) int {
	column := frame.BarColumn(ch.Worst)
	switch {
	case column != frame.BarColumn(ch.Selected):
		return column
	case column+1 == frame.Plot.Right() || ch.Worst < ch.Selected && column > frame.Plot.X:
		return column - 1
	}
	return column + 1
}

func (s *scene) schemesPanel() panel.Block {
	return panel.Panel{
		Name: "schemes", Title: "Granularity", Notes: []string{"SQNR in dB, of the whole and of the median channel", "SQNR in dB"},
		Width: 40, Height: len(s.charts.Schemes) + 3, Text: true, Draw: s.drawSchemes,
	}.Block()
}

func (s *scene) drawSchemes(r canvas.Rect) {
	schemes := s.charts.Schemes
	s.Canvas.Table(r, canvas.Table{
		Columns: []canvas.Column{
			{Title: "one scale", Width: 16}, panel.Figures("SQNR", 5, 0), panel.Figures("median", 0, 1), panel.Figures("flushed", 8, 3),
			panel.Figures("wiped", 0, 2), panel.Figures("scales", 6, 4), panel.Figures("bits", 5, 1),
		},
		Rows: len(schemes), Selected: s.charts.Current,
		Cell: func(row, column int) canvas.Span {
			at := schemes[row]
			cell := canvas.Text.Span([...]string{
				at.Label, panel.Decibels(at.Result.SQNR), panel.Decibels(at.Median), numfmt.Percent(at.Result.Flushed),
				numfmt.Count(at.Wiped), numfmt.Count(at.Scales), panel.Number(at.Result.BitsPerValue),
			}[column])
			switch wiped := column == 4; {
			case wiped && at.SQNR == nil:
				cell.Text = "–"
			case wiped && at.Wiped > 0:
				cell.Style = canvas.Bad.Bold()
			}
			return cell
		},
	})
}

func (s *scene) comparePanel() panel.Block {
	return panel.Panel{Name: "compare", Title: "Error/signal by channel, side by side", Width: 40, Height: 8, Draw: s.drawCompare}.Block()
}

// drawCompare draws every scheme's errors on one scale.
func (s *scene) drawCompare(r canvas.Rect) {
	schemes, axis := s.charts.Schemes, percentAxis("")
	for _, scheme := range schemes {
		for _, sqnr := range scheme.SQNR {
			if e := relativeError(sqnr); e > axis.Max {
				axis.Max = e
			}
		}
	}
	// From the right, so that each chart's y labels give way to its neighbour.
	_, charts := r.CutLeft(chart.Gutter - 1)
	for i, at := range slices.Backward(charts.Columns(slices.Repeat([]int{1}, len(schemes))...)) {
		s.Canvas.Clear(at)
		title, rest := at.CutTop(1)
		rest.X, rest.W = rest.X-(r.W-charts.W), rest.W+r.W-charts.W-min(rest.W, 1)
		style := canvas.Muted
		if i == s.charts.Current {
			style = canvas.Accent.Bold()
		}
		label := schemes[i].Label
		if canvas.Width(label) >= title.W { // keep it off its neighbour
			_, title = title.CutRight(1)
			label = strings.NewReplacer("per ", "", "/channel", "/ch.").Replace(label)
		}
		s.Canvas.TextCenter(title, label, style)
		s.drawChannelErrors(rest, axis, schemes[i], i == s.charts.Current && s.hasWorst())
	}
}
