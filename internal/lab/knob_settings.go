package lab

import (
	"slices"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

// MaxValues is the most values in a built-in batch, and so in a group.
const MaxValues = 1 << 34

// sharedSettings are the rows of the [Knobs] that need no feature to turn them.
func sharedSettings(views []string) []Setting {
	return slices.Concat(
		InSection("Data", ChoiceSetting(Setting{
			Name: "backend", Default: "auto", Turn: otherBackend,
			Help: "The device that does the work. auto takes the GPU if there is one.",
		}, []string{"auto", "cpu", "cuda"}, func(s *State) *string { return &s.Backend })),
		InSection("Grid", gridSettings()...),
		InSection("Observer", observerSettings()...),
		InSection(DisplaySection, ChoiceSetting(Setting{
			Name: "view", Default: views[0], Help: "The open view.",
		}, views, func(s *State) *string { return &s.View })),
	)
}

func gridSettings() []Setting {
	return []Setting{
		NumberSetting(Setting{
			Name: "bits", Min: 2, Max: 16, Default: "8", Unused: UnlessInt,
			Help: "The width of a code. One more bit doubles the levels, and buys about 6 dB.",
		}, ByAdding(1, 4), func(s *State) *int { return &s.Bits }),
		SwitchSetting(Setting{
			Name: "symmetric", Default: "false", Unused: UnlessInt,
			Help: "Centres the grid on 0 and locks the zero point. On one-sided data half the codes go unused.",
		}, func(s *State) *bool { return &s.Symmetric }),
		OptionalSwitchSetting(Setting{
			Name: "signed", Default: "auto", Unused: UnlessInt,
			Help: "Numbers the codes from -2^(bits-1) instead of from 0. With auto it follows symmetric.",
		}, func(s *State) bool { return s.Symmetric }, func(s *State) *Optional[bool] { return &s.Signed }),
		SwitchSetting(Setting{
			Name: "reduce-range", Default: "false", Unused: UnlessInt,
			Help: "Gives up one bit, so that older x86 kernels can add two 8-bit products within 16 bits.",
		}, func(s *State) *bool { return &s.ReduceRange }),
		SwitchSetting(Setting{
			Name: "float-zero-point", Default: "false", Unused: UnlessInt,
			Help: "Leaves the zero point unrounded. The grid then hugs the data, but 0 may have no code.",
		}, func(s *State) *bool { return &s.FloatZeroPoint }),
		OptionalSetting(Setting{
			Name: "qmin", Min: 1 - quant.MaxLevels, Max: 0, Choices: []string{"auto"}, Default: "auto", Unused: UnlessInt,
			Help:      "The least code, for a grid that the bit width cannot name, such as -127…127.",
			Effective: func(s *State) string { return NumberText(s.Grid().Min) },
			Value:     func(s *State) float64 { return float64(s.Grid().Min) },
		}, ByAdding(1, 8), func(s *State) int { return s.Grid().Min }, func(s *State) *Optional[int] { return &s.QMin }),
		OptionalSetting(Setting{
			Name: "qmax", Min: 0, Max: quant.MaxLevels - 1, Choices: []string{"auto"}, Default: "auto", Unused: UnlessInt,
			Help:      "The greatest code. With qmin -1 and qmax 1 the grid is ternary.",
			Effective: func(s *State) string { return NumberText(s.Grid().Max) },
			Value:     func(s *State) float64 { return float64(s.Grid().Max) },
		}, ByAdding(1, 8), func(s *State) int { return s.Grid().Max }, func(s *State) *Optional[int] { return &s.QMax }),
		OptionalSetting(Setting{
			Name: "axis", Min: -64, Max: 63, Choices: []string{"none"}, Default: "none", Unused: unlessOwnBlocks,
			Help: "Gives each index of this axis its own scale. A negative axis counts from the last.",
			Turn: func(s *State, direction int, _ bool) string { return TurnAxis(s, direction, 2) },
		}, nil, nil, func(s *State) *Optional[int] { return &s.Axis }),
		OptionalSetting(Setting{
			Name: "group", Min: 1, Max: MaxValues, Choices: []string{"none"}, Default: "none", Unused: unlessOwnBlocks,
			Help: "Gives each run of this many values in a row its own scale.",
			Turn: turnGroup,
		}, nil, nil, func(s *State) *Optional[int] { return &s.Group }),
		ChoiceSetting(Setting{
			Name: "format", Default: "int",
			Help: "The number format: an integer grid, an 8-bit float, or a block format that brings its own scales.",
		}, quant.Formats(), func(s *State) *quant.Format { return &s.Format }),
		ChoiceSetting(Setting{
			Name: "preset", Default: noPreset,
			Help: "One of PyTorch's default fake quantizers. Settings given with it override it.",
		}, append([]string{noPreset}, quant.PresetNames()...), func(s *State) *string { return &s.Preset }),
	}
}

func observerSettings() []Setting {
	return []Setting{
		ChoiceSetting(Setting{
			Name: "observer", Default: "moving-average", Unused: UnlessInt,
			Help: "How the batches become the range from which the scale and the zero point follow.",
		}, quant.Methods(), func(s *State) *quant.Method { return &s.Observer }),
		NumberSetting(Setting{
			Name: "averaging", Min: 1e-9, Max: 1, Default: "0.01", Unused: unlessObserver(quant.MovingAverage, quant.Fused),
			Help: "A new batch's weight in the moving average. Larger follows drift sooner, and outliers too.",
		}, ByLadder(Decades(-4, 0)...), func(s *State) *float64 { return &s.Averaging }),
		NumberSetting(Setting{
			Name: "percentile", Min: 1, Max: 100, Default: "99.99", Unused: unlessObserver(quant.Percentile),
			Help: "The share of the values, in percent, that the percentile observer keeps inside the range.",
		}, ByLadder(50, 80, 90, 95, 98, 99, 99.5, 99.9, 99.95, 99.99, 99.999, 100), func(s *State) *float64 { return &s.Percentile }),
		SwitchSetting(Setting{
			Name: "observe", Default: "true", Unused: UnlessInt,
			Help: "Lets each batch update the observer, and the observer set the parameters. Off freezes them.",
		}, func(s *State) *bool { return &s.Observe }),
		SwitchSetting(Setting{
			Name: "fake-quant", Default: "true",
			Help: "Quantizes the output. Off passes the input through, while the observer goes on watching.",
		}, func(s *State) *bool { return &s.FakeQuant }),
		{
			Name: "race", Kind: Text, Choices: append([]string{noRace, wholeRace}, methodNames()...), Default: noRace, Unused: UnlessInt,
			Help:  "Observers that run side by side from the current batch on, per tensor: all, or a comma list.",
			Parse: parseRace,
			Text:  func(s *State) string { return s.Race },
			Turn: func(s *State, direction int, _ bool) string {
				return Cycle([]string{noRace, wholeRace}, s.Race, direction)
			},
		},
	}
}

// UnlessInt says why the settings of an integer grid have no effect, or is empty.
func UnlessInt(s *State) string {
	if s.Format != quant.Int {
		return "the format " + s.Format.String() + " has its own levels and scales"
	}
	return ""
}

func unlessOwnBlocks(s *State) string {
	if block := s.Format.Block(); block > 0 {
		return "the format " + s.Format.String() + " always has blocks of " + NumberText(block)
	}
	return ""
}

func unlessObserver(methods ...quant.Method) func(*State) string {
	return func(s *State) string {
		for _, method := range append(s.RaceMethods(), s.Observer) {
			if slices.Contains(methods, method) {
				return UnlessInt(s)
			}
		}
		return "the observer " + s.Observer.String() + " has no use for it"
	}
}

// UnlessLearning says why the scale cannot be learned, or is empty.
func UnlessLearning(s *State) string {
	if s.Gradient == quant.StraightThrough {
		return "the rule ste gives the parameters no gradient"
	}
	return UnlessInt(s)
}

// UnlessLearningZeroPoint says the same of the zero point.
func UnlessLearningZeroPoint(s *State) string {
	switch {
	case s.Gradient == quant.LSQ:
		return "the rule lsq learns no zero point"
	case s.Symmetric:
		return "symmetric locks the zero point"
	}
	return UnlessLearning(s)
}

// turnGroup puts none above the largest group, since it is the coarsest of all.
func turnGroup(s *State, direction int, coarse bool) string {
	const usual, largest = 32, 1024
	switch {
	case !s.Group.Set:
		return NumberText(usual)
	case direction > 0 && s.Group.Value >= largest:
		return "none"
	}
	return NumberText(ByLadder(PowersOfTwo(1, 10)...)(float64(s.Group.Value), direction, coarse))
}

func otherBackend(s *State, _ int, _ bool) string {
	if s.Device == quant.CPU() {
		return "cuda"
	}
	return "cpu"
}

// TurnAxis steps through none and the axes of a tensor of this rank.
func TurnAxis(s *State, direction, rank int) string {
	words, current := []string{"none"}, "none"
	for axis := range rank {
		words = append(words, NumberText(axis))
	}
	if s.Axis.Set && rank > 0 {
		current = NumberText((s.Axis.Value + rank) % rank)
	}
	return Cycle(words, current, direction)
}

const (
	noRace    = "none"
	wholeRace = "all"
)

func methodNames() []string { return namesOf(quant.Methods(), quant.Method.String) }

func parseRace(s *State, text string) error {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(", []", r) })
	if len(words) == 0 {
		return UsageErrorf("race takes none, all, or a comma list of observers")
	}
	if s.Race = strings.Join(words, ","); s.Race == noRace || s.Race == wholeRace {
		return nil
	}
	for _, word := range words {
		if !slices.Contains(methodNames(), word) {
			return Unknown("observer", word, methodNames())
		}
	}
	return nil
}

// RaceMethods returns the observers that race. All leaves out the fused one, as a twin of the moving average.
func (k *Knobs) RaceMethods() []quant.Method {
	return slices.DeleteFunc(quant.Methods(), func(m quant.Method) bool {
		if k.Race == wholeRace {
			return m == quant.Fused
		}
		return !slices.Contains(strings.Split(k.Race, ","), m.String())
	})
}
