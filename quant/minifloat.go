package quant

import "math"

// minifloat is a small floating-point type with subnormals, which saturates.
type minifloat struct {
	mantissaBits int32
	minExponent  int32 // of the least normal number
	signBit      int32
	largest      float32
}

var (
	float16 = minifloat{mantissaBits: 10, minExponent: -14, signBit: 1 << 15, largest: 65504}
	e4m3    = minifloat{mantissaBits: 3, minExponent: -6, signBit: 1 << 7, largest: 448}
	e5m2    = minifloat{mantissaBits: 2, minExponent: -14, signBit: 1 << 7, largest: 57344}
	e2m1    = minifloat{mantissaBits: 1, minExponent: 0, signBit: 1 << 3, largest: 6}
)

// nearest returns the value nearest to x, ties to even, and its bits. x is not NaN.
func (f *minifloat) nearest(x float32) (level, rounded float32, code int32, saturated bool) {
	level = min(abs(x), 2*f.largest)
	spacing := f.spacingExponent(level)
	level = rint(level*powerOfTwo(-spacing)) * powerOfTwo(spacing)
	if saturated = level > f.largest; saturated {
		level = f.largest
	}
	spacing = f.spacingExponent(level)
	code = (spacing+f.mantissaBits-f.minExponent)<<f.mantissaBits + int32(level*powerOfTwo(-spacing))
	negative := math.Float32bits(x) >> 31 // a branch on it would be a coin toss
	code |= int32(negative) * f.signBit
	return math.Float32frombits(math.Float32bits(level) | negative<<31), float32(code), code, saturated
}

// level is the inverse of nearest, and NaN for the bits of Inf and NaN.
func (f *minifloat) level(code int32) float32 {
	if level := f.decode(code); abs(level) <= f.largest {
		return level
	}
	return float32(math.NaN())
}

// decode gives the bits of Inf and NaN a value past largest.
func (f *minifloat) decode(code int32) float32 {
	if code&f.signBit != 0 {
		return -f.decode(code &^ f.signBit)
	}
	binade := max(code>>f.mantissaBits-1, 0)
	return float32(code-binade<<f.mantissaBits) * powerOfTwo(binade+f.minExponent-f.mantissaBits)
}

// spacingExponent is log2 of the gap between values around a magnitude.
func (f *minifloat) spacingExponent(magnitude float32) int32 {
	return max(exponent(magnitude), f.minExponent) - f.mantissaBits
}

// exponent is floor(log2 x) for a normal x ≥ 0, and -127 below.
func exponent(x float32) int32 { return int32(math.Float32bits(x)>>23) - 127 }

// powerOfTwo returns 2^e for e from -127 to 127.
func powerOfTwo(e int32) float32 {
	if e == -127 {
		return 0x1p-127
	}
	return math.Float32frombits(uint32(e+127) << 23)
}
