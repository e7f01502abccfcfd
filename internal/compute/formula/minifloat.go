package formula

import "math"

// Minifloat is a small floating-point type with subnormals, which saturates.
type Minifloat struct {
	Name                             string
	ExponentBits, MantissaBits, Bias int32
	Largest                          float32
}

// The types that formats use for their values and their scales.
var (
	Float16 = &Minifloat{"float16", 5, 10, 15, 65504}
	E4M3    = &Minifloat{"e4m3", 4, 3, 7, 448}
	E5M2    = &Minifloat{"e5m2", 5, 2, 15, 57344}
	E2M1    = &Minifloat{"e2m1", 2, 1, 1, 6}
)

func (f *Minifloat) signBit() int32 { return 1 << ((f.ExponentBits + f.MantissaBits) & 31) }

// minExponent is that of the least normal number.
func (f *Minifloat) minExponent() int32 { return 1 - f.Bias }

// Nearest returns the value nearest to x, ties to even, and its bits. x is not NaN.
func (f *Minifloat) Nearest(x float32) (level, rounded float32, code int32, saturated bool) {
	level = min(Abs(x), 2*f.Largest)
	spacing := f.spacingExponent(level)
	level = Rint(level*powerOfTwo(-spacing)) * powerOfTwo(spacing)
	if saturated = level > f.Largest; saturated {
		level = f.Largest
	}
	spacing = f.spacingExponent(level)
	code = (spacing+f.MantissaBits-f.minExponent())<<f.MantissaBits + int32(level*powerOfTwo(-spacing))
	negative := math.Float32bits(x) >> 31 // a branch on it would be a coin toss
	code |= int32(negative) * f.signBit()
	return math.Float32frombits(math.Float32bits(level) | negative<<31), float32(code), code, saturated
}

// Level is the inverse of nearest, and NaN for the bits of Inf and NaN.
func (f *Minifloat) Level(code int32) float32 {
	if level := f.Decode(code); Abs(level) <= f.Largest {
		return level
	}
	return float32(math.NaN())
}

// Decode reads any bits as a finite number, so those of Inf and NaN are past Largest.
func (f *Minifloat) Decode(code int32) float32 {
	if code&f.signBit() != 0 {
		return -f.Decode(code &^ f.signBit())
	}
	binade := max(code>>f.MantissaBits-1, 0)
	return float32(code-binade<<f.MantissaBits) * powerOfTwo(binade+f.minExponent()-f.MantissaBits)
}

// spacingExponent is log2 of the gap between values around a magnitude.
func (f *Minifloat) spacingExponent(magnitude float32) int32 {
	return max(exponent(magnitude), f.minExponent()) - f.MantissaBits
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
