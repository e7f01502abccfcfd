package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func quantizers() {
	fakeQuantize()
	codes()
	storedBytes()
	dequantize()
	differentiate()
	compare()
}

// storeBytes stores the low byte of each lane.
func storeBytes(dst mem, a vec) {
	const first = 0x0c080400
	gathered := result(VPSHUFB, bits(first), a)
	VMOVQ(half(VPUNPCKLDQ, high(gathered), low(gathered)), dst)
}

func fakeQuantize() {
	TEXT("FakeQuantize", NOSPLIT, "func(q *byte, x, y []float32, mask []byte)")
	y, mask := slice("y"), slice("mask")
	eachValue(nvfp4, false, func(s *scalar, x vec, i reg.Register) {
		v := s.quantize(x)
		prefetch(y.Idx(i, 4))
		store(y.Idx(i, 4), v.output())
		storeBytes(mask.Idx(i, 1), and(v.mask(), bits(1)))
	})
}

func codes() {
	TEXT("Codes", NOSPLIT, "func(q *byte, x []float32, codes []int32)")
	dst := slice("codes")
	eachValue(nvfp4, true, func(s *scalar, x vec, i reg.Register) { store(dst.Idx(i, 4), s.code(x)) })
}

func storedBytes() {
	TEXT("Bytes", NOSPLIT, "func(q *byte, x []float32, codes []byte)")
	dst := slice("codes")
	eachValue(floatZeroPoint, true, func(s *scalar, x vec, i reg.Register) { storeBytes(dst.Idx(i, 1), s.code(x)) })
}

func dequantize() {
	TEXT("Dequantize", NOSPLIT, "func(q *byte, y []float32, codes []byte, sign int32)")
	y, src, signBit := slice("y"), slice("codes"), broadcastParam("sign")
	eachVector(&scalar{kind: affine, q: pointer("q")}, func(s *scalar, i reg.Register) {
		code := subInt(xor(result(VPMOVZXBD, src.Idx(i, 1)), signBit), signBit)
		prefetch(y.Idx(i, 4))
		store(y.Idx(i, 4), mul(sub(toFloat(code), s.zeroPoint), s.scale))
	})
	leave()
}

func differentiate() {
	TEXT("Differentiate", NOSPLIT, "func(q *byte, x []float32, slopes *byte)")
	slopes := pointer("slopes")
	eachValue(nvfp4, false, func(s *scalar, x vec, i reg.Register) {
		v := s.quantize(x)
		store(field(slopes, "Slopes_Input").Idx(i, 4), and(v.mask(), number(1)))
		var scale, zeroPoint vec
		switch {
		case s.learnsZeroPoint():
			above, below := broadcast(field(s.q, "Quantizer_Above")), broadcast(field(s.q, "Quantizer_Below"))
			outside := or(notGreater(v.rounded, above), atLeast(v.rounded, below))
			scale, zeroPoint = v.scaleSlope(outside, sub(v.output(), x)), s.zeroPointSlope(outside)
		case s.isInt():
			scale, zeroPoint = v.scaleSlope(not(v.mask()), nil), zeroed()
		default:
			return
		}
		store(field(slopes, "Slopes_Scale").Idx(i, 4), scale)
		store(field(slopes, "Slopes_ZeroPoint").Idx(i, 4), zeroPoint)
	})
}

func compare() {
	TEXT("Compare", NOSPLIT, "func(q *byte, x []float32, terms *byte)")
	terms := pointer("terms")
	pastGrid := toInt(add(broadcast(field(pointer("q"), "Quantizer_Max")), number(1)))
	eachValue(nvfp4, false, func(s *scalar, x vec, i reg.Register) {
		v := s.quantize(x)
		term := func(name string, a vec) { store(field(terms, "Terms_"+name).Idx(i, 4), a) }
		skipped := result(VPCMPGTD, bits(0xff<<23-1), abs(x))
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
