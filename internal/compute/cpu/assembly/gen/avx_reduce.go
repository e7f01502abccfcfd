//go:build !neon

package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// This file folds running vectors into results.

func rangePairs(lo, hi vec) (vec, vec) {
	negated := xor(hi, bits(1<<31))
	return result(VUNPCKLPS, negated, lo), result(VUNPCKHPS, negated, lo)
}

// widenRange widens the range at dst to hold all lanes.
func widenRange(dst mem, lo, hi vec) {
	both := least(rangePairs(lo, hi))
	both = half(VMINPS, high(both), low(both))
	both = half(VMINPS, half(VUNPCKHPD, both, both), both)
	both = half(VMINPS, half(VXORPS, bits64(negateHi), half(VMOVQ, dst)), both)
	VMOVQ(half(VXORPS, bits64(negateHi), both), dst)
}

// negatedRanges returns each lane's lo and -hi, as ranges lie in memory.
func negatedRanges(lo, hi vec) [2]vec {
	a, b := rangePairs(lo, hi)
	return [2]vec{result(VPERM2F128, imm(0x20), b, a), result(VPERM2F128, imm(0x31), b, a)}
}

func addTwo(dst mem, sums vec) { store(dst, half(VADDPD, dst, sums)) }

func (p pair) finishRun() {
	sums := result(VHADDPD, p.b, p.a)
	addTwo(p.dst, half(VADDPD, high(sums), low(sums)))
}

// finishColumns adds the four lanes to results that lie size bytes apart.
func (p pair) finishColumns(size int) {
	even, odd := result(VUNPCKLPD, p.b, p.a), result(VUNPCKHPD, p.b, p.a)
	for lane, sums := range []vec{low(even), low(odd), high(even), high(odd)} {
		addTwo(p.dst.Offset(size*lane), sums)
	}
}

// addFlagsTo adds the flags of four values to four counts of 16 bits for each.
func addFlagsTo(counts vec, flags mem) { VPADDW(result(VPMOVZXBW, flags), counts, counts) }

func addCounts(dst mem, words vec) { store(dst, result(VPADDQ, dst, result(VPMOVZXWQ, words))) }
func upper(a vec) vec              { return half(VUNPCKHPD, a, a) }

func finishRunFlags(dst mem, counts vec) {
	words := half(VPADDW, high(counts), low(counts))
	addCounts(dst, half(VPADDW, upper(words), words))
}

func finishColumnFlags(dst mem, size int, counts vec) {
	for i, words := range []vec{low(counts), high(counts)} {
		addCounts(dst.Offset(2*i*size), words)
		addCounts(dst.Offset((2*i+1)*size), upper(words))
	}
}

// countLanes counts three masks in bytes, which hold a tile's 128 steps. Each
// half of counts has four bytes for each of the four counts of a Totals.
func countLanes(counts, clipped, zero, flushed vec) {
	if wide() {
		countWide(counts, clipped, zero, flushed)
		return
	}
	zeroAndFlushed := result(VPACKSSDW, flushed, zero)
	VPSUBB(result(VPACKSSWB, zeroAndFlushed, result(VPACKSSDW, clipped, clipped)), counts, counts)
}

// totalCounts returns four uint64: one of no use, and the three counts.
func totalCounts(counts vec) vec {
	if operand.IsZMM(counts) {
		counts = narrowCounts(counts)
	}
	halves := result(VPMADDWD, bits(0x00010001), result(VPMADDUBSW, bits(0x01010101), counts))
	return result(VPMOVZXDQ, half(VPADDD, high(halves), low(halves)))
}
