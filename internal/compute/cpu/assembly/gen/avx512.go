//go:build !neon

package main

import . "github.com/mmcloughlin/avo/build"

// With AVX-512 a vector has 16 lanes. Sums still have 8, and take a vector's
// halves in turn, so that they come out as AVX2's do.

// countWide adds 1 to the second, third and fourth byte of the lanes that three masks name.
func countWide(counts vec, masks ...vec) {
	for i, k := range masks {
		VPADDD(bits(1<<(8*i+8)), counts, k, counts)
	}
}

// narrowCounts turns those of countWide into AVX2's.
func narrowCounts(counts vec) vec {
	const lower, upper = 0x0d0905010c080400, 0x0f0b07030e0a0602
	return result(VPSHUFB, constant([4]uint64{lower, upper, lower, upper}), addInt(lowHalf(counts), highHalf(counts)))
}

// wideSums has the two halves of a halfSums in one register.
type wideSums struct {
	scale, zeroPoint vec
	doubleScale      vec
}

func (g *wideSums) start() {
	assign(g.scale, number(0))
	assign(g.zeroPoint, number(0))
}

func (g *wideSums) prepare(s *scalar) { g.doubleScale = loadDoubles(lowHalf(s.scale)) }

func (g *wideSums) add(s *scalar, dy mem, scaleDerivative, outside vec) {
	lower, upper := loadDoubles(dy), loadDoubles(dy.Offset(32))
	addDoubleProductTo(g.scale, lower, loadDoubles(lowHalf(scaleDerivative)))
	addDoubleProductTo(g.scale, upper, loadDoubles(highHalf(scaleDerivative)))
	if s.learnsZeroPoint() { // its derivative is -scale outside, and 0 inside
		VFNMADD231PD(lower, result(VMOVAPD_Z, g.doubleScale, outside), g.zeroPoint)
		VFNMADD231PD(upper, result(VMOVAPD_Z, g.doubleScale, mask(KSHIFTRW, imm(8), outside)), g.zeroPoint)
	}
}

func (g *wideSums) finish(dst mem) {
	withLanes(8, func() {
		fold := func(a vec) vec { return addDouble(lowHalf(a), highHalf(a)) }
		pair{fold(g.scale), fold(g.zeroPoint), dst}.finishRun()
	})
}
