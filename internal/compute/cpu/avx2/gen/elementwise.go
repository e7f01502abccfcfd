package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// fill emits a loop that stores body's result in each whole vector of dst, and returns.
func fill(body func(i reg.Register) vec) {
	dst, last, i := slice("dst"), Load(Param("dst").Len(), GP64()), counter()
	SUBQ(imm(lanes), last)
	done := newLabel("done")
	JLT(done)
	next := here("vector")
	store(dst.Idx(i, 4), body(i))
	ADDQ(imm(lanes), i)
	CMPQ(i, last)
	JLE(next)
	place(done)
	leave()
}

func elementwise() {
	TEXT("Multiply", NOSPLIT, "func(dst, a, b []float32)")
	dst, a, b := slice("dst"), slice("a"), slice("b")
	fill(func(i reg.Register) vec {
		prefetch(dst.Idx(i, 4))
		return mul(a.Idx(i, 4), b.Idx(i, 4))
	})

	TEXT("MultiplyBytes", NOSPLIT, "func(dst, a []float32, b []byte)")
	dst, a, b = slice("dst"), slice("a"), slice("b")
	fill(func(i reg.Register) vec {
		prefetch(dst.Idx(i, 4))
		prefetch(a.Idx(i, 4))
		return mul(a.Idx(i, 4), toFloat(result(VPMOVZXBD, b.Idx(i, 1))))
	})

	TEXT("Add", NOSPLIT, "func(dst []float32, offset float32)")
	dst, offset := slice("dst"), broadcastParam("offset")
	fill(func(i reg.Register) vec { return add(dst.Idx(i, 4), offset) })

	repeat()
}

func repeat() {
	TEXT("Repeat", NOSPLIT, "func(dst *byte, values []float32, run int)")
	dst, values := mem{Base: pointer("dst")}, slice("values")
	count, run := Load(Param("values").Len(), GP64()), pointer("run")
	nextValue := here("value")
	value, i := broadcast(values), counter()
	nextVector := here("vector")
	store(dst.Idx(i, 4), value)
	ADDQ(imm(lanes), i)
	CMPQ(i, run)
	JLT(nextVector)
	LEAQ(dst.Idx(run, 4), dst.Base)
	ADDQ(imm(4), values.Base)
	DECQ(count)
	JNE(nextValue)
	leave()
}
