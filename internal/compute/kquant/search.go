package kquant

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

const (
	// reach is past any level that a block can hold, and keeps x/s within an int64.
	reach = 1 << 29
	// leastWeight, as a share of the greatest, keeps a dead channel's values near their levels.
	leastWeight = 1e-6
	// With weights a lucky grid gains more, and a sub-block tries this many. Without, it tries half.
	mostTrials = 16
)

// overhangs are the grids that a sub-block tries: how many steps its range reaches past the
// grid's bottom, and past its top. Past an end values are clipped, and short of it they may
// happen to suit the levels. Any first few are spread evenly: they are Roberts's R2 sequence.
var overhangs = func() (pairs [mostTrials][2]float64) {
	for i := range pairs {
		for end, step := range []float64{0.7548776662466927, 0.5698402909980532} {
			_, fraction := math.Modf(0.5 + float64(float64(i)*step))
			pairs[i][end] = float64(1.6*fraction) - 0.7
		}
	}
	return pairs
}()

// search returns the block, less its codes, with the least Σ w·(s·L - m - x)² that it can find.
//
//  1. Each sub-block rounds to several grids, and fits a real s and m to each choice of levels.
//  2. The largest of the sub-blocks' best set the float16 units, d and dmin.
//  3. Each sub-block gets the best whole multiples of the units.
func search(c *formula.Codec, x, importance []float32) (b formula.Block) {
	var values, weights [256]float64
	load(values[:len(x)], weights[:len(x)], x, importance)
	var subs [16]subBlock
	var fits [16][mostTrials]fit
	trials := mostTrials
	if len(importance) == 0 {
		trials /= 2
	}
	var scale, minimum float64
	count := (len(x) + c.SubLen - 1) / c.SubLen
	for g := range count {
		from, to := g*c.SubLen, min((g+1)*c.SubLen, len(x))
		subs[g] = newSubBlock(c, values[from:to], weights[from:to])
		subs[g].try(fits[g][:trials])
		scale, minimum = max(scale, math.Abs(fits[g][0].scale)), max(minimum, fits[g][0].minimum)
	}
	top := float64(c.SubCodes.Max)
	b.Scale, b.Min = halfAtLeast(scale/top), halfAtLeast(minimum/top)
	for g := range count {
		b.SubScales[g], b.SubMins[g] = subs[g].bestWhole(fits[g][:trials], float64(b.Scale), float64(b.Min), c.SubCodes)
	}
	return b
}

// load gives no weight to a value that is not finite.
func load(values, weights []float64, x, importance []float32) {
	var greatest float64
	if len(importance) > 0 {
		greatest = float64(formula.Peak(importance[:len(x)]))
	}
	for i, v := range x {
		if !formula.Finite(v) {
			continue
		}
		values[i], weights[i] = formula.Clamp(float64(v), -reach, reach), 1
		if greatest > 0 {
			weights[i] = formula.Clamp(float64(importance[i])/greatest, leastWeight, 1)
		}
	}
}

// halfAtLeast rounds up to a float16, so that the largest multiple still fits its bits. It saturates.
func halfAtLeast(x float64) float32 {
	half, _, code, _ := formula.Float16.Nearest(float32(x))
	if float64(half) < x && half < formula.Float16.Largest {
		return formula.Float16.Level(code + 1)
	}
	return half
}

// subBlock is the values x that share a scale, with their weights w.
type subBlock struct {
	x, w            []float64
	lowest, highest int64 // the levels L
	hasMinimum      bool
	sumW, sumX      float64 // Σw and Σw·x
}

func newSubBlock(c *formula.Codec, x, w []float64) subBlock {
	lowest := int64(c.Levels.Level(0))
	s := subBlock{x: x, w: w, lowest: lowest, highest: lowest + int64(c.Codes.Max), hasMinimum: c.HasMinimum()}
	for i := range x {
		s.sumW, s.sumX = s.sumW+w[i], s.sumX+float64(w[i]*x[i])
	}
	return s
}

// rounding is all that the error needs to know of a choice of levels: Σw·L, Σw·L² and Σw·L·x.
type rounding struct{ l, ll, lx float64 }

// round gives each value its nearest level.
func (s *subBlock) round(scale, minimum float64) (r rounding) {
	if scale == 0 {
		return r
	}
	inverse, w, lowest, top := 1/scale, s.w[:len(s.x)], s.lowest, s.highest-s.lowest
	offset := float64(minimum*inverse) + 0.5 - float64(lowest)
	for i, x := range s.x {
		level := float64(min(max(int64(float64(x*inverse)+offset), 0), top) + lowest)
		weighted := float64(w[i] * level)
		r.l, r.ll, r.lx = r.l+weighted, r.ll+float64(weighted*level), r.lx+float64(weighted*x)
	}
	return r
}

// loss is Σ w·(s·L - m - x)², less the Σ w·x² that no choice changes.
func (s *subBlock) loss(r rounding, scale, minimum float64) float64 {
	return float64(scale*(float64(scale*r.ll)-float64(2*(r.lx+float64(minimum*r.l))))) + float64(minimum*(float64(minimum*s.sumW)+float64(2*s.sumX)))
}

// bestMinimum makes the errors' weighted mean 0, if a minimum that is not negative can.
func (s *subBlock) bestMinimum(r rounding, scale float64) float64 {
	if !s.hasMinimum || s.sumW == 0 {
		return 0
	}
	return max((float64(scale*r.l)-s.sumX)/s.sumW, 0)
}

// fit is a real scale and minimum, with the levels that they are the best for.
type fit struct {
	scale, minimum, loss float64
	rounding
}

// refit rounds, and then moves the scale and the minimum to suit those levels, by least squares.
func (s *subBlock) refit(scale, minimum float64) fit {
	r := s.round(scale, minimum)
	if spread := float64(s.sumW*r.ll) - float64(r.l*r.l); s.hasMinimum && spread > 1e-9*s.sumW*r.ll {
		scale = max((float64(s.sumW*r.lx)-float64(r.l*s.sumX))/spread, 0)
	}
	if minimum = s.bestMinimum(r, scale); minimum == 0 && r.ll > 0 {
		if scale = r.lx / r.ll; s.hasMinimum {
			scale = max(scale, 0)
		}
	}
	return fit{scale, minimum, s.loss(r, scale, minimum), r}
}

// try fills fits from as many grids, and puts the best first.
func (s *subBlock) try(fits []fit) {
	var lo, hi float64 // a minimum is never negative, so the range holds 0
	for _, x := range s.x {
		if x < lo {
			lo = x
		}
		if x > hi {
			hi = x
		}
	}
	peak := hi
	if -lo > hi {
		peak = lo
	}
	for i := range fits {
		if below, above := overhangs[i][0], overhangs[i][1]; s.hasMinimum {
			scale := (hi - lo) / (float64(s.highest) + below + above)
			fits[i] = s.refit(scale, -lo-float64(scale*below))
		} else { // the scale's sign gives the peak the grid's longer side
			fits[i] = s.refit(peak/(float64(s.lowest)-below-above), 0)
		}
		if fits[i].loss < fits[0].loss {
			fits[0], fits[i] = fits[i], fits[0]
		}
	}
}

// bestWhole tries, for each fit's levels, the multiples of d on both sides of its scale, and of
// dmin on both sides of the minimum. Then it rounds again and refits, while that helps.
func (s *subBlock) bestWhole(fits []fit, d, dmin float64, multiples formula.Grid) (scale, minimum int8) {
	best := math.Inf(1)
	improves := func(f fit) (improved bool) {
		if f.loss >= best { // no multiple beats the real numbers
			return false
		}
		first, last := around(f.scale, d, multiples)
		for a := first; a <= last; a++ {
			first, last := around(s.bestMinimum(f.rounding, a*d), dmin, multiples)
			for b := first; b <= last; b++ {
				if loss := s.loss(f.rounding, a*d, b*dmin); loss < best {
					best, scale, minimum, improved = loss, int8(a), int8(b), true
				}
			}
		}
		return improved
	}
	for _, f := range fits {
		improves(f)
	}
	for i := 0; i < 3 && improves(s.refit(float64(scale)*d, float64(minimum)*dmin)); i++ {
	}
	return scale, minimum
}

func around(x, unit float64, multiples formula.Grid) (below, above float64) {
	if unit == 0 {
		return 0, 0
	}
	x = formula.Clamp(x/unit, float64(multiples.Min), float64(multiples.Max))
	return math.Floor(x), math.Ceil(x)
}
