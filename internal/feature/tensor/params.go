package tensor

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// anchor is typed or learned parameters as they were given. Every later grid
// is mapped from them, so that turning a knob and back loses nothing.
type anchor struct {
	params    quant.Params
	symmetric bool
}

// unitParams are the parameters before any batch: scale 1, zero point 0.
func (s State) unitParams() quant.Params {
	sets := s.Layout(s.Granularity()).Sets()
	return quant.Params{
		Format: s.IntFormat(), Grid: s.Grid(), Granularity: s.Granularity(),
		Scale: slices.Repeat([]float32{1}, sets), ZeroPoint: make([]float32, sets),
	}
}

// Hold takes the parameters out of the observer's hands.
func (s State) Hold(p quant.Params, origin Origin) {
	s.IntParams, s.origin, s.Observe = p, origin, false
	s.anchor = &anchor{params: p, symmetric: s.Symmetric}
}

// release gives them back.
func (s State) release() {
	if s.Held() {
		s.MarkLasting()
	}
	s.anchor, s.origin = nil, Observed
	s.Generation++
}

// resolveTyped turns observe off for a typed scale or zero point.
func resolveTyped(s *lab.State, given lab.Names) error {
	if !given.Any("scale", "zero-point") {
		return nil
	}
	if reason := lab.UnlessInt(s); reason != "" {
		return lab.UsageErrorf("the scale and the zero point cannot be set: %s", reason)
	}
	if given.Any("observe") && s.Observe {
		return lab.UsageErrorf("a typed scale or zero point turns observe off, so observe cannot be set on with it")
	}
	s.Observe = false
	return nil
}

// applyTyped puts a typed scale or zero point in force, and keeps the other.
func (s State) applyTyped(given lab.Names) (err error) {
	scales, zeroPoints := s.typedScale, s.typedZeroPoint
	if scales == nil && zeroPoints == nil {
		return nil
	}
	s.typedScale, s.typedZeroPoint = nil, nil
	p := s.IntParams
	if p.Scale, err = onePerSet("scale", scales, p.Scale, p.Granularity); err != nil {
		return err
	}
	if p.ZeroPoint, err = onePerSet("zero-point", zeroPoints, p.ZeroPoint, p.Granularity); err != nil {
		return err
	}
	if err := p.Validate(); err != nil {
		return lab.AsUsage(err)
	}
	if s.Symmetric && !given.Any("symmetric", "preset") && !slices.Equal(p.ZeroPoint, s.IntParams.ZeroPoint) {
		return lab.UsageErrorf("symmetric locks the zero point at %v; turn symmetric off to move it", s.SelectedZeroPoint())
	}
	s.Generation++
	s.Hold(p, Typed)
	return nil
}

func onePerSet(name string, typed, current []float32, g quant.Granularity) ([]float32, error) {
	switch len(typed) {
	case 0:
		return current, nil
	case 1:
		return slices.Repeat(typed, len(current)), nil
	case len(current):
		return typed, nil
	}
	if len(current) == 1 {
		return nil, lab.UsageErrorf("%s has %d numbers, but quantizing %v takes one", name, len(typed), g)
	}
	return nil, lab.UsageErrorf("%s has %d numbers, but quantizing %v takes one or %d", name, len(typed), g, len(current))
}

// remap carries held parameters over to the present grid, keeping their real range.
func (s State) remap() {
	from := s.anchor.params
	p := from
	p.Format, p.Grid = s.IntFormat(), s.Grid()
	wasFloat := from.Format == quant.IntFloatZeroPoint
	if p.Grid != from.Grid || s.Symmetric != s.anchor.symmetric || s.FloatZeroPoint != wasFloat {
		p.Scale, p.ZeroPoint = make([]float32, len(from.Scale)), make([]float32, len(from.Scale))
		for set := range p.Scale {
			p.Scale[set], p.ZeroPoint[set] = s.cover(s.anchor.realRange(set))
		}
	}
	if p.Grid != s.IntParams.Grid || !slices.Equal(p.Scale, s.IntParams.Scale) || !slices.Equal(p.ZeroPoint, s.IntParams.ZeroPoint) {
		s.Generation++
	}
	s.IntParams = p
}

func (a *anchor) realRange(set int) lab.Range {
	grid, scale, zeroPoint := a.params.Grid, float64(a.params.Scale[set]), float64(a.params.ZeroPoint[set])
	if a.symmetric && zeroPoint == float64(grid.Center()) {
		reach := float64(grid.Max-grid.Min) / 2 * scale
		return lab.Range{Lo: -reach, Hi: reach}
	}
	return lab.Range{Lo: (float64(grid.Min) - zeroPoint) * scale, Hi: (float64(grid.Max) - zeroPoint) * scale}
}

// cover returns the parameters whose grid spans r. Unlike an observer, it works
// in float64 and has no floor at eps, since a typed scale may be far below it.
func (s State) cover(r lab.Range) (scale, zeroPoint float32) {
	grid := formula.Grid(s.Grid())
	step, z := formula.Cover(grid, r.Lo, r.Hi, s.Symmetric, quant.MinScale)
	if s.FloatZeroPoint && !s.Symmetric { // the range need not hold 0
		step = formula.Clamp((r.Hi-r.Lo)/float64(grid.Max-grid.Min), quant.MinScale, quant.MaxScale)
		z = formula.Clamp(float64(grid.Min)-r.Lo/step, -math.MaxFloat32, math.MaxFloat32)
	}
	return float32(step), float32(z)
}

// Quantizer returns what quantizes the batch at present, with its parameters.
func (s State) Quantizer(x *quant.Tensor) (*quant.Quantizer, quant.Params, error) {
	if s.Format == quant.Int {
		q, err := s.Device.NewQuantizer(s.IntParams)
		return q, s.IntParams, err
	}
	q, err := s.Device.Fit(x, s.Format, s.Granularity())
	if err != nil {
		return nil, quant.Params{}, err
	}
	p, err := q.Params()
	if err != nil {
		q.Free()
		return nil, p, err
	}
	return q, p, nil
}

// Adjustment returns what typed parameters, or observe off, make of each
// tensor's observed ones when a lab opens. It is nil if those stand.
func (s State) Adjustment() func(quant.Params) (quant.Params, error) {
	if s.Observe || s.Format != quant.Int {
		return nil
	}
	return func(p quant.Params) (quant.Params, error) {
		if s.typedScale == nil && s.typedZeroPoint == nil {
			p.Scale, p.ZeroPoint = slices.Repeat([]float32{1}, len(p.Scale)), make([]float32, len(p.Scale))
		}
		opening := StateOf(s.Clone())
		opening.IntParams = p
		err := opening.applyTyped(lab.Names{"symmetric"})
		return opening.IntParams, err
	}
}
