package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

// The kinds of package device, in its order.
const (
	affine = iota
	floatZeroPoint
	divided
	fp8E4M3
	fp8E5M2
	q8
	q4
	nf4
	mxfp4
	nvfp4
	kQuant // all five
)

var kindNames = []string{"Affine", "FloatZeroPoint", "Divided", "FP8E4M3", "FP8E5M2", "Q8", "Q4", "NF4", "MXFP4", "NVFP4", "K-quants"}

// scalar is formula.Scalar with a vector for each number.
type scalar struct {
	kind                            int
	anyZero                         bool // the loop does not care whether an output is 0 or -0
	q                               reg.Register
	scale, inverse, step, zeroPoint vec
	qmin, qmax                      vec
	bottom, top, wholeZeroPoint     vec           // the grid as seen from the zero point
	prepared                        func(*scalar) // if any, may move some of the above to memory
	usable                          vec           // the inverse is finite
}

// value is formula.Value. Each function emits what a loop needs, when it does.
type value struct {
	code, output, mask, clipped func() vec
	// The integer kinds have a derivative for the scale, given the lanes that count as
	// outside the grid and y - x. rounded is the code before clamping.
	scaleDerivative func(outside, miss vec) vec
	rounded         vec
}

func (s *scalar) isInt() bool { return s.kind <= divided }

func (s *scalar) learnsZeroPoint() bool { return s.kind < divided }

// outside returns the lanes where no gradient passes.
func (s *scalar) outside(v value, clipped func() vec) vec {
	if s.kind == divided {
		return not(v.mask())
	}
	return clipped()
}

func (s *scalar) zeroPointDerivative(outside vec) vec { return and(outside, xor(s.scale, bits(1<<31))) }

// prepare derives the rest from the scale and the zero point.
func (s *scalar) prepare() {
	s.step = s.scale
	if s.kind == divided || s.kind == affine && s.anyZero {
		s.bottom, s.top, s.wholeZeroPoint = sub(s.qmin, s.zeroPoint), sub(s.qmax, s.zeroPoint), toInt(s.zeroPoint)
	}
	switch s.kind {
	case divided:
		return
	case nvfp4:
		tensorScale := broadcast(field(s.q, "Quantizer_TensorScale"))
		s.inverse, s.step = div(div(number(1), tensorScale), s.scale), mul(tensorScale, s.scale)
	case q8, q4:
		s.step = or(least(float16.round(s.scale), number(float16.largest)), sign(s.scale))
		fallthrough
	default:
		s.inverse = div(number(1), s.scale)
	}
	if !s.isInt() {
		s.usable = finite(s.inverse)
	}
}

func (s *scalar) quantize(x vec) value {
	switch s.kind {
	case affine:
		if s.anyZero {
			return s.clampToLevels(rint(mul(x, s.inverse)))
		}
		return s.clampToGrid(add(rint(mul(x, s.inverse)), s.zeroPoint))
	case floatZeroPoint:
		return s.clampToGrid(add(rint(add(mul(x, s.inverse), s.zeroPoint)), number(0)))
	case divided:
		return s.quantizeLSQ(x)
	}
	return s.quantizeFormat(x)
}

// code is quicker than quantize where nothing else is wanted. With a whole zero
// point, clamping before rounding gives the same code.
func (s *scalar) code(x vec) vec {
	if s.kind != affine {
		return s.quantize(x).code()
	}
	return addInt(s.level(x), s.wholeZeroPoint)
}

// level is the affine code less the zero point, as an integer.
func (s *scalar) level(x vec) vec {
	return nearestInt(clamp(mul(x, s.inverse), s.bottom, s.top))
}

func (s *scalar) clampToGrid(rounded vec) value {
	code := clamp(rounded, s.qmin, s.qmax)
	return value{
		code:            func() vec { return toInt(code) },
		output:          func() vec { return mul(sub(code, s.zeroPoint), s.scale) },
		mask:            func() vec { return equal(code, rounded) },
		clipped:         func() vec { return unequal(code, rounded) },
		rounded:         rounded,
		scaleDerivative: func(outside, miss vec) vec { return choose(outside, sub(code, s.zeroPoint), mul(miss, s.inverse)) },
	}
}

// clampToLevels saves adding a whole zero point and taking it away again.
func (s *scalar) clampToLevels(rounded vec) value {
	level := clamp(rounded, s.bottom, s.top)
	return value{
		code:            func() vec { return addInt(toInt(level), s.wholeZeroPoint) },
		output:          func() vec { return mul(level, s.scale) },
		clipped:         func() vec { return unequal(level, rounded) },
		scaleDerivative: func(outside, miss vec) vec { return choose(outside, level, mul(miss, s.inverse)) },
	}
}

func (s *scalar) quantizeLSQ(x vec) value {
	bottom, top := s.bottom, s.top
	scaled := div(x, s.scale)
	level := rint(clamp(scaled, bottom, top))
	return value{
		code:    func() vec { return addInt(toInt(level), s.wholeZeroPoint) },
		output:  func() vec { return mul(level, s.scale) },
		mask:    func() vec { return and(less(bottom, scaled), less(scaled, top)) },
		clipped: func() vec { return unequal(rint(scaled), level) },
		scaleDerivative: func(outside, _ vec) vec {
			return choose(outside, add(level, number(0)), sub(level, scaled)) // q - z is never -0
		},
	}
}

func (s *scalar) quantizeFormat(x vec) value {
	var scaled vec
	if s.kind == fp8E4M3 || s.kind == fp8E5M2 {
		scaled = div(x, s.scale)
	} else if s.kind == kQuant {
		scaled = mul(add(x, s.zeroPoint), s.inverse)
	} else {
		scaled = mul(x, s.inverse)
	}
	level, code, beyond := s.nearestLevel(and(scaled, and(equal(x, x), s.usable)))
	mask := func() vec { return unless(beyond(), finite(x)) }
	output := func() vec {
		if s.kind == kQuant {
			return sub(mul(level, s.step), s.zeroPoint)
		}
		return mul(level, s.step)
	}
	return value{code: code, mask: mask, output: output, clipped: func() vec { return not(mask()) }}
}

func (s *scalar) nearestLevel(scaled vec) (level vec, code, beyond func() vec) {
	switch s.kind {
	case q8:
		// Adding a whole half would round the float just below it up.
		rounded := trunc(add(scaled, or(sign(scaled), number(math.Nextafter32(0.5, 0)))))
		return integerLevel(rounded, -127, 127, 0)
	case q4:
		return integerLevel(trunc(add(scaled, number(8.5))), 0, 15, -8)
	case kQuant:
		zero := broadcast(field(s.q, "Quantizer_Zero"))
		rounded := add(rint(scaled), zero)
		clamped := clamp(rounded, number(0), s.qmax)
		return sub(clamped, zero), func() vec { return toInt(clamped) }, func() vec { return unequal(clamped, rounded) }
	case nf4:
		return s.nearestNormalFloat(scaled)
	case fp8E4M3:
		return e4m3.nearest(scaled)
	case fp8E5M2:
		return e5m2.nearest(scaled)
	}
	return e2m1.nearest(scaled)
}

func integerLevel(rounded vec, lo, hi, offset float32) (level vec, code, beyond func() vec) {
	clamped := clamp(rounded, number(lo), number(hi))
	return add(clamped, number(offset)),
		func() vec { return toInt(clamped) }, func() vec { return unequal(clamped, rounded) }
}

func (s *scalar) nearestNormalFloat(scaled vec) (level vec, code, beyond func() vec) {
	tree := loadField(s.q, "Quantizer_NormalFloat")
	limits, leaves := field(tree, "SearchTree_Limits"), field(tree, "SearchTree_Leaves")
	goesRight := greater(scaled, broadcast(limits))
	node := right(goesRight, 31)
	for depth := 1; depth < 4; depth++ {
		atNode := lookup(node, 1<<depth)
		goesRight = greater(scaled, atNode(limits.Offset(32*depth)))
		if depth == 3 {
			level = choose(goesRight, atNode(leaves.Offset(32)), atNode(leaves))
		}
		node = subInt(addInt(node, node), goesRight)
	}
	return level, func() vec { return node }, func() vec { return number(0) }
}

type minifloat struct {
	mantissaBits, minExponent, signBit int
	largest                            float32
}

var (
	float16 = minifloat{10, -14, 15, 65504}
	e4m3    = minifloat{3, -6, 7, 448}
	e5m2    = minifloat{2, -14, 7, 57344}
	e2m1    = minifloat{1, 0, 3, 6}
)

func (f minifloat) leastNormal() vec { return bits(uint32(127+f.minExponent) << 23) }

// binade is the power of two that sets the spacing around a magnitude.
func (f minifloat) binade(magnitude vec) vec {
	return greatestInt(and(magnitude, bits(0xff<<23)), f.leastNormal())
}

// magnet is the number whose last bit is worth that spacing, so that adding a
// magnitude to it rounds the magnitude.
func (f minifloat) magnet(binade vec) vec { return addInt(binade, bits(uint32(23-f.mantissaBits)<<23)) }

// round returns the level nearest to |x|, before it saturates.
func (f minifloat) round(x vec) vec {
	magnitude := least(abs(x), number(2*f.largest))
	magnet := f.magnet(f.binade(magnitude))
	return sub(add(magnitude, magnet), magnet)
}

func (f minifloat) nearest(x vec) (level vec, code, beyond func() vec) {
	rounded := f.round(x)
	magnitude, negative := least(rounded, number(f.largest)), sign(x)
	code = func() vec {
		binade := f.binade(magnitude)
		magnet := f.magnet(binade)
		steps := subInt(add(magnitude, magnet), magnet)
		below := right(subInt(binade, f.leastNormal()), 23-f.mantissaBits)
		return or(addInt(steps, below), right(negative, 31-f.signBit))
	}
	return or(magnitude, negative), code, func() vec { return greater(rounded, number(f.largest)) }
}
