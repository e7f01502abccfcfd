package language

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
)

// Section holds the settings that decide a language model's figures.
const Section = "Language"

// Words that the settings take.
const (
	Auto      = "auto"
	BuiltIn   = "built-in" // text and calibration
	Blocks    = "blocks"   // layers
	AllLayers = "all"
	NoLayers  = "none"
	PerToken  = "token" // activation-scale
	Static    = "static"
)

// Settings are those that only a language model has. The weights' are the lab's knobs.
type Settings struct {
	Model, Text, Calibration string
	Context, Windows         lab.Optional[int]
	Layers, Plan             string
	ActivationBits, KVBits   lab.Optional[int]
	ActivationScale          string
	Imatrix                  bool
}

// SettingsOf returns a state's.
func SettingsOf(s *lab.State) Settings { return stateOf(s).Settings }

// Subject returns the name of the model that the view runs.
func Subject(s *lab.State) string { return stateOf(s).subject() }

// ContextFor returns the length of a window, for a model with this limit.
func (s Settings) ContextFor(limit int) int {
	return s.Context.Or(min(pretrained.DefaultContext, limit))
}

func settings() []lab.Setting {
	return slices.Concat(lab.InSection(Section,
		pathSetting(lab.Setting{
			Name: "model", Default: Auto, Choices: []string{Auto, story.Name},
			Help: "The language model: a Hugging Face folder or a GGUF file. auto is the data if that is one, and else story-model.",
		}, func(s *lab.State) *string { return &stateOf(s).Model }),
		textSetting(lab.Setting{
			Name: "layers", Default: Blocks, Choices: []string{Blocks, "attn", "mlp", AllLayers, NoLayers},
			Help: "The layers to quantize: words as filter takes them, with commas between alternatives. The embedding and the head stay float unless named.",
		}, func(s *lab.State) *string { return &stateOf(s).Layers }),
		planSetting(),
		bitsSetting("activation-bits", "The width of each quantized layer's input. The grid follows symmetric.",
			func(s *lab.State) *lab.Optional[int] { return &stateOf(s).ActivationBits }),
		lab.ChoiceSetting(lab.Setting{
			Name: "activation-scale", Default: PerToken, Unused: unlessActivations,
			Help: "token gives each token its own scale as the model runs. static gives each layer one, from the observer over the calibration text.",
		}, []string{PerToken, Static}, func(s *lab.State) *string { return &stateOf(s).ActivationScale }),
		lab.SwitchSetting(lab.Setting{
			Name: "imatrix", Default: "false",
			Help: "Weighs a K-quant's search by the power of each input channel over the calibration text, as llama.cpp's importance matrix does.",
		}, func(s *lab.State) *bool { return &stateOf(s).Imatrix }),
		bitsSetting("kv-bits", "The width of the cached keys and values, with a scale for each head of each token.",
			func(s *lab.State) *lab.Optional[int] { return &stateOf(s).KVBits }),
		pathSetting(lab.Setting{
			Name: "text", Default: BuiltIn, Choices: []string{BuiltIn}, Help: "The file of text that the models are scored on.",
		}, func(s *lab.State) *string { return &stateOf(s).Text }),
		pathSetting(lab.Setting{
			Name: "calibration", Default: BuiltIn, Choices: []string{BuiltIn}, Help: "The file of text that the layers' inputs are observed on.",
		}, func(s *lab.State) *string { return &stateOf(s).Calibration }),
		lab.OptionalSetting(lab.Setting{
			Name: "context", Min: lm.MinContext, Max: 1 << 20, Choices: []string{Auto}, Default: Auto,
			Help: "The tokens in a window, whose second half is scored. auto is 512, or the model's limit if that is less.",
		}, lab.ByLadder(lab.PowersOfTwo(2, 20)...), func(*lab.State) int { return pretrained.DefaultContext / 2 },
			func(s *lab.State) *lab.Optional[int] { return &stateOf(s).Context }),
		lab.OptionalSetting(lab.Setting{
			Name: "windows", Min: 1, Max: 1 << 20, Choices: []string{Auto}, Default: Auto,
			Help: "The most windows of the text to score. auto is all of them for a command, and in the lab as many as keep it live.",
		}, lab.ByLadder(lab.PowersOfTwo(0, 20)...), func(*lab.State) int { return 4 },
			func(s *lab.State) *lab.Optional[int] { return &stateOf(s).Windows }),
	), generationSettings(), displaySettings())
}

// textSetting takes any text, and turns through its choices.
func textSetting(d lab.Setting, field func(*lab.State) *string) lab.Setting {
	d.Kind = lab.Text
	d.Parse = func(s *lab.State, text string) error { *field(s) = cmp.Or(text, d.Default); return nil }
	d.Text = func(s *lab.State) string { return *field(s) }
	d.Turn = func(s *lab.State, direction int, _ bool) string { return lab.Cycle(d.Choices, *field(s), direction) }
	return d
}

func pathSetting(d lab.Setting, field func(*lab.State) *string) lab.Setting {
	d.IsPath, d.Effective = true, func(s *lab.State) string { return dataset.Label(*field(s)) }
	return textSetting(d, field)
}

// bitsSetting puts none above the widest, as the most exact of all. One step down from there is 8.
func bitsSetting(name, help string, field func(*lab.State) *lab.Optional[int]) lab.Setting {
	const none, usual = "none", 8
	d := lab.Setting{Name: name, Min: 2, Max: 16, Choices: []string{none}, Default: none, Help: help}
	d.Turn = func(s *lab.State, direction int, coarse bool) string {
		switch bits := *field(s); {
		case !bits.Set:
			return lab.NumberText(usual)
		case direction > 0 && float64(bits.Value) == d.Max:
			return none
		default:
			return d.Limited(lab.ByAdding(1, 4)(float64(bits.Value), direction, coarse))
		}
	}
	return lab.OptionalSetting(d, nil, nil, field)
}

func unlessActivations(s *lab.State) string {
	if !stateOf(s).ActivationBits.Set {
		return "activation-bits is none"
	}
	return ""
}
