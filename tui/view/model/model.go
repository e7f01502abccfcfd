// Package model draws every tensor of a checkpoint, and every format on one of them.
package model

import (
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Model view.
var View = &panel.View{
	Name:    model.View,
	Panels:  []string{"tensors", "tensor", "shootout", "choices"},
	Layouts: layouts,
	Knobs:   []string{"bits", "format", "axis", "group", "symmetric", "observer"},
	Also: []string{"percentile", "signed", "reduce-range", "float-zero-point", "qmin", "qmax", "sort", "reverse", "filter", "roles", "judge", "survey",
		"inputs", "algorithm", "smooth", "rotate"},
	Metrics: []panel.Metric{
		{Name: "worst-output-db", Optional: true}, {Name: "worst-median-db"}, {Name: "worst-sqnr-db"}, {Name: "wiped-rows"}, {Name: "model-bits"}, {Name: "model-size"}, {Name: "tensors"},
	},
	Summary: summary,
	Before:  holdTensor,
	// The arrows go to the table, which is what a hand expects of one.
	Keys: panel.Group("Model view", true,
		panel.Bind("↑ ↓  [ ]", "Select a tensor.", moving(1), "up", "down", "[", "]").With(panel.KeyHint{Label: "↑↓", Text: "tensor"}),
		panel.Bind("pgup pgdn", "Move by ten tensors.", moving(10), "pgup", "pgdown"),
		panel.Bind("home end", "Go to either end.", moving(1<<30), "home", "end"),
		panel.Bind("enter", "Open it in the lab; 6 leads back.", openTensor, "enter", "ctrl+j"),
		panel.Bind("shift+↑ ↓", "Choose a knob.", panel.Shell.Choose, "shift+up", "shift+down").With(panel.KeyHint{Rank: 2, Label: "shift+↑↓", Text: "knob", Knobs: 2}),
		panel.Bind("/", "Filter by name.", func(sh panel.Shell, _ int) { sh.Ask("filter") }),
		panel.Bind("\\", "Drop the filter.", panel.Doing(lab.SetAction("filter", model.NoFilter))),
		panel.Bind("A", "Show all the tensors, or the model's.", toggleAll),
		panel.Bind("s", "Sort by the next column.", panel.Doing(lab.TurnAction("sort", 1, false))).With(panel.KeyHint{Rank: 3, Text: "sort"}),
		panel.Bind("S", "Turn the order round.", panel.Turning("reverse")),
		panel.Bind("w", "Jump to the worst tensor.", selectWorst).With(panel.KeyHint{Rank: 6, Text: "worst"}),
		panel.Bind("< >", "Use the next smaller or better trade-off.", useTrade, "<", ">").With(panel.KeyHint{Rank: 4, Text: "trade", Verb: model.Use}),
		panel.Bind("{ }", "Use the shoot-out's previous or next choice.", useChoice, "{", "}").Of(model.Use),
		panel.Bind("v", "Judge by the whole, or by the median row.", panel.Turning("judge")),
		panel.Bind("space", "Stop or resume the survey.", panel.Turning("survey")).With(panel.KeyHint{Rank: 5, Text: "stop/go"}),
	),
}

func summary(s *lab.Snapshot) panel.Summary {
	sum := tensorview.Summary(s)
	sum.Unit, sum.Origin = "", nil
	return sum
}

// neighbour returns the tensor so many rows from the selected one, which is ahead
// of the snapshot while a selection is on its way. It is nil without a table.
func neighbour(sh panel.Shell, rows int) *checkpoint.Tensor {
	shown, preview := sh.Snapshots()
	m := chartsOf(shown)
	if m == nil || m.Single || m.Selected < 0 {
		return nil
	}
	row := slices.IndexFunc(m.Tensors, func(t *checkpoint.Tensor) bool {
		return dataset.TensorWord(t.Name) == model.DisplayOf(preview.State).Tensor
	})
	if row < 0 {
		row = m.Selected
	}
	return m.Tensors[min(max(row+rows, 0), len(m.Tensors)-1)]
}

func moving(rows int) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		if t := neighbour(sh, direction*rows); t != nil {
			sh.Do(model.SelectTensor(t.Name))
		}
	}
}

// holdTensor keeps the selection on the tensor being mended, as the ranking changes.
func holdTensor(sh panel.Shell, a lab.Action) {
	if a.Verb == model.Use {
		moving(0)(sh, 0)
	}
}

func openTensor(sh panel.Shell, _ int) {
	open := lab.Action{Verb: model.Open}
	if t := neighbour(sh, 0); t != nil {
		open.Arg = dataset.TensorWord(t.Name)
	}
	sh.Do(open)
}

func selectWorst(sh panel.Shell, _ int) {
	shown, _ := sh.Snapshots()
	if m := chartsOf(shown); m != nil && !m.Single && m.Total.Leader() != nil {
		sh.Do(model.SelectTensor(m.Total.Leader().Name))
	}
}

func toggleAll(sh panel.Shell, _ int) {
	scope := checkpoint.Model
	if _, preview := sh.Snapshots(); model.DisplayOf(preview.State).Roles == scope {
		scope = checkpoint.All
	}
	sh.Do(lab.SetAction("roles", string(scope)))
}

func useTrade(sh panel.Shell, direction int) {
	shown, _ := sh.Snapshots()
	if m := chartsOf(shown); m != nil {
		if trade, ok := m.NextTrade(direction); ok {
			sh.Do(using(trade))
		}
	}
}

func useChoice(sh panel.Shell, direction int) {
	shown, _ := sh.Snapshots()
	if m := chartsOf(shown); m != nil && m.Shootout.Placed() {
		sh.Do(using(m.Shootout.Trials[min(max(m.ShootoutPlace()+direction, 0), len(m.Shootout.Trials)-1)]))
	}
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *model.Charts {
	charts, _ := s.Charts.(*model.Charts)
	return charts
}

type scene struct {
	*panel.Scene
	charts *model.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	}
	s.Memory.About(s.charts.Label)
	if reason := s.charts.Unavailable; reason != "" {
		return s.Unavailable("tensors", "Tensors", reason)
	}
	pages, beside, above := s.withNotes, panel.Beside, panel.Above
	tensor, shootout, choices := s.tensorPanel(), s.shootoutPanel(), s.choicesPanel()
	small := pages(above(s.tensorsPanel(6), tensor), above(shootout, choices))
	if s.charts.Single {
		small = pages(above(s.tensorsPanel(6), shootout), above(tensor, choices))
	}
	return []panel.Layout{
		pages(above(s.tensorsPanel(16), beside(above(tensor, shootout).Times(4), choices))),
		pages(above(s.tensorsPanel(10), beside(above(tensor, shootout).Times(4), choices))),
		pages(above(s.tensorsPanel(10), tensor, shootout), choices),
		small,
	}
}
