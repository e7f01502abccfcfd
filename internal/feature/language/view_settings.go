package language

import (
	"slices"
	"strconv"

	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// Generation is the settings of the two continuations.
type Generation struct {
	Prompt      string
	Temperature float64
	NewTokens   int
}

// Display is what is selected in the view.
type Display struct {
	Token       lab.Optional[int]
	Layer       string
	Sensitivity lab.Optional[bool]
}

// DisplayOf returns a state's.
func DisplayOf(s *lab.State) Display { return stateOf(s).Display }

const maxPrompt = 1 << 14 // bytes

func generationSettings() []lab.Setting {
	prompt := textSetting(lab.Setting{
		Name: "prompt", Default: Auto, Choices: []string{Auto, "The old woman went into the forest and", `"Who are you?" asked the`},
		Help:      `The text that both models continue, in which \n starts a new line. auto is the start of a tale.`,
		Effective: func(s *lab.State) string { return safetext.Line(stateOf(s).Prompt) },
	}, func(s *lab.State) *string { return &stateOf(s).Prompt })
	parse := prompt.Parse
	prompt.Parse = func(s *lab.State, text string) error {
		if len(text) > maxPrompt {
			return lab.UsageErrorf("a prompt takes at most %d bytes, not %d", maxPrompt, len(text))
		}
		return parse(s, text)
	}
	return lab.InSection("Generation", prompt,
		lab.NumberSetting(lab.Setting{
			Name: "temperature", Min: 0, Max: 2, Default: "0.7",
			Help: "How freely the models draw each token. 0 always takes the likeliest. seed picks the draws, which both models share.",
		}, lab.ByAdding(0.1, 0.5), func(s *lab.State) *float64 { return &stateOf(s).Temperature }),
		lab.NumberSetting(lab.Setting{
			Name: "new-tokens", Min: 1, Max: 4096, Default: "96", Help: "The most tokens that each model writes.",
		}, lab.ByAdding(16, 64), func(s *lab.State) *int { return &stateOf(s).NewTokens }),
	)
}

func displaySettings() []lab.Setting {
	return lab.InSection(lab.DisplaySection,
		lab.OptionalSetting(lab.Setting{
			Name: "token", Min: 0, Max: 1 << 30, Choices: []string{Auto}, Default: Auto,
			Help: "The scored token whose predictions are shown, counted from 0. auto is the one with the greatest KL among the first 24.",
		}, lab.ByAdding(1, 10), func(*lab.State) int { return 0 }, func(s *lab.State) *lab.Optional[int] { return &stateOf(s).Token }),
		textSetting(lab.Setting{
			Name: "layer", Default: Auto, Choices: []string{Auto, "lm_head"},
			Help: "The selected layer of the language model, such as layers.0.mlp.down_proj. auto is the one that costs the most.",
		}, func(s *lab.State) *string { return &stateOf(s).Layer }),
		lab.OptionalSwitchSetting(lab.Setting{
			Name: "sensitivity", Default: Auto,
			Help: "Tries each layer alone, for the map, and traces the error through the blocks. auto does, except in a script on a large model.",
		}, func(*lab.State) bool { return true }, func(s *lab.State) *lab.Optional[bool] { return &stateOf(s).Sensitivity }),
	)
}

// Owns reports whether a setting is for language models alone.
func Owns(setting lab.Setting) bool {
	return slices.ContainsFunc(settings(), func(own lab.Setting) bool { return own.Name == setting.Name })
}

// SelectToken returns the action that selects one of [Charts.Tokens].
func SelectToken(index int) lab.Action { return lab.SetAction("token", strconv.Itoa(index)) }

func unused(shared *lab.State, setting lab.Setting) string {
	s, name := stateOf(shared), lab.Names{setting.Name}
	_, against := s.against()
	static := s.ActivationBits.Set && s.ActivationScale == Static
	switch {
	case name.Any("seed") && s.Temperature == 0:
		return "at temperature 0 nothing is drawn"
	case name.Any("data", "against", "backend", "view", "seed", "model", "text", "context", "windows", "token", "layer", "sensitivity"), setting.Section == "Generation":
		return ""
	case against:
		return "the quantized side is the model that against names"
	case name.Any("imatrix") && s.Plan == NoPlan && !s.Format.IsKQuant():
		return "only a K-quant's search is weighted"
	case name.Any("calibration") && !static && !s.Imatrix && !method.Of(shared).NeedsInputs():
		return "only static activations, imatrix, gptq, awq and smooth are calibrated"
	case name.Any("algorithm", "smooth", "rotate", "imatrix"):
		return ""
	case name.Any("symmetric", "signed") && (s.ActivationBits.Set || s.KVBits.Set),
		name.Any("observer") && static, name.Any("averaging") && static && s.Observer.Averages(), name.Any("percentile") && static && s.Observer == quant.Percentile:
		return ""
	case s.Plan != NoPlan && (name.Any("observer") || name.Any("percentile") && s.Observer == quant.Percentile):
		return ""
	case s.Plan != NoPlan && (name.Any("layers") || setting.Section == "Grid" && !name.Any("fake-quant")):
		return "the plan names the layers and their formats"
	case name.Any("averaging"):
		return "each weight is observed once"
	case name.Any("percentile") && s.Observer != quant.Percentile:
		return "the observer " + s.Observer.String() + " has no use for it"
	case name.Any("scale", "zero-point"), !name.Any("observer", "percentile", "fake-quant") && setting.Section != "Grid" && setting.Section != Section:
		return "the language model has no use for it"
	}
	return setting.UnusedIn(shared)
}
