package main

import "github.com/mmcloughlin/avo/reg"

func quantizers() {
	fakeQuantize()
	codes()
	storedBytes()
	dequantize()
	differentiate()
	compare()
}

func fakeQuantize() {
	function("FakeQuantize", "func(q *byte, x, y []float32, mask []byte)")
	x, y, mask := slice("x"), slice("y"), slice("mask")
	walk{
		step: func(s *scalar, i reg.Register) {
			v := s.quantize(read(x, i))
			prefetch(y.Idx(i, 4))
			store(y.Idx(i, 4), v.output())
			storeBytes(mask.Idx(i, 1), and(v.mask(), bits(1)))
		},
		leap: func(at func(int) *scalar, i reg.Register) {
			prefetchLeap(x, i)
			prefetchLeap(y, i)
			inside := packBytes(func(offset int) vec {
				v := at(offset).quantize(inRegister(x.Idx(i, 4).Offset(offset)))
				store(y.Idx(i, 4).Offset(offset), v.output())
				return v.mask()
			})
			store(mask.Idx(i, 1), and(inside, bits(0x01010101)))
		},
	}.emitKinds(kQuant, false)
}

func codes() {
	function("Codes", "func(q *byte, x []float32, codes []int32)")
	dst := slice("codes")
	eachValue(kQuant, true, func(s *scalar, x vec, i reg.Register) { store(dst.Idx(i, 4), s.code(x)) })
}

func storedBytes() {
	function("Bytes", "func(q *byte, x []float32, codes []byte)")
	x, dst := slice("x"), slice("codes")
	// A grid that fits in a byte, signed or not, fits in a signed one once it starts at -128.
	shift := toInt(add(broadcast(field(pointer("q"), "Quantizer_Min")), number(128)))
	byteShift := mulInt(and(shift, bits(0xff)), bits(0x01010101))
	// A whole zero point takes the shift once, which saves each vector an instruction.
	var shiftedZeroPoint vec
	s := newScalar()
	s.anyZero = true
	s.prepared = func(s *scalar) {
		if s.kind == affine {
			shiftedZeroPoint = subInt(s.wholeZeroPoint, shift)
		}
	}
	shiftedCode := func(s *scalar, x vec) vec {
		if s.kind == affine {
			return addInt(s.level(x), shiftedZeroPoint)
		}
		return subInt(s.code(x), shift)
	}
	eachKind(s, floatZeroPoint, walk{
		step: func(s *scalar, i reg.Register) { storeBytes(dst.Idx(i, 1), s.code(read(x, i))) },
		leap: func(at func(int) *scalar, i reg.Register) {
			prefetchLeap(x, i)
			shifted := packBytes(func(offset int) vec { return shiftedCode(at(offset), x.Idx(i, 4).Offset(offset)) })
			store(dst.Idx(i, 1), addBytes(shifted, byteShift))
		},
	}.emit)
	leave()
}

func dequantize() {
	function("Dequantize", "func(q *byte, y []float32, codes []byte, sign int32)")
	y, src, signBit := slice("y"), slice("codes"), broadcastParam("sign")
	walk{step: func(s *scalar, i reg.Register) {
		code := subInt(xor(loadBytes(src.Idx(i, 1)), signBit), signBit)
		prefetch(y.Idx(i, 4))
		store(y.Idx(i, 4), mul(sub(toFloat(code), s.zeroPoint), s.scale))
	}}.emit(&scalar{kind: affine, q: pointer("q")})
	leave()
}

func differentiate() {
	function("Differentiate", "func(q *byte, x []float32, derivatives *byte)")
	derivatives := pointer("derivatives")
	eachValue(kQuant, false, func(s *scalar, x vec, i reg.Register) {
		v := s.quantize(x)
		store(field(derivatives, "Derivatives_Input").Idx(i, 4), and(v.mask(), number(1)))
		var scale, zeroPoint vec
		switch {
		case s.learnsZeroPoint():
			above, below := broadcast(field(s.q, "Quantizer_Above")), broadcast(field(s.q, "Quantizer_Below"))
			outside := or(notGreater(v.rounded, above), atLeast(v.rounded, below))
			scale, zeroPoint = v.scaleDerivative(outside, sub(v.output(), x)), s.zeroPointDerivative(outside)
		case s.isInt():
			scale, zeroPoint = v.scaleDerivative(not(v.mask()), nil), zeroed()
		default:
			return
		}
		store(field(derivatives, "Derivatives_Scale").Idx(i, 4), scale)
		store(field(derivatives, "Derivatives_ZeroPoint").Idx(i, 4), zeroPoint)
	})
}

func compare() {
	function("Compare", "func(q *byte, x []float32, terms *byte)")
	terms := pointer("terms")
	pastGrid := toInt(add(broadcast(field(pointer("q"), "Quantizer_Max")), number(1)))
	eachValue(kQuant, false, func(s *scalar, x vec, i reg.Register) {
		v := s.quantize(x)
		term := func(name string, a vec) { store(field(terms, "Terms_"+name).Idx(i, 4), a) }
		skipped := greaterInt(abs(x), bits(0xff<<23-1))
		term("Codes", choose(skipped, pastGrid, v.code()))
		y, clipped := v.output(), v.clipped()
		miss := unless(skipped, sub(y, x))
		term("Output", or(y, skipped))
		term("Signal", unless(skipped, x))
		term("Rounding", unless(clipped, miss))
		term("Clipping", and(clipped, miss))
		zero := equal(x, number(0))
		flushed := unless(zero, equal(y, number(0)))
		flags := or(or(and(clipped, bits(1<<8)), bits(1)), or(and(zero, bits(1<<16)), and(flushed, bits(1<<24))))
		term("Flags", unless(skipped, flags))
	})
}
