// Package formula has the mathematics of quantization, once, in scalar Go. Every
// device matches it bit for bit.
//
// affine.go quantizes a value, gradient.go differentiates it, and choose.go turns
// a range into a scale and a zero point. codec.go has the block and float formats,
// and levels.go and minifloat.go their levels.
//
// Arithmetic is float32 with one rounding an operation. A product that feeds a
// sum is written float32(a*b) + c, which forbids a fused multiply-add.
package formula

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Scalar quantizes single values with one set's parameters.
type Scalar struct {
	kind       device.Kind
	codec      *Codec // nil for an integer kind
	scale      float32
	inverse    float32 // the multiplier that takes x to grid units
	step       float32 // the multiplier that takes a format's level back
	zeroPoint  float32 // or a K-quant's minimum
	qmin, qmax float32
}

// Value converts to quant.Value, which explains the fields.
type Value struct {
	Scaled, Rounded float32
	Code            int32
	Output          float32
	Mask, Clipped   bool
}

// Set gives s its formula and its parameters.
func (s *Scalar) Set(kind device.Kind, grid Grid, scale, zeroPoint, tensorScale float32) *Scalar {
	s.kind, s.codec, s.qmin, s.qmax = kind, nil, float32(grid.Min), float32(grid.Max)
	s.scale, s.inverse, s.step, s.zeroPoint = scale, 1/scale, scale, zeroPoint
	if !kind.IsInt() {
		s.setCodec(CodecOf(kind), scale, zeroPoint, tensorScale)
	}
	return s
}

// Quantize fake-quantizes x. It fills v in place, because copying a Value costs more than the formulas do.
func (s *Scalar) Quantize(v *Value, x float32) {
	switch s.kind {
	case device.Affine:
		v.Scaled = float32(x * s.inverse)
		s.clampToGrid(v, s.Round(x))
	case device.FloatZeroPoint:
		v.Scaled = float32(x * s.inverse)
		s.clampToGrid(v, PositiveZero(Rint(v.Scaled+s.zeroPoint)))
	case device.Divided:
		s.quantizeLSQ(v, x)
	default:
		s.quantizeFormat(v, x)
	}
}

// Round is r = rint(x * (1/s)) + z. Dividing by the scale, or adding the zero
// point before rounding, would move some near-ties to the other code.
func (s *Scalar) Round(x float32) float32 { return Rint(float32(x*s.inverse)) + s.zeroPoint }

// Clamp is q = clamp(r, qmin, qmax).
func (s *Scalar) Clamp(rounded float32) float32 { return Clamp(rounded, s.qmin, s.qmax) }

// Dequantize is y = (q - z) * s.
func (s *Scalar) Dequantize(code float32) float32 { return float32((code - s.zeroPoint) * s.scale) }

func (s *Scalar) clampToGrid(v *Value, rounded float32) {
	code := s.Clamp(rounded)
	v.Rounded, v.Code, v.Output = rounded, int32(code), s.Dequantize(code)
	v.Mask = code == rounded
	v.Clipped = !v.Mask
}

// Level returns the output that a code stands for, or NaN if it has no finite one.
func (s *Scalar) Level(code int32) float32 {
	if s.codec == nil {
		return s.Dequantize(float32(code))
	}
	return float32(s.codec.Levels.Level(code)*s.step) - s.zeroPoint
}

// quantizeLSQ is y = rint(clamp(x/s, qmin-z, qmax-z)) * s, from Esser et al.,
// "Learned Step Size Quantization".
func (s *Scalar) quantizeLSQ(v *Value, x float32) {
	bottom, top := s.qmin-s.zeroPoint, s.qmax-s.zeroPoint
	scaled := x / s.scale
	level, unclamped := Rint(Clamp(scaled, bottom, top)), Rint(scaled)
	v.Scaled, v.Rounded = scaled, unclamped+s.zeroPoint
	v.Code, v.Output = int32(level+s.zeroPoint), float32(level*s.scale)
	v.Mask, v.Clipped = bottom < scaled && scaled < top, unclamped != level
}

// Quantize32 is the code of a qint32 tensor, which float32 could not resolve.
func (s *Scalar) Quantize32(x float32) int32 {
	scaled, zeroPoint := float64(x)/float64(s.scale), float64(s.zeroPoint)
	rounded := math.RoundToEven(scaled) + zeroPoint
	if s.kind == device.FloatZeroPoint {
		rounded = math.RoundToEven(scaled + zeroPoint)
	}
	return int32(Clamp(rounded, math.MinInt32, math.MaxInt32))
}

// Dequantize32 is the way back.
func (s *Scalar) Dequantize32(code int32) float32 {
	return float32(float64(code)-float64(s.zeroPoint)) * s.scale
}

// Rint rounds half to even.
func Rint(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// Clamp sends NaN to lo.
func Clamp[T float32 | float64](x, lo, hi T) T {
	if isNaN := x != x; isNaN || x <= lo {
		return lo
	}
	if x > hi {
		return hi
	}
	return x
}

func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func Finite(x float32) bool { return Abs(x) <= math.MaxFloat32 }

// PositiveZero turns -0 into +0, on which devices' min and max disagree.
func PositiveZero(x float32) float32 {
	if x == 0 {
		return 0
	}
	return x
}

// OneIf converts a bool without a branch.
func OneIf[T uint8 | int32 | int64](on bool) T {
	if on {
		return 1
	}
	return 0
}
