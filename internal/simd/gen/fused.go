package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The loops in this file do an operator's whole work on a tile, with no scratch memory between the steps.

// stretch is the number of terms that a lane sums before it starts afresh. That
// happens at most 9 times in a tile, so a term passes through at most 25 roundings.
const stretch = 16

// shortSum is a float32 sum for each lane, in two levels.
type shortSum struct {
	running vec
	ended   mem
}

func (s *shortSum) add(a vec)           { VADDPS(a, s.running, s.running) }
func (s *shortSum) addProduct(a, b vec) { VFMADD231PS(a, b, s.running) }

func endStretch(sums []*shortSum) {
	for _, s := range sums {
		store(s.ended, add(s.running, s.ended))
		VXORPS(s.running, s.running, s.running)
	}
}

// total returns four float64.
func (s *shortSum) total() reg.VecVirtual {
	return inRegister(result(VADDPD, result(VCVTPS2PD, s.ended), result(VCVTPS2PD, s.ended.Offset(16))))
}

// watchUnderflow emits the start of a watch, and returns what emits its end and
// its verdict. Meanwhile a tiny result is 0, which spares many processors a slow path.
func watchUnderflow() (end func() reg.Register) {
	const underflowed, flushToZero = 1 << 4, 1 << 15 // bits of the status register
	saved, own, status := AllocLocal(4), AllocLocal(4), GP32()
	VSTMXCSR(saved)
	MOVL(saved, status)
	ANDL(operand.I32(^underflowed), status)
	ORL(operand.U32(flushToZero), status)
	MOVL(status, own)
	VLDMXCSR(own)
	return func() reg.Register {
		VSTMXCSR(own)
		VLDMXCSR(saved)
		TESTL(operand.U32(underflowed), own)
		verdict := GP8()
		SETNE(verdict)
		return verdict
	}
}

func summarize() {
	TEXT("Summarize", NOSPLIT, "func(q *byte, x []float32, y, t *byte, gradients bool, totals *byte) (underflow bool)")
	endWatch := watchUnderflow()
	stack := newStack(13)
	s, input, output := newScalar(), slice("x"), mem{Base: pointer("y")}
	s.anyZero, s.qmin, s.qmax = true, stack.keep(s.qmin), stack.keep(s.qmax)
	codes := newTally(func(a vec) vec { return stack.keep(a) })
	newSum := func() *shortSum { return &shortSum{ended: stack.keep(zeroed())} }
	signal, rounding, clipping := newSum(), newSum(), newSum()
	gradInput, gradScale, gradZeroPoint := newSum(), newSum(), newSum() // halves: dy is 2*miss
	// This leaves the longest formula just enough registers.
	wholeZeroPoint := stack.keep(zeroed())
	s.prepared = func(s *scalar) {
		if s.wholeZeroPoint != nil {
			store(wholeZeroPoint, s.wholeZeroPoint)
			s.wholeZeroPoint = wholeZeroPoint
		}
	}
	// Each half has four bytes for each of the four counts of a Totals. A byte holds a tile's 128.
	counts := zeroed()

	step := func(s *scalar, i reg.Register) {
		x := read(input, i)
		v := s.quantize(x)
		given(TESTQ, codes.counts.Base, codes.counts.Base, func() { codes.count(v.code(), i) })
		clipped, y := v.clipped(), v.output()
		store(output.Idx(i, 4), y)
		signal.addProduct(x, x)
		miss := sub(y, x)
		zero := equal(x, number(0))
		zeroAndFlushed := result(VPACKSSDW, unless(zero, equal(y, number(0))), zero)
		VPSUBB(result(VPACKSSWB, zeroAndFlushed, result(VPACKSSDW, clipped, inRegister(bits(1<<32-1)))), counts, counts)
		rounding.addProduct(unless(clipped, miss), miss)
		clipping.addProduct(and(clipped, miss), miss)
		given(CMPB, argument("gradients"), imm(0), func() {
			outside := s.outside(v, func() vec { return clipped })
			gradInput.add(unless(outside, miss))
			if s.isInt() {
				gradScale.addProduct(v.scaleSlope(outside, miss), miss)
			}
			if s.learnsZeroPoint() {
				VFNMADD231PS(s.scale, and(outside, miss), gradZeroPoint.running)
			}
		})
	}
	eachKind(s, nvfp4, func(s *scalar) {
		sums := []*shortSum{signal, rounding, clipping, gradInput}
		if s.isInt() {
			sums = append(sums, gradScale)
		}
		if s.learnsZeroPoint() {
			sums = append(sums, gradZeroPoint)
		}
		for _, sum := range sums {
			sum.running = zeroed()
		}
		eachVector(s, func(s *scalar, i reg.Register) {
			step(s, i)
			within := newLabel("within")
			TESTQ(operand.U32((stretch-1)*lanes), i)
			JNE(within)
			endStretch(sums)
			place(within)
		})
		endStretch(sums)
	})

	totals := pointer("totals")
	twice := func(s *shortSum) reg.VecVirtual {
		total := s.total()
		return inRegister(result(VADDPD, total, total))
	}
	pair{signal.total(), rounding.total(), field(totals, "Totals_Signal")}.finishRun()
	pair{clipping.total(), twice(gradInput), field(totals, "Totals_Clipping")}.finishRun()
	pair{twice(gradScale), twice(gradZeroPoint), field(totals, "Totals_GradScale")}.finishRun()
	halves := result(VPMADDWD, bits(0x00010001), result(VPMADDUBSW, bits(0x01010101), counts))
	dst := field(totals, "Totals_Finite")
	store(dst, result(VPADDQ, dst, result(VPMOVZXDQ, half(VPADDD, high(halves), low(halves)))))
	Store(endWatch(), Return("underflow"))
	leave()
}

func backward() {
	TEXT("Backward", NOSPLIT, "func(q *byte, x, dy, dx []float32, sums []complex128)")
	input, dy, dx, sums := slice("x"), slice("dy"), slice("dx"), newPair(slice("sums"))
	sums.start()
	step := func(s *scalar, i reg.Register) {
		x := read(input, i)
		v := s.quantize(x)
		outside := s.outside(v, v.clipped)
		lower, upper := widen(dy, i), widen(dy.Offset(16), i)
		prefetch(dx.Idx(i, 4))
		store(dx.Idx(i, 4), mul(read(dy, i), unless(outside, number(1))))
		addProducts := func(sum, slopes vec) {
			VFMADD231PD(lower, result(VCVTPS2PD, low(slopes)), sum)
			VFMADD231PD(upper, result(VCVTPS2PD, high(slopes)), sum)
		}
		if s.learnsZeroPoint() {
			addProducts(sums.b, s.zeroPointSlope(outside))
			addProducts(sums.a, v.scaleSlope(outside, sub(v.output(), x)))
		} else {
			addProducts(sums.a, v.scaleSlope(outside, nil))
		}
	}
	s := newScalar()
	s.anyZero = true
	eachKind(s, divided, func(s *scalar) {
		eachRun(s, step, func() {
			sums.finishRun()
			sums.start()
			ADDQ(imm(16), sums.dst.Base)
		})
	})
	leave()
}
