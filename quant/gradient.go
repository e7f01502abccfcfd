package quant

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Rule names a way to differentiate fake quantization, whose true derivative
// is zero almost everywhere.
type Rule int

// The gradient rules.
const (
	// StraightThrough passes the gradient where the mask is true, and learns
	// no parameters.
	StraightThrough = Rule(device.StraightThrough)
	// Learnable adds gradients for the scale and the zero point, as PyTorch's
	// learnable operators do today.
	Learnable = Rule(device.Learnable)
	// Learnable2020 is PyTorch's first version, in which a value on an end of
	// the grid counts as outside.
	Learnable2020 = Rule(device.Learnable2020)
	// LSQ learns the scale alone. It goes with the format [IntLSQ].
	LSQ = Rule(device.LSQ)
)

// Rules returns every rule.
func Rules() []Rule { return []Rule{StraightThrough, Learnable, Learnable2020, LSQ} }

// String returns the rule's name on the command line.
func (r Rule) String() string {
	return nameOf(int(r-StraightThrough), "ste", "learnable", "learnable-2020", "lsq")
}

// Slopes are the derivatives that a rule gives one output. A gradient is a
// slope times the upstream gradient; a parameter's is summed over its set and
// multiplied by the gradient factor.
type Slopes struct{ Input, Scale, ZeroPoint float32 }

// Slopes differentiates the fake quantization of x.
func (s *Scalar) Slopes(rule Rule, x float32) Slopes {
	var v Value
	s.quantize(&v, x)
	var slopes Slopes
	if v.Mask {
		slopes.Input = 1
	}
	code := float32(v.Code)
	switch rule {
	case Learnable, Learnable2020:
		inside := v.Mask
		if rule == Learnable2020 {
			inside = s.qmin < code && code < s.qmax
		}
		if inside {
			slopes.Scale = (v.Output - x) * s.inverse
		} else {
			slopes.Scale, slopes.ZeroPoint = code-s.zeroPoint, -s.scale
		}
	case LSQ:
		if v.Mask {
			slopes.Scale = rint(v.Scaled) - v.Scaled
		} else {
			slopes.Scale = code - s.zeroPoint
		}
	}
	return slopes
}

// stepTerm is one value's LSQ step gradient, accumulated onto old.
func stepTerm(slope, dy, factor, beta, old float32) float32 {
	term := float32(slope * dy * factor)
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

// lsqFactor is the gradient factor that makes a step's updates about as large,
// relative to its size, as those of the n weights that share it.
func lsqFactor(n int, top float64) float64 { return 1 / math.Sqrt(float64(n)*top) }

func lsqInitialStep(meanMagnitude, top float64) float32 {
	return clamp(float32(2*meanMagnitude/math.Sqrt(top)), Epsilon, MaxScale)
}
