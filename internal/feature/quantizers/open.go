package quantizers

import (
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// open shows a weight under the stored parameters, so the observer is off whatever the state says.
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
	spec := s.listing.File + ":" + name
	m, err := module.Open(env, spec, env.Dir, s.given)
	if err != nil {
		return err
	}
	if m.Weight.Name == "" {
		return lab.UsageErrorf("it quantizes %s; open a sample with :data, and then :load-state %s", m.Subject(), safetext.Line(spec))
	}
	if err := m.Measure(env.Ctx); err != nil { // for the channel that the list shows
		return err
	}
	m.Keep()
	data := tensor.StateOf(shared)
	err = data.Take(env, m, m.Weight.Shape,
		lab.Assignment{Name: "data", Value: m.WeightIn(s.listing.File)}, lab.Assignment{Name: "slices", Value: "false"},
		lab.Assignment{Name: "view", Value: gradients.View}, lab.Assignment{Name: "format", Value: quant.Int.String()})
	if err != nil {
		return err
	}
	s.Quantizer, data.Index = m.Label(), data.Layout(data.Granularity()).IndexOf(m.Set, 0)
	return nil
}
