package inspect

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func find(s tensor.State, env *lab.Env, a lab.Action) error {
	switch a.Arg {
	case "tie":
		return findTie(s)
	case "worst-channel":
		return findWorstChannel(s, env)
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	q, p, err := s.Quantizer(b.Tensor)
	if err != nil {
		return err
	}
	q.Free()
	layout := s.Layout(p.Granularity)
	const chunk = 1 << 20
	most := -1.0
	for from := 0; from < s.Len(); from += chunk {
		if err := job.Step(env.Ctx, from, s.Len()); err != nil {
			return err
		}
		values, err := b.Values(from, min(chunk, s.Len()-from))
		if err != nil {
			return err
		}
		for i, x := range values {
			size := float64(x)
			if a.Arg == "worst" {
				scalar := p.Scalar(layout.SetOf(from + i))
				size -= float64(scalar.Quantize(x).Output)
			}
			if numfmt.Finite(size) && math.Abs(size) > most {
				most, s.Index = math.Abs(size), from+i
			}
		}
	}
	s.Probe = lab.Optional[float64]{}
	return nil
}

// findTie looks among the floats around each rounding threshold, from zero
// outward, for one on which the order of the arithmetic matters.
func findTie(s tensor.State) error {
	if s.Format != quant.Int || s.IntParams.Format != quant.Int {
		return lab.UsageErrorf("near-ties are shown for the plain integer formula only")
	}
	grid, set := s.IntParams.Grid, s.SelectedSet(s.IntParams.Granularity)
	scale, zeroPoint := s.SelectedScale(), int(s.SelectedZeroPoint())
	found := 0
	for i := range min(grid.Levels()-1, 512) {
		code := grid.Min + (zeroPoint-grid.Min+i)%(grid.Levels()-1)
		tie := float32((float64(code-zeroPoint) + 0.5) * scale)
		for _, x := range []float32{tie, math.Nextafter32(tie, 0), math.Nextafter32(tie, 2*tie)} {
			differing := slices.DeleteFunc(alternatives(s.IntParams, set, x), func(a Alternative) bool { return !a.Differs })
			if len(differing)+1 > found {
				found, s.Probe = len(differing)+1, lab.Some(float64(x))
			}
		}
	}
	return nil
}

func findWorstChannel(s tensor.State, env *lab.Env) error {
	snapshot, err := env.Measure(s.State, channels.View)
	if err != nil {
		return err
	}
	charts := tensor.ChartsOf[channels.Charts](snapshot)
	if reason := charts.Unavailable; reason != "" {
		return lab.UsageErrorf("%s", reason)
	}
	s.Index, s.Probe = s.ChannelLayout().IndexOf(charts.Worst, 0), lab.Optional[float64]{}
	return nil
}

// assign writes a float into the batch. As with a stored tensor, what can be
// read back is its code's level.
func assign(s tensor.State, env *lab.Env, a lab.Action) error {
	value, err := lab.ParseFloat32(a.Verb, a.Arg)
	if err != nil {
		return err
	}
	s.At, s.Probe = s.At.Assigned(s.Index, value), lab.Optional[float64]{}
	snapshot, err := env.Measure(s.State, View)
	if err != nil {
		return err
	}
	row := tensor.ChartsOf[Charts](snapshot).Row
	s.Notify("Stored %s as code %d, which reads back as %s.", numfmt.Float32(value), row.Code, numfmt.Float32(row.Output))
	return s.Arrive(env)
}
