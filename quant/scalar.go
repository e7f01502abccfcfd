package quant

import (
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// Scalar quantizes single values with one set's parameters. It is the
// reference that every device matches. Get one from [Params.Scalar].
type Scalar formula.Scalar

// Value is each step of one value's fake quantization.
type Value struct {
	Scaled  float32 // x in units of the scale
	Rounded float32 // the code before clamping
	Code    int32
	Output  float32
	// Mask tells whether the gradient passes. Clipped tells whether the value
	// rounded to beyond the grid. Only for [IntLSQ] can both be false.
	Mask, Clipped bool
}

// Quantize fake-quantizes x.
func (s *Scalar) Quantize(x float32) (v Value) {
	(*formula.Scalar)(s).Quantize((*formula.Value)(&v), x)
	return v
}

// Level returns the output that a code stands for, or NaN if a float format
// has no finite value with these bits.
func (s *Scalar) Level(code int32) float32 { return (*formula.Scalar)(s).Level(code) }

// Slopes are the derivatives that a rule gives one output. A gradient is a
// slope times the upstream gradient; a parameter's is summed over its set and
// multiplied by the gradient factor.
type Slopes struct{ Input, Scale, ZeroPoint float32 }

// Slopes differentiates the fake quantization of x.
func (s *Scalar) Slopes(rule Rule, x float32) Slopes {
	return Slopes((*formula.Scalar)(s).Differentiate(device.Rule(rule), x))
}
