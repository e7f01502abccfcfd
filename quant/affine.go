package quant

import "math"

// Scalar quantizes single values with one set's parameters. It is the
// reference that every device matches. Get one from [Params.Scalar].
type Scalar struct {
	format     Format
	facts      *formatFacts // of a format that is not an integer one
	scale      float32
	inverse    float32 // the multiplier that takes x to grid units
	step       float32 // the multiplier that takes a format's level back
	zeroPoint  float32
	qmin, qmax float32
}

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

func (s *Scalar) set(format Format, grid Grid, scale, zeroPoint, tensorScale float32) *Scalar {
	s.format, s.qmin, s.qmax = format, float32(grid.Min), float32(grid.Max)
	s.scale, s.inverse, s.step, s.zeroPoint = scale, 1/scale, scale, zeroPoint
	if !format.IsInt() {
		s.prepareFormat(tensorScale)
	}
	return s
}

// Quantize fake-quantizes x.
func (s *Scalar) Quantize(x float32) (v Value) {
	s.quantize(&v, x)
	return v
}

// quantize fills v in place, because copying a Value costs more than the formulas do.
func (s *Scalar) quantize(v *Value, x float32) {
	switch s.format {
	case Int:
		v.Scaled = float32(x * s.inverse)
		s.clampToGrid(v, s.round(x))
	case IntFloatZeroPoint:
		v.Scaled = float32(x * s.inverse)
		s.clampToGrid(v, positiveZero(rint(v.Scaled+s.zeroPoint)))
	case IntLSQ:
		s.quantizeLSQ(v, x)
	default:
		s.quantizeFormat(v, x)
	}
}

// round is r = rint(x * (1/s)) + z. Dividing by the scale, or adding the zero
// point before rounding, would move some near-ties to the other code.
func (s *Scalar) round(x float32) float32 { return rint(float32(x*s.inverse)) + s.zeroPoint }

// clampToGrid finishes q = clamp(r, qmin, qmax), y = (q - z) * s.
func (s *Scalar) clampToGrid(v *Value, rounded float32) {
	code := clamp(rounded, s.qmin, s.qmax)
	v.Rounded, v.Code, v.Output = rounded, int32(code), s.dequantize(code)
	v.Mask = code == rounded
	v.Clipped = !v.Mask
}

func (s *Scalar) dequantize(code float32) float32 { return float32((code - s.zeroPoint) * s.scale) }

// quantizeLSQ is y = rint(clamp(x/s, qmin-z, qmax-z)) * s, from Esser et al.,
// "Learned Step Size Quantization".
func (s *Scalar) quantizeLSQ(v *Value, x float32) {
	bottom, top := s.qmin-s.zeroPoint, s.qmax-s.zeroPoint
	scaled := x / s.scale
	level, unclamped := rint(clamp(scaled, bottom, top)), rint(scaled)
	v.Scaled, v.Rounded = scaled, unclamped+s.zeroPoint
	v.Code, v.Output = int32(level+s.zeroPoint), float32(level*s.scale)
	v.Mask, v.Clipped = bottom < scaled && scaled < top, unclamped != level
}

// quantize32 is the code of a qint32 tensor, which float32 could not resolve.
func (s *Scalar) quantize32(x float32) int32 {
	scaled, zeroPoint := float64(x)/float64(s.scale), float64(s.zeroPoint)
	rounded := math.RoundToEven(scaled) + zeroPoint
	if s.format == IntFloatZeroPoint {
		rounded = math.RoundToEven(scaled + zeroPoint)
	}
	return int32(clamp(rounded, math.MinInt32, math.MaxInt32))
}

func (s *Scalar) dequantize32(code int32) float32 {
	return float32(float64(code)-float64(s.zeroPoint)) * s.scale
}

func rint(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// clamp sends NaN to lo.
func clamp[T float32 | float64](x, lo, hi T) T {
	if isNaN := x != x; isNaN || x <= lo {
		return lo
	}
	if x > hi {
		return hi
	}
	return x
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func finite(x float32) bool { return abs(x) <= math.MaxFloat32 }

// positiveZero turns -0 into +0, on which devices' min and max disagree.
func positiveZero(x float32) float32 {
	if x == 0 {
		return 0
	}
	return x
}
