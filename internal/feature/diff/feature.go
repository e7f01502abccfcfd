// Package diff is the Model view with a second checkpoint: what its quantization did to each tensor of the first.
package diff

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// View names the mode.
const View = "diff"

// None is the setting against when there is no second checkpoint.
const None = "none"

type part struct {
	against    string
	second     *opened // the last that was named, if any
	histograms bool
}

// opened is the second checkpoint as it was when the setting named it.
type opened struct {
	spec, tensor, version string
	paths                 []string
}

func partOf(s *lab.State) *part { return lab.Part[part](s) }

// Against returns the second checkpoint as [dataset.Open] takes it, if there is one.
func Against(s *lab.State) (spec string, ok bool) {
	return partOf(s).against, partOf(s).against != None
}

// Feature returns the mode.
func Feature() lab.Feature {
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Model, with against", Help: "What a second checkpoint's quantization did to each tensor.",
			Tab: model.View, When: func(s *lab.State) bool { return partOf(s).against != None },
			Measure: measure, Pause: func(env *lab.Env) { lab.Cache[cache](env).pause() },
			Checks: []lab.Check{{Metric: "diff-tensors"}, {Metric: "diff-bits", Within: 0.01}},
			Verbs:  map[string]lab.ApplyFunc{lab.Set: set}, Turns: map[string]lab.TurnFunc{"sort": turnSort}, Unused: unused,
		}},
		Prepare:     openSecond,
		Follow:      func(_ *lab.Env, s *lab.State, _ lab.Change) error { return protectSecond(s) },
		Resume:      func(_ *lab.Env, s *lab.State) error { return protectSecond(s) },
		KeepDisplay: func(to, from *lab.State) { partOf(to).histograms = partOf(from).histograms },
	}
}

func settings() []lab.Setting {
	against := lab.Setting{
		Name: "against", Before: "size", Kind: lab.Text, IsPath: true, Choices: []string{None}, Default: None,
		Help:      "A quantized copy of the checkpoint. The Model view then shows what that did to each tensor.",
		Parse:     func(s *lab.State, text string) error { partOf(s).against = cmp.Or(text, None); return nil },
		Text:      func(s *lab.State) string { return partOf(s).against },
		Effective: func(s *lab.State) string { return dataset.Label(partOf(s).against) },
		Turn:      turnAgainst,
	}
	histograms := lab.SwitchSetting(lab.Setting{
		Name: "histograms", Default: "false",
		Help: "Shows the selected tensor's values in both checkpoints, and the error.",
		Unused: func(s *lab.State) string {
			if _, ok := Against(s); !ok {
				return "against names no second checkpoint"
			}
			return ""
		},
	}, func(s *lab.State) *bool { return &partOf(s).histograms })
	return slices.Concat(lab.InSection("Data", against), lab.InSection(lab.DisplaySection, histograms))
}

// turnAgainst goes between none and the last checkpoint that was named, or else the toy model's copy.
func turnAgainst(s *lab.State, _ int, _ bool) string {
	switch p := partOf(s); {
	case p.against != None:
		return None
	case p.second != nil:
		return p.second.spec
	case firstOf(s).spec == dataset.ToyModel:
		return dataset.QuantizedToyModel
	}
	return None
}

// turnSort leaves out the orders that have no column here.
func turnSort(s *lab.State, direction int, _ bool) string {
	return model.TurnSort(s, direction, []checkpoint.Order{
		checkpoint.ByOutput, checkpoint.ByMedian, checkpoint.BySQNR, checkpoint.ByWiped, checkpoint.BySize, checkpoint.ByName, checkpoint.ByFile,
	})
}

func unused(_ *lab.State, setting lab.Setting) string {
	if (lab.Names{setting.Name}).Any("data", "against", "view", "tensor", "filter", "sort", "reverse", "survey", "histograms", "log-counts", "inputs", "text", "context") {
		return ""
	}
	return "two files are being compared, until against is none"
}

// openSecond refuses a checkpoint that cannot be opened, and brings one that can into view.
func openSecond(env *lab.Env, s *lab.State, c lab.Change) error {
	spec, ok := Against(s)
	if !ok || !c.Given.Any("against") {
		return nil
	}
	if dataset.IsSource(spec) {
		return lab.UsageErrorf("against takes a file, or %s, not the built-in source %s", dataset.QuantizedToyModel, safetext.Quoted(spec))
	}
	file, name, err := dataset.Open(spec, env.Dir)
	if err != nil {
		return err
	}
	defer file.Close()
	partOf(s).second = &opened{spec, name, dataset.VersionOf(file), file.Paths()}
	if s.View == tensor.QuantizeView && !c.Given.Any("view") {
		s.View = model.View
	}
	return nil
}

// protectSecond adds its files to those that nothing may write over.
func protectSecond(s *lab.State) error {
	if second := partOf(s).second; second != nil {
		for _, path := range second.paths {
			if !slices.Contains(s.Files, path) {
				s.Files = append(slices.Clip(s.Files), path)
			}
		}
	}
	return nil
}

// set also lets the setting tensor select a line that the first checkpoint does not list, such as a stack of its experts.
func set(env *lab.Env, s *lab.State, a lab.Action) error {
	if len(a.Set) != 1 || a.Set[0].Name != "tensor" {
		return env.Set(s, a.Set...)
	}
	trial := s.Clone()
	refusal := env.Set(trial, a.Set...)
	if refusal == nil {
		*s = *trial
		return nil
	}
	if found, err := hasLine(env, s, a.Set[0].Value); err != nil || !found {
		return cmp.Or(err, refusal)
	}
	model.Select(s, a.Set[0].Value)
	return nil
}
