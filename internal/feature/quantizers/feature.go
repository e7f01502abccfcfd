// Package quantizers is the mode of the Model view that lists the quantizers of
// a QAT checkpoint, each under the parameters that it has stored.
package quantizers

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/feature/tensor/module"
	"github.com/quantscope/quantscope/internal/lab"
)

// View names the mode.
const View = "quantizers"

// The verbs.
const (
	Open  = "open-quantizer"
	Infer = "infer-grids"
)

// Display is the mode's settings.
type Display struct {
	Listed    bool
	Quantizer string // a label, or auto
}

type part struct {
	Display
	// given is what was set while the list was open. The shared knobs cannot
	// hold it: they have defaults, and opening a quantizer turns them.
	given   qat.Given
	listing *dataset.Listing
	labels  []string // of its quantizers
}

type state struct {
	*lab.State
	*part
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s)} }

// DisplayOf returns a state's.
func DisplayOf(s *lab.State) Display { return stateOf(s).Display }

// GivenOf returns what the user has said of the weights' grid.
func GivenOf(s *lab.State) qat.Given { return stateOf(s).given }

// Labels names the quantizers in the data's file.
func Labels(s *lab.State) []string { return stateOf(s).labels }

// Feature returns the list of quantizers.
func Feature() lab.Feature {
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Quantizers", Help: "The Model view of a QAT checkpoint: each quantizer's stored scale beside the best one.",
			Tab: model.View, When: func(s *lab.State) bool { return stateOf(s).Listed && stateOf(s).labels != nil },
			Measure: measure, Pause: func(env *lab.Env) { lab.Cache[cache](env).surveys.Pause() }, Unused: unused,
			Turns:  map[string]lab.TurnFunc{"axis": tensor.TurnAxis},
			Verbs:  map[string]lab.ApplyFunc{tensor.LoadState: loadState},
			Checks: []lab.Check{{Metric: "quantizers"}, {Metric: "flagged"}},
		}},
		Verbs: []lab.Verb{
			{Name: Open, Kind: lab.Text, Arg: "MODULE", Apply: open,
				Help: "Opens a quantizer's weight, or a ramp over its range, under its stored parameters, in the Gradients view; the selected one if MODULE is left out."},
			{Name: Infer, Apply: func(_ *lab.Env, s *lab.State, _ lab.Action) error { stateOf(s).given = qat.Given{}; return nil },
				Help: "Drops the grid that was set for a checkpoint's quantizers, and infers each one's again."},
		},
		Follow: func(_ *lab.Env, s *lab.State, c lab.Change) error { return stateOf(s).follow(c.Given) },
		KeepDisplay: func(to, from *lab.State) {
			if s := stateOf(to); sameFile(s.listing, stateOf(from).listing) {
				s.Display = stateOf(from).Display
			}
		},
	}
}

func settings() []lab.Setting {
	return lab.InSection(lab.DisplaySection,
		lab.SwitchSetting(lab.Setting{
			Name: "quantizers", Default: "true", Help: "Has the Model view list a QAT checkpoint's quantizers. Off lists its tensors.",
		}, func(s *lab.State) *bool { return &stateOf(s).Listed }),
		lab.Setting{
			Name: "quantizer", Kind: lab.Text, Choices: []string{dataset.FirstRow}, Default: dataset.FirstRow,
			Help: "The selected quantizer of a QAT checkpoint. auto is the first row of the list.",
			Parse: func(s *lab.State, text string) error {
				stateOf(s).Quantizer = cmp.Or(text, dataset.FirstRow)
				return nil
			},
			Text: func(s *lab.State) string { return stateOf(s).Quantizer },
			Turn: func(s *lab.State, direction int, _ bool) string {
				return lab.Cycle(append(slices.Clone(stateOf(s).labels), dataset.FirstRow), stateOf(s).Quantizer, direction)
			},
		},
	)
}

func unused(s *lab.State, setting lab.Setting) string {
	if setting.Display || setting.Name == "data" || module.GridSettings.Any(setting.Name) {
		return setting.UnusedIn(s)
	}
	return "each quantizer has its own stored state"
}

func sameFile(a, b *dataset.Listing) bool { return a == b || a != nil && b != nil && a.File == b.File }

func (s state) follow(given lab.Names) (err error) {
	listing := tensor.StateOf(s.State).Source.Listing
	if !sameFile(listing, s.listing) {
		if s.given = (qat.Given{}); !given.Any("quantizer") {
			s.Quantizer = dataset.FirstRow
		}
	}
	if listing != s.listing {
		s.listing, s.labels = listing, nil
		for _, name := range s.checkpoint().Names() {
			s.labels = append(s.labels, qat.Label(name))
		}
	}
	// What picks from the other list brings it on screen.
	if s.labels != nil && !given.Any("quantizers") && given.Any("quantizer", "tensor", "roles", "sort", "reverse", "judge") {
		s.Listed = given.Any("quantizer")
	}
	if given.Any("quantizer") && s.Quantizer != dataset.FirstRow {
		name, err := s.lookUp(s.Quantizer)
		if s.Quantizer = qat.Label(name); err != nil {
			return err
		}
	}
	if s.OpenView().Name == View {
		s.given = module.Given(s.given, &s.Knobs, given)
	}
	return nil
}

// checkpoint has the names alone, and no source.
func (s state) checkpoint() *qat.Checkpoint {
	if s.listing == nil {
		return qat.NewCheckpoint(nil, nil)
	}
	return qat.NewCheckpoint(s.listing.Tensors, nil)
}

func (s state) lookUp(label string) (string, error) {
	if s.labels == nil {
		return "", lab.UsageErrorf("the data is no checkpoint with quantizers in it")
	}
	if label == qat.Label("") {
		label = ""
	}
	name, err := s.checkpoint().LookUp(label)
	return name, lab.AsUsage(err)
}

// loadState keeps the settings that a module brings from counting as the user's.
func loadState(env *lab.Env, s *lab.State, a lab.Action) error {
	given := stateOf(s).given
	err := tensor.OnBatch(tensor.State.LoadStateAction)(env, s, a)
	stateOf(s).given = given
	return err
}
