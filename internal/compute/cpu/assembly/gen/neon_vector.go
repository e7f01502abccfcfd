//go:build neon

package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file has the operations that avx_vector.go describes, by the macros of neon.h.

// quads are the two registers of a vector. Eight lanes keep the order of sums that
// AVX2 has. Where the halves are equal, as a scale's are, one register is both.
type quads [2]operand.Op

func (quads) Asm() string { panic("a vector is two operands") }

func newVector() vec { return quads{XMM(), XMM()} }

func halves(a vec) quads {
	m, inMemory := a.(mem)
	if !inMemory {
		return a.(quads)
	}
	q := newVector().(quads)
	instruction("FLDPQ %[3]s, (F%[1]s, F%[2]s)", 2, q[0], q[1], unindexed(m))
	return q
}

func inRegister(a vec) vec { return halves(a) }

func store(dst mem, a vec) {
	q := halves(a)
	instruction("FSTPQ (F%s, F%s), %s", 0, q[0], q[1], unindexed(dst))
}

// loadQuad and storeQuad move 4, 8 or 16 bytes, for the size S, D or Q.
func loadQuad(size string, m vec) operand.Op {
	return newQuad("FMOV"+size+" %[2]s, F%[1]s", unindexed(m.(mem)))
}

func storeQuad(size string, dst mem, r operand.Op) {
	instruction("FMOV"+size+" F%s, %s", 0, r, unindexed(dst))
}

// call returns the format of a macro with n arguments.
func call(macro string, n int) string { return macro + "(" + "%s, %s, %s"[:4*n-2] + ")" }

// newQuad emits an instruction that writes a new register, and quad a macro that does.
func newQuad(format string, ops ...operand.Op) operand.Op {
	r := XMM()
	instruction(format, 1, append([]operand.Op{r}, ops...)...)
	return r
}

func quad(macro string, ops ...operand.Op) operand.Op {
	return newQuad(call(macro, 1+len(ops)), ops...)
}

// eachHalf applies f to the first halves of some vectors, and to the second if they differ.
func eachHalf(f func(ops ...operand.Op) operand.Op, vectors ...vec) vec {
	var first, second []operand.Op
	for _, v := range vectors {
		q := halves(v)
		first, second = append(first, q[0]), append(second, q[1])
	}
	r := f(first...)
	if slices.Equal(first, second) {
		return quads{r, r}
	}
	return quads{r, f(second...)}
}

func formatted(format string, vectors ...vec) vec {
	return eachHalf(func(ops ...operand.Op) operand.Op { return newQuad(format, ops...) }, vectors...)
}

func result(macro string, vectors ...vec) vec {
	return formatted(call(macro, 1+len(vectors)), vectors...)
}

// change emits a macro that writes dst.
func change(macro string, readsDst bool, dst vec, vectors ...vec) {
	eachHalf(func(ops ...operand.Op) operand.Op {
		if i := instruction(call(macro, len(ops)), 1, ops...); readsDst {
			i.Inputs = ops
		}
		return nil
	}, append([]vec{dst}, vectors...)...)
}

func unary(macro string) func(a vec) vec { return func(a vec) vec { return result(macro, a) } }
func binary(macro string) func(a, b vec) vec {
	return func(a, b vec) vec { return result(macro, a, b) }
}

func inPlace(macro string) func(dst, a vec) {
	return func(dst, a vec) { change(macro, false, dst, dst, a) }
}

func fused(macro string) func(dst, a, b vec) {
	return func(dst, a, b vec) { change(macro, true, dst, a, b) }
}

func shift(macro string) func(a vec, bits int) vec {
	return func(a vec, bits int) vec { return formatted(fmt.Sprintf("%s(%%s, %%s, %d)", macro, bits), a) }
}

var (
	add, sub, mul, div = binary("FADD_4S"), binary("FSUB_4S"), binary("FMUL_4S"), binary("FDIV_4S")
	abs, sqrt          = unary("FABS_4S"), unary("FSQRT_4S")
	rint, trunc        = unary("FRINTN_4S"), unary("FRINTZ_4S")
	// FMIN and FMAX would pass a NaN on.
	least, greatest         = binary("FMINNM_4S"), binary("FMAXNM_4S")
	keepLeast, keepGreatest = inPlace("FMINNM_4S"), inPlace("FMAXNM_4S")
	and, or, xor, not       = binary("AND_16B"), binary("ORR_16B"), binary("EOR_16B"), unary("MVN_16B")

	addInt, subInt, mulInt        = binary("ADD_4S"), binary("SUB_4S"), binary("MUL_4S")
	greatestInt, leastUint        = binary("SMAX_4S"), binary("UMIN_4S")
	equalInt, greaterInt          = binary("CMEQ_4S"), binary("CMGT_4S")
	addBytes, addLong, addDouble  = binary("ADD_16B"), binary("ADD_2D"), binary("FADD_2D")
	addTo, addLongTo, addDoubleTo = inPlace("FADD_4S"), inPlace("ADD_2D"), inPlace("FADD_2D")

	addProductTo, subtractProductTo, addDoubleProductTo = fused("FMLA_4S"), fused("FMLS_4S"), fused("FMLA_2D")

	toInt, nearestInt, toFloat = unary("FCVTZS_4S"), unary("FCVTNS_4S"), unary("SCVTF_4S")
	equal, greater, atLeast    = binary("FCMEQ_4S"), binary("FCMGT_4S"), binary("FCMGE_4S")

	left, right, rightSigned, rightLong = shift("SHL_4S"), shift("USHR_4S"), shift("SSHR_4S"), shift("USHR_2D")
)

func less(a, b vec) vec           { return greater(b, a) }
func atMost(a, b vec) vec         { return atLeast(b, a) }
func unequal(a, b vec) vec        { return not(equal(a, b)) }
func notGreater(a, b vec) vec     { return not(greater(a, b)) }
func notAtLeast(a, b vec) vec     { return not(atLeast(a, b)) }
func unless(condition, a vec) vec { return result("BIC_16B", a, condition) }
func assign(dst, a vec)           { change("ORR_16B", false, dst, a, a) }
func setZero(dst vec)             { change("MOVI_2D", false, dst) }

func zeroed() vec {
	r := newVector()
	setZero(r)
	return r
}

// selection stands for one of three instructions, until it is known which operand it may overwrite.
const selection = "selection"

func choose(condition, a, b vec) vec { return formatted(selection, condition, a, b) }

func selectionFormat(ops []any) string {
	switch dst, condition, a, b := ops[0], ops[1], ops[2], ops[3]; dst {
	case condition:
		return "BSL_16B(%[1]s, %[3]s, %[4]s)"
	case a:
		return "BIF_16B(%[1]s, %[4]s, %[2]s)"
	case b:
		return "BIT_16B(%[1]s, %[3]s, %[2]s)"
	}
	return "ORR_16B(%[1]s, %[2]s, %[2]s); BSL_16B(%[1]s, %[3]s, %[4]s)"
}

func both(r operand.Op) vec   { return quads{r, r} }
func broadcast(m vec) vec     { return both(quad("DUP_4S", loadQuad("S", m))) }
func broadcastLong(m vec) vec { return both(quad("DUP_2D", loadQuad("D", m))) }

// spread widens the lanes of one register to fill a vector.
func spread(macro, arrangement string, r operand.Op) quads {
	return quads{quad(macro+"_"+arrangement, r), quad(macro+"2_"+arrangement, r)}
}

func loadBytes(m vec) vec   { return spread("UXTL", "4S", quad("UXTL_8H", loadQuad("D", m))) }
func loadDoubles(m vec) vec { return spread("FCVTL", "2D", loadQuad("Q", m)) }
func lowDoubles(a vec) vec  { return spread("FCVTL", "2D", halves(a)[0]) }
func highDoubles(a vec) vec { return spread("FCVTL", "2D", halves(a)[1]) }

var (
	constantsBase   reg.Register
	constantWords   []uint64
	constantOffsets = map[[2]uint64]int{}
)

func constantQuad(words [2]uint64) operand.Op {
	if words == [2]uint64{} {
		return quad("MOVI_2D")
	}
	if _, ok := constantOffsets[words]; !ok {
		constantOffsets[words], constantWords = 8*len(constantWords), append(constantWords, words[:]...)
	}
	return loadQuad("Q", mem{Base: constantsBase, Disp: constantOffsets[words]})
}

func constant(words [4]uint64) vec {
	first, second := [2]uint64(words[:2]), [2]uint64(words[2:])
	if first == second {
		return both(constantQuad(first))
	}
	return quads{constantQuad(first), constantQuad(second)}
}

func bits(b uint32) vec { return bits64(uint64(b)<<32 | uint64(b)) }

// lookup gathers bytes, from 16 at a time. TBX keeps those whose index is beyond its own.
func lookup(index vec, size int) func(table mem) vec {
	first := addInt(mulInt(index, bits(0x04040404)), bits(0x03020100))
	if size <= 4 {
		return func(table mem) vec { return result("TBL_16B", both(loadQuad("Q", table)), first) }
	}
	second := xor(first, bits(0x10101010))
	return func(table mem) vec {
		entries := halves(table)
		r := result("TBL_16B", both(entries[0]), first)
		change("TBX_16B", true, r, both(entries[1]), second)
		return r
	}
}

// shorts returns the low 16 bits of each lane.
func shorts(a vec) operand.Op {
	q := halves(a)
	return quad("UZP1_8H", q[0], q[1])
}

func storeBytes(dst mem, a vec) {
	r := shorts(a)
	storeQuad("D", dst, quad("UZP1_16B", r, r))
}

func packBytes(vector func(offset int) vec) vec {
	two := func(offset int) operand.Op {
		return quad("UZP1_16B", shorts(vector(offset)), shorts(vector(offset+32)))
	}
	return quads{two(0), two(64)}
}

func splitLongs(a, b vec) (top, bottom vec) { return result("UZP2_4S", a, b), result("UZP1_4S", a, b) }

func mulLong(z vec, factor uint64) vec {
	product := shift("SHL_2D")(result("UADDLP_2D", mulInt(z, bits64(factor<<32|factor>>32))), 32)
	change("UMLAL_2D", true, product, result("XTN_2S", z), bits(uint32(factor)))
	return product
}
