// Package train draws a network that loses accuracy to quantization and wins it back.
package train

import (
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Train view.
var View = &panel.View{
	Name:    train.View,
	Panels:  []string{"networks", "accuracy", "mistakes", "layers", "sensitivity", "loss", "scales", "oscillating"},
	Layouts: layouts,
	Knobs:   []string{"bits", "layer-1-bits", "layer-2-bits", "layer-3-bits", "gradient", "observer", "axis", "activations"},
	Also:    []string{"observe", "symmetric", "format", "group", "percentile", "reduce-range", "float-zero-point", "qmin", "qmax", "fake-quant", "train-rate", "seed"},
	Metrics: []panel.Metric{
		{Name: "ptq-drop", Short: "lost"}, {Name: "qat-drop", Short: "lost now"}, {Name: "became-wrong"}, {Name: "oscillating", Short: "oscillate"},
		{Name: "compression", Short: "× smaller"}, {Name: "model-bytes"}, {Name: "qat-loss", Short: "loss"}, {Name: "train-steps"},
	},
	Summary: summary,
	Keeps:   training,
	Borrows: []string{"p"},
	Keys: panel.Group("Training", true,
		panel.Play("space", "Train the network, or pause.", training).With(panel.KeyHint{Rank: 1, Text: "train", Verb: train.Train}),
		panel.Bind("n", "Take one training step.", panel.Stepping(training, 1)).With(panel.KeyHint{Rank: 4, Text: "step", Verb: train.Train}),
		panel.Bind("N", "Take 100 training steps.", panel.Stepping(training, 100)).With(panel.KeyHint{Rank: 7, Text: "skip", Verb: train.Train, Minor: true}),
		panel.Bind("f", "Freeze the observers, or let them go on.", panel.Turning("observe")).Hinted(5, "freeze"),
		panel.Bind("x", "Start the training again.", panel.Doing(lab.Action{Verb: train.Restart})).Hinted(4, "restart").Of(train.Restart),
	),
}

var training = &panel.Activity{Verb: train.Train, Label: "training", Rate: func(*lab.Snapshot) float64 { return 100 }}

// summary counts the network's steps, since it takes no batches from the stream.
func summary(s *lab.Snapshot) panel.Summary {
	sum := tensorview.Summary(s)
	if t := chartsOf(s); t != nil {
		sum.Unit, sum.Count, sum.Paused = "step", t.Steps, "paused"
	}
	sum.Origin, sum.Facts, sum.Brief = nil, nil, []string{"handwritten digits"}
	return sum
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *train.Charts {
	charts, _ := s.Charts.(*train.Charts)
	return charts
}

type scene struct {
	*panel.Scene
	charts, pinned *train.Charts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{Scene: p, charts: chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	}
	if s.Pinned != nil {
		s.pinned = s.Pinned.Charts.(*train.Charts)
	}
	if why := s.charts.Unavailable; why != "" {
		waiting := panel.Panel{Name: "networks", Title: "Network", Width: 30, Height: 5, Draw: func(r canvas.Rect) { s.Say(r, s.Spelled(why)) }}
		return []panel.Layout{panel.Pages(waiting.Block())}
	}
	const low, tall = 8, 13 // two runs need the room to lie apart, and a legend
	if s.Pinned != nil {
		return append(s.layoutsWith(s.accuracyPanel(tall)), s.layoutsWith(s.accuracyPanel(low))...)
	}
	return s.layoutsWith(s.accuracyPanel(low))
}

func (s *scene) layoutsWith(accuracy panel.Block) []panel.Layout {
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
	networks, mistakes := s.networksPanel(), s.mistakesPanel(smallDigit)
	layers, sensitivity := s.layersPanel(), s.sensitivityPanel()
	loss, scales, oscillating := s.lossPanel(), s.scalesPanel(), s.oscillatingPanel()
	whole := func(mistakes panel.Block) panel.Layout {
		return pages(above(
			beside(above(networks, accuracy.Times(3), loss.Times(2)).Times(3), above(layers, sensitivity, scales.Times(2), oscillating)),
			mistakes))
	}
	return []panel.Layout{
		whole(s.mistakesPanel(largeDigit)),
		whole(mistakes),
		pages(above(networks, accuracy, sensitivity, mistakes), above(layers, loss, beside(scales, oscillating))),
		pages(above(networks, accuracy, mistakes), above(networks, layers, sensitivity), above(loss, scales, oscillating)),
		pages(above(networks, accuracy, mistakes), above(networks, layers, sensitivity), above(loss, oscillating), above(layers, scales)),
		pages(above(networks, accuracy), above(networks, sensitivity, mistakes), above(layers, scales), above(loss, oscillating)),
		pages(above(networks, accuracy), above(networks, mistakes.Times(1)), above(networks, sensitivity.Times(1)),
			above(layers, scales), above(loss, oscillating)),
	}
}
