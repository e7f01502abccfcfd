package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A loop reads as its formula: an operation takes vectors, in registers or in
// memory, and returns a new one. Those whose names end in To, or start with
// keep, change their first operand instead.
//
// A comparison gives a mask. least(a, b) and greatest(a, b) give b if a is a
// quiet NaN, and greatest(-0, 0) is 0. toInt is defined only within int32.
type (
	vec = operand.Op
	mem = operand.Mem
)

// lanes is 8, except with AVX-512.
var lanes = 8

func wide() bool { return lanes == 16 }

// withLanes emits body for vectors of another width.
func withLanes(n int, body func()) {
	defer func(old int) { lanes = old }(lanes)
	lanes = n
	body()
}

func lowHalf(wide vec) vec { return wide.(reg.VecVirtual).AsY() }

func highHalf(wide vec) vec {
	r := build.YMM()
	build.VEXTRACTF64X4(imm(1), wide, r)
	return r
}

func imm(n int) operand.Op {
	if n > math.MaxUint8 {
		return operand.U32(n)
	}
	return operand.U8(n)
}

func bits64(b uint64) vec  { return constant([4]uint64{b, b, b, b}) }
func number(x float32) vec { return bits(math.Float32bits(x)) }
func sign(a vec) vec       { return and(a, bits(1<<31)) }
func finite(a vec) vec     { return atMost(abs(a), number(math.MaxFloat32)) }

// clamp sends NaN to lo, and keeps the sign of a zero as formula.Clamp does. Neither bound may be -0.
func clamp(a, lo, hi vec) vec { return least(hi, greatest(a, lo)) }

// field addresses a field of a struct by its name in go_asm.h.
func field(base reg.Register, name string) mem {
	return mem{Symbol: operand.Symbol{Name: name}, Base: base}
}

func location(c gotypes.Component) mem {
	p, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

func argument(name string) mem                              { return location(build.Param(name)) }
func pointer(name string) reg.Register                      { return loadWord(argument(name)) }
func slice(name string) mem                                 { return mem{Base: loadWord(location(build.Param(name).Base()))} }
func length(name string) reg.Register                       { return loadWord(location(build.Param(name).Len())) }
func loadField(base reg.Register, name string) reg.Register { return loadWord(field(base, name)) }
func broadcastParam(name string) vec                        { return broadcast(argument(name)) }

// plus returns a new register that holds r + n.
func plus(r reg.Register, n int) reg.Register {
	sum := build.GP64()
	point(sum, mem{Base: r, Disp: n})
	return sum
}

var labels int

func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func here(name string) operand.LabelRef {
	l := newLabel(name)
	place(l)
	return l
}

// when emits body for the case that the integer m is value.
func when(m operand.Op, value int, name string, body func()) {
	build.Comment(name)
	other := newLabel("other")
	jumpIf(m, "NE", imm(value), other)
	body()
	place(other)
}

// stack holds vectors that have no register.
type stack struct{ next, end mem }

func newStack(vectors int) *stack {
	start := alignedLocal(32 * vectors)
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
