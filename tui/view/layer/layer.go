// Package layer draws one weight with its inputs, and what each method does to them.
package layer

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// rounding takes about as long for a layer of any width.
var rounding = &panel.Activity{
	Verb: layer.RoundColumns, Label: "rounding",
	Rate: func(s *lab.Snapshot) float64 { return max(float64(layer.Columns(s.State))/12, 2) },
	Done: func(s *lab.Snapshot) bool { return !layer.IsPartWay(s.State) },
}

// View is the Layer view.
var View = &panel.View{
	Name:    layer.View,
	Panels:  []string{"inputs", "columns", "blame", "method", "input-values", "weight-values", "remedies"},
	Layouts: layouts,
	Knobs:   []string{"algorithm", "smooth", "rotate", "bits", "group", "observer", "activation-bits", "layer"},
	Also: []string{
		"awq-alpha", "act-order", "columns", "activation-scale", "format", "imatrix", "axis", "symmetric", "percentile",
		"reduce-range", "float-zero-point", "qmin", "qmax", "fake-quant", "inputs", "text", "calibration", "context",
	},
	Metrics: []panel.Metric{
		{Name: "layer-output-db", Short: "output", Style: canvas.Text.Bold()}, {Name: "layer-weight-db", Short: "weights"}, {Name: "layer-gain-db", Short: "gain"},
		{Name: "input-outlier", When: drawsPeaks}, {Name: "weight-outlier", Short: "col. peak", When: drawsPeaks},
		{Name: "salient-share", Short: "salient"}, {Name: "best-gain-db", Short: "best"},
	},
	Summary: summary,
	Borrows: []string{"p"},
	Keys: panel.Group("Layer view", true,
		panel.Play("space", "Play GPTQ column by column, or pause.", rounding).With(panel.KeyHint{Rank: 1, Text: "GPTQ", Local: true, Verb: layer.RoundColumns}),
		panel.Bind("n", "Round one more column.", panel.Stepping(rounding, 1)).With(panel.KeyHint{Rank: 4, Text: "step", Verb: layer.RoundColumns}),
		panel.Bind("N", "Round 100 more.", panel.Stepping(rounding, 100)),
		panel.Bind("x", "Start GPTQ again from the float weight.", func(sh panel.Shell, _ int) { sh.Pause(); sh.Do(layer.Restart) }),
		panel.Bind("[ ]  { }", "Take the previous or the next layer.", panel.Turning("layer"), "[", "]", "{", "}").With(panel.KeyHint{Rank: 4, Label: "[ ]", Text: "layer"}),
		panel.Bind("pgup pgdn", "Move by a block.", func(sh panel.Shell, direction int) { sh.Do(lab.TurnAction("layer", direction, true)) }, "pgup", "pgdown"),
	),
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *layer.Charts {
	charts, _ := s.Charts.(*layer.Charts)
	return charts
}

func summary(s *lab.Snapshot) (sum panel.Summary) {
	sum.Untimed = true
	c := chartsOf(s)
	if c == nil || c.Shape == nil {
		return sum
	}
	shape := numfmt.Shape(c.Shape)
	sum.Brief, sum.Stale = []string{c.Origin + " · " + shape, c.Origin, shape}, c.Stale
	sum.Facts = [][2]string{{"from", c.Origin}, {"weight", c.Name}, {"shape", shape + ", as [out, in]"}}
	if c.Picture != nil {
		sum.Facts = append(sum.Facts, [2]string{"samples", fmt.Sprintf("%s to fit, %s held out", numfmt.Count(c.Facts.Fitting), numfmt.Count(c.Facts.HeldOut))})
	}
	if c.Layer == nil {
		return sum
	}
	sum.Knobs = map[string]canvas.Span{"layer": canvas.Text.Span(c.Layer.Kind)}
	if c.Layer.Block >= 0 {
		sum.Knobs["layer"] = canvas.Text.Span(fmt.Sprint(c.Layer.Block, " ", c.Layer.Kind))
	}
	sum.Arguments = map[string]iter.Seq2[string, string]{"layer": language.LayerNames(c.Outline)}
	return sum
}

type scene struct {
	*panel.Scene
	*layer.Charts
}

// layouts gives a small screen's first page to what the method in force does.
func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.Charts == nil {
		return nil
	} else if why := s.Charts.Unavailable; why != "" {
		return p.Unavailable("inputs", cmp.Or(safetext.Line(s.Name), "Layer"), safetext.Line(why)+".")
	}
	pages, beside, above, joined := panel.Pages, panel.Beside, panel.Above, panel.Joined
	inputs, columns, blame := s.inputsPanel(), s.columnsPanel(), s.blamePanel()
	method, remedies := s.methodPanel(), s.remediesPanel(44)
	inputValues, weightValues := s.valuesPanels()
	channels, values := joined(inputs, columns, blame), above(inputValues, weightValues)
	all := []panel.Layout{pages(beside(above(channels.Times(3), beside(inputValues, weightValues)).Times(2), above(method, s.remediesPanel(61))))}

	switch m := s.Method; {
	case m.Unfinished > 0:
		return append(all, pages(above(method.Times(3), joined(inputs, blame)), above(remedies, columns), values),
			pages(method, channels, remedies, values), pages(method, joined(inputs, columns), blame, remedies, values))
	case m.Algorithm == ptq.GPTQ:
		return append(all, pages(above(joined(inputs, blame), beside(method, remedies)), above(columns, values)),
			pages(above(blame, method), remedies, joined(inputs, columns), values), pages(method, channels, remedies, values))
	case m.Algorithm == ptq.AWQ || m.Smooth:
		return append(all, pages(above(channels.Times(3), beside(method, remedies)), values),
			pages(above(joined(inputs, columns).Times(2), method), above(remedies, blame), values), pages(joined(inputs, columns), method, remedies, blame, values))
	case m.Rotate:
		return append(all, pages(above(channels, beside(inputValues, remedies)), above(weightValues, method)),
			pages(values, channels, remedies, method))
	}
	return append(all, pages(above(channels, beside(method, remedies)), values),
		pages(channels, above(remedies, method), values), pages(channels, remedies, values, method), pages(joined(inputs, blame), remedies, columns, values, method))
}

// picture finishes a panel that draws a part of the picture, once there is one.
func (s *scene) picture(p panel.Panel) panel.Block {
	draw := p.Draw
	p.Draw = func(r canvas.Rect) {
		if s.Picture == nil {
			s.Say(r, cmp.Or(s.Doing, "waiting")+"…")
			return
		}
		if draw(r); s.Stale {
			s.Canvas.Restyle(r, func(canvas.Style) canvas.Style { return canvas.Faint })
		}
	}
	if s.Picture == nil || s.Stale {
		p.Notes = s.progress()
	}
	return p.Block()
}

func (s *scene) progress() []string {
	percent := fmt.Sprintf("%.0f %%", 100*s.Progress)
	return []string{s.Doing + " " + percent, percent}
}

func (s *scene) remediesPanel(width int) panel.Block {
	rows := s.ShootOut.Rows
	p := panel.Panel{Name: "remedies", Title: "Shoot-out", Width: width, Height: len(rows) + 3, Text: true, Notes: []string{"SQNR in dB; the output's is held out", "SQNR, dB"}}
	if !s.ShootOut.Complete {
		p.Notes = s.progress()
	}
	most := 6.0 // about a bit's worth
	for _, r := range rows {
		if numfmt.Finite(r.Gain) {
			most = max(most, r.Gain)
		}
	}
	p.Draw = func(r canvas.Rect) {
		meter := canvas.Column{Width: 5, Grow: true, Drop: 3, Draw: func(cell canvas.Rect, row int) {
			if gain := rows[row].Gain; gain >= layer.Negligible {
				s.Canvas.Meter(cell, gain/most, canvas.Good)
			}
		}}
		inForce := slices.IndexFunc(rows, func(r layer.Remedy) bool { return r.InForce })
		frame := s.Canvas.Table(r, canvas.Table{
			Columns: []canvas.Column{
				{Title: "remedy", Width: 14}, {Title: "weight", Align: canvas.Right, Drop: 2}, {Title: "output", Align: canvas.Right, Drop: 1},
				{Title: "gain", Width: 5, Align: canvas.Right}, meter, {Title: "cost", Width: 8},
			},
			Rows: len(rows), Selected: inForce, Cell: func(row, column int) canvas.Span { return remedyCell(rows[row], row == 0, column) },
		})
		s.AddHotspot(panel.Hotspot{Rect: frame.Body, Click: func(x, y int) (lab.Action, bool) {
			if row, ok := frame.RowAt(x, y); ok && row < len(rows) {
				return rows[row].Use, true
			}
			return lab.Action{}, false
		}})
	}
	return p.Block()
}

func remedyCell(r layer.Remedy, isPlain bool, column int) canvas.Span {
	switch {
	case column == 0:
		return canvas.Text.Span(r.Name)
	case column == 5 && r.Bits > 0:
		return canvas.Warning.Span(fmt.Sprintf("%+.1f bit", r.Bits))
	case column == 5:
		return canvas.Muted.Span(r.Cost)
	case r.Trial == nil:
		return canvas.Faint.Span("·")
	case column == 1:
		return canvas.Muted.Span(panel.Decibels(r.WeightSQNR))
	case column == 2:
		return canvas.Text.Span(panel.Decibels(r.OutputSQNR))
	case isPlain || !numfmt.Finite(r.Gain):
		return canvas.Span{}
	case r.Gain >= layer.Negligible:
		return canvas.Good.Span(fmt.Sprintf("%+.1f", r.Gain))
	case r.Gain <= -layer.Negligible:
		return canvas.Bad.Span(fmt.Sprintf("%+.1f", r.Gain))
	}
	return canvas.Muted.Span("none")
}
