package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The loops in this file do an operator's whole work on a tile, with no scratch memory between the steps.

// partialLen is the number of terms that a lane sums before it starts afresh. That
// happens at most 9 times in a tile, so a term passes through at most 25 roundings.
const partialLen = 16

// shortSum is a float32 sum for each lane, in two levels.
type shortSum struct {
	running vec
	ended   mem
}

func (s *shortSum) add(a vec)           { VADDPS(a, s.running, s.running) }
func (s *shortSum) addProduct(a, b vec) { VFMADD231PS(a, b, s.running) }

func endPartialSums(sums []*shortSum) {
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

// summary is the state of the loops of Summarize.
type summary struct {
	x, y  mem
	codes histogram
	// Each half has four bytes for each of the four counts of a Totals. A byte holds a tile's 128.
	counts                              vec
	signal, rounding, clipping          *shortSum
	gradInput, gradScale, gradZeroPoint *shortSum // halves: dy is 2*miss
	// plain leaves out the outputs and the gradients.
	plain bool
}

func (m summary) step(s *scalar, i reg.Register) {
	x := read(m.x, i)
	v := s.quantize(x)
	given(TESTQ, m.codes.counts.Base, m.codes.counts.Base, func() { m.codes.count(v.code(), i) })
	clipped, y := v.clipped(), v.output()
	if !m.plain {
		store(m.y.Idx(i, 4), y)
	}
	m.signal.addProduct(x, x)
	miss, zero := sub(y, x), equal(x, number(0))
	zeroAndFlushed := result(VPACKSSDW, unless(zero, equal(y, number(0))), zero)
	VPSUBB(result(VPACKSSWB, zeroAndFlushed, result(VPACKSSDW, clipped, clipped)), m.counts, m.counts)
	m.rounding.addProduct(unless(clipped, miss), miss)
	m.clipping.addProduct(and(clipped, miss), miss)
	if m.plain {
		return
	}
	given(CMPB, argument("gradients"), imm(0), func() {
		outside := s.outside(v, func() vec { return clipped })
		m.gradInput.add(unless(outside, miss))
		if s.isInt() {
			m.gradScale.addProduct(v.scaleDerivative(outside, miss), miss)
		}
		if s.learnsZeroPoint() {
			VFNMADD231PS(s.scale, and(outside, miss), m.gradZeroPoint.running)
		}
	})
}

func (m summary) loop(s *scalar) {
	sums := []*shortSum{m.signal, m.rounding, m.clipping, m.gradInput, m.gradScale, m.gradZeroPoint}
	switch {
	case m.plain:
		sums, m.codes = sums[:3], m.codes.moved(func(a vec) vec { return inRegister(a) })
	case !s.isInt():
		sums = sums[:4]
	case !s.learnsZeroPoint():
		sums = sums[:5]
	}
	for _, sum := range sums {
		sum.running = zeroed()
	}
	walk{step: func(s *scalar, i reg.Register) {
		m.step(s, i)
		within := newLabel("within")
		TESTQ(operand.U32((partialLen-1)*lanes), i)
		JNE(within)
		endPartialSums(sums)
		place(within)
	}}.emit(s)
	endPartialSums(sums)
}

func summarize() {
	TEXT("Summarize", NOSPLIT, "func(q *byte, x, y []float32, t *byte, gradients bool, totals *byte) (underflow bool)")
	endWatch, stack, s := watchUnderflow(), newStack(12), newScalar()
	s.anyZero, s.qmin, s.qmax = true, stack.keep(s.qmin), stack.keep(s.qmax)
	// This leaves the longest formula just enough registers.
	wholeZeroPoint := stack.keep(zeroed())
	s.prepared = func(s *scalar) {
		if s.wholeZeroPoint != nil {
			store(wholeZeroPoint, s.wholeZeroPoint)
			s.wholeZeroPoint = wholeZeroPoint
		}
	}
	newSum := func() *shortSum { return &shortSum{ended: stack.keep(zeroed())} }
	m := summary{
		x: slice("x"), y: slice("y"), codes: newCounter().moved(func(a vec) vec { return stack.keep(a) }), counts: zeroed(),
		signal: newSum(), rounding: newSum(), clipping: newSum(), gradInput: newSum(), gradScale: newSum(), gradZeroPoint: newSum(),
	}
	summed := newLabel("summed")
	when(m.y.Base, 0, "The commonest summary, with registers to spare.", func() {
		plain, own := m, s
		plain.plain, own.kind = true, affine
		plain.loop(&own)
		JMP(summed)
	})
	eachKind(s, nvfp4, m.loop)
	place(summed)

	totals := pointer("totals")
	twice := func(s *shortSum) reg.VecVirtual {
		total := s.total()
		return inRegister(result(VADDPD, total, total))
	}
	pair{m.signal.total(), m.rounding.total(), field(totals, "Totals_Signal")}.finishRun()
	pair{m.clipping.total(), twice(m.gradInput), field(totals, "Totals_Clipping")}.finishRun()
	pair{twice(m.gradScale), twice(m.gradZeroPoint), field(totals, "Totals_GradScale")}.finishRun()
	halves := result(VPMADDWD, bits(0x00010001), result(VPMADDUBSW, bits(0x01010101), m.counts))
	store(field(totals, "Totals_Finite"), result(VPMOVZXDQ, half(VPADDD, high(halves), low(halves))))
	MOVQ(loadField(s.q, "Quantizer_Len"), field(totals, "Totals_Finite")) // its bytes held the clipped once more
	Store(endWatch(), Return("underflow"))
	leave()
}

func backward() {
	TEXT("Backward", NOSPLIT, "func(q *byte, x, dy, dx []float32, sums []complex128)")
	input, dy, dx, sums := slice("x"), slice("dy"), slice("dx"), newPair(slice("sums"))
	upperSums := newPair(sums.dst) // apart, so that a vector's halves need not wait for each other
	sums.start()
	upperSums.start()
	step := func(s *scalar, i reg.Register) {
		x := read(input, i)
		v := s.quantize(x)
		outside := s.outside(v, v.clipped)
		var miss vec
		if s.learnsZeroPoint() {
			miss = sub(v.output(), x)
		}
		scaleDerivative := v.scaleDerivative(outside, miss)
		lower, upper := widen(dy, i), widen(dy.Offset(16), i)
		addProducts := func(sum, upperSum, derivatives vec) {
			VFMADD231PD(lower, result(VCVTPS2PD, low(derivatives)), sum)
			VFMADD231PD(upper, result(VCVTPS2PD, high(derivatives)), upperSum)
		}
		addProducts(sums.a, upperSums.a, scaleDerivative)
		if s.learnsZeroPoint() {
			addProducts(sums.b, upperSums.b, s.zeroPointDerivative(outside))
		}
		prefetch(dx.Idx(i, 4))
		store(dx.Idx(i, 4), mul(read(dy, i), unless(outside, number(1))))
	}
	s := newScalar()
	s.anyZero = true
	eachKind(s, divided, walk{step: step, afterRun: func() {
		VADDPD(upperSums.a, sums.a, sums.a)
		VADDPD(upperSums.b, sums.b, sums.b)
		sums.finishRun()
		sums.start()
		upperSums.start()
		ADDQ(imm(16), sums.dst.Base)
	}}.alongRuns)
	leave()
}
