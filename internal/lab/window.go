package lab

import (
	"math"

	"github.com/quantscope/quantscope/quant"
)

// Range is the values from Lo to Hi.
type Range struct{ Lo, Hi float64 }

// Empty reports whether the range holds nothing, as that of no data does.
func (r Range) Empty() bool { return !(r.Lo <= r.Hi) }

// at returns the value a fraction of the way along.
func (r Range) at(fraction float64) float64 { return r.Lo + float64((r.Hi-r.Lo)*fraction) }

// following returns the x axis for data. It keeps r for as long as r holds the
// data and is not far too wide, so that the axis stands still in a stream.
func (r Range) following(data Range) Range {
	if data.Empty() || data == (Range{}) {
		data = Range{-1, 1}
	}
	data = Range{min(data.Lo, 0), max(data.Hi, 0)}
	span := data.Hi - data.Lo
	if r.Lo <= data.Lo && data.Hi <= r.Hi && r.Hi-r.Lo < 2.5*span {
		return r
	}
	tick := math.Pow10(int(math.Floor(math.Log10(span/2)))) / 4
	return Range{
		max(math.Floor((data.Lo-span/10)/tick)*tick, -math.MaxFloat32),
		min(math.Ceil((data.Hi+span/10)/tick)*tick, math.MaxFloat32),
	}
}

// xAxis returns the current view's x axis, before any zoom. The Gradients view draws
// one set alone, which may be a speck on the whole tensor's axis.
func (s *state) xAxis() Range {
	if s.View == GradientsView && s.Format == quant.Int && len(s.rangeLo) > 1 {
		if own := rangeOf(s.rangeLo, s.rangeHi, s.selectedSet(s.params.Granularity)); own.Lo < own.Hi {
			return Range{}.following(own)
		}
	}
	return s.window
}

// zoomed returns the part of an axis that is shown, in float32 values.
func (s *state) zoomed(axis Range) Range {
	center := min(max(s.Center, axis.Lo), axis.Hi)
	end := func(x float64) float32 {
		return float32(min(max(center+(x-center)/s.Zoom, -math.MaxFloat32), math.MaxFloat32))
	}
	lo, hi := end(axis.Lo), end(axis.Hi)
	if lo == hi {
		lo, hi = math.Nextafter32(lo, -math.MaxFloat32), math.Nextafter32(hi, math.MaxFloat32)
	}
	return Range{float64(lo), float64(hi)}
}

// samples returns n evenly spaced float32 values across r.
func (r Range) samples(n int) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = float64(float32(r.at(float64(i) / float64(n-1))))
	}
	return xs
}
