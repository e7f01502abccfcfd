package loghist

import (
	"math"
	"sort"
)

// Levels are the evenly spaced outputs Step*First … Step*(First+Gaps). First
// is whole unless the zero point is a float.
type Levels struct{ Step, First, Gaps float64 }

// Bottom returns the least level.
func (l Levels) Bottom() float64 { return float64(l.First * l.Step) }

// Top returns the greatest level.
func (l Levels) Top() float64 { return float64((l.First + l.Gaps) * l.Step) }

// SquaredError returns the sum of squared distances to the nearest level,
// apart for the values that round to a level and those that are clipped.
func (h Histogram) SquaredError(l Levels) (rounding, clipping float64) {
	// In these units the levels are whole numbers and, if it can, 0 stays 0.
	bottom := math.Floor(l.First)
	top, shift, inverse := bottom+l.Gaps, l.First-bottom, 1/l.Step
	for _, bin := range h {
		a, b := float64(bin.Lo*inverse)-shift, float64(bin.Hi*inverse)-shift
		if b-a < 1e-9 {
			nearest := math.RoundToEven(a)
			level := min(max(nearest, bottom), top)
			if miss := float64(bin.Count * (a - level) * (a - level)); level == nearest {
				rounding += miss
			} else {
				clipping += miss
			}
			continue
		}
		density := bin.Count / (b - a)
		if a < bottom-0.5 {
			clipping += float64(density * squareIntegral(a-bottom, min(b, bottom-0.5)-bottom))
			a = bottom - 0.5
		}
		if b > top+0.5 {
			clipping += float64(density * squareIntegral(max(a, top+0.5)-top, b-top))
			b = top + 0.5
		}
		if a < b {
			nearA, nearB := math.RoundToEven(a), math.RoundToEven(b)
			rounding += float64(density * ((nearB-nearA)/12 + squareIntegral(a-nearA, b-nearB)))
		}
	}
	return rounding * l.Step * l.Step, clipping * l.Step * l.Step
}

// Sums is a histogram prepared for the squared errors of many grids. The bins
// that become 0 and those that are clipped, which are most, are summed at once.
type Sums struct {
	bins      Histogram
	negatives int
	// power[i] is the sum of x² from 0 out to the lower edge of bin i.
	power []float64
	// below[i] is the bins before i, and above[i] is the bins from i on.
	below, above []tail
}

// tail is the values beyond an edge, by the sums of their distances d from it.
// No term is negative, so nothing cancels.
type tail struct{ edge, count, d, d2 float64 }

// from returns the same values seen from an edge that is further from them.
func (t tail) from(edge float64) tail {
	step := math.Abs(edge - t.edge)
	d := t.d + float64(step*t.count)
	return tail{edge, t.count, d, t.d2 + float64(step*(t.d+d))}
}

// with adds the next bin inwards, whose inner end is edge.
func (t tail) with(b Bin, edge float64) tail {
	t, width := t.from(edge), b.Hi-b.Lo
	return tail{edge, t.count + b.Count, t.d + b.Count*width/2, t.d2 + b.Count*width*width/3}
}

// Sums prepares h, which it keeps.
func (h Histogram) Sums() Sums {
	n := len(h)
	s := Sums{bins: h, power: make([]float64, n+1), below: make([]tail, n+1), above: make([]tail, n+1)}
	s.negatives = sort.Search(n, func(i int) bool { return h[i].Lo >= 0 })
	for i := range n {
		s.below[i+1] = s.below[i].with(h[i], h[i].Hi)
		s.above[n-1-i] = s.above[n-i].with(h[n-1-i], h[n-1-i].Lo)
	}
	for i := s.negatives; i < n; i++ {
		s.power[i+1] = s.power[i] + h[i].power()
	}
	for i := s.negatives - 1; i >= 0; i-- {
		s.power[i] = s.power[i+1] + h[i].power()
	}
	return s
}

// Power returns the sum of x².
func (s Sums) Power() float64 { return s.power[0] + s.power[len(s.bins)] }

// SquaredError is [Histogram.SquaredError], within rounding.
func (s Sums) SquaredError(l Levels) (rounding, clipping float64) {
	// The margins leave ties to the bin-by-bin sum.
	outside, inside := float64(0.501*l.Step), float64(0.499*l.Step)
	first := sort.Search(len(s.bins), func(i int) bool { return s.bins[i].Hi >= l.Bottom()-outside })
	end := sort.Search(len(s.bins), func(i int) bool { return s.bins[i].Lo > l.Top()+outside })
	tails := s.below[first].from(l.Bottom()).d2 + s.above[end].from(l.Top()).d2

	lo := sort.Search(len(s.bins), func(i int) bool { return s.bins[i].Lo >= -inside })
	hi := sort.Search(len(s.bins), func(i int) bool { return s.bins[i].Hi > inside })
	if zeroIsLevel := l.First == math.Floor(l.First) && l.First <= 0 && l.First+l.Gaps >= 0; !zeroIsLevel || hi < s.negatives {
		rounding, clipping = s.bins[first:end].SquaredError(l)
		return rounding, clipping + tails
	}
	roundingBelow, clippingBelow := s.bins[first:lo].SquaredError(l)
	rounding, clipping = s.bins[hi:end].SquaredError(l)
	return rounding + roundingBelow + s.power[lo] + s.power[hi], clipping + clippingBelow + tails
}

func (b Bin) power() float64 {
	return b.Count * (float64(b.Lo*b.Lo) + float64(b.Lo*b.Hi) + float64(b.Hi*b.Hi)) / 3
}

// squareIntegral is the integral of u² from a to b.
func squareIntegral(a, b float64) float64 {
	return (b - a) * (float64(a*a) + float64(a*b) + float64(b*b)) / 3
}

// Pull returns how far in sum the values above l overshoot it, less how far
// those below undershoot. The clipping error is least where this is 0.
func (h Histogram) Pull(l Levels) float64 {
	bottom, top := l.Bottom(), l.Top()
	var pull float64
	for i := 0; i < len(h) && h[i].center() < bottom; i++ {
		pull += float64(h[i].Count * (h[i].center() - bottom))
	}
	for i := len(h) - 1; i >= 0 && h[i].center() > top; i-- {
		pull += float64(h[i].Count * (h[i].center() - top))
	}
	return pull
}

func (b Bin) center() float64 { return float64((b.Lo + b.Hi) / 2) }
