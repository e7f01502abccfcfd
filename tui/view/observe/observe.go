// Package observe draws the observer's range and parameters as batches stream.
package observe

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Observe view.
var View = &panel.View{
	Name:    observe.View,
	Panels:  []string{"range", "scale", "zero-point", "formula", "race"},
	Main:    []string{"range", "race", "formula"},
	Layouts: layouts,
	Knobs:   []string{"observer", "averaging", "observe", "race", "speed", "bits", "data"},
	Also:    tensorview.Also(),
	Metrics: tensorview.Metrics,
	Summary: tensorview.Summary,
	Borrows: []string{"c", "y"},
	Keys: panel.Group("Stream", false,
		panel.Play("space", "Play or pause the stream.", streaming).With(panel.KeyHint{Rank: 2, Text: "play", Local: true, Verb: tensor.Stream}),
		panel.Bind("n", "Step one batch.", panel.Stepping(streaming, 1)).With(panel.KeyHint{Rank: 5, Text: "step", Local: true, Verb: tensor.Stream}),
		panel.Bind("N", "Skip 100 batches ahead.", panel.Stepping(streaming, 100)).
			With(panel.KeyHint{Rank: 7, Text: "skip", Local: true, Verb: tensor.Stream, Minor: true}),
		panel.Bind("< >", "Play slower or faster.", changeSpeed, "<", ">").Hinted(6, "speed"),
		panel.Bind("o", "Inject an outlier.", panel.Doing(lab.Action{Verb: tensor.Outlier})).
			With(panel.KeyHint{Rank: 2, Text: "outlier", Local: true, Verb: tensor.Outlier, If: notLive}),
		panel.Bind("s S", "Shift the distribution up or down.", shift, "S", "s").
			With(panel.KeyHint{Rank: 4, Text: "shift", Local: true, Verb: tensor.Shift, If: notLive}),
		panel.Bind("x", "Reset the observer.", panel.Doing(lab.Action{Verb: tensor.ResetObserver})).Hinted(6, "restart").Of(tensor.ResetObserver),
		panel.Bind("R", "Race the observers, or end the race.", toggleRace).Hinted(3, "race").Of("race"),
	),
}

var streaming = &panel.Activity{Verb: tensor.Stream, Label: "playing", Rate: func(s *lab.Snapshot) float64 { return tensor.StateOf(s.State).Speed }, Streams: true}

func notLive(shown, _ *lab.Snapshot) bool {
	return tensor.StateOf(shown.State).Source.Kind != dataset.LiveFeed
}

func changeSpeed(sh panel.Shell, direction int) {
	sh.Do(lab.TurnAction("speed", direction, false))
	_, preview := sh.Snapshots()
	sh.Notify("The stream plays at " + panel.Number(tensor.StateOf(preview.State).Speed) + " batches a second.")
}

func shift(sh panel.Shell, direction int) {
	sh.Do(lab.Action{Verb: tensor.Shift, Arg: map[int]string{-1: "down", 1: "up"}[direction]})
}

// toggleRace also opens the one view where a race can be seen.
func toggleRace(sh panel.Shell, _ int) {
	sh.Open(observe.View)
	sh.Do(lab.TurnAction("race", 1, false))
}

type scene struct {
	*tensorview.Scene
	charts *observe.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := new(scene)
	s.Scene, s.charts = tensorview.In[observe.Charts](p)
	if s.charts == nil || len(s.charts.History) == 0 {
		return nil
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	ranges, race := s.rangePanel().Times(3), s.racePanel()
	scale := s.parameterPanel("scale", "Scale", "s", func(at observe.Step) float64 { return at.Scale })
	zeroPoint := s.parameterPanel("zero-point", "Zero point", "z", func(at observe.Step) float64 { return at.ZeroPoint })
	wide, narrow, brief := s.updatePanel(74, 7), s.updatePanel(40, 9), s.updatePanel(40, 6)
	parameters := panel.Joined(scale, zeroPoint)
	if race.Absent() {
		return []panel.Layout{
			pages(above(ranges, beside(scale, zeroPoint).Times(2), wide)),
			pages(above(ranges, parameters.Times(2), narrow)),
			pages(above(ranges, s.updatePanel(40, 8)), parameters),
			pages(above(ranges, brief), parameters),
		}
	}
	return []panel.Layout{
		pages(above(ranges, beside(scale, zeroPoint).Times(2), beside(wide, race.Times(9)).Times(0))),
		pages(above(ranges, beside(race, parameters), wide)),
		pages(above(ranges, race), above(parameters, brief)),
		pages(race, above(ranges, brief), parameters),
	}
}

// ofObserved is OfGrid for the observer's charts, which have nothing to do with a format's own blocks.
func (s *scene) ofObserved(title string) string {
	if s.Format.Block() > 0 {
		return title
	}
	return s.OfGrid(title)
}

// batchAxis has room for batches to come. It doubles twice, and then scrolls.
func (s *scene) batchAxis() chart.Axis {
	history := s.charts.History
	first, last := history[0].Batch, history[len(history)-1].Batch
	span := max(last-first, 4)
	if s.Live {
		for span = 60; span < last-first; {
			span *= 2
		}
	}
	return chart.Axis{Name: "batch", Integer: true, Min: float64(first), Max: float64(first + span)}
}

func (s *scene) overTime(of func(observe.Step) float64) []float64 {
	values := make([]float64, len(s.charts.History))
	for i, step := range s.charts.History {
		values[i] = of(step)
	}
	return values
}

func (s *scene) batches() []float64 {
	return s.overTime(func(at observe.Step) float64 { return float64(at.Batch) })
}

// endsOverTime leaves gaps where a range is empty.
func (s *scene) endsOverTime(of func(observe.Step) lab.Range) (lo, hi []float64) {
	for _, step := range s.charts.History {
		r := of(step)
		if r.Empty() {
			r = lab.Range{Lo: math.NaN(), Hi: math.NaN()}
		}
		lo, hi = append(lo, r.Lo), append(hi, r.Hi)
	}
	return lo, hi
}

var eventGlyphs = map[tensor.Event]rune{tensor.OutlierEvent: '▲', tensor.ShiftEvent: '◆', tensor.ResetEvent: '○'}

// streamMarks are the events, and the stretches that the observer did not see.
func (s *scene) streamMarks(labelled bool) (m chart.Marks) {
	frozen := false
	for i, step := range s.charts.History {
		at := float64(step.Batch)
		if i == 0 && step.Event == tensor.ResetEvent { // with nothing before it, it is just the start
			step.Event = tensor.NoEvent
		}
		if step.Event != tensor.NoEvent {
			m.Events = append(m.Events, chart.Event{At: at, Glyph: eventGlyphs[step.Event], Style: canvas.Warning})
		}
		if !labelled {
			continue
		}
		if label := string(step.Event); label != "" {
			if step.Event == tensor.OutlierEvent {
				label += " " + panel.Number(outlierOf(step))
			}
			m.Vertical = append(m.Vertical, chart.Rule{At: at, Label: label, Style: canvas.Warning.Dim(0.3)})
		}
		if !step.Observed && !frozen {
			m.Shades = append(m.Shades, chart.Shade{Lo: at, Label: "not observed", Style: canvas.Muted})
		}
		if frozen = !step.Observed; frozen {
			m.Shades[len(m.Shades)-1].Hi = at
		}
	}
	return m
}

func outlierOf(step observe.Step) float64 {
	if -step.Extremes.Lo > step.Extremes.Hi {
		return step.Extremes.Lo
	}
	return step.Extremes.Hi
}

func (s *scene) rangePanel() panel.Block {
	p := panel.Panel{Name: "range", Title: s.ofObserved("Range of x"), Hints: []panel.Hint{{Key: s.PlayKey, Does: "streams"}}, Width: 40, Height: 8, Draw: s.drawRange}
	if s.Input.Kind == dataset.LiveFeed {
		p.Hints[0].Does = "pauses or resumes"
	}
	if len(s.charts.Race) == 0 && s.Format.IsInt() {
		p.Hints = append(p.Hints, panel.Hint{Key: "R", Does: "races observers"})
	}
	if !s.Range.Empty() {
		ends := panel.Number(s.Range.Lo) + " to " + panel.Number(s.Range.Hi)
		p.Notes = []string{s.Observer.String() + ": " + ends, ends}
	}
	return p.Block()
}

func (s *scene) drawRange(r canvas.Rect) {
	batches := s.batches()
	least, greatest := s.endsOverTime(func(at observe.Step) lab.Range { return at.Extremes })
	lo, hi := s.endsOverTime(func(at observe.Step) lab.Range { return at.Range })
	outliers, usual := s.outliers()
	plot := chart.Plot{
		X: s.batchAxis(), Y: chart.Axis{Name: "x", Zero: true, Tight: true, Held: s.Held("range", r, false)},
		Bands: []chart.Band{{Name: "batch min to max", X: batches, Lo: least, Hi: greatest, Style: canvas.Input, Fit: &usual}},
		Series: []chart.Series{
			{Name: "observer's range", X: batches, Y: lo, Style: canvas.Grid, Covers: true},
			{X: batches, Y: hi, Style: canvas.Grid, Covers: true},
		},
		Marks: s.streamMarks(true),
	}
	if r.H < 8 {
		plot.Y.Name, plot.Bands[0].Name, plot.Series[0].Name = "", "", ""
	}
	now := len(batches) - 1
	plot.Points = []chart.Point{
		{X: batches[now], Y: lo[now], Label: "lo " + panel.Number(lo[now]), Style: canvas.Grid},
		{X: batches[now], Y: hi[now], Label: "hi " + panel.Number(hi[now]), Style: canvas.Grid},
	}
	frame := plot.Draw(s.Canvas, r)
	for _, outlier := range outliers {
		s.drawOutlier(frame, outlier)
	}
	if now == 0 && s.Offers(s.PlayKey) && frame.Plot.H >= 3 {
		text := "One batch so far: " + s.PlayKey + " streams more."
		if s.Input.Kind == dataset.LiveFeed {
			text = "One batch from the feed so far."
		}
		s.SayAside(frame.Plot, text)
	}
}

// outliers returns the injected outliers, and the range of the batches without
// them: an axis fitted to outliers would flatten their effect on the observer.
func (s *scene) outliers() (outliers []chart.Point, usual chart.Range) {
	for _, step := range s.charts.History {
		for _, end := range []float64{step.Extremes.Lo, step.Extremes.Hi} {
			switch {
			case step.Extremes.Empty():
			case step.Event == tensor.OutlierEvent && end == outlierOf(step):
				outliers = append(outliers, chart.Point{X: float64(step.Batch), Y: end})
			default:
				usual = chart.Range{Lo: min(usual.Lo, end), Hi: max(usual.Hi, end)}
			}
		}
	}
	return outliers, usual
}

func (s *scene) drawOutlier(frame chart.Frame, at chart.Point) {
	x, _ := frame.Column(at.X)
	y, onAxis := frame.Row(at.Y)
	glyph := '▼'
	switch {
	case onAxis:
		glyph = '○'
	case at.Y > 0:
		glyph = '▲'
	}
	s.Canvas.Set(frame.Plot, x, y, glyph, canvas.Input.Bold())
}

func (s *scene) parameterPanel(name, title, symbol string, of func(observe.Step) float64) panel.Block {
	values := s.overTime(of)
	now := symbol + " = " + numfmt.Sig(values[len(values)-1], 4)
	notes := []string{fmt.Sprintf("%s, %s", now, s.Origin()), now}
	if !s.Format.IsInt() {
		notes = []string{"the observer's, unused by " + s.Format.String(), "unused"}
	}
	return panel.Panel{
		Name: name, Title: s.ofObserved(title), Notes: notes, Width: 32, Height: 7,
		Draw: func(r canvas.Rect) {
			axis := chart.Axis{Name: panel.RoomyName(r, symbol), Held: s.Held(name, r, false), Span: values[len(values)-1] / 10}
			if name == "zero-point" {
				axis.Span, axis.Integer = 2, !s.FloatZeroPoint
			}
			s.drawOverTime(r, axis, values)
		},
	}.Block()
}

// drawOverTime draws whole numbers as a line of steps, and others in dots, which are finer.
func (s *scene) drawOverTime(r canvas.Rect, axis chart.Axis, values []float64) {
	batches, marks, now := s.batches(), s.streamMarks(false), len(values)-1
	marks.Points = []chart.Point{{X: batches[now], Y: values[now], Style: canvas.Grid}}
	if axis.Integer || s.Canvas.ASCII {
		chart.Trend{X: s.batchAxis(), Y: axis, At: batches, Values: values, Style: canvas.Grid, Marks: marks}.Draw(s.Canvas, r)
		return
	}
	chart.Plot{X: s.batchAxis(), Y: axis, Series: []chart.Series{{X: batches, Y: values, Style: canvas.Grid}}, Marks: marks}.Draw(s.Canvas, r)
}

func (s *scene) updatePanel(width, height int) panel.Block {
	history := s.charts.History
	p := panel.Panel{
		Name: "formula", Title: fmt.Sprintf("Update at batch %d", history[len(history)-1].Batch),
		Width: width, Height: height, Text: true, Draw: s.drawUpdate,
	}
	if s.charts.HalfLife > 0 {
		life := "half-life " + inBatches(s.charts.HalfLife)
		p.Notes = []string{"c = " + panel.Number(s.Averaging) + " · " + life, life}
	}
	return p.Block()
}

func inBatches(n float64) string {
	if panel.Number(n) == "1" {
		return "1 batch"
	}
	return panel.Number(n) + " batches"
}

func (s *scene) drawUpdate(r canvas.Rect) {
	r = r.Inset(1, 0)
	lines := tensorview.Worked(s.charts.Formula, r.W, r.H, func(worked.Role) canvas.Style { return canvas.Grid })
	if life := s.charts.HalfLife; life > 0 {
		step := worked.Line{Name: "half-life", Formula: "ln 0.5/ln(1 − c)", Result: inBatches(life)}
		lines = append(lines, tensorview.Equation(step, [3]int{}, canvas.Text))
	}
	s.DrawLines(r, lines)
}
