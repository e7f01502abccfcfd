// Package train quantizes a small network that reads digits, and trains it to win its accuracy back.
package train

import (
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// View names the view.
const View = "train"

// The verbs.
const (
	Train   = "train"
	Restart = "restart-training"
)

type part struct {
	Settings
	training *training
	pinned   *lab.Pin
}

type state struct {
	*lab.State
	*part
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s)} }

// weightsRank is the number of axes of a layer's weights.
const weightsRank = 2

// Feature returns the Train view.
func Feature() lab.Feature {
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Train", Help: "A real network loses accuracy to quantization, and training wins it back.",
			Subject: "the network", Measure: measure, Unused: unused, Changes: runChanges,
			Checks: []lab.Check{
				{Metric: "train-steps"}, {Metric: "qat-accuracy", Within: 0.04}, {Metric: "model-bytes"},
				{Metric: "oscillating", Floor: 0.01}, // an untrained network may be as accurate, but its weights stand still
			},
			Verbs: map[string]lab.ApplyFunc{
				tensor.Pin: pin, tensor.Unpin: unpin,
				tensor.Compare: func(*lab.Env, *lab.State, lab.Action) error {
					return lab.UsageErrorf("compare times the backends on the other views' tensor; here, p pins a run to compare the next one with")
				},
			},
			Turns: map[string]lab.TurnFunc{"axis": func(s *lab.State, direction int, _ bool) string {
				return lab.TurnAxis(s, direction, min(len(tensor.StateOf(s).WidestShape()), weightsRank))
			}},
		}},
		Verbs: []lab.Verb{
			{Name: Train, Kind: lab.Integer, Arg: "N", Apply: train,
				Help: "Takes N steps of quantization-aware training on the network; one if N is left out."},
			{Name: Restart, Help: "Takes the network back to where post-training quantization left it.",
				Apply: func(_ *lab.Env, s *lab.State, _ lab.Action) error { stateOf(s).restart(); return nil }},
		},
		Prepare: func(_ *lab.Env, s *lab.State, c lab.Change) error {
			if axis := s.Axis.Value; c.Before != nil && s.View == View && c.Given.Any("axis") && (axis < -weightsRank || axis >= weightsRank) {
				return lab.UsageErrorf("the network's weights have no axis %d: 0 is a layer's outputs, and 1 its inputs", axis)
			}
			return nil
		},
		Follow: func(_ *lab.Env, shared *lab.State, _ lab.Change) error {
			if s := stateOf(shared); s.training != nil {
				if r, _ := s.recipe(); r != s.training.recipe {
					s.restart()
				}
			}
			return nil
		},
		Size: func(s *lab.State) (own, shared int) {
			if stateOf(s).training != nil {
				shared = 256 << 10
			}
			return 0, shared
		},
	}
}
