package main

import "github.com/mmcloughlin/avo/reg"

// histogram is a vector.Counter. A number's counter is number*copies + offset, or else last.
type histogram struct {
	counts, pending      mem
	copies, offset, last vec
}

// newCounter reads the argument t.
func newCounter() histogram {
	t := pointer("t")
	copies, laneNumbers := broadcast(field(t, "Counter_Copies")), constant([4]uint64{1 << 32, 3<<32 | 2, 5<<32 | 4, 7<<32 | 6})
	ownCopy := and(subInt(copies, bits(1)), laneNumbers)
	return histogram{
		counts: mem{Base: loadField(t, "Counter_Counts")}, pending: mem{Base: loadField(t, "Counter_Pending")}, copies: copies,
		offset: subInt(ownCopy, mulInt(broadcast(field(t, "Counter_First")), copies)),
		last:   addInt(ownCopy, mulInt(broadcast(field(t, "Counter_Size")), copies)),
	}
}

// moved returns the histogram with its constants where move puts them.
func (t histogram) moved(move func(vec) vec) histogram {
	t.copies, t.offset, t.last = move(t.copies), move(t.offset), move(t.last)
	return t
}

// count increments the counters that are pending from i on, and leaves those of numbers.
func (t histogram) count(numbers vec, i reg.Register) {
	increment(t.counts, t.pending.Idx(i, 4), func() vec { return leastUint(addInt(mulInt(numbers, t.copies), t.offset), t.last) })
}

// countEach emits a loop that counts a number for each value of a slice, and returns.
func countEach(name string, numberOf func(x vec) vec) {
	t, values, n, i := newCounter(), slice(name), length(name), counter()
	next := here("vector")
	t.count(numberOf(read(values, i)), i)
	advance(i, imm(lanes))
	jumpIf(i, "LT", n, next)
	leave()
}

func counters() {
	function("Count", "func(t *byte, numbers []int32)")
	countEach("numbers", func(numbers vec) vec { return numbers })

	function("CountBins", "func(t *byte, x []float32, h *byte)")
	h := pointer("h")
	lo, hi, width := broadcast(field(h, "Histogram_Lo")), broadcast(field(h, "Histogram_Hi")), broadcast(field(h, "Histogram_Width"))
	last := toFloat(subInt(broadcast(field(h, "Histogram_Counts").Offset(8)), bits(1))) // from the slice's length
	countEach("x", func(x vec) vec {
		outside := or(notAtLeast(x, lo), greater(x, hi))
		return or(toInt(least(div(sub(x, lo), width), last)), outside)
	})

	function("CountTopBits", "func(t *byte, x []float32)")
	countEach("x", func(x vec) vec { return right(add(x, number(0)), 16) })
}
