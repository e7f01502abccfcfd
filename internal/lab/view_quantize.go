package lab

import (
	"cmp"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
	"github.com/quantscope/quantscope/quant"
)

// curveSamples is finer than the dots of any terminal's chart.
const curveSamples = 1024

// QuantizeCharts is what the Quantize view draws. The histograms are of the
// whole batch; the grid and the curves are of the selected set.
type QuantizeCharts struct {
	Input  Histogram
	Output Output
	Grid   GridInfo
	// TransferX and TransferY are the output for inputs across the window.
	TransferX, TransferY []float64
	// Error is nil for the formats that choose their own scales, and without data.
	Error *ErrorCurve
}

// GridInfo places the selected set's grid on the number line.
type GridInfo struct {
	Ends Range // the least and the greatest output
	Keep Range // the inputs that are not clipped
	// Levels are the outputs, in increasing order.
	Levels []float64
}

// Output is the distribution of the output: exact spikes if there is a single
// grid, and otherwise bins on the input's axis.
type Output struct {
	Spikes []Spike
	Bins   Histogram
}

// Spike is the count of one output value. Clipped estimates the part of it
// that came from beyond the grid.
type Spike struct{ Value, Count, Clipped float64 }

// ErrorCurve is the selected set's mean squared error as its scale alone
// changes, from a fine histogram.
type ErrorCurve struct {
	Scales, Rounding, Clipping, Total []float64
	// Axis is the span of errors to draw. It and Scales depend on the data, and
	// on the knobs only where those would leave the chart.
	Axis          Range
	Current, Best ErrorPoint
	Power         float64 // the mean of x²
}

// ErrorPoint is the mean squared error at one scale.
type ErrorPoint struct{ Scale, MSE float64 }

func prepareQuantize(m *measuring) {
	if m.Sets() > 1 {
		m.request.Output = device.NewHistogram(make([]uint64, histogramBins), float32(m.Window.Lo), float32(m.Window.Hi))
	}
}

func chartQuantize(m *measuring) (err error) {
	charts := &QuantizeCharts{Grid: m.gridInfo(), TransferX: m.Window.samples(curveSamples)}
	m.Quantize = charts
	if charts.Input, err = m.batch.inputHistogram(m.Window); err != nil {
		return err
	}
	charts.TransferY = slices.Clone(charts.TransferX)
	if m.FakeQuant {
		for i, x := range charts.TransferX {
			charts.TransferY[i] = float64(m.scalar.Quantize(float32(x)).Output)
		}
	}
	distribution, err := m.batch.distribution(m.Params.Granularity, m.Set)
	if err != nil {
		return err
	}
	charts.Error = m.errorCurve(distribution)
	switch {
	case !m.FakeQuant:
		charts.Output.Bins = charts.Input
	case m.Sets() > 1:
		charts.Output.Bins = Histogram{Range: m.Window, Counts: m.request.Output.Counts}
	default:
		charts.Output.Spikes = m.spikes(distribution.Histogram, charts.Grid)
	}
	return nil
}

func (m *measuring) gridInfo() GridInfo {
	var g GridInfo
	for code := m.Params.Grid.Min; code <= m.Params.Grid.Max; code++ {
		if level := float64(m.scalar.Level(int32(code))); !math.IsNaN(level) {
			g.Levels = append(g.Levels, min(max(level, -math.MaxFloat32), math.MaxFloat32))
		}
	}
	slices.Sort(g.Levels)
	g.Levels = slices.Compact(g.Levels)
	last := len(g.Levels) - 1
	g.Ends = Range{g.Levels[0], g.Levels[last]}
	g.Keep = Range{m.clipEdge(g.Ends.Lo, -math.MaxFloat32), m.clipEdge(g.Ends.Hi, math.MaxFloat32)}
	return g
}

// clipEdge bisects between a level and a far value for where clipping starts.
func (m *measuring) clipEdge(inside, outside float64) float64 {
	for range 320 {
		middle := float64(float32((inside + outside) / 2))
		if middle == inside || middle == outside {
			break
		}
		if m.scalar.Quantize(float32(middle)).Clipped {
			outside = middle
		} else {
			inside = middle
		}
	}
	return inside
}

func (m *measuring) spikes(distribution loghist.Histogram, grid GridInfo) []Spike {
	var spikes []Spike
	for i, count := range m.request.Codes {
		if count > 0 {
			spikes = append(spikes, Spike{Value: float64(m.scalar.Level(int32(m.Params.Grid.Min + i))), Count: float64(count)})
		}
	}
	slices.SortFunc(spikes, func(a, b Spike) int { return cmp.Compare(a.Value, b.Value) })
	for i := len(spikes) - 1; i > 0; i-- {
		if spikes[i].Value == spikes[i-1].Value { // a float format has a code for -0 too
			spikes[i-1].Count += spikes[i].Count
			spikes = slices.Delete(spikes, i, i+1)
		}
	}
	var below, above float64
	for _, bin := range distribution {
		if bin.Lo < grid.Keep.Lo {
			below += bin.Count
		}
		if bin.Hi > grid.Keep.Hi {
			above += bin.Count
		}
	}
	if clipped := float64(m.totals.Clipped); clipped > 0 && below+above > 0 {
		first, last := &spikes[0], &spikes[len(spikes)-1]
		first.Clipped = min(clipped*below/(below+above), first.Count)
		last.Clipped = min(last.Clipped+clipped*above/(below+above), last.Count)
	}
	return spikes
}

// sweep is all that an error curve's points depend on, besides the distribution.
type sweep struct {
	levels          loghist.Levels // without a step
	least, greatest float64
}

func (m *measuring) errorCurve(d *distribution) *ErrorCurve {
	h := d.Histogram
	if m.Format != quant.Int || len(h) == 0 {
		return nil
	}
	reach := max(-h[0].Lo, h[len(h)-1].Hi)
	if reach == 0 {
		return nil
	}
	if m.Sets() == 1 {
		reach = max(-m.state.window.Lo, m.state.window.Hi) // which stands still in a stream
	}
	grid, current := m.Params.Grid, float64(m.Scale())
	s := sweep{
		levels:   loghist.Levels{First: float64(grid.Min) - float64(m.ZeroPoint()), Gaps: float64(grid.Max - grid.Min)},
		least:    decadeBelow(min(reach/float64(8*max(grid.Levels(), 64)), current)),
		greatest: decadeAbove(max(reach/2, current)),
	}
	if d.swept != s {
		d.swept, d.curve = s, s.over(d)
	}
	c := d.curve
	rounding, clipping := s.errorAt(d, current)
	if c.Current = (ErrorPoint{current, rounding + clipping}); c.Current.MSE <= c.Best.MSE {
		c.Best = c.Current
	}
	top := halfDecadeAbove(1.2 * c.Power)
	c.Axis = Range{max(min(decadeBelow(top*2e-3), decadeBelow(c.Best.MSE/2)), top*1e-12), top}
	return &c
}

func (s sweep) errorAt(d *distribution, scale float64) (rounding, clipping float64) {
	s.levels.Step = scale
	rounding, clipping = d.sums.SquaredError(s.levels)
	return rounding / d.total, clipping / d.total
}

// over returns the part of a curve that the scale in force has no say in.
func (s sweep) over(d *distribution) ErrorCurve {
	c := ErrorCurve{Best: ErrorPoint{MSE: math.Inf(1)}, Power: d.sums.Power() / d.total}
	consider := func(scale float64) (rounding, clipping float64) {
		if rounding, clipping = s.errorAt(d, scale); rounding+clipping < c.Best.MSE {
			c.Best = ErrorPoint{scale, rounding + clipping}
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
