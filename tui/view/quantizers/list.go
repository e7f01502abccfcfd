package quantizers

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// listPanel has room for at least so many quantizers, and takes more only if there are more.
func (s *scene) listPanel(rows int) panel.Block {
	c := s.charts
	notes := []string{"under the stored parameters · SQNR in dB", "SQNR in dB"}
	if qat.Sum(c.Findings).Assumed > 0 {
		notes = []string{notes[0] + " · ? assumed grid", notes[1] + " · ? assumed grid", "? assumed"}
	}
	if c.Done < c.Listed {
		notes = []string{fmt.Sprintf("measuring %d/%d", c.Done, c.Listed), fmt.Sprintf("%d/%d", c.Done, c.Listed)}
	} else if c.Filter != model.NoFilter {
		notes = []string{"/" + safetext.Line(c.Filter)}
	}
	return panel.Panel{
		Name: "quantizers", Title: "Quantizers of " + c.Label, Notes: notes,
		Hints: []panel.Hint{{Key: "enter", Does: "opens"}, {Key: "z", Does: "tensors"}, {Key: "/", Does: "filters"}},
		Width: 44, Height: min(c.Listed, rows) + 3, Text: c.Listed <= rows, Draw: s.drawList,
	}.Block()
}

type column struct {
	canvas.Column
	cell func(*qat.Finding) canvas.Span
}

func (s *scene) columns(width int) []column {
	right := func(title string, width, drop int) canvas.Column {
		return canvas.Column{Title: title, Width: width, Align: canvas.Right, Drop: drop}
	}
	measured := func(style canvas.Style, text func(*qat.Finding) string) func(*qat.Finding) canvas.Span {
		return func(f *qat.Finding) canvas.Span {
			if !f.Measured {
				return canvas.Faint.Span("–")
			}
			return style.Span(text(f))
		}
	}
	fullWidth, nameWidth, gridWidth, scaleWidth, bestWidth, flagWidth := 0, 0, 0, 0, 0, 0
	for _, f := range s.charts.Findings {
		fullWidth, nameWidth = max(fullWidth, len(f.Label())), max(nameWidth, len(abbreviated.Replace(f.Label())))
		gridWidth, flagWidth = max(gridWidth, canvas.Width(gridOf(f).Text)), max(flagWidth, len(flagOf(f).Text))
		scaleWidth = max(scaleWidth, canvas.Width(scaleOf(f).Text))
		if f.Measured {
			bestWidth = max(bestWidth, len(bestOf(f)))
		}
	}
	name := canvas.Column{Title: "quantizer", Width: min(nameWidth, max(width*3/10-1, 13)), Grow: true, Draw: func(r canvas.Rect, row int) {
		f, style := s.charts.Findings[row], canvas.Text
		if !f.OfWeight() {
			style = canvas.Muted
		}
		label := f.Label()
		if fullWidth > r.W { // in every row, so that they read alike
			label = abbreviated.Replace(label)
		}
		s.Canvas.Text(r, shortened(label, r.W), style)
	}}
	columns := []column{
		{Column: name},
		{right("grid", gridWidth, 5), gridOf},
		{right("scale", scaleWidth, 0), scaleOf},
		{right("best", bestWidth, 2), measured(canvas.Good, bestOf)},
		{right("SQNR", 5, 1), measured(canvas.Text.Bold(), func(f *qat.Finding) string { return panel.Decibels(f.SQNR) + f.Doubt() })},
		{right("at best", 5, 7), measured(canvas.Good, func(f *qat.Finding) string { return panel.Decibels(f.BestSQNR) + f.Doubt() })},
		{right("clipped", 7, 4), measured(canvas.Clipped, func(f *qat.Finding) string { return numfmt.Percent(f.Clipped) })},
		{right("flushed", 7, 6), measured(canvas.Rounding, func(f *qat.Finding) string { return numfmt.Percent(f.Flushed) })},
	}
	if flagWidth > 0 {
		columns = append(columns, column{canvas.Column{Title: "flag", Width: flagWidth}, flagOf})
	}
	return columns
}

func gridOf(f *qat.Finding) canvas.Span {
	switch {
	case f.Unreadable != "":
		return canvas.Faint.Span("–")
	case f.Scheme.Basis == qat.Assumed:
		return canvas.Warning.Span(f.Scheme.Grid.String() + f.Doubt())
	}
	return canvas.Grid.Span(f.Scheme.Grid.String())
}

func scaleOf(f *qat.Finding) canvas.Span {
	if f.Scale == nil && !f.Measured {
		return canvas.Faint.Span("–")
	}
	return canvas.Text.Span(panel.Number(f.ShownScale()))
}

func bestOf(f *qat.Finding) string { return panel.Number(f.Best[f.Set]) + f.Doubt() }

func flagOf(f *qat.Finding) canvas.Span {
	if len(f.Flags) == 0 {
		return canvas.Span{}
	}
	return canvas.Bad.Bold().Span(string(f.Flags[0].Fault))
}

// abbreviated has the two names that nearly every quantizer ends in.
var abbreviated = strings.NewReplacer("activation_post_process", "act", "weight_fake_quant", "wt")

// shortened fits a name to a width, and keeps its end.
func shortened(name string, width int) string {
	if name = safetext.Line(name); canvas.Width(name) > width {
		name = abbreviated.Replace(name)
	}
	if over := canvas.Width(name) - width; over > 0 {
		return ansi.TruncateLeft(name, over+1, "…")
	}
	return name
}

func (s *scene) drawList(r canvas.Rect) {
	c := s.charts
	if len(c.Findings) == 0 {
		s.Say(r, s.Insight)
		return
	}
	columns := s.columns(r.W)
	t := canvas.Table{Rows: len(c.Findings), Selected: c.Selected, Top: s.Memory.TableTop, Cell: func(row, i int) canvas.Span {
		return columns[i].cell(c.Findings[row])
	}}
	for _, each := range columns {
		t.Columns = append(t.Columns, each.Column)
	}
	frame := s.Canvas.Table(r, t)
	s.Memory.TableTop = frame.Top
	s.AddHotspot(panel.Hotspot{Rect: frame.Body.Row(c.Selected - frame.Top), Click: func(_, _ int) (lab.Action, bool) { return opening(c.Selection()), true }})
	s.AddListHotspot(frame.Body, frame.RowAt, c.Selected, len(c.Findings), panel.WheelRows, func(row int) lab.Action { return selecting(c.Findings[row]) })
}
