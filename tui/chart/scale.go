package chart

import "math"

// scale maps values to positions, which run from 0 at lo to 1 at hi.
type scale struct {
	Axis
	lo, hi   float64
	from, to float64 // lo and hi, or their logarithms
}

func newScale(a Axis, lo, hi float64) scale {
	least := -huge
	if a.Log {
		least = tiny
	}
	lo, hi = clamp(lo, least, huge), clamp(hi, least, huge)
	switch size := max(math.Abs(lo), math.Abs(hi)); {
	case hi-lo > size*1e-11 && hi-lo >= tiny:
	case a.Log:
		lo, hi = lo/2, hi*2
	case size < tiny:
		lo, hi = -1, 1
	default:
		lo, hi = lo-size/2, hi+size/2
	}
	if a.Log {
		return scale{a, lo, hi, math.Log10(lo), math.Log10(hi)}
	}
	return scale{a, lo, hi, lo, hi}
}

// position is NaN for a value that the axis cannot show, and finite otherwise.
func (s scale) position(v float64) float64 {
	if !s.shows(v) {
		return math.NaN()
	}
	if s.Log {
		v = math.Log10(v)
	}
	return clamp((v-s.from)/(s.to-s.from), -1e6, 1e6)
}

// limit is position for the end of a range, which may be infinite.
func (s scale) limit(v float64) float64 {
	if s.Log {
		return s.position(clamp(v, tiny/4, 2*huge))
	}
	return s.position(clamp(v, -2*huge, 2*huge))
}

func (s scale) value(position float64) float64 {
	v := s.from + position*(s.to-s.from)
	if s.Log {
		return math.Pow(10, v)
	}
	return v
}

// slack absorbs rounding, so that a value on the boundary of two cells always falls the same way.
const slack = 1e-7

func visible(position float64) bool { return position >= -slack && position <= 1+slack }

// slot is which of n equal parts holds a position, or the nearest part if none does.
func slot(position float64, n int) int {
	if n <= 0 || math.IsNaN(position) {
		return 0
	}
	return int(clamp(position*float64(n)+slack, 0, float64(n-1)))
}

func clamp(v, lo, hi float64) float64 { return min(max(v, lo), hi) }
