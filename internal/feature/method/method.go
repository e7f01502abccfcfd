// Package method holds the settings that judge a weight by its layer's output: where the
// samples of its input come from, and the method that is fitted to them. It has no view of its own.
package method

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Section holds the settings.
const Section = "Method"

// The words that inputs takes besides a file.
const (
	Auto     = "auto"
	FromText = "text"
	None     = "none"
)

// Settings are the values of the section.
type Settings struct {
	Inputs    string
	Algorithm ptq.Algorithm
	Smooth    lab.Optional[float64]
	Rotate    bool
}

type part struct {
	Settings
	version string // of the file of inputs
	subject subject
	texts   func(*lab.State) inputs.Texts
}

// SettingsOf returns a state's.
func SettingsOf(s *lab.State) Settings { return lab.Part[part](s).Settings }

// Of returns the method that the settings describe.
func Of(s *lab.State) ptq.Method {
	own := SettingsOf(s)
	return ptq.Method{Algorithm: own.Algorithm, Smooth: own.Smooth.Set, SmoothAlpha: own.Smooth.Value, Rotate: own.Rotate}
}

// InputsFile returns the path of the file that inputs names, found from dir, or is empty.
func InputsFile(s *lab.State, dir string) string {
	if inputs := SettingsOf(s).Inputs; inputs != Auto && inputs != FromText && inputs != None {
		return dataset.ResolvePath(inputs, dir)
	}
	return ""
}

// Describe names a method in a few words, "smooth 0.5 + gptq". It is empty for plain rounding.
func Describe(m ptq.Method) string {
	var words []string
	if m.Smooth {
		words = append(words, "smooth "+lab.NumberText(m.SmoothAlpha))
	}
	if m.Rotate {
		words = append(words, "rotate")
	}
	if m.Algorithm != ptq.RTN {
		words = append(words, m.Algorithm.String())
	}
	return strings.Join(words, " + ")
}

// Feature returns the settings. texts gives what a language model is to read.
func Feature(texts func(*lab.State) inputs.Texts) lab.Feature {
	return lab.Feature{
		State: &part{texts: texts}, Settings: settings(),
		Prepare: func(env *lab.Env, s *lab.State, c lab.Change) error {
			path := InputsFile(s, env.Dir)
			if path == "" || !c.Given.Any("inputs") {
				return nil
			}
			file, err := tensorfile.Open(path)
			if err != nil {
				return err
			}
			lab.Part[part](s).version = dataset.VersionOf(file)
			return file.Close()
		},
		Follow: func(env *lab.Env, s *lab.State, _ lab.Change) error { followData(env, s); return protect(env, s) },
		Resume: protect,
	}
}

// protect adds the samples to the files that nothing may write over.
func protect(env *lab.Env, s *lab.State) error {
	if path := InputsFile(s, env.Dir); path != "" && !slices.Contains(s.Files, path) {
		s.Files = append(slices.Clip(s.Files), path)
	}
	return nil
}

func settings() []lab.Setting {
	own, words := lab.Part[part], []string{Auto, FromText, None}
	smooth := lab.Setting{
		Name: "smooth", Min: 0, Max: 1, Choices: []string{None}, Default: None,
		Help: "SmoothQuant's α: the share of each input channel's outliers that moves into the weight.",
	}
	smooth.Turn = func(s *lab.State, direction int, coarse bool) string {
		switch alpha := own(s).Smooth; {
		case !alpha.Set:
			return "0.5"
		case direction < 0 && alpha.Value == 0:
			return None
		default:
			return smooth.Limited(lab.ByAdding(0.05, 0.25)(alpha.Value, direction, coarse))
		}
	}
	return lab.InSection(Section,
		lab.Setting{
			Name: "inputs", Kind: lab.Text, Choices: words, Default: Auto, IsPath: true,
			Help: "Samples of each layer's input: a safetensors file with NAME.input for each NAME.weight, as quantscope hook captures it. " +
				"text runs a language model for them, and auto does if the model is small.",
			Parse:     func(s *lab.State, text string) error { own(s).Inputs = cmp.Or(text, Auto); return nil },
			Text:      func(s *lab.State) string { return own(s).Inputs },
			Effective: func(s *lab.State) string { return dataset.Label(own(s).Inputs) },
			Turn:      func(s *lab.State, direction int, _ bool) string { return lab.Cycle(words, own(s).Inputs, direction) },
		},
		lab.ChoiceSetting(lab.Setting{
			Name: "algorithm", Default: ptq.RTN.String(),
			Help: "How a weight's levels are chosen: rtn takes the nearest, and gptq and awq are fitted to samples of the layer's input.",
		}, []ptq.Algorithm{ptq.RTN, ptq.GPTQ, ptq.AWQ}, func(s *lab.State) *ptq.Algorithm { return &own(s).Algorithm }),
		lab.OptionalSetting(smooth, nil, nil, func(s *lab.State) *lab.Optional[float64] { return &own(s).Smooth }),
		lab.SwitchSetting(lab.Setting{
			Name: "rotate", Default: "false", Help: "Turns each layer's input and its weight by a Hadamard matrix, which spreads an outlier over many channels.",
		}, func(s *lab.State) *bool { return &own(s).Rotate }),
	)
}
