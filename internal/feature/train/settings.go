package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// Settings are the settings that only the network has. It shares the rest,
// such as the observer and the gradient rule, with the other views.
type Settings struct {
	LayerBits   [network.Layers]lab.Optional[int] // unset follows Bits
	Activations bool
	TrainRate   float64
}

func settings() []lab.Setting {
	return lab.InSection("Training",
		layerBitsSetting(0, "The width of the first layer's weights. auto follows bits."),
		layerBitsSetting(1, "The width of the second layer's weights and input. auto follows bits."),
		layerBitsSetting(2, "The width of the last layer's weights and input. auto follows bits."),
		lab.SwitchSetting(lab.Setting{
			Name: "activations", Default: "true", Unused: unlessIntActivations,
			Help: "Quantizes what passes between the network's layers. Off quantizes only the weights.",
		}, func(s *lab.State) *bool { return &stateOf(s).Activations }),
		lab.NumberSetting(lab.Setting{
			Name: "train-rate", Min: 0, Max: 1, Default: "0.001",
			Help: "Adam's first learning rate for the network's weights. At 0 only the quantizers adapt.",
		}, lab.ByLadder(append([]float64{0}, lab.Decades(-5, 0)...)...), func(s *lab.State) *float64 { return &stateOf(s).TrainRate }),
	)
}

// LayerBitsSetting names the setting for a layer's width. Layers count from 0
// here, and from 1 on the screen.
func LayerBitsSetting(layer int) string { return fmt.Sprintf("layer-%d-bits", layer+1) }

func layerBitsSetting(layer int, help string) lab.Setting {
	return lab.OptionalSetting(lab.Setting{
		Name: LayerBitsSetting(layer), Min: 2, Max: 16, Choices: []string{"auto"}, Default: "auto", Unused: lab.UnlessInt, Help: help,
	}, lab.ByAdding(1, 4), func(s *lab.State) int { return s.Bits }, func(s *lab.State) *lab.Optional[int] { return &stateOf(s).LayerBits[layer] })
}

func unlessIntActivations(s *lab.State) string {
	if s.Format != quant.Int {
		return "the format " + s.Format.String() + " is for the weights only"
	}
	return ""
}

func unused(shared *lab.State, setting lab.Setting) string {
	s := stateOf(shared)
	averages := s.Observer.Averages()
	follows := s.Gradient == quant.StraightThrough
	switch name := (lab.Names{setting.Name}); {
	case name.Any("seed", "view"):
		return ""
	case name.Any("data", "size", "slices", "scale", "zero-point", "race", "reduction", "weight-target", "weight-rate"), setting.Display:
		return "the network has no use for it"
	case name.Any("bits", "qmin", "qmax") && !slices.Contains(s.LayerBits[:], lab.Optional[int]{}):
		return "every layer has a width of its own"
	case name.Any("observe") && !follows:
		return cmp.Or(lab.UnlessInt(s.State), "the rule "+s.Gradient.String()+" learns the scales, and observes only once")
	case name.Any("averaging") && (averages && s.Activations || follows && s.Observe):
		return lab.UnlessInt(s.State)
	case name.Any("averaging"), name.Any("percentile") && s.Observer != quant.Percentile:
		return "no observer in the network has a use for it"
	}
	return setting.UnusedIn(shared)
}

// calibration names what finds the network's post-training parameters.
func (s state) calibration() string {
	if s.Format != quant.Int {
		return s.Format.String()
	}
	return s.Observer.String()
}
