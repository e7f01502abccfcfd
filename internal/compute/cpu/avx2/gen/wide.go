package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// With AVX-512 a vector has 16 lanes, and a comparison gives a mask register.
// Sums still have 8 lanes, and take a vector's halves in turn, so that they
// come out as AVX2's do.

var lanes = 8

func wide() bool { return lanes == 16 }

// withLanes emits body for vectors of another width.
func withLanes(n int, body func()) {
	defer func(old int) { lanes = old }(lanes)
	lanes = n
	body()
}

func newVector() reg.VecVirtual {
	if wide() {
		return ZMM()
	}
	return YMM()
}

func isMask(a vec) bool { return operand.IsK(a) }

func mask(instruction any, ops ...operand.Op) vec {
	k := K()
	emit(instruction, append(ops, k)...)
	return k
}

func lowHalf(a vec) vec { return a.(reg.VecVirtual).AsY() }

func highHalf(a vec) vec {
	r := YMM()
	VEXTRACTF64X4(imm(1), a, r)
	return r
}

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

// wideGradientSums are the running sums of WideBackward. A register's halves are AVX2's lower and upper sums.
type wideGradientSums struct{ scale, zeroPoint reg.VecVirtual }

func (g wideGradientSums) start() {
	VBROADCASTSS(splat(0), g.scale)
	VBROADCASTSS(splat(0), g.zeroPoint)
}

func (g wideGradientSums) add(s *scalar, dy mem, scaleDerivative, outside vec) {
	lower, upper := result(VCVTPS2PD, dy), result(VCVTPS2PD, dy.Offset(32))
	VFMADD231PD(lower, result(VCVTPS2PD, lowHalf(scaleDerivative)), g.scale)
	VFMADD231PD(upper, result(VCVTPS2PD, highHalf(scaleDerivative)), g.scale)
	if s.learnsZeroPoint() { // its derivative is -scale outside, and 0 inside
		VFNMADD231PD(lower, result(VMOVAPD_Z, s.doubleScale, outside), g.zeroPoint)
		VFNMADD231PD(upper, result(VMOVAPD_Z, s.doubleScale, mask(KSHIFTRW, imm(8), outside)), g.zeroPoint)
	}
}

func (g wideGradientSums) finish(dst mem) {
	withLanes(8, func() {
		fold := func(a vec) vec { return result(VADDPD, highHalf(a), lowHalf(a)) }
		pair{fold(g.scale), fold(g.zeroPoint), dst}.finishRun()
	})
}
