// Package quantizers draws the quantizers of a QAT checkpoint.
package quantizers

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/quantizers"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

const keyGroup = "Quantizers of a QAT checkpoint"

// View is the Model view's list of quantizers.
var View = &panel.View{
	Name:    quantizers.View,
	Panels:  []string{"quantizers", "quantizer", "scales"},
	Layouts: layouts,
	Knobs:   []string{"bits", "symmetric", "signed", "qmin", "qmax", "axis", "filter", "quantizers"},
	Metrics: []panel.Metric{
		{Name: "flagged", Alarm: canvas.Bad.Bold(), OutOf: func(s *lab.Snapshot) int { return len(chartsOf(s).Findings) }},
		{Name: "weights-measured", Short: "weights"},
		{Name: "worst-stored-db", Mark: func(s *lab.Snapshot) string { return doubt(qat.Sum(chartsOf(s).Findings).Worst) }},
		{Name: "stored-sqnr-db", Style: canvas.Text.Bold(), Mark: selectedDoubt}, {Name: "stored-best-db", Mark: selectedDoubt},
		{Name: "stored-clipped", Alarm: canvas.Clipped, Meter: canvas.Clipped}, {Name: "stored-flushed", Meter: canvas.Rounding},
	},
	Summary: summary,
	Keys: slices.Concat(
		panel.Group(keyGroup, false,
			panel.Bind("z", "List the quantizers, or the tensors.", switchList).With(panel.KeyHint{Rank: 1, Text: "quantizers/tensors", If: func(_, preview *lab.Snapshot) bool {
				return preview.State.View == model.View && quantizers.Labels(preview.State) != nil
			}}),
		),
		panel.Group(keyGroup, true,
			panel.Bind("↑ ↓  [ ]", "Select a quantizer.", moving(1), "up", "down", "[", "]").With(panel.KeyHint{Label: "↑↓", Text: "quantizer"}),
			panel.Bind("pgup pgdn", "Move by ten.", moving(10), "pgup", "pgdown"),
			panel.Bind("home end", "Go to either end.", moving(1<<30), "home", "end"),
			panel.Bind("enter", "Open its weight; 6 leads back.", openWeight, "enter", "ctrl+j"),
			panel.Bind("shift+↑ ↓", "Choose a knob.", panel.Shell.Choose, "shift+up", "shift+down").With(panel.KeyHint{Rank: 2, Label: "shift+↑↓", Text: "knob", Knobs: 2}),
			panel.Bind("/", "Filter by name.", func(sh panel.Shell, _ int) { sh.Ask("filter") }),
			panel.Bind("\\", "Drop the filter.", panel.Doing(lab.SetAction("filter", model.NoFilter))),
			panel.Bind("x", "Infer the grids again.", panel.Doing(lab.Action{Verb: quantizers.Infer})).With(panel.KeyHint{Rank: 2, Text: "infer", If: func(_, preview *lab.Snapshot) bool {
				return quantizers.GivenOf(preview.State) != qat.Given{}
			}}),
		),
	),
}

func doubt(f *qat.Finding) string {
	if f == nil || !f.Measured {
		return ""
	}
	return f.Doubt()
}

func selectedDoubt(s *lab.Snapshot) string { return doubt(chartsOf(s).Selection()) }

// summary shows of each grid knob what was set for this list, and not what the other views have.
func summary(s *lab.Snapshot) panel.Summary {
	sum, given := tensorview.Summary(s), quantizers.GivenOf(s.State)
	sum.Unit, sum.Origin, sum.Pin = "", nil, ""
	maps.Copy(sum.Knobs, map[string]canvas.Span{
		"bits": knob(given.Bits), "qmin": knob(given.QMin), "qmax": knob(given.QMax), "axis": knob(given.Axis),
		"symmetric": knob(given.Symmetric), "signed": knob(given.Signed),
	})
	var labels iter.Seq2[string, string] = func(yield func(word, name string) bool) {
		for _, label := range quantizers.Labels(s.State) {
			if !yield(label, label) {
				return
			}
		}
	}
	sum.Arguments["quantizer"], sum.Arguments[quantizers.Open] = labels, labels
	return sum
}

func knob[T comparable](given qat.Option[T]) canvas.Span {
	text := fmt.Sprint(given.Value)
	if word, isSwitch := map[string]string{"true": "on", "false": "off"}[text]; isSwitch {
		text = word
	}
	if !given.Set {
		return canvas.Muted.Span("inferred")
	}
	return canvas.Warning.Span(text)
}

func switchList(sh panel.Shell, _ int) {
	switch _, preview := sh.Snapshots(); {
	case quantizers.Labels(preview.State) == nil:
		sh.Notify("The data is no checkpoint with quantizers in it.")
	case preview.State.View != model.View:
		sh.Do(lab.SetAction("quantizers", "true"))
		sh.Open(model.View)
	default:
		sh.Do(lab.TurnAction("quantizers", 1, false))
	}
}

// neighbour returns the quantizer so many rows from the selected one, which is
// ahead of the snapshot while a selection is on its way. It is nil without a table.
func neighbour(sh panel.Shell, rows int) *qat.Finding {
	shown, preview := sh.Snapshots()
	c := chartsOf(shown)
	if c == nil || c.Selected < 0 {
		return nil
	}
	row := slices.IndexFunc(c.Findings, func(f *qat.Finding) bool { return f.Label() == quantizers.DisplayOf(preview.State).Quantizer })
	if row < 0 {
		row = c.Selected
	}
	return c.Findings[min(max(row+rows, 0), len(c.Findings)-1)]
}

func selecting(f *qat.Finding) lab.Action { return lab.SetAction("quantizer", f.Label()) }
func opening(f *qat.Finding) lab.Action   { return lab.Action{Verb: quantizers.Open, Arg: f.Label()} }

func moving(rows int) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		if f := neighbour(sh, direction*rows); f != nil {
			sh.Do(selecting(f))
		}
	}
}

func openWeight(sh panel.Shell, _ int) {
	if f := neighbour(sh, 0); f != nil {
		sh.Do(opening(f))
	}
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *quantizers.Charts {
	charts, _ := s.Charts.(*quantizers.Charts)
	return charts
}

type scene struct {
	*panel.Scene
	charts *quantizers.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	}
	s.Memory.About(s.charts.Label)
	pages, above, facts, scales := panel.Pages, panel.Above, s.factsPanel(), s.scalesPanel()
	return []panel.Layout{
		pages(above(s.listPanel(16), facts, scales)),
		pages(above(s.listPanel(16), panel.Beside(facts, scales))),
		pages(above(s.listPanel(8), facts, scales)),
		pages(above(s.listPanel(6), panel.Beside(facts, scales))),
		pages(above(s.listPanel(5), facts), scales),
	}
}
