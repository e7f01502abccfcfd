package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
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
	nextResult, columns, finished := here("result"), newLabel("columns"), newLabel("finished")
	r.start()
	i, steps := GP64(), loadField(shape, "Shape_Steps")
	MOVQ(first, i)
	stepped := newLabel("stepped")
	if r.leap != nil {
		nextLeap, short := here("leap"), newLabel("short")
		CMPQ(steps, imm(4))
		JLT(short)
		r.leap(i, stride)
		SUBQ(imm(4), steps)
		JNE(nextLeap)
		JMP(stepped)
		place(short)
	}
	nextStep := here("step")
	r.step(i)
	ADDQ(stride, i)
	DECQ(steps)
	JNE(nextStep)
	place(stepped)
	CMPB(field(shape, "Shape_Columns"), imm(0))
	JNE(columns)
	r.finishRun()
	JMP(finished)
	place(columns)
	r.finishColumns()
	place(finished)
	ADDQ(field(shape, "Shape_Pitch"), first)
	DECQ(count)
	JNE(nextResult)
	leave()
}

func extremes() {
	TEXT("Extremes", NOSPLIT, "func(s *byte, x []float32, ranges []uint64)")
	x, dst := slice("x"), slice("ranges")
	lo, hi := YMM(), YMM()
	plusInf, minusInf := number(float32(math.Inf(1))), number(float32(math.Inf(-1)))
	load := func(i reg.Register) vec {
		v := read(x, i)
		return or(v, sub(v, v)) // an infinity becomes NaN, which least and greatest skip
	}
	// With hi negated, one minimum serves both halves of a range.
	negateHi := bits64(1 << 63)
	pairs := func() (vec, vec) {
		negated := xor(hi, bits(1<<31))
		return result(VUNPCKLPS, negated, lo), result(VUNPCKHPS, negated, lo)
	}
	reduction{
		start: func() {
			VMOVUPS(plusInf, lo)
			VMOVUPS(minusInf, hi)
		},
		step: func(i reg.Register) {
			v := load(i)
			VMINPS(lo, v, lo)
			VMAXPS(hi, v, hi)
		},
		leap: func(i, stride reg.Register) {
			a, b := plusInf, minusInf
			for range 4 {
				v := load(i)
				a, b = least(v, a), greatest(v, b)
				ADDQ(stride, i)
			}
			VMINPS(lo, a, lo)
			VMAXPS(hi, b, hi)
		},
		finishRun: func() {
			both := least(pairs())
			both = half(VMINPS, high(both), low(both))
			both = half(VMINPS, half(VUNPCKHPD, both, both), both)
			both = half(VMINPS, half(VXORPS, negateHi, half(VMOVQ, dst)), both)
			VMOVQ(half(VXORPS, negateHi, both), dst)
			ADDQ(imm(8), dst.Base)
		},
		finishColumns: func() {
			a, b := pairs()
			for i, halves := range []int{0x20, 0x31} {
				old := dst.Offset(32 * i)
				store(old, xor(least(result(VPERM2F128, imm(halves), b, a), xor(old, negateHi)), negateHi))
			}
			ADDQ(imm(64), dst.Base)
		},
	}.emit()
}

// pair is two running sums of four float64, whose results are neighbours in memory.
type pair struct {
	a, b vec
	dst  mem
}

func newPair(dst mem) pair { return pair{YMM(), YMM(), dst} }

func (p pair) start() {
	VXORPS(p.a, p.a, p.a)
	VXORPS(p.b, p.b, p.b)
}

func addTo(dst mem, sums vec) { store(dst, half(VADDPD, dst, sums)) }

func (p pair) finishRun() {
	sums := result(VHADDPD, p.b, p.a)
	addTo(p.dst, half(VADDPD, high(sums), low(sums)))
}

// finishColumns adds the four lanes to results that lie size bytes apart.
func (p pair) finishColumns(size int) {
	even, odd := result(VUNPCKLPD, p.b, p.a), result(VUNPCKHPD, p.b, p.a)
	for lane, sums := range []vec{low(even), low(odd), high(even), high(odd)} {
		addTo(p.dst.Offset(size*lane), sums)
	}
}

func widen(m mem, i reg.Register) vec { return result(VCVTPS2PD, m.Idx(i, 4)) }

func sumGradients() {
	TEXT("SumGradients", NOSPLIT, "func(s *byte, dy []float32, derivatives *byte, sums []complex128)")
	const size = 16
	dy, derivatives, p := slice("dy"), pointer("derivatives"), newPair(slice("sums"))
	step := func(i reg.Register, into pair) {
		upstream := widen(dy, i)
		VFMADD231PD(upstream, widen(field(derivatives, "Derivatives_Scale"), i), into.a)
		VFMADD231PD(upstream, widen(field(derivatives, "Derivatives_ZeroPoint"), i), into.b)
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
				ADDQ(stride, i)
			}
			VADDPD(own.a, p.a, p.a)
			VADDPD(own.b, p.b, p.b)
		},
		finishRun: func() {
			p.finishRun()
			ADDQ(imm(size), p.dst.Base)
		},
		finishColumns: func() {
			p.finishColumns(size)
			ADDQ(imm(4*size), p.dst.Base)
		},
	}.emit()
}

func sumTerms() {
	TEXT("SumTerms", NOSPLIT, "func(s *byte, terms, derivatives *byte, totals []byte)")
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
	flags := YMM() // for each lane, four counts of 16 bits
	addCounts := func(lane int, words vec) {
		dst := field(totals, "Totals_Finite").Offset(size * lane)
		store(dst, result(VPADDQ, dst, result(VPMOVZXWQ, words)))
	}
	upper := func(a vec) vec { return half(VUNPCKHPD, a, a) }
	return reduction{
		start: func() {
			for _, p := range pairs {
				p.start()
			}
			VXORPS(flags, flags, flags)
		},
		step: func(i reg.Register) {
			x := widen(field(terms, "Terms_Signal"), i)
			rounding, clipping := widen(field(terms, "Terms_Rounding"), i), widen(field(terms, "Terms_Clipping"), i)
			VFMADD231PD(x, x, pairs[0].a)
			VFMADD231PD(rounding, rounding, pairs[0].b)
			VFMADD231PD(clipping, clipping, pairs[1].a)
			VPADDW(result(VPMOVZXBW, field(terms, "Terms_Flags").Idx(i, 4)), flags, flags)
			if derivatives != nil {
				miss := result(VADDPD, rounding, clipping)
				dy := result(VADDPD, miss, miss)
				VFMADD231PD(dy, widen(field(derivatives, "Derivatives_Input"), i), pairs[1].b)
				VFMADD231PD(dy, widen(field(derivatives, "Derivatives_Scale"), i), pairs[2].a)
				VFMADD231PD(dy, widen(field(derivatives, "Derivatives_ZeroPoint"), i), pairs[2].b)
			}
		},
		finishRun: func() {
			for _, p := range pairs {
				p.finishRun()
			}
			words := half(VPADDW, high(flags), low(flags))
			addCounts(0, half(VPADDW, upper(words), words))
			ADDQ(imm(size), totals)
		},
		finishColumns: func() {
			for _, p := range pairs {
				p.finishColumns(size)
			}
			for i, words := range []vec{low(flags), high(flags)} {
				addCounts(2*i, words)
				addCounts(2*i+1, upper(words))
			}
			ADDQ(operand.U32(4*size), totals)
		},
	}
}
