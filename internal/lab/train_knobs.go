package lab

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// TrainKnobs are the settings that only the network has. It shares the rest,
// such as the observer and the gradient rule, with the other views.
type TrainKnobs struct {
	LayerBits   [network.Layers]Optional[int] // unset follows Bits
	Activations bool
	TrainRate   float64
}

var trainSettings = []Setting{
	layerBitsSetting(0, "The width of the first layer's weights. auto follows bits."),
	layerBitsSetting(1, "The width of the second layer's weights and input. auto follows bits."),
	layerBitsSetting(2, "The width of the last layer's weights and input. auto follows bits."),
	switchSetting(Setting{
		Name: "activations", Default: "true", unused: unlessIntActivations,
		Help: "Quantizes what passes between the network's layers. Off quantizes only the weights.",
	}, func(s *Settings) *bool { return &s.Activations }),
	numberSetting(Setting{
		Name: "train-rate", Min: 0, Max: 1, Default: "0.001",
		Help: "Adam's first learning rate for the network's weights. At 0 only the quantizers adapt.",
	}, byLadder(append([]float64{0}, decades(-5, 0)...)...), func(s *Settings) *float64 { return &s.TrainRate }),
}

// LayerBitsSetting names the setting for a layer's width. Layers count from 0
// here, and from 1 on the screen.
func LayerBitsSetting(layer int) string { return fmt.Sprintf("layer-%d-bits", layer+1) }

func layerBitsSetting(layer int, help string) Setting {
	return optionalSetting(Setting{
		Name: LayerBitsSetting(layer), Min: 2, Max: 16, Choices: []string{"auto"}, Default: "auto", unused: unlessInt, Help: help,
	}, byAdding(1, 4), func(s *state) int { return s.Bits }, func(s *Settings) *Optional[int] { return &s.LayerBits[layer] })
}

func unlessIntActivations(k *Knobs) string {
	if k.Format != quant.Int {
		return "the format " + k.Format.String() + " is for the weights only"
	}
	return ""
}

// Unused says why a setting has no effect with these knobs and in this view, or is empty.
func (s *Settings) Unused(setting Setting) string {
	if s.View == TrainView {
		return s.unusedByNetwork(setting)
	}
	return s.Knobs.Unused(setting)
}

func (k *Knobs) unusedByNetwork(setting Setting) string {
	averages := k.Observer.Averages()
	follows := k.Gradient == quant.StraightThrough
	switch name := (names{setting.Name}); {
	case name.any("seed", "view"):
		return ""
	case name.any("data", "size", "slices", "scale", "zero-point", "race", "reduction", "weight-target", "weight-rate"), setting.Display:
		return "the network has no use for it"
	case name.any("bits", "qmin", "qmax") && !slices.Contains(k.LayerBits[:], Optional[int]{}):
		return "every layer has a width of its own"
	case name.any("observe") && !follows:
		return cmp.Or(unlessInt(k), "the rule "+k.Gradient.String()+" learns the scales, and observes only once")
	case name.any("averaging") && (averages && k.Activations || follows && k.Observe):
		return unlessInt(k)
	case name.any("averaging"), name.any("percentile") && k.Observer != quant.Percentile:
		return "no observer in the network has a use for it"
	}
	return k.Unused(setting)
}

// Calibration names what finds the network's post-training parameters.
func (k *Knobs) Calibration() string {
	if k.Format != quant.Int {
		return k.Format.String()
	}
	return k.Observer.String()
}

// layerPlan quantizes one layer alone. Its weights take the lab's grid and
// granularity. Its input has no negative values, so that grid is unsigned.
func (k *Knobs) layerPlan(layer int, bits Optional[int]) (plan network.Plan, err error) {
	weights := &plan[network.Weights(layer)]
	if k.Format != quant.Int {
		*weights = network.Spec{On: true, Format: k.Format, Observer: quant.ObserverConfig{Granularity: k.Format.Granularity(k.Granularity())}}
		return plan, fitsLayer(layer, weights.Observer.Granularity)
	}
	own := *k
	if bits.Set {
		own.Bits, own.QMin, own.QMax = bits.Value, Optional[int]{}, Optional[int]{}
	}
	if k.Observer != quant.Percentile {
		own.Percentile = 0
	}
	averaging := own.Averaging
	own.Averaging = 0 // the weights are observed once
	*weights = network.Spec{On: true, Observer: own.ObserverConfig()}
	if layer > 0 && k.Activations {
		input := Knobs{Bits: own.Bits, ReduceRange: k.ReduceRange, Observer: k.Observer, Percentile: own.Percentile}
		if k.Observer.Averages() {
			input.Averaging = averaging
		}
		plan[network.Input(layer)] = network.Spec{On: true, Observer: input.ObserverConfig()}
	}
	return plan, cmp.Or(weights.Observer.Validate(), fitsLayer(layer, k.Granularity()))
}

func fitsLayer(layer int, g quant.Granularity) error {
	outputs, inputs := network.Shape(layer)
	_, err := g.Sets([]int{outputs, inputs})
	return err
}

// recipe is the knobs that a run of training starts from.
type recipe struct {
	seed int
	plan network.Plan
	rule quant.Rule
}

func (k *Knobs) recipe() (recipe, error) {
	r := recipe{seed: k.Seed, rule: k.Rule()}
	for layer, bits := range k.LayerBits {
		alone, err := k.layerPlan(layer, bits)
		if err != nil {
			return recipe{}, usageErrorf("layer %d cannot be quantized: %v", layer+1, err)
		}
		input, weights := network.Input(layer), network.Weights(layer)
		r.plan[input], r.plan[weights] = alone[input], alone[weights]
	}
	return r, nil
}

// tuning is the knobs that a run follows as it goes.
func (k *Knobs) tuning() network.Tuning {
	t := network.Tuning{
		Rate: k.TrainRate, Bypass: !k.FakeQuant, Observe: k.Observe, Averaging: float32(k.Averaging),
		Adam: k.Optimizer == adam, Factor: k.GradFactor.Or(quant.AutoFactor), ScaleRate: k.scaleRate,
	}
	if unlessLearningZeroPoint(k) == "" {
		t.ZeroPointRate = func(scale float64, grid quant.Grid) float64 {
			own := *k
			own.QMin, own.QMax = some(grid.Min), some(grid.Max)
			if k.FloatZeroPoint && !k.ZeroPointRate.Set {
				return own.zeroPointRate(scale) / 50 // unrounded, its every step moves the whole grid
			}
			return own.zeroPointRate(scale)
		}
	}
	return t
}
