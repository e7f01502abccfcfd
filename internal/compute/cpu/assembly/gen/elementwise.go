package main

import "github.com/mmcloughlin/avo/reg"

// fill emits a loop that stores body's result in each whole vector of dst, and returns.
func fill(body func(i reg.Register) vec) {
	dst, last, i := slice("dst"), plus(length("dst"), -lanes), counter()
	done := newLabel("done")
	jumpIf(last, "LT", imm(0), done)
	next := here("vector")
	store(dst.Idx(i, 4), body(i))
	advance(i, imm(lanes))
	jumpIf(i, "LE", last, next)
	place(done)
	leave()
}

func elementwise() {
	function("Multiply", "func(dst, a, b []float32)")
	dst, a, b := slice("dst"), slice("a"), slice("b")
	fill(func(i reg.Register) vec {
		prefetch(dst.Idx(i, 4))
		return mul(a.Idx(i, 4), b.Idx(i, 4))
	})

	function("MultiplyBytes", "func(dst, a []float32, b []byte)")
	dst, a, b = slice("dst"), slice("a"), slice("b")
	fill(func(i reg.Register) vec {
		prefetch(dst.Idx(i, 4))
		prefetch(a.Idx(i, 4))
		return mul(a.Idx(i, 4), toFloat(loadBytes(b.Idx(i, 1))))
	})

	function("Add", "func(dst []float32, offset float32)")
	dst, offset := slice("dst"), broadcastParam("offset")
	fill(func(i reg.Register) vec { return add(dst.Idx(i, 4), offset) })

	repeat()
}

func repeat() {
	function("Repeat", "func(dst *byte, values []float32, run int)")
	dst, values := mem{Base: pointer("dst")}, slice("values")
	count, run := length("values"), pointer("run")
	nextValue := here("value")
	value, i := broadcast(values), counter()
	nextVector := here("vector")
	store(dst.Idx(i, 4), value)
	advance(i, imm(lanes))
	jumpIf(i, "LT", run, nextVector)
	point(dst.Base, dst.Idx(run, 4))
	advance(values.Base, imm(4))
	countDown(count, 1, nextValue)
	leave()
}
