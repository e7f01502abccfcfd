package lab

import (
	"math"

	"github.com/quantscope/quantscope/quant"
)

// Optional is a value that may be left unset.
type Optional[T comparable] struct {
	Value T
	Set   bool
}

// Or returns the value, or fallback if it is unset.
func (o Optional[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// Some returns a value that is set.
func Some[T comparable](value T) Optional[T] { return Optional[T]{value, true} }

// The optimizers.
const (
	Adam = "adam"
	SGD  = "sgd"
)

// Knobs are the settings that all features share: how to quantize, and where.
type Knobs struct {
	Seed    int
	Backend string

	Format                                 quant.Format
	Preset                                 string
	Bits                                   int
	Symmetric, ReduceRange, FloatZeroPoint bool
	Signed                                 Optional[bool]
	QMin, QMax, Axis, Group                Optional[int]

	Observer              quant.Method
	Averaging, Percentile float64
	Observe, FakeQuant    bool
	Race                  string // see RaceMethods

	Gradient                                quant.Rule
	GradFactor, LearningRate, ZeroPointRate Optional[float64] // unset is auto
	Optimizer                               string
}

// IsSigned reports whether the grid is signed.
func (k *Knobs) IsSigned() bool { return k.Signed.Or(k.Symmetric) }

// Grid returns the integer grid that the knobs describe.
func (k *Knobs) Grid() quant.Grid {
	grid := quant.Unsigned(k.Bits)
	if k.IsSigned() {
		grid = quant.Signed(k.Bits)
	}
	if k.ReduceRange {
		grid = grid.Reduced()
	}
	return quant.Grid{Min: k.QMin.Or(grid.Min), Max: k.QMax.Or(grid.Max)}
}

// Granularity returns which values share a scale.
func (k *Knobs) Granularity() quant.Granularity {
	switch {
	case k.Axis.Set:
		return quant.PerChannel(k.Axis.Value)
	case k.Group.Set:
		return quant.PerGroup(k.Group.Value)
	}
	return quant.PerTensor()
}

// ObserverConfig returns the observer that the knobs describe.
func (k *Knobs) ObserverConfig() quant.ObserverConfig {
	return quant.ObserverConfig{
		Method: k.Observer, Grid: k.Grid(), Granularity: k.Granularity(),
		Symmetric: k.Symmetric, FloatZeroPoint: k.FloatZeroPoint,
		Averaging: float32(k.Averaging), Percentile: k.Percentile,
	}
}

// IntFormat returns the formula that the knobs choose for an integer grid.
func (k *Knobs) IntFormat() quant.Format {
	switch {
	case k.FloatZeroPoint:
		return quant.IntFloatZeroPoint
	case k.Gradient == quant.LSQ:
		return quant.IntLSQ
	}
	return quant.Int
}

// Rule returns the gradient rule in force: other formats than int are straight-through.
func (k *Knobs) Rule() quant.Rule {
	if k.Format != quant.Int {
		return quant.StraightThrough
	}
	return k.Gradient
}

func (k *Knobs) validate() error {
	if k.FloatZeroPoint && k.Gradient == quant.LSQ {
		return UsageErrorf("a float zero point excludes the gradient rule lsq, which has no use for one")
	}
	return AsUsage(k.ObserverConfig().Validate())
}

// Describe names the quantization in a few words: "4-bit symmetric, per tensor".
func (k *Knobs) Describe() string {
	switch {
	case !k.FakeQuant:
		return "unquantized"
	case k.Format.Block() > 0:
		return k.Format.String()
	case k.Format != quant.Int:
		return k.Format.String() + ", " + k.Granularity().String()
	}
	mode := "affine"
	if k.Symmetric {
		mode = "symmetric"
	}
	if levels := k.Grid().Levels(); math.Exp2(float64(k.Grid().Bits())) != float64(levels) {
		return NumberText(levels) + "-level " + mode + ", " + k.Granularity().String()
	}
	return NumberText(k.Grid().Bits()) + "-bit " + mode + ", " + k.Granularity().String()
}

// ScaleRateAt follows the scale under Adam, whose steps are about as long as its
// rate. SGD needs no such care: the gradient of a mean already grows with the scale.
func (k *Knobs) ScaleRateAt(scale float64) float64 {
	if k.Optimizer == Adam {
		return k.LearningRate.Or(0.02 * scale)
	}
	return k.LearningRate.Or(0.1)
}

// ZeroPointRateAt is under SGD just below the 1/s² at which a wholly clipped
// tensor would overshoot.
func (k *Knobs) ZeroPointRateAt(scale float64) float64 {
	if k.Optimizer == Adam {
		return k.ZeroPointRate.Or(max(float64(k.Grid().Levels())/256, 0.05))
	}
	return k.ZeroPointRate.Or(0.9 / (scale * scale))
}
