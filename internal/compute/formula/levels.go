package formula

import "math"

// Codebook is a format's levels, in units of the scale. A [Minifloat] is one.
// Pointer receivers spare each value a call.
type Codebook interface {
	// Nearest takes a scaled value, never NaN. rounded is the code before clamping.
	Nearest(x float32) (level, rounded float32, code int32, clipped bool)
	Level(code int32) float32
}

// signedBytes are the levels of Q8_0, which rounds half away from zero.
type signedBytes struct{}

func (*signedBytes) Level(code int32) float32 { return float32(code) }

func (l *signedBytes) Nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	rounded = float32(math.Round(float64(x)))
	code = int32(Clamp(rounded, -127, 127))
	return l.Level(code), rounded, code, float32(code) != rounded
}

// Integers are the levels code - Zero, for the codes 0 … Max. Halves round up.
type Integers struct{ Zero, Max float32 }

func (l *Integers) Level(code int32) float32 { return float32(code) - l.Zero }

func (l *Integers) Nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	rounded = float32(math.Trunc(float64(x + (l.Zero + 0.5))))
	code = int32(Clamp(rounded, 0, l.Max))
	return l.Level(code), rounded, code, float32(code) != rounded
}

// Rounded are the same levels for the K-quants, where halves go to the even level.
type Rounded Integers

func (l *Rounded) Level(code int32) float32 { return float32(code) - l.Zero }

func (l *Rounded) Nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	rounded = Rint(x) + l.Zero
	code = int32(Clamp(rounded, 0, l.Max))
	return l.Level(code), rounded, code, float32(code) != rounded
}

// Table is 16 levels in increasing order.
type Table [16]float32

func (t *Table) Level(code int32) float32 { return t[code&15] }

// Nearest sends ties down. The two distances are exact where it matters; a
// float32 midpoint would not be.
func (t *Table) Nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	for stride := int32(8); stride > 0; stride /= 2 {
		code += stride * OneIf[int32](x-t.Level(code+stride-1) > t.Level(code+stride)-x)
	}
	return t.Level(code), float32(code), code, false
}

// NormalFloat holds the levels of NF4, from Dettmers et al., "QLoRA".
var NormalFloat = &Table{
	-1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453,
	-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0,
	0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
	0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1,
}
