package views

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
)

func channelsLayouts(s *scene) []layout {
	ch := s.Channels
	if ch == nil {
		return nil
	}
	if ch.Unavailable != "" {
		say := func(r canvas.Rect) { s.say(r, ch.Unavailable) }
		return []layout{pages(panel{name: "ranges", title: "Channels", width: 30, height: 5, text: true, draw: say}.block())}
	}
	channels, schemes, compare := joined(s.rangesPanel(), s.channelErrorPanel()), s.schemesPanel(), s.comparePanel()
	return []layout{
		pages(above(channels.times(3), schemes, compare)),
		pages(channels, above(schemes, compare)),
	}
}

func (s *scene) scheme() lab.Scheme { return s.Channels.Schemes[s.Channels.Current] }

// hasWorst is false if no channel has an error that can be told from the others'.
func (s *scene) hasWorst() bool {
	sqnr := s.scheme().SQNR
	return sqnr != nil && numfmt.Finite(sqnr[s.Channels.Worst])
}

func (s *scene) rangesPanel() block {
	ch := s.Channels
	note := fmt.Sprintf("▲ %d: no finite value", ch.Selected)
	if r := ch.Ranges[ch.Selected]; !r.Empty() {
		note = fmt.Sprintf("▲ %d: %s to %s", ch.Selected, number(r.Lo), number(r.Hi))
	}
	count := fmt.Sprintf("%s channels on axis %d · ", numfmt.Count(len(ch.Ranges)), ch.Axis)
	return panel{
		name: "ranges", title: "Range of each channel", notes: []string{count + note, note}, width: 40, height: 8,
		draw: func(r canvas.Rect) {
			bars := make([]chart.Bar, len(ch.Ranges))
			for i, ends := range ch.Ranges {
				if bars[i] = (chart.Bar{Lo: ends.Lo, Hi: ends.Hi, Style: canvas.Input}); ends.Empty() {
					bars[i].Lo = math.NaN()
				}
			}
			s.drawChannels(r, chart.Axis{Name: roomyName(r, "x"), Zero: true, Held: s.held("ranges", r, false)}, bars, s.hasWorst())
		},
	}.block()
}

func (s *scene) channelErrorPanel() block {
	ch, scheme := s.Channels, s.scheme()
	p := panel{name: "error", title: "Error/signal", width: 40, height: 7}
	if s.hasWorst() {
		worst := fmt.Sprintf("◆ worst %d: %s dB", ch.Worst, decibels(scheme.SQNR[ch.Worst]))
		both := fmt.Sprintf("▲ %d: %s dB  %s", ch.Selected, decibels(scheme.SQNR[ch.Selected]), worst)
		p.notes, p.hints = []string{scheme.Label + " · SQNR " + both, both, worst}, []hint{{"w", "jumps to the worst"}}
	}
	if !s.FakeQuant {
		p.notes = []string{"if fake-quant were on"}
	}
	p.draw = func(r canvas.Rect) {
		axis := percentAxis(roomyName(r, "RMS ratio"))
		axis.Held = s.held("error", r, false)
		s.drawChannelErrors(r, axis, scheme, s.hasWorst())
	}
	return p.block()
}

func percentAxis(name string) chart.Axis {
	return chart.Axis{Name: name, Zero: true, Format: func(v float64) string { return numfmt.Sig(100*v, 3) + "%" }}
}

// relativeError turns an SQNR into a ratio of amplitudes, so that the worst
// channel has the tallest bar and shows however many share its column.
func relativeError(sqnr float64) float64 { return math.Exp(-sqnr * math.Ln10 / 20) }

func (s *scene) drawChannelErrors(r canvas.Rect, axis chart.Axis, scheme lab.Scheme, markWorst bool) {
	if scheme.SQNR == nil {
		frame := chart.Plot{X: chart.Axis{Name: "channel", Integer: true, Max: float64(len(s.Channels.Ranges) - 1)}, Y: axis}.Draw(s.c, r)
		s.say(frame.Plot, "Too large to split by channel.")
		return
	}
	bars := make([]chart.Bar, len(scheme.SQNR))
	for i, sqnr := range scheme.SQNR {
		bars[i] = chart.Bar{Hi: relativeError(sqnr), Style: canvas.Rounding}
	}
	s.drawChannels(r, axis, bars, markWorst)
}

func (s *scene) drawChannels(r canvas.Rect, axis chart.Axis, bars []chart.Bar, markWorst bool) {
	ch := s.Channels
	bars[ch.Selected].Selected = true
	if markWorst {
		bars[ch.Worst].Style = canvas.Bad
	}
	ranges := chart.Ranges{Axis: axis, Bars: bars, Upright: true, Index: "channel"}
	if r.W < 48 || len(bars) < 8 { // the whole word would hide numbers
		ranges.Index = "ch."
	}
	frame := ranges.Draw(s.c, r)
	if markWorst && !frame.Plot.Empty() {
		s.c.Set(r, worstColumn(frame, ch), frame.Plot.Bottom(), '◆', canvas.Bad)
	}
	choose := func(channel int) lab.Action { return lab.SetAction("channel", strconv.Itoa(channel)) }
	s.addHotspot(Hotspot{
		Rect: frame.Plot,
		Click: func(x, y int) (lab.Action, bool) {
			channel, ok := frame.BarAt(x, y)
			return choose(channel), ok
		},
		Wheel: func(_, _, notches int) (lab.Action, bool) {
			return stepped(ch.Selected, -notches, len(ch.Ranges), choose)
		},
	})
}

// worstColumn steps aside where the mark would hide that of the selected channel.
func worstColumn(frame chart.RangesFrame, ch *lab.ChannelCharts) int {
	column := frame.BarColumn(ch.Worst)
	switch {
	case column != frame.BarColumn(ch.Selected):
		return column
	case column+1 == frame.Plot.Right() || ch.Worst < ch.Selected && column > frame.Plot.X:
		return column - 1
	}
	return column + 1
}

func (s *scene) schemesPanel() block {
	return panel{
		name: "schemes", title: "Granularity", notes: []string{"SQNR in dB, of the whole and of the median channel", "SQNR in dB"},
		width: 40, height: len(s.Channels.Schemes) + 3, text: true, draw: s.drawSchemes,
	}.block()
}

func (s *scene) drawSchemes(r canvas.Rect) {
	schemes := s.Channels.Schemes
	right := func(title string, width, drop int) canvas.Column {
		return canvas.Column{Title: title, Width: width, Align: canvas.Right, Grow: true, Drop: drop}
	}
	s.c.Table(r, canvas.Table{
		Columns: []canvas.Column{
			{Title: "one scale", Width: 16}, right("SQNR", 5, 0), right("median", 0, 1), right("flushed", 8, 3),
			right("wiped", 0, 2), right("scales", 6, 4), right("bits", 5, 1),
		},
		Rows: len(schemes), Selected: s.Channels.Current,
		Cell: func(row, column int) canvas.Span {
			at := schemes[row]
			cell := canvas.Text.Span([...]string{
				at.Label, decibels(at.Result.SQNR), decibels(at.Median), numfmt.Percent(at.Result.Flushed),
				numfmt.Count(at.Wiped), numfmt.Count(at.Scales), number(at.Result.BitsPerValue),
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

func (s *scene) comparePanel() block {
	return panel{name: "compare", title: "Error/signal by channel, side by side", width: 40, height: 8, draw: s.drawCompare}.block()
}

// drawCompare draws every scheme's errors on one scale.
func (s *scene) drawCompare(r canvas.Rect) {
	schemes, axis := s.Channels.Schemes, percentAxis("")
	weights := make([]int, len(schemes))
	for i, scheme := range schemes {
		weights[i] = 1
		for _, sqnr := range scheme.SQNR {
			if e := relativeError(sqnr); e > axis.Max {
				axis.Max = e
			}
		}
	}
	// From the right, so that each chart's y labels give way to its neighbour.
	_, charts := r.CutLeft(chart.Gutter - 1)
	for i, at := range slices.Backward(charts.Columns(weights...)) {
		s.c.Clear(at)
		title, rest := at.CutTop(1)
		rest.X, rest.W = rest.X-(r.W-charts.W), rest.W+r.W-charts.W-min(rest.W, 1)
		style := canvas.Muted
		if i == s.Channels.Current {
			style = canvas.Accent.Bold()
		}
		label := schemes[i].Label
		if canvas.Width(label) >= title.W { // keep it off its neighbour
			_, title = title.CutRight(1)
			label = strings.NewReplacer("per ", "", "/channel", "/ch.").Replace(label)
		}
		s.c.TextCenter(title, label, style)
		s.drawChannelErrors(rest, axis, schemes[i], i == s.Channels.Current && s.hasWorst())
	}
}
