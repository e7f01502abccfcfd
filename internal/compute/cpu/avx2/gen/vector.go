package main

import (
	"fmt"
	"math"
	"reflect"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These helpers let a loop read as its formula: each takes vectors, in
// registers or in memory, and returns a new register.
type (
	vec = operand.Op
	mem = operand.Mem
)

func imm(n int) operand.Op { return operand.U8(n) }

func inRegister(a vec) vec {
	if r, ok := a.(reg.Register); ok {
		return r
	}
	r := newVector()
	VMOVUPS(a, r)
	return r
}

// emit calls one of avo's instructions, whose Go types vary.
func emit(instruction any, ops ...operand.Op) {
	var args []reflect.Value
	for _, op := range ops {
		args = append(args, reflect.ValueOf(op))
	}
	reflect.ValueOf(instruction).Call(args)
}

func result(instruction any, ops ...operand.Op) vec {
	r := newVector()
	emit(instruction, append(ops, r)...)
	return r
}

func half(instruction any, ops ...operand.Op) vec {
	r := XMM()
	emit(instruction, append(ops, r)...)
	return r
}

func binary(instruction any) func(a, b vec) vec {
	return func(a, b vec) vec { return result(instruction, b, inRegister(a)) }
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
	add, sub, mul, div     = binary(VADDPS), binary(VSUBPS), binary(VMULPS), binary(VDIVPS)
	or, xor                = binary(VORPS), binary(VXORPS)
	addInt, subInt, mulInt = binary(VPADDD), binary(VPSUBD), binary(VPMULLD)
	// These two return b when the operands are equal or either is NaN.
	least, greatest = binary(VMINPS), binary(VMAXPS)

	equal, less, atMost, unequal = comparison(0), comparison(1), comparison(2), comparison(4)
	greater, atLeast             = comparison(14), comparison(13)
	// These two hold for NaN.
	notGreater, notAtLeast = comparison(10), comparison(9)

	left, right, rightSigned = shift(VPSLLD), shift(VPSRLD), shift(VPSRAD)
)

func and(a, b vec) vec {
	switch {
	case isMask(b):
		return mask(KANDW, a, b)
	case isMask(a):
		return result(VMOVAPS_Z, inRegister(b), a)
	}
	return binary(VANDPS)(a, b)
}

func unless(condition, a vec) vec {
	switch {
	case isMask(a):
		return mask(KANDNW, a, condition)
	case isMask(condition):
		return choose(condition, number(0), a)
	}
	return binary(VANDNPS)(condition, a)
}

func not(a vec) vec {
	if isMask(a) {
		return mask(KNOTW, a)
	}
	return xor(a, bits(1<<32-1))
}

func choose(condition, a, b vec) vec {
	if isMask(condition) {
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

func trunc(a vec) vec      { return result(VROUNDPS, imm(11), a) }
func toInt(a vec) vec      { return result(VCVTTPS2DQ, a) }
func toFloat(a vec) vec    { return result(VCVTDQ2PS, a) }
func broadcast(m mem) vec  { return result(VBROADCASTSS, m) }
func abs(a vec) vec        { return and(a, bits(1<<31-1)) }
func sign(a vec) vec       { return and(a, bits(1<<31)) }
func finite(a vec) vec     { return atMost(abs(a), number(math.MaxFloat32)) }
func low(a vec) vec        { return a.(reg.VecVirtual).AsX() }
func high(a vec) vec       { return half(VEXTRACTF128, imm(1), a) }
func store(dst mem, a vec) { VMOVUPS(a, dst) }

// clamp sends NaN to lo, and keeps the sign of a zero as formula.Clamp does.
func clamp(a, lo, hi vec) vec { return least(hi, greatest(a, lo)) }

var constants = map[[4]uint64]mem{}

func constant(words [4]uint64) mem {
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

func bits64(b uint64) mem  { return constant([4]uint64{b, b, b, b}) }
func splat(b uint32) mem   { return bits64(uint64(b)<<32 | uint64(b)) }
func number(x float32) vec { return bits(math.Float32bits(x)) }

func bits(b uint32) vec {
	if wide() {
		return broadcast(splat(b))
	}
	return splat(b)
}

// field addresses a field of a struct by its name in go_asm.h.
func field(base reg.Register, name string) mem {
	return mem{Symbol: operand.Symbol{Name: name}, Base: base}
}

func loadField(base reg.Register, name string) reg.Register {
	r := GP64()
	MOVQ(field(base, name), r)
	return r
}

func pointer(name string) reg.Register { return Load(Param(name), GP64()) }
func slice(name string) mem            { return mem{Base: Load(Param(name).Base(), GP64())} }

func argument(name string) mem {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

func broadcastParam(name string) vec { return broadcast(argument(name)) }

func counter() reg.Register {
	r := GP64()
	XORQ(r, r)
	return r
}

var labels int

func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func place(l operand.LabelRef) { Label(string(l)) }

func here(name string) operand.LabelRef {
	l := newLabel(name)
	place(l)
	return l
}

// when emits body for the case that the integer at m is value.
func when(m operand.Op, value int, name string, body func()) {
	Comment(name)
	other := newLabel("other")
	CMPQ(m, imm(value))
	JNE(other)
	body()
	place(other)
}

// given emits body for the case that a test finds something other than 0.
func given(test func(a, b operand.Op), a, b operand.Op, body func()) {
	absent := newLabel("absent")
	test(a, b)
	JEQ(absent)
	body()
	place(absent)
}

// stack holds vectors that have no register. Go aligns a frame to 8 bytes only,
// and a vector that straddles two cache lines is slow.
type stack struct{ next, end mem }

func newStack(vectors int) *stack {
	start := GP64()
	LEAQ(AllocLocal(32*(vectors+1)).Offset(31), start)
	ANDQ(operand.I8(-32), start)
	return &stack{mem{Base: start}, mem{Base: start, Disp: 32 * vectors}}
}

func (s *stack) keep(a vec) mem {
	if s.next == s.end {
		panic("the stack is full")
	}
	m := s.next
	store(m, a)
	s.next = m.Offset(32)
	return m
}

func zeroed() vec {
	if wide() {
		return number(0)
	}
	r := YMM()
	VXORPS(r, r, r)
	return r
}

func leave() {
	VZEROUPPER()
	RET()
}

// prefetch asks for the memory that a loop will reach soon. The processor's
// own prefetcher stops at each page, and while other loops work on a tile.
func prefetch(m mem) { PREFETCHT0(m.Offset(2048)) }
