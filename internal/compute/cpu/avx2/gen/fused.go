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

// shortSum is a float32 sum for each of 8 lanes, in two levels.
type shortSum struct {
	running vec
	ended   mem
	// later adds the high half of a wide vector.
	later func(highHalf func(vec) vec)
}

func (s *shortSum) add(a vec)                { s.take(VADDPS, a, s.running) }
func (s *shortSum) addProduct(a, b vec)      { s.take(VFMADD231PS, a, b) }
func (s *shortSum) subtractProduct(a, b vec) { s.take(VFNMADD231PS, a, b) }

func (s *shortSum) take(instruction any, a, b vec) {
	if !wide() {
		emit(instruction, a, b, s.running)
		return
	}
	s.later = func(half func(vec) vec) {
		if b == s.running {
			emit(instruction, half(a), b, s.running)
		} else {
			emit(instruction, half(a), half(b), s.running)
		}
	}
	s.later(lowHalf)
}

func endPartialSums(sums []*shortSum) {
	withLanes(8, func() {
		for _, s := range sums {
			store(s.ended, add(s.running, s.ended))
			VXORPS(s.running, s.running, s.running)
		}
	})
}

// endStep ends the partial sums if the 8 values from i on were their last, and then adds any high halves.
func endStep(i reg.Register, sums []*shortSum) {
	within := newLabel("within")
	TESTQ(operand.U32((partialLen-1)*8), i)
	JNE(within)
	endPartialSums(sums)
	place(within)
	halves := map[vec]vec{}
	for _, s := range sums {
		if wide() {
			s.later(func(a vec) vec {
				if halves[a] == nil {
					halves[a] = highHalf(a)
				}
				return halves[a]
			})
		}
	}
}

// total returns four float64.
func (s *shortSum) total() vec {
	return result(VADDPD, result(VCVTPS2PD, s.ended), result(VCVTPS2PD, s.ended.Offset(16)))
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

func (m summary) step(s *scalar, i reg.Register, sums []*shortSum) {
	x := read(m.x, i)
	v := s.quantize(x)
	given(TESTQ, m.codes.counts.Base, m.codes.counts.Base, func() { m.codes.count(v.code(), i) })
	clipped, y := v.clipped(), v.output()
	if !m.plain {
		store(m.y.Idx(i, 4), y)
	}
	m.signal.addProduct(x, x)
	miss, zero := sub(y, x), equal(x, number(0))
	if flushed := unless(zero, equal(y, number(0))); wide() {
		countWide(m.counts, clipped, zero, flushed)
	} else {
		zeroAndFlushed := result(VPACKSSDW, flushed, zero)
		VPSUBB(result(VPACKSSWB, zeroAndFlushed, result(VPACKSSDW, clipped, clipped)), m.counts, m.counts)
	}
	m.rounding.addProduct(unless(clipped, miss), miss)
	m.clipping.addProduct(and(clipped, miss), miss)
	if wide() {
		endStep(i, sums[:3])
	}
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
			m.gradZeroPoint.subtractProduct(s.scale, and(outside, miss))
		}
		if wide() {
			endStep(i, sums[3:])
		}
	})
}

func (m summary) loop(s *scalar) {
	sums := []*shortSum{m.signal, m.rounding, m.clipping, m.gradInput, m.gradScale, m.gradZeroPoint}
	switch {
	case m.plain:
		sums, m.codes = sums[:3], m.codes.moved(inRegister)
	case !s.isInt():
		sums = sums[:4]
	case !s.learnsZeroPoint():
		sums = sums[:5]
	}
	for _, sum := range sums {
		withLanes(8, func() { sum.running = zeroed() })
	}
	w := walk{step: func(s *scalar, i reg.Register) {
		if m.step(s, i, sums); !wide() {
			endStep(i, sums)
		}
	}}
	if wide() {
		w.alongRuns(s)
	} else {
		w.emit(s)
	}
	endPartialSums(sums)
}

func summarize(name string, lastKind int) {
	TEXT(name, NOSPLIT, "func(q *byte, x, y []float32, t *byte, gradients bool, totals *byte) (underflow bool)")
	endWatch, stack, s := watchUnderflow(), newStack(12), newScalar()
	s.anyZero = true
	spill := func(a vec) vec { return a }
	if !wide() { // This leaves the longest formula just enough registers.
		spill = func(a vec) vec { return stack.keep(a) }
		s.qmin, s.qmax = spill(s.qmin), spill(s.qmax)
		wholeZeroPoint := stack.keep(zeroed())
		s.prepared = func(s *scalar) {
			if s.wholeZeroPoint != nil {
				store(wholeZeroPoint, s.wholeZeroPoint)
				s.wholeZeroPoint = wholeZeroPoint
			}
		}
	}
	newSum := func() *shortSum {
		sum := new(shortSum)
		withLanes(8, func() { sum.ended = stack.keep(zeroed()) })
		return sum
	}
	m := summary{
		x: slice("x"), y: slice("y"), codes: newCounter().moved(spill), counts: zeroed(),
		signal: newSum(), rounding: newSum(), clipping: newSum(), gradInput: newSum(), gradScale: newSum(), gradZeroPoint: newSum(),
	}
	summed := newLabel("summed")
	when(m.y.Base, 0, "The commonest summary, with registers to spare.", func() {
		plain, own := m, s
		plain.plain, own.kind = true, affine
		plain.loop(&own)
		JMP(summed)
	})
	eachKind(s, lastKind, m.loop)
	place(summed)
	if wide() {
		withLanes(8, func() { m.counts = narrowCounts(m.counts) })
	}
	withLanes(8, func() { m.storeTotals(s.q) })
	Store(endWatch(), Return("underflow"))
	leave()
}

func (m summary) storeTotals(q reg.Register) {
	totals := pointer("totals")
	twice := func(s *shortSum) vec {
		total := s.total()
		return result(VADDPD, total, total)
	}
	pair{m.signal.total(), m.rounding.total(), field(totals, "Totals_Signal")}.finishRun()
	pair{m.clipping.total(), twice(m.gradInput), field(totals, "Totals_Clipping")}.finishRun()
	pair{twice(m.gradScale), twice(m.gradZeroPoint), field(totals, "Totals_GradScale")}.finishRun()
	halves := result(VPMADDWD, bits(0x00010001), result(VPMADDUBSW, bits(0x01010101), m.counts))
	store(field(totals, "Totals_Finite"), result(VPMOVZXDQ, half(VPADDD, high(halves), low(halves))))
	MOVQ(loadField(q, "Quantizer_Len"), field(totals, "Totals_Finite")) // its bytes held the clipped once more
}

// gradientSums are the float64 sums of a run's gradients.
type gradientSums interface {
	start()
	add(s *scalar, dy mem, scaleDerivative, outside vec)
	finish(dst mem)
}

// halfSums keeps a vector's halves apart, so that they need not wait for each other.
type halfSums struct{ lower, upper pair }

func newGradientSums() gradientSums { return halfSums{newPair(mem{}), newPair(mem{})} }

func (g halfSums) start() {
	g.lower.start()
	g.upper.start()
}

func (g halfSums) add(s *scalar, dy mem, scaleDerivative, outside vec) {
	lower, upper := result(VCVTPS2PD, dy), result(VCVTPS2PD, dy.Offset(16))
	addProducts := func(sum, upperSum, derivatives vec) {
		VFMADD231PD(lower, result(VCVTPS2PD, low(derivatives)), sum)
		VFMADD231PD(upper, result(VCVTPS2PD, high(derivatives)), upperSum)
	}
	addProducts(g.lower.a, g.upper.a, scaleDerivative)
	if s.learnsZeroPoint() {
		addProducts(g.lower.b, g.upper.b, s.zeroPointDerivative(outside))
	}
}

func (g halfSums) finish(dst mem) {
	VADDPD(g.upper.a, g.lower.a, g.lower.a)
	VADDPD(g.upper.b, g.lower.b, g.lower.b)
	pair{g.lower.a, g.lower.b, dst}.finishRun()
}

func backward(name string, newSums func() gradientSums) {
	TEXT(name, NOSPLIT, "func(q *byte, x, dy, dx []float32, sums []complex128)")
	input, dy, dx, dst, sums := slice("x"), slice("dy"), slice("dx"), slice("sums"), newSums()
	sums.start()
	step := func(s *scalar, i reg.Register) {
		x := read(input, i)
		v := s.quantize(x)
		outside := s.outside(v, v.clipped)
		var miss vec
		if s.learnsZeroPoint() {
			miss = sub(v.output(), x)
		}
		sums.add(s, dy.Idx(i, 4), v.scaleDerivative(outside, miss), outside)
		prefetch(dx.Idx(i, 4))
		store(dx.Idx(i, 4), mul(read(dy, i), unless(outside, number(1))))
	}
	s := newScalar()
	s.anyZero = true
	if wide() {
		s.prepared = func(s *scalar) { s.doubleScale = result(VCVTPS2PD, lowHalf(s.scale)) }
	}
	eachKind(s, divided, walk{step: step, afterRun: func() {
		sums.finish(dst)
		sums.start()
		ADDQ(imm(16), dst.Base)
	}}.alongRuns)
	leave()
}
