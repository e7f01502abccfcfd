package formula

import "math"

const (
	// Epsilon is the least scale that a Python observer or learning gives.
	Epsilon = 0x1p-23
	// MinScale and MaxScale keep 1/s and every output finite.
	MinScale, MaxScale = 0x1p-126, 0x1p110
	// RangeLimit keeps hi - lo, and everything derived from it, finite.
	RangeLimit = 0x1p100
)

// Grid is the integer codes from Min to Max.
type Grid struct{ Min, Max int }

// Center returns the zero point of symmetric quantization.
func (g Grid) Center() int {
	switch {
	case g.Min < 0:
		return 0
	case g.Max == 255 || g.Max == 65535:
		return (g.Max + 1) / 2
	}
	return g.Max / 2
}

// Track folds a batch's extremes a … b into the running range. An empty range
// has lo > hi. With averaging 0 the range only grows.
func Track(lo, hi, a, b, averaging float32) (float32, float32) {
	if a > b {
		return lo, hi
	}
	a, b = Clamp(a, -RangeLimit, RangeLimit), Clamp(b, -RangeLimit, RangeLimit)
	switch {
	case lo > hi:
		return a, b
	case averaging == 0:
		return min(lo, a), max(hi, b)
	}
	lo, hi = lo+float32(averaging*(a-lo)), hi+float32(averaging*(b-hi))
	// Rounding can cross the ends of a very narrow range, which would read as empty.
	return min(lo, hi), hi
}

// Chooser turns a range into a scale and a zero point, as PyTorch's Python
// observers do, or if Fused as its fused operator does.
type Chooser struct {
	Grid                             Grid
	Symmetric, FloatZeroPoint, Fused bool
}

// Choose returns the parameters for the range lo … hi.
func (c Chooser) Choose(lo, hi float32) (scale, zeroPoint float32) {
	switch {
	case c.Fused:
		scale, zeroPoint = fusedParams(c.Grid, lo, hi, c.Symmetric)
	case c.FloatZeroPoint:
		scale, zeroPoint = floatZeroPointParams(c.Grid, lo, hi)
	default:
		scale, zeroPoint = Cover(c.Grid, lo, hi, c.Symmetric, Epsilon)
	}
	return scale, PositiveZero(zeroPoint)
}

// Cover returns a scale of at least floor, and a whole zero point, with which a
// grid spans lo … hi. The range is widened to hold 0, so that 0 has a code.
// Symmetric divides by half the grid's span: 127.5 at 8 bits, not 127.
func Cover[T float32 | float64](g Grid, lo, hi T, symmetric bool, floor T) (scale, zeroPoint T) {
	lo, hi = min(lo, 0), max(hi, 0)
	qmin, qmax := T(g.Min), T(g.Max)
	if symmetric {
		return Clamp(max(-lo, hi)/((qmax-qmin)/2), floor, MaxScale), T(g.Center())
	}
	scale = Clamp((hi-lo)/(qmax-qmin), floor, MaxScale)
	return scale, Clamp(qmin-T(math.RoundToEven(float64(lo/scale))), qmin, qmax)
}

// floatZeroPointParams spends no codes on reaching 0.
func floatZeroPointParams(g Grid, lo, hi float32) (scale, zeroPoint float32) {
	scale = (hi - lo) / float32(g.Max-g.Min)
	if scale <= Epsilon {
		scale = 1
	}
	return scale, -lo / scale
}

// fusedParams is the choice inside PyTorch's fused observer on CUDA. It is
// symmetric only for a range that has both signs.
func fusedParams(g Grid, lo, hi float32, symmetric bool) (scale, zeroPoint float32) {
	qmin, qmax := float64(g.Min), float64(g.Max)
	centered := symmetric && lo < 0 && 0 < hi
	if centered {
		half := float32((g.Max - g.Min) / 2)
		step := float64(max(-lo/(half+1), hi/half))
		lo, hi = float32(-float64(half+1)*step), float32(float64(half)*step)
	}
	lo, hi = min(lo, 0), max(hi, 0)
	scale = float32((float64(hi) - float64(lo)) / (qmax - qmin))
	if !Finite(1 / scale) {
		scale = 0.1
	}
	bottom, top := float64(lo)/float64(scale), float64(hi)/float64(scale)
	z := qmax - top
	if centered {
		z = (qmin + qmax) / 2
	} else if math.Abs(qmin)+math.Abs(bottom) < math.Abs(qmax)+math.Abs(top) {
		z = qmin - bottom
	}
	return scale, float32(math.RoundToEven(Clamp(z, qmin, qmax)))
}
