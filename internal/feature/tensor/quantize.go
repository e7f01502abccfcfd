package tensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// CurveSamples is finer than the dots of any terminal's chart.
const CurveSamples = 1024

// QuantizeCharts is what the Quantize view draws. The histograms are of the
// whole batch; the grid and the curves are of the selected set.
type QuantizeCharts struct {
	Input  dataset.Histogram
	Output Output
	Grid   GridInfo
	// TransferX and TransferY are the output for inputs across the window.
	TransferX, TransferY []float64
	// Error is nil for the formats that choose their own scales, and without data.
	Error *errorcurve.Curve
}

// GridInfo places the selected set's grid on the number line.
type GridInfo struct {
	Ends lab.Range // the least and the greatest output
	Keep lab.Range // the inputs that are not clipped
	// Levels are the outputs, in increasing order.
	Levels []float64
}

// Output is the distribution of the output: exact spikes if there is a single
// grid, and otherwise bins on the input's axis.
type Output struct {
	Spikes []Spike
	Bins   dataset.Histogram
}

// Spike is the count of one output value. Clipped estimates the part of it
// that came from beyond the grid.
type Spike struct{ Value, Count, Clipped float64 }

func prepareQuantize(m *Measuring) {
	if m.Sets() > 1 {
		m.Request.Output = device.NewHistogram(make([]uint64, dataset.HistogramBins), float32(m.Window.Lo), float32(m.Window.Hi))
	}
}

func chartQuantize(m *Measuring) (charts *QuantizeCharts, err error) {
	charts = &QuantizeCharts{Grid: m.GridInfo(), TransferX: m.Window.Samples(CurveSamples)}
	if charts.Input, err = m.Batch.Histogram(m.Window); err != nil {
		return nil, err
	}
	charts.TransferY = slices.Clone(charts.TransferX)
	if m.FakeQuant {
		for i, x := range charts.TransferX {
			charts.TransferY[i] = float64(m.Scalar.Quantize(float32(x)).Output)
		}
	}
	distribution, err := m.Batch.Distribution(m.Params.Granularity, m.Set)
	if err != nil {
		return nil, err
	}
	charts.Error = m.ErrorCurve(distribution)
	switch {
	case !m.FakeQuant:
		charts.Output.Bins = charts.Input
	case m.Sets() > 1:
		charts.Output.Bins = dataset.Histogram{Range: m.Window, Counts: m.Request.Output.Counts}
	default:
		charts.Output.Spikes = m.spikes(distribution.Histogram, charts.Grid)
	}
	return charts, nil
}

// GridInfo returns the selected set's.
func (m *Measuring) GridInfo() GridInfo {
	var g GridInfo
	for code := m.Params.Grid.Min; code <= m.Params.Grid.Max; code++ {
		if level := float64(m.Scalar.Level(int32(code))); !math.IsNaN(level) {
			g.Levels = append(g.Levels, min(max(level, -math.MaxFloat32), math.MaxFloat32))
		}
	}
	slices.Sort(g.Levels)
	g.Levels = slices.Compact(g.Levels)
	last := len(g.Levels) - 1
	g.Ends = lab.Range{Lo: g.Levels[0], Hi: g.Levels[last]}
	g.Keep = lab.Range{Lo: m.clipEdge(g.Ends.Lo, -math.MaxFloat32), Hi: m.clipEdge(g.Ends.Hi, math.MaxFloat32)}
	return g
}

// clipEdge bisects between a level and a far value for where clipping starts.
func (m *Measuring) clipEdge(inside, outside float64) float64 {
	for range 320 {
		middle := float64(float32((inside + outside) / 2))
		if middle == inside || middle == outside {
			break
		}
		if m.Scalar.Quantize(float32(middle)).Clipped {
			outside = middle
		} else {
			inside = middle
		}
	}
	return inside
}

func (m *Measuring) spikes(distribution loghist.Histogram, grid GridInfo) []Spike {
	var spikes []Spike
	for i, count := range m.Request.Codes {
		if count > 0 {
			spikes = append(spikes, Spike{Value: float64(m.Scalar.Level(int32(m.Params.Grid.Min + i))), Count: float64(count)})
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
	if clipped := float64(m.Totals.Clipped); clipped > 0 && below+above > 0 {
		first, last := &spikes[0], &spikes[len(spikes)-1]
		first.Clipped = min(clipped*below/(below+above), first.Count)
		last.Clipped = min(last.Clipped+clipped*above/(below+above), last.Count)
	}
	return spikes
}

// ErrorCurve returns that of the selected set's distribution, or nil.
func (m *Measuring) ErrorCurve(d *dataset.Distribution) *errorcurve.Curve {
	h := d.Histogram
	if m.Format != quant.Int || len(h) == 0 {
		return nil
	}
	reach := max(-h[0].Lo, h[len(h)-1].Hi)
	if reach == 0 {
		return nil
	}
	if m.Sets() == 1 {
		reach = max(-m.FullWindow.Lo, m.FullWindow.Hi) // which stands still in a stream
	}
	return lab.Cache[cache](m.Env).curves.Of(d, reach, m.Params.Grid, float64(m.Scale()), float64(m.ZeroPoint()))
}
