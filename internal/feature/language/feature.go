// Package language runs a language model beside its quantized copy: what each
// writes, how far their predictions part, and which layer is to blame.
package language

import (
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
)

// View names the view.
const View = "language"

// The verbs.
const (
	OpenWeights = "open-weights"
	OpenInputs  = "open-inputs"
)

type part struct {
	Settings
	Generation
	Display
	// The files of text as they were when they were named, so that undo needs none of them.
	text, calibration passage
	planned           planFile
	modelPaths        []string
	pinned            *lab.Pin
	// weightsAxis is the setting axis, put aside while a layer's inputs are open.
	weightsAxis lab.Optional[int]
}

// passage is a text. The built-in ones have no path.
type passage struct{ path, content string }

type state struct {
	*lab.State
	*part
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s)} }

// Feature returns the Language view.
func Feature() lab.Feature {
	return lab.Feature{
		State:    &part{text: passage{content: story.Text}, calibration: passage{content: story.Calibration}},
		Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Language", Help: "A language model beside its quantized copy: their texts, their predictions, and which layer matters.",
			Subject: "the language model", Standalone: true, Measure: measure, Unused: unused,
			Pause: func(env *lab.Env) { lab.Cache[cache](env).jobs.Pause() },
			// Rounding an activation can turn a difference in its last bit into a whole step.
			Checks: []lab.Check{{Metric: "scored-tokens"}, {Metric: "language-bytes"}, {Metric: "top1-agreement", Within: 0.06}, {Metric: "kl", Floor: 1e-4}},
			Verbs:  map[string]lab.ApplyFunc{tensor.Pin: pin, tensor.Unpin: unpin},
			Turns: map[string]lab.TurnFunc{"axis": func(s *lab.State, direction int, _ bool) string {
				return lab.TurnAxis(s, direction, min(len(tensor.StateOf(s).WidestShape()), 2))
			}},
		}},
		Verbs: []lab.Verb{
			{Name: OpenWeights, Kind: lab.Text, Arg: "LAYER", Apply: openWeights,
				Help: "Opens the weights of a language model's layer, as [out, in], in the Quantize view; the selected layer's if LAYER is left out."},
			{Name: OpenInputs, Kind: lab.Text, Arg: "LAYER", Apply: openInputs,
				Help: "Opens what that layer reads on the calibration text, as a stream of [tokens, in], in the Channels view."},
		},
		Resolve: func(s *lab.State, given lab.Names) error {
			if given.Any("model") && !given.Any("view", "data") && s.View == tensor.QuantizeView {
				s.View = View
			}
			stateOf(s).restoreAxis(given)
			return nil
		},
		Prepare:     func(env *lab.Env, s *lab.State, c lab.Change) error { return stateOf(s).readTexts(env, c) },
		Follow:      func(env *lab.Env, s *lab.State, c lab.Change) error { return stateOf(s).follow(env, c) },
		Resume:      func(_ *lab.Env, s *lab.State) error { stateOf(s).protectFiles(); return nil },
		KeepDisplay: func(to, from *lab.State) { stateOf(to).Display = stateOf(from).Display },
	}
}

// readTexts reads the files that have just been named.
func (s state) readTexts(env *lab.Env, c lab.Change) (err error) {
	read := func(to *passage, name, value, builtIn string) {
		switch {
		case err != nil || !c.Given.Any(name):
		case value == BuiltIn:
			*to = passage{content: builtIn}
		default:
			to.path = dataset.ResolvePath(value, env.Dir)
			if to.content, err = pretrained.ReadText(to.path); err == nil && to.content == "" {
				err = lab.UsageErrorf("%s is empty", dataset.Label(value))
			}
		}
	}
	if c.Given.Any("plan") {
		err = ReadPlan(s.State, env.Dir)
	}
	read(&s.text, "text", s.Text, story.Text)
	read(&s.calibration, "calibration", s.Calibration, story.Calibration)
	return err
}

// follow refuses a model that cannot be run, and settings that the model on screen cannot take.
func (s state) follow(env *lab.Env, c lab.Change) error {
	if c.Given.Any("model") {
		if s.modelPaths = nil; s.Model != Auto && s.Model != story.Name {
			m, err := lab.Cache[cache](env).open(floatSide, s.Model, env.Dir)
			if err != nil {
				return err
			}
			s.modelPaths = m.File.Paths()
		}
	}
	s.protectFiles()
	if c.Before != nil && !c.Given.Any("token", "layer") && (c.Given.Any("text", "context", "windows") || s.subject() != stateOf(c.Before).subject()) {
		s.Token, s.Layer = lab.Optional[int]{}, Auto
	}
	if s.View != View || !c.Given.Any("layers", "plan", "axis", "text", "calibration", "context", "prompt", "layer", "token", "activation-scale", "algorithm", "smooth") {
		return nil
	}
	if _, err := lab.Cache[cache](env).open(floatSide, s.subject(), env.Dir); err != nil {
		return nil //nolint:nilerr // The view says why, and no setting here is to blame.
	}
	p, err := s.plan(env)
	switch {
	case err != nil:
	case c.Given.Any("layer") && s.Layer != Auto:
		l, err := findLayer(p.float.Outline, s.Layer)
		if err != nil {
			return err
		}
		s.Layer = l.Module()
	case c.Given.Any("token") && s.Token.Value >= len(p.tokens):
		return lab.UsageErrorf("token %d is out of range: the last is %d", s.Token.Value, len(p.tokens)-1)
	}
	return lab.AsUsage(err)
}

// protectFiles adds the model, the texts and the plan to the files that nothing may write over.
func (s state) protectFiles() {
	for _, path := range append([]string{s.text.path, s.calibration.path, s.planned.path}, s.modelPaths...) {
		if path != "" && !slices.Contains(s.Files, path) {
			s.Files = append(slices.Clip(s.Files), path)
		}
	}
}

func pin(env *lab.Env, shared *lab.State, _ lab.Action) error {
	s := stateOf(shared)
	p, err := s.plan(env)
	if err != nil {
		return lab.AsUsage(err)
	}
	m := newMeasuring(env, s, p)
	scores := m.scores()
	if m.Err != nil {
		return m.Err
	}
	s.pinned = &lab.Pin{Label: scores.Label, Charts: &Charts{Scores: scores, Token: -1, basis: p.basis}}
	s.Notify("Pinned %s. The metrics now show their change against it.", scores.Label)
	return nil
}

func unpin(_ *lab.Env, s *lab.State, _ lab.Action) error { return lab.DropPin(&stateOf(s).pinned) }
