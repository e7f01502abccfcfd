package lab

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

// maxSize is the most values in a built-in batch.
const maxSize = 1 << 34

var settingTable = slices.Concat(
	inSection("Data", dataSettings),
	inSection("Grid", gridSettings),
	inSection("Observer", observerSettings),
	inSection("Gradients", gradientSettings),
	inSection("Training", trainSettings),
	inSection(displaySection, slices.Concat(displaySettings, modelSettings)),
)

const displaySection = "Display"

func inSection(section string, rows []Setting) []Setting {
	for i := range rows {
		rows[i].Section, rows[i].Display = section, section == displaySection
	}
	return rows
}

var dataSettings = []Setting{
	{
		Name: "data", Kind: Text, Choices: SourceNames(), Default: "gaussian",
		Help:      "The tensor: a built-in source, FILE, or FILE:TENSOR.",
		parse:     parseData,
		text:      func(s *state) string { return s.Data },
		effective: func(s *state) string { return dataLabel(s.Data) },
		turn:      func(s *state, direction int, _ bool) string { return cycle(s.dataChoices(), s.Data, direction) },
	},
	numberSetting(Setting{
		Name: "size", Min: 1, Max: maxSize, Default: "65536", unused: unlessSeeded,
		Help: "The number of values in a built-in batch.",
	}, byLadder(powersOfTwo(0, 34)...), func(s *Settings) *int { return &s.Size }),
	numberSetting(Setting{
		Name: "seed", Min: 0, Max: 1<<53 - 1, Default: "1", unused: unlessSeeded,
		Help: "Picks the built-in values. One seed gives the same values on every device.",
		turn: func(s *state, direction int, _ bool) string { return numberText(max(s.Seed+direction, 0)) },
	}, nil, func(s *Settings) *int { return &s.Seed }),
	switchSetting(Setting{
		Name: "slices", Default: "false", unused: unlessFile,
		Help: "Streams a file by slices of its first axis, one a batch, instead of taking it whole.",
	}, func(s *Settings) *bool { return &s.Slices }),
	choiceSetting(Setting{
		Name: "backend", Default: "auto",
		Help: "The device that does the work. auto takes the GPU if there is one.",
		turn: func(s *state, _ int, _ bool) string { return otherBackend(s) },
	}, []string{"auto", "cpu", "cuda"}, func(s *Settings) *string { return &s.Backend }),
}

var gridSettings = []Setting{
	numberSetting(Setting{
		Name: "bits", Min: 2, Max: 16, Default: "8", unused: unlessInt,
		Help: "The width of a code. One more bit doubles the levels, and buys about 6 dB.",
	}, byAdding(1, 4), func(s *Settings) *int { return &s.Bits }),
	scaleSetting(Setting{
		Name: "scale", Min: quant.MinScale, Max: quant.MaxScale, unused: unlessInt,
		Help: "The gap between levels. Smaller rounds finer but clips sooner. Setting it turns observe off.",
	}),
	zeroPointSetting(Setting{
		Name: "zero-point", Min: -math.MaxFloat32, Max: math.MaxFloat32, unused: unlessInt,
		Help: "The code that stands for 0. It slides the grid along the data. Setting it turns observe off.",
	}),
	switchSetting(Setting{
		Name: "symmetric", Default: "false", unused: unlessInt,
		Help: "Centres the grid on 0 and locks the zero point. On one-sided data half the codes go unused.",
	}, func(s *Settings) *bool { return &s.Symmetric }),
	{
		Name: "signed", Kind: Switch, Choices: []string{"auto"}, Default: "auto", unused: unlessInt,
		Help:      "Numbers the codes from -2^(bits-1) instead of from 0. With auto it follows symmetric.",
		parse:     parseSigned,
		text:      signedText,
		effective: func(s *state) string { return onOff(s.isSigned()) },
		turn:      func(s *state, _ int, _ bool) string { return strconv.FormatBool(!s.isSigned()) },
	},
	switchSetting(Setting{
		Name: "reduce-range", Default: "false", unused: unlessInt,
		Help: "Gives up one bit, so that older x86 kernels can add two 8-bit products within 16 bits.",
	}, func(s *Settings) *bool { return &s.ReduceRange }),
	switchSetting(Setting{
		Name: "float-zero-point", Default: "false", unused: unlessInt,
		Help: "Leaves the zero point unrounded. The grid then hugs the data, but 0 may have no code.",
	}, func(s *Settings) *bool { return &s.FloatZeroPoint }),
	optionalSetting(Setting{
		Name: "qmin", Min: 1 - quant.MaxLevels, Max: 0, Choices: []string{"auto"}, Default: "auto", unused: unlessInt,
		Help:      "The least code, for a grid that the bit width cannot name, such as -127…127.",
		effective: func(s *state) string { return numberText(s.Grid().Min) },
	}, byAdding(1, 8), func(s *state) int { return s.Grid().Min }, func(s *Settings) *Optional[int] { return &s.QMin }),
	optionalSetting(Setting{
		Name: "qmax", Min: 0, Max: quant.MaxLevels - 1, Choices: []string{"auto"}, Default: "auto", unused: unlessInt,
		Help:      "The greatest code. With qmin -1 and qmax 1 the grid is ternary.",
		effective: func(s *state) string { return numberText(s.Grid().Max) },
	}, byAdding(1, 8), func(s *state) int { return s.Grid().Max }, func(s *Settings) *Optional[int] { return &s.QMax }),
	optionalSetting(Setting{
		Name: "axis", Min: -64, Max: 63, Choices: []string{"none"}, Default: "none", unused: unlessOwnBlocks,
		Help: "Gives each index of this axis its own scale. A negative axis counts from the last.",
		turn: turnAxis,
	}, nil, nil, func(s *Settings) *Optional[int] { return &s.Axis }),
	optionalSetting(Setting{
		Name: "group", Min: 1, Max: maxSize, Choices: []string{"none"}, Default: "none", unused: unlessOwnBlocks,
		Help: "Gives each run of this many values in a row its own scale.",
		turn: turnGroup,
	}, nil, nil, func(s *Settings) *Optional[int] { return &s.Group }),
	choiceSetting(Setting{
		Name: "format", Default: "int",
		Help: "The number format: an integer grid, an 8-bit float, or a block format that brings its own scales.",
	}, quant.Formats(), func(s *Settings) *quant.Format { return &s.Format }),
	choiceSetting(Setting{
		Name: "preset", Default: noPreset,
		Help: "One of PyTorch's default fake quantizers. Settings given with it override it.",
	}, append([]string{noPreset}, quant.PresetNames()...), func(s *Settings) *string { return &s.Preset }),
}

var observerSettings = []Setting{
	choiceSetting(Setting{
		Name: "observer", Default: "moving-average", unused: unlessInt,
		Help: "How the batches become the range from which the scale and the zero point follow.",
	}, quant.Methods(), func(s *Settings) *quant.Method { return &s.Observer }),
	numberSetting(Setting{
		Name: "averaging", Min: 1e-9, Max: 1, Default: "0.01", unused: unlessObserver(quant.MovingAverage, quant.Fused),
		Help: "A new batch's weight in the moving average. Larger follows drift sooner, and outliers too.",
	}, byLadder(decades(-4, 0)...), func(s *Settings) *float64 { return &s.Averaging }),
	numberSetting(Setting{
		Name: "percentile", Min: 1, Max: 100, Default: "99.99", unused: unlessObserver(quant.Percentile),
		Help: "The share of the values, in percent, that the percentile observer keeps inside the range.",
	}, byLadder(50, 80, 90, 95, 98, 99, 99.5, 99.9, 99.95, 99.99, 99.999, 100), func(s *Settings) *float64 { return &s.Percentile }),
	switchSetting(Setting{
		Name: "observe", Default: "true", unused: unlessInt,
		Help: "Lets each batch update the observer, and the observer set the parameters. Off freezes them.",
	}, func(s *Settings) *bool { return &s.Observe }),
	switchSetting(Setting{
		Name: "fake-quant", Default: "true",
		Help: "Quantizes the output. Off passes the input through, while the observer goes on watching.",
	}, func(s *Settings) *bool { return &s.FakeQuant }),
	{
		Name: "race", Kind: Text, Choices: raceWords(), Default: noRace, unused: unlessInt,
		Help:  "Observers that run side by side on the stream, per tensor: all, or a comma list.",
		parse: parseRace,
		text:  func(s *state) string { return s.Race },
		turn: func(s *state, direction int, _ bool) string {
			return cycle([]string{noRace, wholeRace}, s.Race, direction)
		},
	},
}

var gradientSettings = []Setting{
	choiceSetting(Setting{
		Name: "gradient", Default: "learnable", unused: unlessInt,
		Help: "The rule that stands in for rounding's derivative. ste gives the parameters no gradient.",
	}, quant.Rules(), func(s *Settings) *quant.Rule { return &s.Gradient }),
	optionalSetting(Setting{
		Name: "grad-factor", Min: 0, Max: 1e9, Choices: []string{"auto"}, Default: "1", unused: unlessLearning,
		Help: "Multiplies the parameters' gradients. auto is LSQ's 1/sqrt(N*qmax).",
		turn: turnGradFactor,
	}, nil, nil, func(s *Settings) *Optional[float64] { return &s.GradFactor }),
	choiceSetting(Setting{
		Name: "optimizer", Default: adam, unused: unlessLearning,
		Help: "sgd steps by the gradient times the rate. adam steps by about the rate, whatever the gradient's size.",
	}, []string{adam, sgd}, func(s *Settings) *string { return &s.Optimizer }),
	optionalSetting(Setting{
		Name: "learning-rate", Min: 1e-30, Max: 1e30, Choices: []string{"auto"}, Default: "auto", unused: unlessLearning,
		Help: "The scale's learning rate. auto is 2 % of the scale for adam, and 0.1 for sgd.",
	}, byLadder(decades(-12, 6)...), func(s *state) float64 { return s.scaleRate(s.selectedScale()) },
		func(s *Settings) *Optional[float64] { return &s.LearningRate }),
	optionalSetting(Setting{
		Name: "zero-point-rate", Min: 0, Max: 1e30, Choices: []string{"auto"}, Default: "auto", unused: unlessLearningZeroPoint,
		Help: "The zero point's own rate. It must be far larger: the zero point moves in whole codes.",
	}, byLadder(decades(-12, 9)...), func(s *state) float64 { return s.zeroPointRate(s.selectedScale()) },
		func(s *Settings) *Optional[float64] { return &s.ZeroPointRate }),
	choiceSetting(Setting{
		Name: "reduction", Default: meanLoss,
		Help: "Whether the loss is the mean or the sum of the squared errors. A sum makes gradients N times larger.",
	}, []string{meanLoss, summedLoss}, func(s *Settings) *string { return &s.Reduction }),
	numberSetting(Setting{
		Name: "weight-target", Min: 0, Max: 1, Default: "0.8", unused: unlessInt,
		Help: "Where, between two levels, the single latent weight wants to be.",
	}, byAdding(0.05, 0.25), func(s *Settings) *float64 { return &s.WeightTarget }),
	numberSetting(Setting{
		Name: "weight-rate", Min: 0.001, Max: 1, Default: "0.1", unused: unlessInt,
		Help: "That weight's learning rate. It sets how far the weight swings, not how often it flips.",
	}, byLadder(decades(-3, 0)...), func(s *Settings) *float64 { return &s.WeightRate }),
}

var displaySettings = []Setting{
	choiceSetting(Setting{
		Name: "view", Default: QuantizeView, Help: "The open view.",
	}, viewNames, func(s *Settings) *string { return &s.View }),
	numberSetting(Setting{
		Name: "zoom", Min: 0.125, Max: 1 << 40, Default: "1", Help: "Magnifies the x axis around center.",
	}, byLadder(powersOfTwo(-3, 40)...), func(s *Settings) *float64 { return &s.Zoom }),
	numberSetting(Setting{
		Name: "center", Min: -math.MaxFloat32, Max: math.MaxFloat32, Default: "0",
		Help: "The value that stays in place when zooming.",
		turn: turnCenter,
	}, nil, func(s *Settings) *float64 { return &s.Center }),
	switchSetting(Setting{
		Name: "log-counts", Default: "false", Help: "Draws counts on a logarithmic axis, where the tails show.",
	}, func(s *Settings) *bool { return &s.LogCounts }),
	numberSetting(Setting{
		Name: "speed", Min: 0.1, Max: 1000, Default: "10", Help: "Batches a second while the stream plays.",
	}, byLadder(0.5, 1, 2, 5, 10, 30, 100, 300, 1000), func(s *Settings) *float64 { return &s.Speed }),
	switchSetting(Setting{
		Name: "overlay", Default: "false", unused: unlessInt,
		Help: "Draws all four gradient rules together, and marks where they differ.",
	}, func(s *Settings) *bool { return &s.Overlay }),
	numberSetting(Setting{
		Name: "index", Min: 0, Max: 1 << 48, Default: "0",
		Help: "The selected value, counted in row-major order. The charts show its channel or group.",
		turn: turnIndex,
	}, nil, func(s *Settings) *int { return &s.Index }),
	channelSetting(Setting{
		Name: "channel", Kind: Integer, Min: 0, Max: 1 << 48, Help: "The selected channel. Setting it selects its first value.",
	}),
	probeSetting(Setting{
		Name: "value", Kind: Number, Min: -math.MaxFloat32, Max: math.MaxFloat32, Choices: []string{"none", "inf", "-inf", "nan"},
		Default: "none", Help: "A number to follow through the formula, in place of the selected value.",
	}),
}

func unlessInt(k *Knobs) string {
	if k.Format != quant.Int {
		return "the format " + k.Format.String() + " has its own levels and scales"
	}
	return ""
}

func unlessOwnBlocks(k *Knobs) string {
	if block := k.Format.Block(); block > 0 {
		return "the format " + k.Format.String() + " always has blocks of " + numberText(block)
	}
	return ""
}

func unlessObserver(methods ...quant.Method) func(*Knobs) string {
	return func(k *Knobs) string {
		for _, method := range methods {
			if k.Observer == method || slices.Contains(raceMethods(k.Race), method) {
				return unlessInt(k)
			}
		}
		return "the observer " + k.Observer.String() + " has no use for it"
	}
}

func unlessLearning(k *Knobs) string {
	if k.Gradient == quant.StraightThrough {
		return "the rule ste gives the parameters no gradient"
	}
	return unlessInt(k)
}

func unlessLearningZeroPoint(k *Knobs) string {
	switch {
	case k.Gradient == quant.LSQ:
		return "the rule lsq learns no zero point"
	case k.Symmetric:
		return "symmetric locks the zero point"
	}
	return unlessLearning(k)
}

func unlessSeeded(k *Knobs) string {
	if source, ok := findSource(k.Data); !ok || source.load != nil {
		return "only the seeded sources have one"
	}
	return ""
}

func unlessFile(k *Knobs) string {
	if _, ok := findSource(k.Data); ok {
		return "a built-in source streams by itself"
	}
	return ""
}

func parseSigned(s *Settings, text string) error {
	if strings.EqualFold(text, "auto") {
		s.Signed = Optional[bool]{}
		return nil
	}
	signed, err := parseSwitch("signed", text)
	s.Signed = some(signed)
	return err
}

func signedText(s *state) string {
	if s.Signed.Set {
		return strconv.FormatBool(s.Signed.Value)
	}
	return "auto"
}
