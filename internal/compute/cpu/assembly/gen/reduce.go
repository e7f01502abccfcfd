package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

func reductions() {
	extremes()
	sumTerms()
	sumGradients()
}

// reduction is the parts of a loop over a Shape.
type reduction struct {
	start func()
	step  func(i reg.Register)
	// leap, if any, takes four steps at once, into results of its own that
	// need not wait for those before.
	leap func(i, stride reg.Register)
	// Both fold the running vectors into the results at dst, and move dst on.
	finishRun, finishColumns func()
}

func (r reduction) emit() {
	shape := pointer("s")
	first, count, stride := counter(), loadField(shape, "Shape_Count"), loadField(shape, "Shape_Stride")
	nextResult, run, finished := here("result"), newLabel("run"), newLabel("finished")
	r.start()
	i, steps := plus(first, 0), loadField(shape, "Shape_Steps")
	stepped := newLabel("stepped")
	if r.leap != nil {
		nextLeap, short := here("leap"), newLabel("short")
		jumpIf(steps, "LT", imm(4), short)
		r.leap(i, stride)
		countDown(steps, 4, nextLeap)
		jump(stepped)
		place(short)
	}
	nextStep := here("step")
	r.step(i)
	advance(i, stride)
	countDown(steps, 1, nextStep)
	place(stepped)
	jumpIfFalse(field(shape, "Shape_Columns"), run)
	r.finishColumns()
	jump(finished)
	place(run)
	r.finishRun()
	place(finished)
	advance(first, field(shape, "Shape_Pitch"))
	countDown(count, 1, nextResult)
	leave()
}

// With hi negated, one minimum serves both halves of a range.
const negateHi = 1 << 63

func extremes() {
	function("Extremes", "func(s *byte, x []float32, ranges []uint64)")
	x, dst := slice("x"), slice("ranges")
	lo, hi := newVector(), newVector()
	plusInf, minusInf := number(float32(math.Inf(1))), number(float32(math.Inf(-1)))
	load := func(i reg.Register) vec {
		v := read(x, i)
		return or(v, sub(v, v)) // an infinity becomes NaN, which least and greatest skip
	}
	reduction{
		start: func() {
			assign(lo, plusInf)
			assign(hi, minusInf)
		},
		step: func(i reg.Register) {
			v := load(i)
			keepLeast(lo, v)
			keepGreatest(hi, v)
		},
		leap: func(i, stride reg.Register) {
			a, b := plusInf, minusInf
			for range 4 {
				v := load(i)
				a, b = least(v, a), greatest(v, b)
				advance(i, stride)
			}
			keepLeast(lo, a)
			keepGreatest(hi, b)
		},
		finishRun: func() {
			widenRange(dst, lo, hi)
			advance(dst.Base, imm(8))
		},
		finishColumns: func() {
			for i, ranges := range negatedRanges(lo, hi) {
				old, negate := dst.Offset(32*i), bits64(negateHi)
				store(old, xor(least(ranges, xor(old, negate)), negate))
			}
			advance(dst.Base, imm(64))
		},
	}.emit()
}

// pair is two running sums of four float64, whose results are neighbours in memory.
type pair struct {
	a, b vec
	dst  mem
}

func newPair(dst mem) pair { return pair{newVector(), newVector(), dst} }

func (p pair) start() {
	setZero(p.a)
	setZero(p.b)
}

func widen(m mem, i reg.Register) vec { return loadDoubles(m.Idx(i, 4)) }

func sumGradients() {
	function("SumGradients", "func(s *byte, dy []float32, derivatives *byte, sums []complex128)")
	const size = 16
	dy, derivatives, p := slice("dy"), pointer("derivatives"), newPair(slice("sums"))
	step := func(i reg.Register, into pair) {
		upstream := widen(dy, i)
		addDoubleProductTo(into.a, upstream, widen(field(derivatives, "Derivatives_Scale"), i))
		addDoubleProductTo(into.b, upstream, widen(field(derivatives, "Derivatives_ZeroPoint"), i))
	}
	reduction{
		start: p.start,
		step:  func(i reg.Register) { step(i, p) },
		leap: func(i, stride reg.Register) {
			own := newPair(p.dst)
			own.start()
			prefetch(dy.Idx(i, 4))
			for range 4 {
				step(i, own)
				advance(i, stride)
			}
			addDoubleTo(p.a, own.a)
			addDoubleTo(p.b, own.b)
		},
		finishRun: func() {
			p.finishRun()
			advance(p.dst.Base, imm(size))
		},
		finishColumns: func() {
			p.finishColumns(size)
			advance(p.dst.Base, imm(4*size))
		},
	}.emit()
}

func sumTerms() {
	function("SumTerms", "func(s *byte, terms, derivatives *byte, totals []byte)")
	terms, derivatives, totals := pointer("terms"), pointer("derivatives"), slice("totals").Base
	when(derivatives, 0, "No gradients.", func() { termsReduction(terms, nil, totals).emit() })
	termsReduction(terms, derivatives, totals).emit()
}

func termsReduction(terms, derivatives, totals reg.Register) reduction {
	const size = 80
	pairs := []pair{newPair(field(totals, "Totals_Signal")), newPair(field(totals, "Totals_Clipping"))}
	if derivatives != nil {
		pairs = append(pairs, newPair(field(totals, "Totals_GradScale")))
	}
	flags := newVector()
	return reduction{
		start: func() {
			for _, p := range pairs {
				p.start()
			}
			setZero(flags)
		},
		step: func(i reg.Register) {
			x := widen(field(terms, "Terms_Signal"), i)
			rounding, clipping := widen(field(terms, "Terms_Rounding"), i), widen(field(terms, "Terms_Clipping"), i)
			addDoubleProductTo(pairs[0].a, x, x)
			addDoubleProductTo(pairs[0].b, rounding, rounding)
			addDoubleProductTo(pairs[1].a, clipping, clipping)
			addFlagsTo(flags, field(terms, "Terms_Flags").Idx(i, 4))
			if derivatives != nil {
				miss := addDouble(rounding, clipping)
				dy := addDouble(miss, miss)
				addDoubleProductTo(pairs[1].b, dy, widen(field(derivatives, "Derivatives_Input"), i))
				addDoubleProductTo(pairs[2].a, dy, widen(field(derivatives, "Derivatives_Scale"), i))
				addDoubleProductTo(pairs[2].b, dy, widen(field(derivatives, "Derivatives_ZeroPoint"), i))
			}
		},
		finishRun: func() {
			for _, p := range pairs {
				p.finishRun()
			}
			finishRunFlags(field(totals, "Totals_Finite"), flags)
			advance(totals, imm(size))
		},
		finishColumns: func() {
			for _, p := range pairs {
				p.finishColumns(size)
			}
			finishColumnFlags(field(totals, "Totals_Finite"), size, flags)
			advance(totals, imm(4*size))
		},
	}
}
