package main

import (
	"github.com/mmcloughlin/avo/build"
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

func (s *shortSum) add(a vec) {
	s.take(func(part func(vec) vec) { addTo(s.running, part(a)) })
}

func (s *shortSum) addProduct(a, b vec) {
	s.take(func(part func(vec) vec) { addProductTo(s.running, part(a), part(b)) })
}

func (s *shortSum) subtractProduct(a, b vec) {
	s.take(func(part func(vec) vec) { subtractProductTo(s.running, part(a), part(b)) })
}

func (s *shortSum) take(term func(part func(vec) vec)) {
	if s.later = term; wide() {
		term(lowHalf)
	} else {
		term(func(whole vec) vec { return whole })
	}
}

func endPartialSums(sums []*shortSum) {
	withLanes(8, func() {
		for _, s := range sums {
			store(s.ended, add(s.running, s.ended))
			setZero(s.running)
		}
	})
}

// endStep ends the partial sums if the 8 values from i on were their last, and then adds any high halves.
func endStep(i reg.Register, sums []*shortSum) {
	within := newLabel("within")
	jumpIfAny(i, (partialLen-1)*8, within)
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
	return addDouble(loadDoubles(s.ended), loadDoubles(s.ended.Offset(16)))
}

// summary is the state of the loops of Summarize.
type summary struct {
	x, y                                mem
	codes                               histogram
	counts                              vec
	signal, rounding, clipping          *shortSum
	gradInput, gradScale, gradZeroPoint *shortSum // halves: dy is 2*miss
	// plain leaves out the outputs and the gradients.
	plain bool
}

func (m summary) step(s *scalar, i reg.Register, sums []*shortSum) {
	x := read(m.x, i)
	v := s.quantize(x)
	counted := newLabel("counted")
	jumpIf(m.codes.counts.Base, "EQ", imm(0), counted)
	m.codes.count(v.code(), i)
	place(counted)
	clipped, y := v.clipped(), v.output()
	if !m.plain {
		store(m.y.Idx(i, 4), y)
	}
	m.signal.addProduct(x, x)
	miss, zero := sub(y, x), equal(x, number(0))
	countLanes(m.counts, clipped, zero, unless(zero, equal(y, number(0))))
	m.rounding.addProduct(unless(clipped, miss), miss)
	m.clipping.addProduct(and(clipped, miss), miss)
	if wide() {
		endStep(i, sums[:3])
	}
	if m.plain {
		return
	}
	summed := newLabel("summed")
	jumpIfFalse(argument("gradients"), summed)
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
	place(summed)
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
	function(name, "func(q *byte, x, y []float32, t *byte, gradients bool, totals *byte) (underflow bool)")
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
		jump(summed)
	})
	eachKind(s, lastKind, m.loop)
	place(summed)
	withLanes(8, func() { m.storeTotals(s.q) })
	endWatch(location(build.Return("underflow")))
	leave()
}

func (m summary) storeTotals(q reg.Register) {
	totals := pointer("totals")
	twice := func(s *shortSum) vec {
		total := s.total()
		return addDouble(total, total)
	}
	pair{m.signal.total(), m.rounding.total(), field(totals, "Totals_Signal")}.finishRun()
	pair{m.clipping.total(), twice(m.gradInput), field(totals, "Totals_Clipping")}.finishRun()
	pair{twice(m.gradScale), twice(m.gradZeroPoint), field(totals, "Totals_GradScale")}.finishRun()
	store(field(totals, "Totals_Finite"), totalCounts(m.counts))
	storeWord(field(totals, "Totals_Finite"), loadField(q, "Quantizer_Len"))
}

// gradientSums are the float64 sums of a run's gradients.
type gradientSums interface {
	start()
	prepare(s *scalar) // for a run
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

func (halfSums) prepare(*scalar) {}

func (g halfSums) add(s *scalar, dy mem, scaleDerivative, outside vec) {
	lower, upper := loadDoubles(dy), loadDoubles(dy.Offset(16))
	addProducts := func(sum, upperSum, derivatives vec) {
		addDoubleProductTo(sum, lower, lowDoubles(derivatives))
		addDoubleProductTo(upperSum, upper, highDoubles(derivatives))
	}
	addProducts(g.lower.a, g.upper.a, scaleDerivative)
	if s.learnsZeroPoint() {
		addProducts(g.lower.b, g.upper.b, s.zeroPointDerivative(outside))
	}
}

func (g halfSums) finish(dst mem) {
	addDoubleTo(g.lower.a, g.upper.a)
	addDoubleTo(g.lower.b, g.upper.b)
	pair{g.lower.a, g.lower.b, dst}.finishRun()
}

func backward(name string, newSums func() gradientSums) {
	function(name, "func(q *byte, x, dy, dx []float32, sums []complex128)")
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
	s.anyZero, s.prepared = true, sums.prepare
	eachKind(s, divided, walk{step: step, afterRun: func() {
		sums.finish(dst)
		sums.start()
		advance(dst.Base, imm(16))
	}}.alongRuns)
	leave()
}
