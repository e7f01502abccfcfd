//go:build !neon

package main

import (
	"fmt"
	"reflect"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func newVector() vec {
	if wide() {
		return ZMM()
	}
	return YMM()
}

func inRegister(a vec) vec {
	if operand.IsRegister(a) {
		return a
	}
	return result(VMOVUPS, a)
}

// emit calls one of avo's instructions, whose Go types vary.
func emit(instruction any, ops ...operand.Op) {
	var args []reflect.Value
	for _, op := range ops {
		args = append(args, reflect.ValueOf(op))
	}
	reflect.ValueOf(instruction).Call(args)
}

func into(r vec, instruction any, ops []operand.Op) vec {
	emit(instruction, append(ops, r)...)
	return r
}

func result(instruction any, ops ...operand.Op) vec { return into(newVector(), instruction, ops) }
func half(instruction any, ops ...operand.Op) vec   { return into(XMM(), instruction, ops) }

// mask is for AVX-512, whose masks have registers of their own.
func mask(instruction any, ops ...operand.Op) vec { return into(K(), instruction, ops) }

func unary(instruction any) func(a vec) vec {
	return func(a vec) vec { return result(instruction, a) }
}

func binary(instruction any) func(a, b vec) vec {
	return func(a, b vec) vec { return result(instruction, b, inRegister(a)) }
}

func inPlace(instruction any) func(dst, a vec) {
	return func(dst, a vec) { emit(instruction, a, dst, dst) }
}

func comparison(predicate int) func(a, b vec) vec {
	return func(a, b vec) vec {
		if wide() {
			return mask(VCMPPS, imm(predicate), b, inRegister(a))
		}
		return result(VCMPPS, imm(predicate), b, inRegister(a))
	}
}

func shift(instruction any) func(a vec, bits int) vec {
	return func(a vec, bits int) vec { return result(instruction, imm(bits), inRegister(a)) }
}

var (
	add, sub, mul, div, sqrt = binary(VADDPS), binary(VSUBPS), binary(VMULPS), binary(VDIVPS), unary(VSQRTPS)
	least, greatest          = binary(VMINPS), binary(VMAXPS)
	or, xor                  = binary(VORPS), binary(VXORPS)

	addInt, subInt, mulInt        = binary(VPADDD), binary(VPSUBD), binary(VPMULLD)
	greatestInt, leastUint        = binary(VPMAXSD), binary(VPMINUD)
	equalInt, greaterInt          = binary(VPCMPEQD), binary(VPCMPGTD)
	addBytes, addLong, addDouble  = binary(VPADDB), binary(VPADDQ), binary(VADDPD)
	addTo, addLongTo, addDoubleTo = inPlace(VADDPS), inPlace(VPADDQ), inPlace(VADDPD)

	toInt, nearestInt, toFloat = unary(VCVTTPS2DQ), unary(VCVTPS2DQ), unary(VCVTDQ2PS)
	broadcast, broadcastLong   = unary(VBROADCASTSS), unary(VPBROADCASTQ)
	// loadBytes reads a byte for each lane, and loadDoubles as many float32 as there is room for float64.
	loadBytes, loadDoubles = unary(VPMOVZXBD), unary(VCVTPS2PD)

	equal, less, atMost, unequal = comparison(0), comparison(1), comparison(2), comparison(4)
	greater, atLeast             = comparison(14), comparison(13)
	notGreater, notAtLeast       = comparison(10), comparison(9)

	left, right, rightSigned, rightLong = shift(VPSLLD), shift(VPSRLD), shift(VPSRAD), shift(VPSRLQ)
)

func and(a, b vec) vec {
	switch {
	case operand.IsK(b):
		return mask(KANDW, a, b)
	case operand.IsK(a):
		return result(VMOVAPS_Z, inRegister(b), a)
	}
	return binary(VANDPS)(a, b)
}

func unless(condition, a vec) vec {
	switch {
	case operand.IsK(a):
		return mask(KANDNW, a, condition)
	case operand.IsK(condition):
		return choose(condition, number(0), a)
	}
	return binary(VANDNPS)(condition, a)
}

func not(a vec) vec {
	if operand.IsK(a) {
		return mask(KNOTW, a)
	}
	return xor(a, bits(1<<32-1))
}

func choose(condition, a, b vec) vec {
	if operand.IsK(condition) {
		return result(VBLENDMPS, a, inRegister(b), condition)
	}
	return result(VBLENDVPS, condition, a, inRegister(b))
}

func rint(a vec) vec {
	if wide() {
		return result(VRNDSCALEPS, imm(8), a)
	}
	return result(VROUNDPS, imm(8), a)
}

func trunc(a vec) vec       { return result(VROUNDPS, imm(11), a) }
func abs(a vec) vec         { return and(a, bits(1<<31-1)) }
func low(a vec) vec         { return a.(reg.VecVirtual).AsX() }
func high(a vec) vec        { return half(VEXTRACTF128, imm(1), a) }
func lowDoubles(a vec) vec  { return result(VCVTPS2PD, low(a)) }
func highDoubles(a vec) vec { return result(VCVTPS2PD, high(a)) }

func store(dst mem, a vec)             { VMOVUPS(a, dst) }
func assign(dst, a vec)                { VMOVUPS(a, dst) }
func setZero(dst vec)                  { VXORPS(dst, dst, dst) }
func keepLeast(dst, a vec)             { VMINPS(dst, a, dst) }
func keepGreatest(dst, a vec)          { VMAXPS(dst, a, dst) }
func addProductTo(dst, a, b vec)       { VFMADD231PS(a, b, dst) }
func subtractProductTo(dst, a, b vec)  { VFNMADD231PS(a, b, dst) }
func addDoubleProductTo(dst, a, b vec) { VFMADD231PD(a, b, dst) }

func zeroed() vec {
	if wide() {
		return number(0)
	}
	r := YMM()
	setZero(r)
	return r
}

var constants = map[[4]uint64]mem{}

func inMemory(words [4]uint64) mem {
	m, ok := constants[words]
	if !ok {
		m = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for i, word := range words {
			DATA(8*i, operand.U64(word))
		}
		constants[words] = m
	}
	return m
}

func constant(words [4]uint64) vec {
	if wide() {
		return result(VBROADCASTI64X4, inMemory(words))
	}
	return inMemory(words)
}

func bits(b uint32) vec {
	both := uint64(b)<<32 | uint64(b)
	if wide() {
		return broadcast(inMemory([4]uint64{both, both, both, both}))
	}
	return bits64(both)
}

// lookup returns what reads the float32 at each index in tables of some size, up to 8.
func lookup(index vec, _ int) func(table mem) vec {
	return func(table mem) vec { return result(VPERMPS, table, index) }
}

// storeBytes stores the low byte of each lane.
func storeBytes(dst mem, a vec) {
	const first = 0x0c080400
	gathered := result(VPSHUFB, bits(first), a)
	VMOVQ(half(VPUNPCKLDQ, high(gathered), low(gathered)), dst)
}

// packBytes gathers the four vectors of a leap, whose lanes must fit in signed
// bytes, into one. vector gets each one's offset in bytes.
func packBytes(vector func(offset int) vec) vec {
	two := func(offset int) vec {
		first := vector(offset)
		return result(VPACKSSDW, vector(offset+32), first)
	}
	lower := two(0)
	order := constant([4]uint64{4 << 32, 5<<32 | 1, 6<<32 | 2, 7<<32 | 3})
	return result(VPERMD, result(VPACKSSWB, two(64), lower), inRegister(order))
}

// splitLongs returns the top and the bottom 32 bits of numbers 0, 1, 4, 5 in a and 2, 3, 6, 7 in b.
func splitLongs(a, b vec) (top, bottom vec) {
	return result(VSHUFPS, imm(0xdd), b, a), result(VSHUFPS, imm(0x88), b, a)
}

func mulLong(z vec, factor uint64) vec {
	cross := addLong(result(VPMULUDQ, bits64(factor>>32), z), result(VPMULUDQ, bits64(factor), rightLong(z, 32)))
	return addLong(result(VPMULUDQ, bits64(factor), z), shift(VPSLLQ)(cross, 32))
}
