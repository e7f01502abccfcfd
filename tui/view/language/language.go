// Package language draws a language model beside its quantized copy.
package language

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// View is the Language view.
var View = &panel.View{
	Name:    language.View,
	Panels:  []string{"float", "quantized", "passage", "predictions", "scores", "map", "build-up"},
	Main:    []string{"float", "quantized", "passage", "predictions", "map", "scores"},
	Layouts: layouts,
	Knobs:   []string{"bits", "format", "axis", "group", "symmetric", "observer", "algorithm", "smooth", "rotate", "layers", "activation-bits", "kv-bits"},
	Also: []string{
		"imatrix", "activation-scale", "percentile", "averaging", "reduce-range", "float-zero-point", "qmin", "qmax", "fake-quant",
		"plan", "against", "text", "calibration", "context", "windows", "temperature", "new-tokens", "seed",
	},
	Metrics: []panel.Metric{
		{Name: "kl", Style: canvas.Text.Bold()}, {Name: "top1-agreement", Short: "top-1"}, {Name: "perplexity", Short: "perplex."}, {Name: "float-perplexity"},
		{Name: "weight-bits", Short: "bits"}, {Name: "language-size"}, {Name: "shared-tokens", Short: "alike"}, {Name: "scored-tokens", Short: "tokens"},
	},
	Summary: summary,
	Borrows: []string{"p"},
	Keys: panel.Group("Language view", true,
		panel.Bind("i", "Type a prompt.", func(sh panel.Shell, _ int) { sh.Ask("prompt") }).Hinted(1, "prompt"),
		panel.Bind("n", "Write again with the next draws.", panel.Doing(lab.TurnAction("seed", 1, false))),
		panel.Bind("[ ]", "Select a token of the passage.", moveToken(1), "[", "]"),
		panel.Bind("pgup pgdn", "Move by forty tokens.", moveToken(40), "pgup", "pgdown"),
		panel.Bind("w", "Jump to the token with the greatest KL.", selectWorstToken),
		panel.Bind("{ }", "Select a layer of the map.", moveLayer(false), "{", "}"),
		panel.Bind("< >", "Move by a block.", moveLayer(true), "<", ">"),
		panel.Bind("W", "Follow the layer that costs the most.", panel.Doing(lab.SetAction("layer", language.Auto))),
		panel.Bind("enter", "Open the layer's weights; 8 leads back.", openLayer(language.OpenWeights), "enter", "ctrl+j"),
		panel.Bind("X", "Open its inputs X, as a stream.", openLayer(language.OpenInputs)),
		panel.Bind("O", "Open it in the Layer view, to try the methods.", openMethods),
		panel.Bind("space", "Stop or resume trying the layers.", panel.Turning("sensitivity")),
	),
}

// sideStyles are the float side's and the quantized one's, as for any data before and after.
var sideStyles = [2]canvas.Style{canvas.Input, canvas.Output}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *language.Charts {
	charts, _ := s.Charts.(*language.Charts)
	return charts
}

func summary(s *lab.Snapshot) (sum panel.Summary) {
	sum.Untimed = true
	c := chartsOf(s)
	if c == nil {
		return sum
	}
	if sum.Brief = []string{c.Model, "language model"}; c.Unavailable != "" {
		return sum
	}
	m, size := c.Outline, numfmt.Compact(c.Outline.Parameters)
	sum.Brief = slices.Insert(sum.Brief, 0, c.Model+" · "+size+" parameters", c.Model+" · "+size)
	sum.Facts = [][2]string{
		{"model", c.Model}, {"parameters", fmt.Sprintf("%s, %s", size, m.Architecture)}, {"shape", fmt.Sprintf("%d blocks of width %d", m.Blocks, m.Width)},
		{"text", c.Text}, {"windows", fmt.Sprintf("%s of %s tokens", numfmt.Count(c.Windows), numfmt.Count(c.Context))},
	}
	sum.Stale = c.Scores != nil && c.Scores.Stale
	layers := language.LayerNames(m)
	sum.Arguments = map[string]iter.Seq2[string, string]{"layer": layers, language.OpenWeights: layers, language.OpenInputs: layers}
	return sum
}

// moveToken starts from the selection, which is ahead of the snapshot while it is on its way.
func moveToken(stride int) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		shown, preview := sh.Snapshots()
		if c := chartsOf(shown); c != nil && c.Scores != nil {
			from := language.DisplayOf(preview.State).Token.Or(c.Token)
			sh.Do(language.SelectToken(min(max(from+direction*stride, 0), len(c.Scores.Each)-1)))
		}
	}
}

func selectWorstToken(sh panel.Shell, _ int) {
	if shown, _ := sh.Snapshots(); chartsOf(shown) != nil && chartsOf(shown).Scores != nil {
		sh.Do(language.SelectToken(chartsOf(shown).Scores.Worst()))
	}
}

// selectedLayer returns the cells, which are nil without a map, and the place of the selection.
func selectedLayer(sh panel.Shell) ([]language.Cell, int) {
	shown, preview := sh.Snapshots()
	c := chartsOf(shown)
	if c == nil || c.Map == nil {
		return nil, 0
	}
	name := language.DisplayOf(preview.State).Layer
	if i := slices.IndexFunc(c.Map.Cells, func(cell language.Cell) bool { return cell.Module() == name }); i >= 0 {
		return c.Map.Cells, i
	}
	return c.Map.Cells, c.Map.Selected
}

func selectLayer(cell language.Cell) lab.Action {
	return lab.SetAction("layer", cell.Module())
}

func moveLayer(byBlock bool) func(panel.Shell, int) {
	return func(sh panel.Shell, direction int) {
		cells, at := selectedLayer(sh)
		if cells == nil {
			return
		}
		to := at + direction*lab.Stride(byBlock, len(kindsOf(cells)))
		if to >= 0 && to < len(cells) && (cells[to].Block >= 0 || !byBlock && cells[to].Quantized) {
			sh.Do(selectLayer(cells[to]))
		}
	}
}

// openLayer names the layer, so that a recording opens the same one and nothing waits for the map.
func openLayer(verb string) func(panel.Shell, int) {
	return func(sh panel.Shell, _ int) {
		a := lab.Action{Verb: verb}
		if cells, at := selectedLayer(sh); cells != nil {
			a.Arg = cells[at].Module()
		}
		sh.Do(a)
	}
}

func openMethods(sh panel.Shell, _ int) {
	a := lab.SetAction("view", layer.View)
	if cells, at := selectedLayer(sh); cells != nil {
		a.Set = append(a.Set, selectLayer(cells[at]).Set...)
	}
	sh.Do(a)
}

type scene struct {
	*panel.Scene
	charts *language.Charts
	// textWidth is that of the first text drawn, so that the second wraps as it does.
	textWidth int
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{Scene: p, charts: chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	} else if why := s.charts.Unavailable; why != "" {
		advice := "\n\nThe other views still open a checkpoint's tensors, and :model story-model runs the built-in model."
		if s.charts.Outline != nil {
			advice = ""
		}
		return s.Unavailable("float", s.charts.Model, safetext.Line(why)+"."+advice)
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	texts := func(height int) panel.Block { return beside(s.writingPanel(0, height), s.writingPanel(1, height)) }
	passage, brief, bars := s.passagePanel(), s.briefPredictionsPanel(), s.predictionsPanel()
	scores, layers, buildUp := s.scoresPanel(), s.mapPanel(), s.buildUpPanel()
	if s.charts.Map.Blank() && s.charts.BuildUp == nil {
		return []panel.Layout{
			pages(above(texts(8).Times(2), beside(passage.Times(3), above(bars, scores).Times(2)).Times(3))),
			pages(above(texts(7), passage, brief), above(scores, bars)),
			pages(texts(5), above(passage, brief), scores),
			pages(above(s.writingPanel(0, 5), s.writingPanel(1, 5)), above(passage, brief), scores),
		}
	}
	return []panel.Layout{
		pages(above(texts(9), beside(passage.Times(2), bars).Times(3), beside(layers, buildUp, scores))),
		pages(above(texts(8).Times(2), beside(passage.Times(3), bars).Times(3), beside(layers, above(scores, buildUp)).Times(0))),
		pages(above(texts(10), passage, brief), above(scores, layers, buildUp)),
		pages(above(texts(10), passage, brief), above(layers, buildUp), above(scores, bars)),
		pages(above(texts(7), passage, brief), above(scores, layers), buildUp),
		pages(texts(5), above(passage, brief), layers, scores, buildUp),
		pages(above(s.writingPanel(0, 5), s.writingPanel(1, 5)), above(passage, brief), layers, scores, buildUp),
	}
}

// notes puts the progress first, if the work in hand is among those named.
func (s *scene) notes(doing []string, otherwise ...string) []string {
	if c := s.charts; slices.Contains(doing, c.Doing) {
		percent := fmt.Sprintf("%.0f %%", 100*c.Progress)
		return []string{c.Doing + " " + percent, percent}
	}
	return otherwise
}

// fade makes a part faint if it is of earlier settings.
func (s *scene) fade(r canvas.Rect, stale bool) {
	if stale {
		s.Canvas.Restyle(r, func(canvas.Style) canvas.Style { return canvas.Faint })
	}
}

func (s *scene) sayWaiting(r canvas.Rect) { s.Say(r, cmp.Or(s.charts.Doing, "waiting")+"…") }
