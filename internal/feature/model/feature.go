// Package model surveys a checkpoint: every tensor under the knobs, the worst
// first, and every format on one of them.
package model

import (
	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
)

// View names the view.
const View = "model"

// The verbs.
const (
	Open = "open"
	Use  = "use"
)

type part struct {
	Display
	listing *dataset.Listing // nil unless the data is in a file of several tensors
}

// state is the lab's, with this feature's part and the tensor's at hand.
type state struct {
	*lab.State
	*part
	data tensor.State
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s), tensor.StateOf(s)} }

// request says where the checkpoint's samples come from. A batch has none.
func (s state) request(dir string) inputs.Request {
	if s.listing == nil {
		return inputs.Request{}
	}
	return method.Request(s.State, dir, method.Of(s.State))
}

// Feature returns the Model view.
func Feature() lab.Feature {
	var candidates []string
	for _, c := range checkpoint.Candidates() {
		candidates = append(candidates, c.String())
	}
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Model", Help: "Every tensor of a checkpoint, the worst first, and every format on one of them.",
			Measure: measure, Turns: map[string]lab.TurnFunc{"axis": tensor.TurnAxis},
			Pause: func(env *lab.Env) { lab.Cache[cache](env).pause() },
		}},
		Verbs: []lab.Verb{
			{Name: Open, Kind: lab.Text, Arg: "TENSOR", Apply: open,
				Help: "Opens a tensor of the checkpoint in the Quantize view; the selected one if TENSOR is left out."},
			{Name: Use, Kind: lab.Choice, Arg: "CHOICE", Choices: candidates, Required: true, Resolve: resolveUse,
				Help: "Sets the format, the bits and the granularity of a candidate of the shoot-out, such as int4/g32 or nf4."},
		},
		Prepare: func(env *lab.Env, s *lab.State, c lab.Change) error { return stateOf(s).followCheckpoint(env, c.Given) },
		KeepDisplay: func(to, from *lab.State) {
			if s := stateOf(to); s.data.SameData(tensor.StateOf(from)) {
				s.Display = stateOf(from).Display
			}
		},
		Resume: func(_ *lab.Env, s *lab.State) error {
			if !tensor.StateOf(s).HasBatch() && !s.OpenView().Standalone {
				s.View = View // the others have nothing to show
			}
			return nil
		},
	}
}
