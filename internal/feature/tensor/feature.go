// Package tensor is the lab's first feature: one tensor or a stream of them, an
// observer that follows it, and the parameters that quantize it. The other
// views of the tensor build on [NewView].
package tensor

import (
	"github.com/quantscope/quantscope/internal/lab"
)

// The verbs.
const (
	Stream        = "stream"
	Outlier       = "outlier"
	Shift         = "shift"
	ResetObserver = "reset-observer"
	Pin           = "pin"
	Unpin         = "unpin"
	Compare       = "compare"
	LoadState     = "load-state"
	Feed          = "feed"
)

// QuantizeView names the first view.
const QuantizeView = "quantize"

// Feature is the tensor under the knobs, with the Quantize view.
func Feature(deriver Deriver) lab.Feature {
	return lab.Feature{
		State: &part{deriver: deriver}, Settings: settings(), Verbs: verbs(), Metrics: metrics(),
		Views: []lab.View{
			NewView(lab.View{Name: lab.ResultOnly}, nil, func(*Measuring) (*struct{}, error) { return nil, nil }, nil),
			NewView(lab.View{Name: QuantizeView, Title: "Quantize", Help: "The input, the grid, the output, and the error against the scale."},
				prepareQuantize, chartQuantize, nil),
		},
		Resolve: resolveTyped,
		Prepare: func(env *lab.Env, s *lab.State, c lab.Change) error {
			if c.Before == nil || c.Given.Any("data") {
				lab.Cache[cache](env).ForgetChanged(StateOf(s).dataKey())
			}
			return nil
		},
		Follow: func(env *lab.Env, s *lab.State, c lab.Change) error {
			if c.Before == nil {
				return StateOf(s).start(env, c.Given)
			}
			return StateOf(s).follow(env, StateOf(c.Before), c.Given)
		},
		Preview: func(s *lab.State, given lab.Names) error { return StateOf(s).applyGiven(given) },
		KeepDisplay: func(to, from *lab.State) {
			if s := StateOf(to); s.SameData(StateOf(from)) {
				s.Display = StateOf(from).Display
			}
		},
		Resume: func(env *lab.Env, s *lab.State) error { return StateOf(s).resume(env) },
		Size: func(s *lab.State) (own, shared int) {
			const perSet = 4 * 12 // the float32 values that an observer and one batch of the history hold
			p := StateOf(s)
			return perSet * len(p.IntParams.Scale), perSet / 2 * len(p.IntParams.Scale) * len(p.History)
		},
	}
}

func verbs() []lab.Verb {
	return []lab.Verb{
		{Name: Stream, Kind: lab.Integer, Arg: "N", Apply: OnBatch(State.stream), Help: "Streams N batches; one if N is left out."},
		{Name: Outlier, Kind: lab.Number, Arg: "VALUE", Apply: OnBatch(State.injectOutlier),
			Help: "Streams one batch that holds VALUE, or else 100 times the data's largest magnitude."},
		{Name: Shift, Kind: lab.Number, Arg: "AMOUNT", Choices: []string{"up", "down"}, Apply: OnBatch(State.shift),
			Help: "Adds AMOUNT, or about a quarter of the data's span, to every batch from the next on, and streams that one."},
		{Name: ResetObserver, Apply: OnBatch(State.resetObserver), Help: "Starts the observer, and any racers, again from the current batch."},
		{Name: Pin, Apply: OnBatch(State.pin), Help: "Pins the result, or that of the Train or the Language view, so that the metrics show their change against it."},
		{Name: Unpin, Apply: unpin, Help: "Drops the pinned result."},
		{Name: Compare, Apply: OnBatch(State.compare), KeepsUndo: true, Unrecorded: true,
			Help: "Runs the current step on the CPU and on the GPU, and counts the values that differ."},
		{Name: LoadState, Kind: lab.Text, Arg: "FILE", IsPath: true, Required: true, Apply: OnBatch(State.LoadStateAction),
			Help: "Loads the state_dict of a FakeQuantize module. FILE:MODULE takes one from a checkpoint."},
		{Name: Feed, Internal: true, Apply: feed, ClearsUndo: true, Unrecorded: true, Help: "Takes in the next batch of a live feed."},
	}
}

// OnBatch makes a verb of work on the batch, which is refused where there is none to see.
func OnBatch(apply func(State, *lab.Env, lab.Action) error) lab.ApplyFunc {
	return func(env *lab.Env, shared *lab.State, a lab.Action) error {
		switch s, subject := StateOf(shared), shared.OpenView().Subject; {
		case subject != "":
			return lab.UsageErrorf("%s works on the tensor of the other views, not on %s", a.Verb, subject)
		case !s.HasBatch():
			return lab.UsageErrorf("%s works on one tensor: open one first", a.Verb)
		default:
			return apply(s, env, a)
		}
	}
}
