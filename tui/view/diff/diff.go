// Package diff draws what a second checkpoint's quantization did to each tensor of the first.
package diff

import (
	"slices"

	"github.com/quantscope/quantscope/internal/feature/diff"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Model view with a second checkpoint.
var View = &panel.View{
	Name:    diff.View,
	Panels:  []string{"tensors", "tensor", "formats", "notes", "first", "second", "error", "rows"},
	Layouts: layouts,
	Knobs:   []string{"sort", "reverse", "filter", "histograms", "against"},
	Also:    []string{"log-counts", "survey", "inputs"},
	Metrics: []panel.Metric{
		{Name: "diff-worst-output-db", Optional: true}, {Name: "diff-worst-median-db"}, {Name: "diff-worst-sqnr-db"}, {Name: "diff-bits"}, {Name: "diff-size"},
		{Name: "diff-unmatched", Alarm: canvas.Warning}, {Name: "diff-wiped-rows", Alarm: canvas.Bad}, {Name: "diff-tensors"},
	},
	Summary: summary,
	Keys: panel.Group("Model view, with against", true,
		panel.Bind("↑ ↓  [ ]", "Select a tensor.", moving(1), "up", "down", "[", "]").With(panel.KeyHint{Label: "↑↓", Text: "tensor"}),
		panel.Bind("pgup pgdn", "Move by ten tensors.", moving(10), "pgup", "pgdown"),
		panel.Bind("home end", "Go to either end.", moving(1<<30), "home", "end"),
		panel.Bind("enter", "Show its two histograms and the error, or go back.", panel.Turning("histograms"), "enter", "ctrl+j").With(panel.KeyHint{Rank: 1, Text: "histograms"}),
		panel.Bind("shift+↑ ↓", "Choose a knob.", panel.Shell.Choose, "shift+up", "shift+down").With(panel.KeyHint{Rank: 2, Label: "shift+↑↓", Text: "knob", Knobs: 2}),
		panel.Bind("/", "Filter by name.", func(sh panel.Shell, _ int) { sh.Ask("filter") }),
		panel.Bind("\\", "Drop the filter.", panel.Doing(lab.SetAction("filter", model.NoFilter))),
		panel.Bind("s", "Sort by the next column.", panel.Doing(lab.TurnAction("sort", 1, false))).With(panel.KeyHint{Rank: 3, Text: "sort"}),
		panel.Bind("S", "Turn the order round.", panel.Turning("reverse")),
		panel.Bind("w", "Jump to the worst weight.", selectWorst).With(panel.KeyHint{Rank: 6, Text: "worst"}),
		panel.Bind("space", "Stop or resume the comparing.", panel.Turning("survey")),
	),
}

func summary(s *lab.Snapshot) panel.Summary {
	sum := tensorview.Summary(s)
	sum.Unit, sum.Origin = "", nil
	if spec, ok := diff.Against(s.State); ok {
		sum.Facts = append(sum.Facts, [2]string{"against", dataset.Label(spec)})
	}
	return sum
}

// moving goes from the selected row, which is ahead of the snapshot while a selection is on its way.
func moving(rows int) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		shown, preview := sh.Snapshots()
		c := chartsOf(shown)
		if c == nil || c.Selected < 0 {
			return
		}
		row := slices.IndexFunc(c.Lines, func(l *diff.Line) bool { return dataset.TensorWord(l.Name) == model.DisplayOf(preview.State).Tensor })
		if row < 0 {
			row = c.Selected
		}
		sh.Do(model.SelectTensor(c.Lines[min(max(row+direction*rows, 0), len(c.Lines)-1)].Name))
	}
}

func selectWorst(sh panel.Shell, _ int) {
	shown, _ := sh.Snapshots()
	if c := chartsOf(shown); c != nil && c.Total.Leader() != nil {
		sh.Do(model.SelectTensor(c.Total.Leader().Name))
	}
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *diff.Charts {
	charts, _ := s.Charts.(*diff.Charts)
	return charts
}

type scene struct {
	*panel.Scene
	charts *diff.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	}
	s.Memory.About(s.charts.First)
	if reason := s.charts.Unavailable; reason != "" {
		return s.Unavailable("tensors", "Tensors", reason)
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	if s.charts.ShowsHistograms {
		both, errors, rows := panel.Joined(s.firstPanel(), s.secondPanel()), s.errorPanel(), s.rowsPanel()
		return []panel.Layout{
			pages(above(s.tensorsPanel(6), beside(both, above(errors, rows)).Times(4))),
			pages(above(both.Times(2), errors), above(s.tensorsPanel(6), rows)),
			pages(both, above(errors, rows), s.tensorsPanel(6)),
		}
	}
	tensor, formats, notes := s.tensorPanel(), s.formatsPanel(), s.notesPanel()
	return []panel.Layout{
		pages(above(s.tensorsPanel(10).Times(4), beside(above(tensor, formats), notes))),
		pages(above(s.tensorsPanel(10).Times(4), tensor, formats, notes)),
		pages(above(s.tensorsPanel(6), tensor), above(formats, notes)),
	}
}
