package quant

import "math"

// peak returns the first finite value of the largest magnitude, or 0.
func peak(x []float32) float32 {
	var largest float32
	for _, v := range x {
		if abs(v) > abs(largest) && finite(v) {
			largest = v
		}
	}
	return largest
}

// blockScale returns the scale that a format gives a set with this peak.
func blockScale(format Format, peak, tensorScale float32) float32 {
	return format.facts().scale(peak, tensorScale)
}

// absmaxOver takes the peak to the level largest.
func absmaxOver(largest float32) func(peak, _ float32) float32 {
	return func(peak, _ float32) float32 { return abs(peak) / largest }
}

// q4Scale gives the peak the code 0, on the grid's longer side.
func q4Scale(peak, _ float32) float32 { return peak / -8 }

func mxfp4Scale(peak, _ float32) float32 { return powerOfTwo(max(exponent(abs(peak))-2, -127)) }

func nvfp4Scale(peak, tensorScale float32) float32 {
	scale, _, _, _ := e4m3.nearest(clamp(abs(peak)/6/tensorScale, 0x1p-6, e4m3.largest))
	return scale
}

// nvfp4TensorScale lets the largest block use the largest e4m3 scale.
func nvfp4TensorScale(peak float32) float32 { return abs(peak) / (448 * 6) }

func (s *Scalar) prepareFormat(tensorScale float32) {
	s.facts, s.zeroPoint = s.format.facts(), 0
	switch {
	case s.facts.halfScale:
		s.step, _, _, _ = float16.nearest(s.scale)
	case s.facts.hasTensorScale:
		s.inverse, s.step = 1/tensorScale/s.scale, tensorScale*s.scale
	}
}

// quantizeFormat scales x, takes the format's nearest level, and scales back.
func (s *Scalar) quantizeFormat(v *Value, x float32) {
	var scaled float32
	if isNaN := x != x; !isNaN && finite(s.inverse) {
		scaled = float32(x * s.inverse)
		if s.facts.divides {
			scaled = x / s.scale
		}
	}
	v.Scaled = scaled
	level, rounded, code, clipped := s.facts.levels.nearest(scaled)
	clipped = clipped || !finite(x)
	v.Rounded, v.Code, v.Output, v.Clipped, v.Mask = rounded, code, float32(level*s.step), clipped, !clipped
}

// Level returns the output that a code stands for, or NaN if a float format
// has no finite value with these bits.
func (s *Scalar) Level(code int32) float32 {
	if s.format.IsInt() {
		return s.dequantize(float32(code))
	}
	return s.facts.levels.level(code) * s.step
}

// codebook is a format's levels. A [minifloat] is one. Pointer receivers spare each value a call.
type codebook interface {
	// nearest takes a scaled value, never NaN. rounded is the code before clamping.
	nearest(x float32) (level, rounded float32, code int32, clipped bool)
	level(code int32) float32
}

type q8Levels struct{}

func (*q8Levels) level(code int32) float32 { return float32(code) }

func (l *q8Levels) nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	rounded = float32(math.Round(float64(x)))
	code = int32(clamp(rounded, -127, 127))
	return l.level(code), rounded, code, float32(code) != rounded
}

type q4Levels struct{}

func (*q4Levels) level(code int32) float32 { return float32(code - 8) }

func (l *q4Levels) nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	rounded = float32(math.Trunc(float64(x + 8.5)))
	code = int32(clamp(rounded, 0, 15))
	return l.level(code), rounded, code, float32(code) != rounded
}

type normalFloatLevels struct{}

func (*normalFloatLevels) level(code int32) float32 { return normalFloat[code&15] }

func (l *normalFloatLevels) nearest(x float32) (level, rounded float32, code int32, clipped bool) {
	code = nearestNormalFloat(x)
	return l.level(code), float32(code), code, false
}

// normalFloat holds the 16 levels of NF4, from Dettmers et al., "QLoRA".
var normalFloat = [16]float32{
	-1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453,
	-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0,
	0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
	0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1,
}

// nearestNormalFloat returns the code of the level nearest to x, ties down. The
// two distances are exact where it matters; a float32 midpoint would not be.
func nearestNormalFloat(x float32) (code int32) {
	for stride := int32(8); stride > 0; stride /= 2 {
		below, above := normalFloat[(code+stride-1)&15], normalFloat[(code+stride)&15]
		code += stride * oneIf[int32](x-below > above-x)
	}
	return code
}
