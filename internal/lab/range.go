package lab

import (
	"math"
)

// Range is the values from Lo to Hi.
type Range struct{ Lo, Hi float64 }

// Empty reports whether the range holds nothing, as that of no data does.
func (r Range) Empty() bool { return !(r.Lo <= r.Hi) }

// Samples returns n evenly spaced float32 values across r.
func (r Range) Samples(n int) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = float64(float32(r.Lo + float64((r.Hi-r.Lo)*(float64(i)/float64(n-1)))))
	}
	return xs
}

// RangeOf returns one set's range, which is empty if there are no ranges yet.
func RangeOf(lo, hi []float32, set int) Range {
	if set >= len(lo) {
		return Range{math.Inf(1), math.Inf(-1)}
	}
	return Range{float64(lo[set]), float64(hi[set])}
}
