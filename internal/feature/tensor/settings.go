package tensor

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

func settings() []lab.Setting {
	return slices.Concat(
		lab.InSection("Data", dataSettings()...),
		lab.InSection("Grid",
			scaleSetting(lab.Setting{
				Name: "scale", Before: "symmetric", Min: quant.MinScale, Max: quant.MaxScale, Unused: lab.UnlessInt,
				Help: "The gap between levels. Smaller rounds finer but clips sooner. Setting it turns observe off.",
			}),
			zeroPointSetting(lab.Setting{
				Name: "zero-point", Before: "symmetric", Min: -math.MaxFloat32, Max: math.MaxFloat32, Unused: lab.UnlessInt,
				Help: "The code that stands for 0. It slides the grid along the data. Setting it turns observe off.",
			}),
		),
		lab.InSection(lab.DisplaySection, displaySettings()...),
	)
}

func dataSettings() []lab.Setting {
	return []lab.Setting{
		{
			Name: "data", Before: "backend", Kind: lab.Text, IsPath: true, Choices: dataset.SourceNames(), Default: "gaussian",
			Help:      "The tensor: a built-in source, FILE, or FILE:TENSOR.",
			Parse:     parseData,
			Text:      func(s *lab.State) string { return StateOf(s).Data },
			Effective: func(s *lab.State) string { return dataset.Label(StateOf(s).Data) },
			Turn: func(s *lab.State, direction int, _ bool) string {
				return lab.Cycle(StateOf(s).dataChoices(), StateOf(s).Data, direction)
			},
		},
		lab.NumberSetting(lab.Setting{
			Name: "size", Before: "backend", Min: 1, Max: lab.MaxValues, Default: "65536", Unused: unlessSeeded,
			Help: "The number of values in a built-in batch.",
		}, lab.ByLadder(lab.PowersOfTwo(0, 34)...), func(s *lab.State) *int { return &StateOf(s).Size }),
		lab.NumberSetting(lab.Setting{
			Name: "seed", Before: "backend", Min: 0, Max: 1<<53 - 1, Default: "1", Unused: unlessSeeded,
			Help: "Picks the built-in values. One seed gives the same values on every device.",
			Turn: func(s *lab.State, direction int, _ bool) string { return lab.NumberText(max(s.Seed+direction, 0)) },
		}, nil, func(s *lab.State) *int { return &s.Seed }),
		lab.SwitchSetting(lab.Setting{
			Name: "slices", Before: "backend", Default: "false", Unused: unlessFile,
			Help: "Streams a file by slices of its first axis, one a batch, instead of taking it whole.",
		}, func(s *lab.State) *bool { return &StateOf(s).Slices }),
	}
}

func displaySettings() []lab.Setting {
	return []lab.Setting{
		lab.NumberSetting(lab.Setting{
			Name: "zoom", Min: 0.125, Max: 1 << 40, Default: "1", Help: "Magnifies the x axis around center.",
		}, lab.ByLadder(lab.PowersOfTwo(-3, 40)...), func(s *lab.State) *float64 { return &StateOf(s).Zoom }),
		lab.NumberSetting(lab.Setting{
			Name: "center", Min: -math.MaxFloat32, Max: math.MaxFloat32, Default: "0",
			Help: "The value that stays in place when zooming.",
			Turn: func(s *lab.State, direction int, coarse bool) string {
				return StateOf(s).TurnCenter(StateOf(s).FullWindow, direction, coarse)
			},
		}, nil, func(s *lab.State) *float64 { return &StateOf(s).Center }),
		lab.SwitchSetting(lab.Setting{
			Name: "log-counts", Default: "false", Help: "Draws counts on a logarithmic axis, where the tails show.",
		}, func(s *lab.State) *bool { return &StateOf(s).LogCounts }),
		lab.NumberSetting(lab.Setting{
			Name: "speed", Min: 0.1, Max: 1000, Default: "10", Help: "Batches a second while the stream plays.",
		}, lab.ByLadder(0.5, 1, 2, 5, 10, 30, 100, 300, 1000), func(s *lab.State) *float64 { return &StateOf(s).Speed }),
		lab.NumberSetting(lab.Setting{
			Name: "index", Min: 0, Max: 1 << 48, Default: "0",
			Help: "The selected value, counted in row-major order. The charts show its channel or group.",
			Turn: TurnIndex,
		}, nil, func(s *lab.State) *int { return &StateOf(s).Index }),
		channelSetting(lab.Setting{
			Name: "channel", Kind: lab.Integer, Min: 0, Max: 1 << 48, Help: "The selected channel. Setting it selects its first value.",
		}),
		probeSetting(lab.Setting{
			Name: "value", Kind: lab.Number, Min: -math.MaxFloat32, Max: math.MaxFloat32, Choices: []string{"none", "inf", "-inf", "nan"},
			Default: "none", Help: "A number to follow through the formula, in place of the selected value.",
		}),
	}
}

func parseData(s *lab.State, text string) error {
	if text == "" {
		return lab.UsageErrorf("data takes a built-in source, FILE or FILE:TENSOR")
	}
	StateOf(s).Data = text
	return nil
}

// dataChoices is what the data knob turns through: a checkpoint's tensors, or
// else the built-in sources and what the lab was opened on.
func (s State) dataChoices() []string {
	if siblings := s.Source.Siblings(); len(siblings) > 1 {
		return siblings
	}
	choices := dataset.SourceNames()
	for _, a := range s.Opening {
		if a.Name == "data" && !slices.Contains(choices, a.Value) {
			choices = append(choices, a.Value)
		}
	}
	return choices
}

func unlessSeeded(s *lab.State) string {
	if !dataset.IsSeeded(StateOf(s).Data) {
		return "only the seeded sources have one"
	}
	return ""
}

func unlessFile(s *lab.State) string {
	if dataset.IsSource(StateOf(s).Data) {
		return "a built-in source streams by itself"
	} else if StateOf(s).deriver(s) != nil {
		return "the data is computed, not read from a file"
	}
	return ""
}
