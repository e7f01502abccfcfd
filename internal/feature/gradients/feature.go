// Package gradients shows each rule's gradients, and learns the scale and the zero point from them.
package gradients

import (
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// View names the view.
const View = "gradients"

// The verbs.
const (
	Learn       = "learn"
	InitialStep = "initial-step"
)

// The reductions.
const (
	MeanLoss   = "mean"
	SummedLoss = "sum"
)

// Settings are this feature's own.
type Settings struct {
	Reduction                string
	WeightTarget, WeightRate float64
	Overlay                  bool
}

type part struct {
	Settings
	learned *learning
}

type state struct {
	tensor.State
	*part
}

func stateOf(s *lab.State) state { return state{tensor.StateOf(s), lab.Part[part](s)} }

// SettingsOf returns a state's.
func SettingsOf(s *lab.State) Settings { return stateOf(s).Settings }

// Feature returns the Gradients view, and the learning of the scale and the zero point.
func Feature() lab.Feature {
	view := lab.View{
		Name: View, Title: "Gradients", Help: "The gradients of each rule, and the parameters learning from them.",
		Turns: map[string]lab.TurnFunc{"index": turnSet, "center": func(s *lab.State, direction int, coarse bool) string {
			return stateOf(s).TurnCenter(stateOf(s).xAxis(), direction, coarse)
		}},
	}
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(), Views: []lab.View{tensor.NewView(view, prepare, chart, insight)},
		Verbs: []lab.Verb{
			{Name: Learn, Kind: lab.Integer, Arg: "N", Apply: tensor.OnBatch(learn),
				Help: "Takes N optimizer steps on the scale and the zero point; one if N is left out."},
			{Name: InitialStep, Apply: tensor.OnBatch(initialStep), Help: "Sets the scale to LSQ's starting value, 2*mean|x|/sqrt(qmax)."},
		},
		Follow: func(_ *lab.Env, shared *lab.State, c lab.Change) error {
			if s := stateOf(shared); s.learning() != nil && s.Optimizer != c.Before.Optimizer {
				s.learned = s.learned.withoutMomentum()
			}
			return nil
		},
		KeepDisplay: func(to, from *lab.State) {
			if s := stateOf(to); s.SameData(tensor.StateOf(from)) {
				s.Overlay = stateOf(from).Overlay
			}
		},
		Size: func(s *lab.State) (own, shared int) {
			if l := stateOf(s).learned; l != nil {
				shared = 4 * len(l.zeroPoint) * (12 + 2*len(l.trail))
			}
			return 0, shared
		},
	}
}

func metrics() []lab.Metric {
	return []lab.Metric{
		tensor.NewMetric(View, "loss", "loss", lab.Plain, "The squared error, as a mean or a sum.", func(c *Charts) float64 { return c.Loss }),
		tensor.NewMetric(View, "grad-input", "Σ ∂L/∂x", lab.Plain, "The sum of the loss's gradients for x.", func(c *Charts) float64 { return c.Sums.Input }),
		tensor.NewMetric(View, "grad-scale", "∂L/∂s", lab.Plain, "The loss's gradient for the scale.", func(c *Charts) float64 { return c.Sums.Scale }),
		tensor.NewMetric(View, "grad-zero-point", "∂L/∂z", lab.Plain, "The loss's gradient for the zero point.", func(c *Charts) float64 { return c.Sums.ZeroPoint }),
		tensor.NewMetric(View, "factor", "factor", lab.Plain, "The gradient factor in force.", func(c *Charts) float64 { return c.Factor }),
		tensor.NewMetric(View, "steps", "steps", lab.Whole, "The optimizer steps taken.", func(c *Charts) float64 { return float64(c.Learning.Steps) }),
		tensor.NewMetric(View, "latent-zero-point", "unrounded z", lab.Plain, "The learned zero point before rounding.", func(c *Charts) float64 { return c.Learning.ZeroPoint }),
		tensor.NewMetric(View, "flips", "flips", lab.Whole, "How often the single latent weight changes level in 100 steps.", func(c *Charts) float64 {
			return lab.IfPresent(c.Weight, func(o *Oscillation) float64 { return float64(o.Flips) })
		}),
		tensor.NewMetric(View, "upper-share", "on upper level", lab.Fraction, "The share of those steps that it spends on the upper level.", func(c *Charts) float64 {
			return lab.IfPresent(c.Weight, func(o *Oscillation) float64 { return o.Upper })
		}),
	}
}
