// Package errorcurve sweeps a scale, and gives the error of a distribution at each.
package errorcurve

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/loghist"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Curve is a set's mean squared error as its scale alone
// changes, from a fine histogram.
type Curve struct {
	Scales, Rounding, Clipping, Total []float64
	// Axis is the span of errors to draw. It and Scales depend on the data, and
	// on the knobs only where those would leave the chart.
	Axis          lab.Range
	Current, Best Point
	Power         float64 // the mean of x²
}

// Point is the mean squared error at one scale.
type Point struct{ Scale, MSE float64 }

// sweep is all that an error curve's points depend on.
type sweep struct {
	of              *dataset.Distribution
	levels          loghist.Levels // without a step
	least, greatest float64
}

// Cache keeps the last sweep, which turning the scale seldom changes.
type Cache struct {
	swept sweep
	curve Curve
}

// Of returns the curve of a distribution on a grid. reach, the data's largest magnitude, sets the span of scales.
func (kept *Cache) Of(d *dataset.Distribution, reach float64, grid quant.Grid, current, zeroPoint float64) *Curve {
	s := sweep{
		of:       d,
		levels:   loghist.Levels{First: float64(grid.Min) - zeroPoint, Gaps: float64(grid.Max - grid.Min)},
		least:    decadeBelow(min(reach/float64(8*max(grid.Levels(), 64)), current)),
		greatest: decadeAbove(max(reach/2, current)),
	}
	if kept.swept != s {
		kept.swept, kept.curve = s, s.over()
	}
	c := kept.curve
	rounding, clipping := s.errorAt(current)
	if c.Current = (Point{current, rounding + clipping}); c.Current.MSE <= c.Best.MSE {
		c.Best = c.Current
	}
	top := halfDecadeAbove(1.2 * c.Power)
	c.Axis = lab.Range{Lo: max(min(decadeBelow(top*2e-3), decadeBelow(c.Best.MSE/2)), top*1e-12), Hi: top}
	return &c
}

func (s sweep) errorAt(scale float64) (rounding, clipping float64) {
	s.levels.Step = scale
	rounding, clipping = s.of.Sums.SquaredError(s.levels)
	return rounding / s.of.Total, clipping / s.of.Total
}

// over returns the part of a curve that the scale in force has no say in.
func (s sweep) over() Curve {
	c := Curve{Best: Point{MSE: math.Inf(1)}, Power: s.of.Sums.Power() / s.of.Total}
	consider := func(scale float64) (rounding, clipping float64) {
		if rounding, clipping = s.errorAt(scale); rounding+clipping < c.Best.MSE {
			c.Best = Point{scale, rounding + clipping}
		}
		return rounding, clipping
	}
	const points = 96
	ratio := math.Pow(s.greatest/s.least, 1.0/(points-1))
	for i := range points {
		scale := s.least * math.Pow(ratio, float64(i))
		rounding, clipping := consider(scale)
		c.Scales, c.Total = append(c.Scales, scale), append(c.Total, rounding+clipping)
		c.Rounding, c.Clipping = append(c.Rounding, rounding), append(c.Clipping, clipping)
	}
	around := c.Best.Scale
	for i := -8; i <= 8; i++ {
		consider(around * math.Pow(ratio, float64(i)/8))
	}
	return c
}

func halfDecadeAbove(x float64) float64 { return math.Pow(10, math.Ceil(2*math.Log10(x))/2) }

func decadeBelow(x float64) float64 { return math.Pow(10, math.Floor(math.Log10(x))) }
func decadeAbove(x float64) float64 { return math.Pow(10, math.Ceil(math.Log10(x))) }
