//go:build neon

package main

import "github.com/mmcloughlin/avo/operand"

// This file folds running vectors into results, in the order that avx_reduce.go does.

func fold(macro string, a vec) operand.Op {
	q := halves(a)
	return quad(macro, q[0], q[1])
}

func widenRange(dst mem, lo, hi vec) {
	pairs := quad("FMINNMP_4S", fold("FMINNM_4S", lo), quad("FNEG_4S", fold("FMAXNM_4S", hi)))
	negate := bits64(negateHi)
	widened := least(both(quad("FMINNMP_4S", pairs, pairs)), xor(both(loadQuad("D", dst)), negate))
	storeQuad("D", dst, halves(xor(widened, negate))[0])
}

// interleave returns the lanes of a and b in turn, in two vectors.
func interleave(arrangement string, a, b vec) [2]vec {
	first, second := halves(result("ZIP1_"+arrangement, a, b)), halves(result("ZIP2_"+arrangement, a, b))
	return [2]vec{quads{first[0], second[0]}, quads{first[1], second[1]}}
}

func negatedRanges(lo, hi vec) [2]vec { return interleave("4S", lo, result("FNEG_4S", hi)) }

func addTwo(dst mem, sums operand.Op) { storeQuad("Q", dst, quad("FADD_2D", sums, loadQuad("Q", dst))) }

func (p pair) finishRun() { addTwo(p.dst, fold("FADD_2D", result("FADDP_2D", p.a, p.b))) }

func (p pair) finishColumns(size int) {
	for i, two := range interleave("2D", p.a, p.b) {
		for j, sums := range halves(two) {
			addTwo(p.dst.Offset((2*i+j)*size), sums)
		}
	}
}

func addFlagsTo(counts vec, flags mem) {
	inPlace("ADD_8H")(counts, spread("UXTL", "8H", loadQuad("Q", flags)))
}

func addCounts(dst mem, ints operand.Op) { store(dst, addLong(dst, spread("UXTL", "2D", ints))) }

func finishRunFlags(dst mem, counts vec) {
	addCounts(dst, fold("ADD_4S", spread("UXTL", "4S", fold("ADD_8H", counts))))
}

func finishColumnFlags(dst mem, size int, counts vec) {
	for i, two := range halves(counts) {
		for j, ints := range spread("UXTL", "4S", two) {
			addCounts(dst.Offset((2*i+j)*size), ints)
		}
	}
}

// countLanes has eight bytes for each of the four counts of a Totals.
func countLanes(counts, clipped, zero, flushed vec) {
	c := shorts(clipped)
	inPlace("SUB_16B")(counts, quads{quad("UZP1_16B", c, c), quad("UZP1_16B", shorts(zero), shorts(flushed))})
}

func totalCounts(counts vec) vec {
	return result("UADDLP_2D", result("UADDLP_4S", result("UADDLP_8H", counts)))
}
