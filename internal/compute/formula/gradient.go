package formula

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Derivatives are those of one output, for the input and the parameters.
type Derivatives struct{ Input, Scale, ZeroPoint float32 }

// Differentiate gives the fake quantization of x the derivatives of a rule.
func (s *Scalar) Differentiate(rule device.Rule, x float32) (d Derivatives) {
	var v Value
	s.Quantize(&v, x)
	if v.Mask {
		d.Input = 1
	}
	code := float32(v.Code)
	switch rule {
	case device.Learnable, device.Learnable2020:
		inside := v.Mask
		if rule == device.Learnable2020 {
			inside = s.qmin < code && code < s.qmax
		}
		if inside {
			d.Scale = (v.Output - x) * s.inverse
		} else {
			d.Scale, d.ZeroPoint = code-s.zeroPoint, -s.scale
		}
	case device.LSQ:
		if v.Mask {
			d.Scale = Rint(v.Scaled) - v.Scaled
		} else {
			d.Scale = code - s.zeroPoint
		}
	}
	return d
}

// StepTerm is one value's LSQ step gradient, accumulated onto old.
func StepTerm(derivative, dy, factor, beta, old float32) float32 {
	term := float32(derivative * dy * factor)
	if beta == 0 {
		return term // old may be NaN
	}
	return term + float32(beta*old)
}

// topLevel is the qmax of LSQ's formulas: the grid's reach above zero, or
// below it if it has none above.
func topLevel(grid Grid, zeroPoint float32) float64 {
	if top := float64(grid.Max) - float64(zeroPoint); top > 0 {
		return top
	}
	return float64(zeroPoint) - float64(grid.Min)
}

// LSQFactor is the gradient factor that makes a step's updates about as large,
// relative to its size, as those of the n weights that share it.
func LSQFactor(grid Grid, zeroPoint float32, n int) float64 {
	return 1 / math.Sqrt(float64(n)*topLevel(grid, zeroPoint))
}

// LSQInitialStep is 2*mean|x| / sqrt(qmax).
func LSQInitialStep(grid Grid, zeroPoint float32, meanMagnitude float64) float32 {
	return Clamp(float32(2*meanMagnitude/math.Sqrt(topLevel(grid, zeroPoint))), Epsilon, MaxScale)
}
