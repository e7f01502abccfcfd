package train

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/checkpoint"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// layerPlan quantizes one layer alone. Its weights take the lab's grid and
// granularity. Its input has no negative values, so that grid is unsigned.
func (s state) layerPlan(layer int, bits lab.Optional[int]) (plan network.Plan, err error) {
	weights := &plan[network.Weights(layer)]
	if s.Format != quant.Int {
		*weights = network.Spec{On: true, Format: s.Format, Observer: quant.ObserverConfig{Granularity: s.Format.Granularity(s.Granularity())}}
		if outputs, inputs := network.Shape(layer); checkpoint.Refuse(s.Format, []int{outputs, inputs}) != nil {
			return plan, lab.UsageErrorf("the digits network has rows of %d, too short for %v's super-blocks of %d; q4_0 and q8_0 fit", inputs, s.Format, s.Format.Block())
		}
		return plan, fitsLayer(layer, weights.Observer.Granularity)
	}
	own := s.Knobs
	if bits.Set {
		own.Bits, own.QMin, own.QMax = bits.Value, lab.Optional[int]{}, lab.Optional[int]{}
	}
	if s.Observer != quant.Percentile {
		own.Percentile = 0
	}
	averaging := own.Averaging
	own.Averaging = 0 // the weights are observed once
	*weights = network.Spec{On: true, Observer: own.ObserverConfig()}
	if layer > 0 && s.Activations {
		input := lab.Knobs{Bits: own.Bits, ReduceRange: s.ReduceRange, Observer: s.Observer, Percentile: own.Percentile}
		if s.Observer.Averages() {
			input.Averaging = averaging
		}
		plan[network.Input(layer)] = network.Spec{On: true, Observer: input.ObserverConfig()}
	}
	return plan, cmp.Or(weights.Observer.Validate(), fitsLayer(layer, s.Granularity()))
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

func (s state) recipe() (recipe, error) {
	r := recipe{seed: s.Seed, rule: s.Rule()}
	for layer, bits := range s.LayerBits {
		alone, err := s.layerPlan(layer, bits)
		if err != nil {
			return recipe{}, lab.UsageErrorf("layer %d cannot be quantized: %v", layer+1, err)
		}
		input, weights := network.Input(layer), network.Weights(layer)
		r.plan[input], r.plan[weights] = alone[input], alone[weights]
	}
	return r, nil
}

// tuning is the knobs that a run follows as it goes.
func (s state) tuning() network.Tuning {
	t := network.Tuning{
		Rate: s.TrainRate, Bypass: !s.FakeQuant, Observe: s.Observe, Averaging: float32(s.Averaging),
		Adam: s.Optimizer == lab.Adam, Factor: s.GradFactor.Or(quant.AutoFactor), ScaleRate: s.ScaleRateAt,
	}
	if lab.UnlessLearningZeroPoint(s.State) == "" {
		t.ZeroPointRate = func(scale float64, grid quant.Grid) float64 {
			own := s.Knobs
			own.QMin, own.QMax = lab.Some(grid.Min), lab.Some(grid.Max)
			if s.FloatZeroPoint && !s.ZeroPointRate.Set {
				return own.ZeroPointRateAt(scale) / 50 // unrounded, its every step moves the whole grid
			}
			return own.ZeroPointRateAt(scale)
		}
	}
	return t
}
