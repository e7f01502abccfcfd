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

// Following returns the x axis for data. It keeps r for as long as r holds the
// data and is not far too wide, so that the axis stands still in a stream.
func Following(r, data Range) Range {
	if data.Empty() || data == (Range{}) {
		data = Range{Lo: -1, Hi: 1}
	}
	data = Range{Lo: min(data.Lo, 0), Hi: max(data.Hi, 0)}
	span := data.Hi - data.Lo
	if r.Lo <= data.Lo && data.Hi <= r.Hi && r.Hi-r.Lo < 2.5*span {
		return r
	}
	tick := math.Pow10(int(math.Floor(math.Log10(span/2)))) / 4
	return Range{
		Lo: max(math.Floor((data.Lo-span/10)/tick)*tick, -math.MaxFloat32),
		Hi: min(math.Ceil((data.Hi+span/10)/tick)*tick, math.MaxFloat32),
	}
}
