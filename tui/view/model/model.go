// Package model draws every tensor of a checkpoint, and every format on one of them.
package model

import (
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/tensorview"
)

// View is the Model view.
var View = &panel.View{
	Name:    lab.ModelView,
	Panels:  []string{"tensors", "tensor", "shootout", "choices"},
	Layouts: layouts,
}

// chartsOf is nil for a snapshot of another view.
func chartsOf(s *lab.Snapshot) *lab.ModelCharts { return s.Model }

type scene struct {
	*panel.Scene
	charts *lab.ModelCharts
}

func layouts(p *panel.Scene) []panel.Layout {
	s := &scene{p, chartsOf(p.Snapshot)}
	if s.charts == nil {
		return nil
	}
	s.Memory.About(tensorview.Of(s.Snapshot).Input.Label)
	if reason := s.charts.Unavailable; reason != "" {
		return s.Unavailable("tensors", "Tensors", reason)
	}
	pages, beside, above := panel.Pages, panel.Beside, panel.Above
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
