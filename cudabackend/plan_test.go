package cudabackend

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func TestDivisorIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		value := max(random.Int()>>random.IntN(63), 1)
		d, dividend := newDivisor(value), random.Int()>>random.IntN(63)
		multiple := dividend / value * value
		for _, n := range []int{dividend, multiple, max(multiple-1, 0), math.MaxInt32, math.MaxInt} {
			// As Divisor.quotient in kernels/layout.cuh does it.
			if high, _ := bits.Mul64(2*uint64(n), d.magic); int(high>>d.shift) != n/value {
				t.Fatalf("%d / %d gives %d", n, value, high>>d.shift)
			}
			if high, _ := bits.Mul32(2*uint32(n), d.magic32); n <= math.MaxInt32 && int(high>>d.shift) != n/value {
				t.Fatalf("%d / %d gives %d in 32 bits", n, value, high>>d.shift)
			}
		}
	}
}

func TestPlansCoverTheirLayouts(t *testing.T) {
	g, random := &gpu{multiprocessors: 132}, rand.New(rand.NewPCG(3, 4))
	size := func() int { return (1 + random.IntN(1<<random.IntN(7))) << random.IntN(9) }
	for range 20000 {
		l := device.Layout{Outer: size(), Channels: size(), Inner: size()}
		if random.IntN(2) == 0 {
			l.Outer, l.Group = 1, size()
		}
		p, f := g.plan(l, 1, reading), newFlat(l, 1, []int{usualQuads, longQuads}[random.IntN(2)])
		index := random.IntN(l.Len())
		row, column := index/p.layout.rowLength.value, index%p.layout.rowLength.value
		if run := row*p.layout.runsPerRow.value + column/p.layout.runLength.value; run%p.layout.sets.value != l.SetOf(index) {
			t.Fatalf("%+v: the value %d is in run %d, but in set %d", l, index, run, l.SetOf(index))
		}
		if p.byColumns() && (p.width%4 != 0 || p.width%(l.Channels*l.Inner) != 0) {
			t.Fatalf("%+v: the width %d splits a quad or a round", l, p.width)
		}
		stride := f.stride.value
		first := index - index/stride%int(f.quads)*stride // of its batch
		if stride%4 != 0 || f.repeats && l.SetOf(index) != l.SetOf(first) {
			t.Fatalf("%+v: the stride of %+v splits a quad or a round", l, f)
		}
	}
}
