package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eachVector emits the walk of a Quantizer, with body at the vector from value i on.
func eachVector(s *scalar, body func(s *scalar, i reg.Register)) {
	walked := newLabel("walked")
	when(field(s.q, "Quantizer_Run"), 1, "A set for each lane.", func() {
		eachColumn(s, body)
		JMP(walked)
	})
	eachRun(s, body, func() {})
	place(walked)
}

// load emits the reading of the parameters from set on.
func (s *scalar) load(instruction func(...operand.Op), set reg.Register) {
	s.scale, s.zeroPoint = YMM(), YMM()
	instruction(mem{Base: loadField(s.q, "Quantizer_Scale"), Index: set, Scale: 4}, s.scale)
	if s.isInt() {
		instruction(mem{Base: loadField(s.q, "Quantizer_ZeroPoint"), Index: set, Scale: 4}, s.zeroPoint)
	}
	if s.prepare(); s.prepared != nil {
		s.prepared(s)
	}
}

func eachColumn(s *scalar, body func(s *scalar, i reg.Register)) {
	i, set, zero := counter(), counter(), counter()
	nextVector := here("vector")
	s.load(VMOVUPS, set)
	body(s, i)
	ADDQ(imm(lanes), i)
	ADDQ(imm(lanes), set)
	CMPQ(set, field(s.q, "Quantizer_Sets"))
	CMOVQEQ(zero, set)
	CMPQ(i, field(s.q, "Quantizer_Len"))
	JLT(nextVector)
}

func eachRun(s *scalar, body func(s *scalar, i reg.Register), afterRun func()) {
	i, set, end := counter(), counter(), counter()
	nextSet := here("set")
	s.load(VBROADCASTSS, set)
	ADDQ(field(s.q, "Quantizer_Run"), end)
	nextVector := here("vector")
	body(s, i)
	ADDQ(imm(lanes), i)
	CMPQ(i, end)
	JLT(nextVector)
	afterRun()
	INCQ(set)
	CMPQ(i, field(s.q, "Quantizer_Len"))
	JLT(nextSet)
}

// newScalar reads the grid of the Quantizer that is the function's argument q.
func newScalar() scalar {
	q := pointer("q")
	return scalar{q: q, qmin: broadcast(field(q, "Quantizer_Min")), qmax: broadcast(field(q, "Quantizer_Max"))}
}

// eachKind emits body for each kind up to last.
func eachKind(s scalar, last int, body func(s *scalar)) {
	done := newLabel("done")
	for kind := range last + 1 {
		when(field(s.q, "Quantizer_Kind"), kind, kindNames[kind], func() {
			own := s
			own.kind = kind
			body(&own)
			JMP(done)
		})
	}
	place(done)
}

// read loads the vector from value i on.
func read(values mem, i reg.Register) vec {
	prefetch(values.Idx(i, 4))
	return inRegister(values.Idx(i, 4))
}

// eachValue emits a loop over x for each kind up to last, and returns.
func eachValue(last int, anyZero bool, body func(s *scalar, x vec, i reg.Register)) {
	s, input := newScalar(), slice("x")
	s.anyZero = anyZero
	eachKind(s, last, func(s *scalar) {
		eachVector(s, func(s *scalar, i reg.Register) { body(s, read(input, i), i) })
	})
	leave()
}
