package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// histogram is a vector.Counter. A number's counter is number*copies + offset, or else last.
type histogram struct {
	counts, pending      mem
	copies, offset, last vec
}

// newCounter reads the argument t.
func newCounter() histogram {
	t := pointer("t")
	copies, laneNumbers := broadcast(field(t, "Counter_Copies")), vec(constant([4]uint64{1 << 32, 3<<32 | 2, 5<<32 | 4, 7<<32 | 6}))
	if wide() {
		laneNumbers = result(VBROADCASTI64X4, laneNumbers)
	}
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
	for first := 0; first < lanes; first += 8 {
		// All reads come first: many processors hold one back until they know the
		// address of every earlier write.
		var pairs [4]reg.GPVirtual
		for k := range pairs {
			pairs[k] = GP64()
			MOVQ(t.pending.Idx(i, 4).Offset(4*first+8*k), pairs[k])
		}
		if first+8 == lanes {
			store(t.pending.Idx(i, 4), result(VPMINUD, t.last, addInt(mulInt(numbers, t.copies), t.offset)))
		}
		for _, pair := range pairs {
			index := GP64()
			MOVL(pair.As32(), index.As32())
			SHRQ(imm(32), pair)
			ADDQ(imm(1), t.counts.Idx(index, 8))
			ADDQ(imm(1), t.counts.Idx(pair, 8))
		}
	}
}

// countEach emits a loop that counts a number for each value of a slice, and returns.
func countEach(name string, numberOf func(x vec) vec) {
	t, values, n, i := newCounter(), slice(name), Load(Param(name).Len(), GP64()), counter()
	next := here("vector")
	t.count(numberOf(read(values, i)), i)
	ADDQ(imm(lanes), i)
	CMPQ(i, n)
	JLT(next)
	leave()
}

func counters() {
	TEXT("Count", NOSPLIT, "func(t *byte, numbers []int32)")
	countEach("numbers", func(numbers vec) vec { return numbers })

	TEXT("CountBins", NOSPLIT, "func(t *byte, x []float32, h *byte)")
	h := pointer("h")
	lo, hi, width := broadcast(field(h, "Histogram_Lo")), broadcast(field(h, "Histogram_Hi")), broadcast(field(h, "Histogram_Width"))
	last := toFloat(subInt(broadcast(field(h, "Histogram_Counts").Offset(8)), bits(1))) // from the slice's length
	countEach("x", func(x vec) vec {
		outside := or(notAtLeast(x, lo), greater(x, hi))
		return or(toInt(least(div(sub(x, lo), width), last)), outside)
	})

	TEXT("CountTopBits", NOSPLIT, "func(t *byte, x []float32)")
	countEach("x", func(x vec) vec { return right(add(x, number(0)), 16) })
}
