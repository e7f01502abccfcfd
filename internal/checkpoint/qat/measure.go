package qat

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/quant"
)

// Finding is all that is known of one quantizer.
type Finding struct {
	*Quantizer
	Scheme Scheme
	Flags  []Flag
	// Set is the one to show: the first that is flagged, or else the one that would gain most from its best scale.
	Set int
	// EpsAssumed tells that its weight is folded with a BatchNorm whose eps is not in the file.
	EpsAssumed bool

	// Measured tells that the rest is known. It takes a weight, and parameters that give numbers.
	Measured bool
	quant.Measurement
	Params quant.Params
	// Best is each set's scale with the least squared error, at the zero point in use.
	Best     []float32
	BestSQNR float64
	// Curve is the SQNR at the scales that were tried, in ascending order, if there is one set.
	Curve struct{ Scales, SQNR []float64 }

	weight *quant.Tensor
	data   span // the weight's extremes, or else the stored range
}

// Examine reads a quantizer, settles its scheme and judges it, but measures
// nothing. Only the context and a changed file give an error: any other becomes a flag.
func (c *Checkpoint) Examine(ctx context.Context, name string, given Given) (f Finding, err error) {
	f.Quantizer = c.read(name)
	if f.Weight, err = c.weightOf(ctx, name); err != nil {
		return f, err
	}
	if f.Unreadable == "" {
		if err := c.examine(&f, given); err != nil {
			f.Unreadable = err.Error()
		}
	}
	if f.Unreadable != "" {
		f.Flags = []Flag{{Unreadable, 0, "It cannot be read: " + f.Unreadable + "."}}
	} else if len(f.Flags) > 0 {
		f.Set = f.Flags[0].Set
	}
	return f, c.changed
}

func (c *Checkpoint) examine(f *Finding, given Given) (err error) {
	if err := c.readData(f, given.Axis); err != nil {
		return err
	}
	if f.Scheme, err = c.scheme(f.Quantizer, given, f.data); err == nil {
		f.Flags = f.flags(f.Scheme, f.data)
	}
	return err
}

// readData reads f's weight and finds its extremes, if it has one.
func (c *Checkpoint) readData(f *Finding, axis Option[int]) error {
	if f.data = (span{f.Min, f.Max}); f.Weight.Name == "" {
		return nil
	}
	values, err := c.Values(f.Weight)
	if err != nil {
		return err
	}
	if f.Params.Granularity, err = f.Granularity(f.Weight.Shape, axis); err != nil {
		return err
	}
	if f.Weight.BatchNorm != "" {
		_, f.EpsAssumed = c.batchNormEps(f.Weight.BatchNorm)
	}
	f.weight = borrow(values, f.Weight.Shape)
	f.data.lo, f.data.hi, err = extremes(f.weight, f.Params.Granularity)
	return err
}

// Under returns the finding with another scheme in place of its own.
func (f Finding) Under(s Scheme) Finding {
	f.Scheme, f.Flags = s, f.flags(s, f.data)
	return f
}

// Survey measures quantizers one after another, on the CPU. The user's settings
// are for those of weights, since activations seldom have the same grid.
func (c *Checkpoint) Survey(ctx context.Context, names []string, given Given, emit func(Finding)) error {
	for _, name := range names {
		w, err := c.weightOf(ctx, name)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		its := Given{}
		if (&Quantizer{Name: name, Weight: w}).OfWeight() {
			its = given
		}
		f, err := c.Examine(ctx, name, its)
		if err == nil {
			err = f.Measure(ctx)
		}
		if err != nil {
			return err
		}
		f.weight = nil
		emit(f)
	}
	return nil
}

// Measure quantizes the weight, if there is one, under the parameters in use and under the best scales.
func (f *Finding) Measure(ctx context.Context) error {
	if f.weight == nil || f.Unreadable != "" {
		return nil
	}
	p, undefined := f.InUse(f.Scheme, len(f.data.lo))
	if p.Granularity = f.Params.Granularity; undefined != nil {
		return nil
	}
	q, err := quant.CPU().NewQuantizer(p)
	if err != nil {
		return err
	}
	defer q.Free()
	s := &search{x: f.weight, q: q, p: p, sets: make([]device.Totals, len(p.Scale)), best: slices.Clone(p.Scale), tried: map[float32]float64{}}
	s.least = slices.Repeat([]float64{math.Inf(1)}, len(p.Scale))
	totals, err := s.try(p.Scale, 1)
	if err != nil {
		return err
	}
	stored := slices.Clone(s.least)
	if err := s.run(ctx, f.data); err != nil {
		return err
	}
	for _, scale := range slices.Sorted(maps.Keys(s.tried)) {
		f.Curve.Scales, f.Curve.SQNR = append(f.Curve.Scales, float64(scale)), append(f.Curve.SQNR, s.tried[scale])
	}
	var noise, gain float64
	for set, least := range s.least {
		if noise += least; len(f.Flags) == 0 && stored[set]-least > gain {
			f.Set, gain = set, stored[set]-least
		}
	}
	f.Measured, f.Measurement, f.Params, f.Best = true, quant.Measurement(totals.Measure(f.weight.Len())), p, s.best
	if f.BestSQNR = 10 * math.Log10(totals.Signal/noise); !(f.BestSQNR > f.SQNR) {
		f.BestSQNR = f.SQNR
	}
	return nil
}

// search looks for every set's best scale at once, with one pass over the weight a trial.
type search struct {
	x     *quant.Tensor
	q     *quant.Quantizer
	p     quant.Params
	sets  []device.Totals
	best  []float32
	least []float64           // the squared error at best
	tried map[float32]float64 // the SQNR by scale, if there is one set
}

// run steps by quarters of an octave past the scale that clips nothing, and then looks closely around the best.
func (s *search) run(ctx context.Context, data span) error {
	from := slices.Clone(s.p.Scale)
	for set, z := range s.p.ZeroPoint {
		if data.reach(set) > 0 {
			from[set] = max(data.hi[set]/max(float32(s.p.Grid.Max)-z, 1), data.lo[set]/min(float32(s.p.Grid.Min)-z, -1))
		}
	}
	for _, sweep := range []struct{ first, last, perOctave float64 }{{-20, 4, 4}, {-7, 7, 32}} {
		for step := sweep.first; step <= sweep.last; step++ {
			if _, err := s.try(from, float32(math.Exp2(step/sweep.perOctave))); cmp.Or(err, ctx.Err()) != nil {
				return cmp.Or(err, ctx.Err())
			}
		}
		copy(from, s.best)
	}
	return nil
}

func (s *search) try(scales []float32, factor float32) (totals device.Totals, err error) {
	p := s.p
	p.Scale = make([]float32, len(scales))
	for set, scale := range scales {
		p.Scale[set] = formula.Clamp(scale*factor, quant.MinScale, quant.MaxScale)
	}
	if err := s.q.SetParams(p); err != nil {
		return totals, err
	}
	request := device.Summary{X: compute.BufferOf(s.x)}
	if request.Quantizer, err = compute.Bind(s.q, s.x); err != nil {
		return totals, err
	}
	if len(s.sets) > 1 {
		request.Sets = s.sets
	}
	if totals, err = compute.KernelsOf(quant.CPU()).Summarize(request); len(s.sets) == 1 {
		s.sets[0], s.tried[p.Scale[0]] = totals, totals.Measure(0).SQNR
	}
	for set := range s.sets {
		if squares := s.sets[set].Rounding + s.sets[set].Clipping; squares < s.least[set] {
			s.best[set], s.least[set] = p.Scale[set], squares
		}
	}
	return totals, err
}
