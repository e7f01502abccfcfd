package gradients

import (
	"github.com/quantscope/quantscope/quant"
)

// oscillationSteps is the length of the stretch that is shown.
const oscillationSteps = 100

// Oscillation follows one latent weight w under SGD on the loss
// (q(w) - target)²/2, with the straight-through gradient. It is measured in
// steps of the grid: the two levels are 0 and 1, and the threshold is 0.5.
type Oscillation struct {
	Target            float64
	FirstStep         int
	Latent, Quantized []float64
	// Flips is the number of changes of level in the stretch, and Upper the
	// share of it spent on the upper level.
	Flips int
	Upper float64
}

// oscillation runs beside the optimizer, so that it scrolls while learning plays.
func (s state) oscillation() *Oscillation {
	scalar := quant.Params{Grid: quant.Signed(4), Scale: []float32{1}}.Scalar(0)
	o := &Oscillation{Target: s.WeightTarget}
	if s.learning() != nil {
		o.FirstStep = s.learned.steps
	}
	// Starting by the threshold skips a long approach at small rates.
	weight := 0.5 - s.WeightRate
	for step := range o.FirstStep + oscillationSteps {
		level := float64(scalar.Quantize(float32(weight)).Output)
		if step >= o.FirstStep {
			if last := len(o.Quantized) - 1; last >= 0 && o.Quantized[last] != level {
				o.Flips++
			}
			o.Latent, o.Quantized = append(o.Latent, weight), append(o.Quantized, level)
			o.Upper += level / oscillationSteps
		}
		weight -= float64(s.WeightRate * (level - o.Target))
	}
	return o
}
