package tensor

import (
	"math"

	"github.com/quantscope/quantscope/internal/lab"
)

// Following returns the x axis for data. It keeps r for as long as r holds the
// data and is not far too wide, so that the axis stands still in a stream.
func Following(r, data lab.Range) lab.Range {
	if data.Empty() || data == (lab.Range{}) {
		data = lab.Range{Lo: -1, Hi: 1}
	}
	data = lab.Range{Lo: min(data.Lo, 0), Hi: max(data.Hi, 0)}
	span := data.Hi - data.Lo
	if r.Lo <= data.Lo && data.Hi <= r.Hi && r.Hi-r.Lo < 2.5*span {
		return r
	}
	tick := math.Pow10(int(math.Floor(math.Log10(span/2)))) / 4
	return lab.Range{
		Lo: max(math.Floor((data.Lo-span/10)/tick)*tick, -math.MaxFloat32),
		Hi: min(math.Ceil((data.Hi+span/10)/tick)*tick, math.MaxFloat32),
	}
}

// Zoomed returns the part of an axis that is shown, in float32 values.
func (s State) Zoomed(axis lab.Range) lab.Range {
	center := min(max(s.Center, axis.Lo), axis.Hi)
	end := func(x float64) float32 {
		return float32(min(max(center+(x-center)/s.Zoom, -math.MaxFloat32), math.MaxFloat32))
	}
	lo, hi := end(axis.Lo), end(axis.Hi)
	if lo == hi {
		lo, hi = math.Nextafter32(lo, -math.MaxFloat32), math.Nextafter32(hi, math.MaxFloat32)
	}
	return lab.Range{Lo: float64(lo), Hi: float64(hi)}
}

// TurnCenter pans along an axis.
func (s State) TurnCenter(axis lab.Range, direction int, coarse bool) string {
	window, center := s.Zoomed(axis), min(max(s.Center, axis.Lo), axis.Hi)
	moved := center + float64(direction*lab.Stride(coarse, 4))*(window.Hi-window.Lo)/8
	return lab.NumberText(lab.Significant(min(max(moved, axis.Lo), axis.Hi), 7))
}
