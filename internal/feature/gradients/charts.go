package gradients

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Charts is what the Gradients view draws, for the selected set.
type Charts struct {
	Settings
	Grid tensor.GridInfo
	X    []float64
	// Curves has the rule in force first, and with overlay on the others too.
	Curves []RuleCurves
	// Differ is where the overlaid rules disagree, apart from a rule giving a
	// parameter no gradient at all.
	Differ []lab.Range

	// Loss is the squared error, reduced as set, and Sums are its gradients
	// with the factor in them.
	Loss   float64
	Sums   Gradients
	Factor float64

	// Error is the loss curve that learning moves along, and may be nil.
	Error    *errorcurve.Curve
	Learning Learning
	// Weight is nil for formats other than int.
	Weight *Oscillation
}

// Gradients are the sums of a loss's gradients over a set.
type Gradients struct{ Input, Scale, ZeroPoint float64 }

// RuleCurves are one rule's slopes of y at each X. A parameter that the rule
// does not learn has none.
type RuleCurves struct {
	Rule                    quant.Rule
	Input, Scale, ZeroPoint []float64
}

// Learning is the optimizer's progress.
type Learning struct {
	Steps                    int
	ZeroPoint                float64 // unrounded
	ScaleRate, ZeroPointRate float64
	// Trail is empty before the first step, and ends at the present.
	Trail []TrailPoint
}

// TrailPoint is the scale at one step, and the whole batch's MSE there.
type TrailPoint struct {
	Step       int
	Scale, MSE float64
}

type measuring struct {
	*tensor.Measuring
	own state
}

// prepare asks the redraw's pass for every set's sums, unless the selected set
// is one stretch among others. There may be millions of those, and it is summed alone.
func prepare(m *tensor.Measuring) {
	if layout := m.Layout(m.Params.Granularity); layout.Outer > 1 || m.Sets() == 1 {
		m.Request.Rule, m.Request.Sets = device.Rule(m.Rule()), make([]device.Totals, m.Sets())
	}
}

func (m measuring) selectedTotals() (totals device.Totals, err error) {
	if m.Request.Sets != nil {
		return m.Request.Sets[m.Set], nil
	}
	x := m.Batch.Tensor
	q, err := compute.Bind(m.Quantizer, x)
	if err != nil || !m.FakeQuant {
		return totals, err
	}
	first, n := q.Layout.IndexOf(m.Set, 0), q.Layout.SetLen(m.Set)
	q.Layout, q.Scale, q.ZeroPoint = device.Whole(n), q.Scale.Slice(4*m.Set, 4), q.ZeroPoint.Slice(4*m.Set, 4)
	return compute.KernelsOf(x.Device()).Summarize(device.Summary{
		Quantizer: q, X: compute.BufferOf(x).Slice(4*first, 4*n), Rule: device.Rule(m.Rule()),
	})
}

func chart(shared *tensor.Measuring) (_ *Charts, err error) {
	s := stateOf(shared.State.State)
	m := measuring{shared, s}
	charts, axis := &Charts{Settings: s.Settings, Grid: m.GridInfo(), Loss: m.Result.MSE}, s.xAxis()
	if m.Format != quant.Int && m.Sets() > 1 {
		axis = lab.Following(lab.Range{}, charts.Grid.Ends)
	} else if m.Format == quant.Int && m.FakeQuant && s.Zoom <= 1 {
		axis = showingClipped(axis, charts.Grid.Keep)
	}
	m.Window = s.Zoomed(axis)
	charts.X = m.Window.Samples(2 * tensor.CurveSamples)
	if s.Reduction == SummedLoss {
		charts.Loss = m.Totals.Rounding + m.Totals.Clipping
	}
	selected, err := m.selectedTotals()
	if err != nil {
		return nil, err
	}
	charts.Sums = s.gradients(&selected, m.Set, m.Totals.Finite)
	charts.Curves = []RuleCurves{m.curves(m.Rule(), charts.X)}
	if m.Format != quant.Int {
		return charts, nil
	}
	if s.Overlay && m.FakeQuant {
		for _, rule := range m.Rules() {
			if rule != m.Rule() {
				charts.Curves = append(charts.Curves, m.curves(rule, charts.X))
			}
		}
		charts.Differ = disagreements(charts.X, charts.Curves, charts.Grid)
	}
	charts.Factor, charts.Learning, charts.Weight = s.gradFactor(m.Set), m.progress(), s.oscillation()
	distribution, err := m.Batch.Distribution(m.Params.Granularity, m.Set)
	charts.Error = m.ErrorCurve(distribution)
	return charts, err
}

// showingClipped doubles an end of the axis if that shows where clipping begins,
// since the slopes change most there. More would squeeze the steps out of sight.
func showingClipped(axis, keep lab.Range) lab.Range {
	const margin = 1.03
	reaching := func(end, clipped float64) float64 {
		if ratio := margin * clipped / end; 1 < ratio && ratio <= 2 {
			return 2 * end
		}
		return end
	}
	return lab.Range{Lo: reaching(axis.Lo, keep.Lo), Hi: reaching(axis.Hi, keep.Hi)}
}

func (m measuring) curves(rule quant.Rule, xs []float64) RuleCurves {
	scalar, c := m.ScalarFor(rule), RuleCurves{Rule: rule}
	for _, x := range xs {
		slopes := quant.Slopes{Input: 1}
		if m.FakeQuant {
			slopes = scalar.Slopes(rule, float32(x))
		}
		c.Input = append(c.Input, float64(slopes.Input))
		if rule != quant.StraightThrough {
			c.Scale = append(c.Scale, float64(slopes.Scale))
		}
		if rule == quant.Learnable || rule == quant.Learnable2020 {
			c.ZeroPoint = append(c.ZeroPoint, float64(slopes.ZeroPoint))
		}
	}
	return c
}

// disagreements looks only at the end levels. Elsewhere rules differ just on
// near-ties, where lsq's division rounds the other way.
func disagreements(xs []float64, curves []RuleCurves, grid tensor.GridInfo) []lab.Range {
	spread := func(i int, of func(RuleCurves) []float64) bool {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, c := range curves {
			if values := of(c); values != nil {
				lo, hi = min(lo, values[i]), max(hi, values[i])
			}
		}
		return hi-lo > 0.05
	}
	half := grid.Keep.Hi - grid.Ends.Hi
	var ranges []lab.Range
	open := false
	for i, x := range xs {
		nearEnd := x <= grid.Ends.Lo+half || x >= grid.Ends.Hi-half
		differs := nearEnd && (spread(i, func(c RuleCurves) []float64 { return c.Input }) || spread(i, func(c RuleCurves) []float64 { return c.Scale }))
		if differs && !open {
			ranges = append(ranges, lab.Range{Lo: x, Hi: x})
		}
		if open = differs; open {
			ranges[len(ranges)-1].Hi = x
		}
	}
	return ranges
}

func (m measuring) progress() Learning {
	s, scale := m.own, float64(m.Scale())
	p := Learning{ZeroPoint: float64(s.latentZeroPoints()[m.Set]), ScaleRate: s.ScaleRateAt(scale), ZeroPointRate: s.ZeroPointRateAt(scale)}
	if s.learning() == nil {
		return p
	}
	p.Steps, p.ZeroPoint = s.learning().steps, float64(s.learning().zeroPoint[m.Set])
	for _, at := range s.learning().trail {
		p.Trail = append(p.Trail, TrailPoint{at.step, float64(at.scale[m.Set]), at.mse})
	}
	p.Trail = append(p.Trail, TrailPoint{p.Steps, scale, m.Result.MSE})
	return p
}

// xAxis is the selected set's, which may be a speck on the whole tensor's.
func (s state) xAxis() lab.Range {
	if s.Format == quant.Int && len(s.RangeLo) > 1 {
		set := s.SelectedSet(s.IntParams.Granularity)
		own := lab.RangeOf(s.RangeLo, s.RangeHi, set)
		if last := len(s.History) - 1; s.Loaded != nil && last >= 0 && set < len(s.History[last].BatchLo) { // a stored range may lag far behind
			own = lab.Range{Lo: min(own.Lo, float64(s.History[last].BatchLo[set])), Hi: max(own.Hi, float64(s.History[last].BatchHi[set]))}
		}
		if own.Lo < own.Hi {
			return lab.Following(lab.Range{}, own)
		}
	}
	return s.FullWindow
}
