// Package train draws a network that loses accuracy to quantization and wins it back.
package train

import (
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// View is the Train view.
var View = &panel.View{
	Name:    lab.TrainView,
	Panels:  []string{"networks", "accuracy", "mistakes", "layers", "sensitivity", "loss", "scales", "oscillating"},
	Layouts: layouts,
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *lab.TrainCharts { return s.Train }

type scene struct {
	*panel.Scene
	charts *lab.TrainCharts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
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
