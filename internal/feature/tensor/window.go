package tensor

import (
	"math"

	"github.com/quantscope/quantscope/internal/lab"
)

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
