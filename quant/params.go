package quant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// The limits of a scale. Within them 1/s and every output are finite.
const (
	MinScale = formula.MinScale // 2^-126
	MaxScale = formula.MaxScale // 2^110
)

// Epsilon, 2^-23, is the least scale that learning or any observer but [Fused] gives.
const Epsilon = formula.Epsilon

// Params are the parameters of a quantization, on the host.
type Params struct {
	Format      Format
	Grid        Grid
	Granularity Granularity
	// Scale and ZeroPoint hold one value a set; a nil ZeroPoint means zeros. A
	// zero point is a code of the grid, except for [IntFloatZeroPoint]. A K-quant's set is
	// a sub-block, and ZeroPoint holds its minimum m: y = level*scale - m.
	Scale, ZeroPoint []float32
	// TensorScale multiplies every scale of [NVFP4].
	TensorScale float32
}

// Scalar returns the formulas for the values of one set, which must be an index of Scale.
func (p Params) Scalar(set int) *Scalar {
	return (*Scalar)(new(formula.Scalar).Set(device.Kind(p.Format), formula.Grid(p.Grid), p.Scale[set], p.zeroPoint(set), p.TensorScale))
}

func (p Params) zeroPoint(set int) float32 {
	if set >= len(p.ZeroPoint) {
		return 0
	}
	return formula.PositiveZero(p.ZeroPoint[set])
}

// Projected returns the parameters that learned ones stand for in a forward
// pass: each scale at least [Epsilon], each zero point rounded and clamped to
// the grid. The formats that learn nothing are returned as they are.
func (p Params) Projected() Params {
	if !p.Format.IsInt() {
		return p
	}
	p.Scale, p.ZeroPoint = slices.Clone(p.Scale), slices.Clone(p.ZeroPoint)
	for i, scale := range p.Scale {
		p.Scale[i] = formula.Clamp(scale, Epsilon, MaxScale)
	}
	if p.Format != IntFloatZeroPoint {
		for i, z := range p.ZeroPoint {
			p.ZeroPoint[i] = formula.PositiveZero(formula.Clamp(formula.Rint(z), float32(p.Grid.Min), float32(p.Grid.Max)))
		}
	}
	return p
}

// Validate reports why no quantizer can be made from p, if so.
func (p Params) Validate() error {
	if !p.Format.known() {
		return fmt.Errorf("there is no format number %d", p.Format)
	}
	if err := p.Granularity.base().Check(); err != nil {
		return err
	}
	if !p.Format.IsInt() {
		return p.validateFormat()
	}
	if err := p.Grid.check(false); err != nil {
		return err
	}
	if err := p.validateScales(); err != nil {
		return err
	}
	if p.Format == IntFloatZeroPoint {
		return nil
	}
	return validateZeroPoints(p.ZeroPoint, p.Grid)
}

func (p Params) validateScales() error {
	switch {
	case len(p.Scale) == 0:
		return errors.New("there must be at least one scale")
	case p.Granularity == PerTensor() && len(p.Scale) != 1:
		return fmt.Errorf("per-tensor quantization takes one scale, not %d", len(p.Scale))
	case p.ZeroPoint != nil && len(p.ZeroPoint) != len(p.Scale):
		return fmt.Errorf("there are %d scales but %d zero points", len(p.Scale), len(p.ZeroPoint))
	}
	for i, scale := range p.Scale {
		// The fused observer can choose a scale just under MinScale.
		if !(scale > 0 && scale <= MaxScale && formula.Finite(1/scale)) {
			return fmt.Errorf("the scale %v is outside 2^-126 … 2^110", scale)
		}
		if !formula.Finite(p.zeroPoint(i)) {
			return fmt.Errorf("the zero point %v is not finite", p.zeroPoint(i))
		}
	}
	return nil
}

func validateZeroPoints(zeroPoints []float32, grid Grid) error {
	for _, z := range zeroPoints {
		if z != formula.Rint(z) {
			return fmt.Errorf("the zero point %v is not a whole number", z)
		}
		if z < float32(grid.Min) || z > float32(grid.Max) {
			return fmt.Errorf("the zero point %v is outside the grid %v", z, grid)
		}
	}
	return nil
}

func (p Params) validateFormat() error {
	if codes := p.Format.Codes(); p.Grid != codes {
		return fmt.Errorf("%v has the codes %v, not %v", p.Format, codes, p.Grid)
	}
	if len(p.Scale) == 0 || slices.ContainsFunc(p.Scale, func(s float32) bool { return !formula.Finite(s) }) || !formula.Finite(p.TensorScale) {
		return fmt.Errorf("%v needs finite scales", p.Format)
	}
	if p.Format.IsKQuant() && p.ZeroPoint != nil &&
		(len(p.ZeroPoint) != len(p.Scale) || slices.ContainsFunc(p.ZeroPoint, func(m float32) bool { return !formula.Finite(m) })) {
		return fmt.Errorf("%v needs a finite minimum for each scale", p.Format)
	}
	return nil
}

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
