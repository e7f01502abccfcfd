package quantizers

import (
	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// open shows a weight, or else a ramp, under the stored parameters, so the observer is off whatever the state says.
func open(env *lab.Env, shared *lab.State, a lab.Action) error {
	s := stateOf(shared)
	if a.Arg == "" && s.labels != nil {
		charts, err := s.chart(env)
		if err != nil {
			return err
		} else if charts.Selected < 0 {
			return lab.UsageErrorf("no quantizer is selected: none matches the filter %s", safetext.Quoted(charts.Filter))
		}
		a.Arg = charts.Selection().Label()
	}
	name, err := s.lookUp(a.Arg)
	if err != nil {
		return err
	}
	m, err := module.Open(env, s.listing.File+":"+name, env.Dir, s.given)
	if err == nil && !m.OfWeight() { // the grid that is set is the weights'
		m, err = module.Open(env, s.listing.File+":"+name, env.Dir, qat.Given{})
	}
	if err != nil {
		return err
	}
	spec, shape := m.WeightIn(s.listing.File), m.Weight.Shape
	if m.Weight.Name == "" {
		spec, shape = s.listing.File+":"+name+qat.RampMark, m.RampShape()
	}
	if err := m.Measure(env.Ctx); err != nil { // for the channel that the list shows
		return err
	}
	m.Keep()
	data := tensor.StateOf(shared)
	err = data.Take(env, m, shape,
		lab.Assignment{Name: "data", Value: spec}, lab.Assignment{Name: "slices", Value: "false"},
		lab.Assignment{Name: "view", Value: gradients.View}, lab.Assignment{Name: "format", Value: quant.Int.String()})
	if err != nil {
		return err
	}
	s.Quantizer, data.Index = m.Label(), data.Layout(data.Granularity()).IndexOf(m.Set, 0)
	return nil
}
