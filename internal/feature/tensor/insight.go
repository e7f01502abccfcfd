package tensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// Each sentence here is derived from the snapshot alone, and says only what
// its conditions make true.

func (s *Snapshot) explain(ofView func() string) string {
	switch {
	case s.Result.Finite == 0:
		return "This batch has no finite value, so there is nothing to measure."
	case !s.FakeQuant:
		return "fake-quant is off: the output is the input, and every gradient passes."
	}
	sentence := ofView()
	if sentence == "" {
		sentence = resultInsight(s)
	}
	if n := s.Result.NonFinite; n > 0 {
		sentence += fmt.Sprintf(" %s left out.", numfmt.Plural(n, "non-finite value is", "non-finite values are"))
	}
	return sentence
}

func resultInsight(s *Snapshot) string {
	if limit := s.Limit(); limit != "" {
		return limit
	}
	r, data := s.Result, s.Input.Range
	single := s.Sets() == 1 && s.Format == quant.Int
	reach, typical := max(-data.Lo, data.Hi), math.Sqrt(r.Power)
	switch {
	case r.MSE == 0:
		return "Every value lies exactly on the grid, so nothing is lost."
	case r.Flushed > 0.5 && s.Format == quant.Int && !s.Held() && slices.Max(s.Params.Scale) == quant.Epsilon:
		return fmt.Sprintf("%s: an observer's scale is at least %s, and the data reaches only %s.", survivors(r), numfmt.Brief(quant.Epsilon), numfmt.Brief(reach))
	case r.Flushed > 0.75 && r.Clipped < 0.01 && single && !s.Held() && reach > 8*typical && math.Abs(largest(s.Range)/largest(data)-1) < 0.2:
		return fmt.Sprintf("%s: an outlier at %s sets the scale. Try an axis or a group.", survivors(r), numfmt.Brief(largest(data)))
	case r.Flushed > 0.75 && r.Clipped < 0.01:
		return survivors(r) + ": the step is too wide for this data."
	case r.Clipping > r.Rounding && s.Params.Format == quant.IntFloatZeroPoint && s.Params.Grid.Min < 0 && !s.Held():
		return "A float zero point starts the data at code 0, as in PyTorch, so the negative codes go unused. Try signed off."
	case r.Clipping > r.Rounding && single:
		return clippingInsight(s)
	case r.Clipping > r.Rounding:
		return fmt.Sprintf("Most of the error is clipping: %s of the values lie beyond their grid.", numfmt.Percent(r.Clipped))
	case single && s.Symmetric && s.Observer == quant.Fused && !s.Held() && !s.Range.Empty() && (s.Range.Lo >= 0 || s.Range.Hi <= 0):
		return fmt.Sprintf("The range has one sign, so the fused observer stays affine, as PyTorch's does: its zero point is %v.", s.ZeroPoint())
	case s.Format == quant.Int && s.Symmetric && s.Observer != quant.Fused && r.Finite > r.Levels && (data.Lo >= 0 || data.Hi <= 0) && 2*r.CodesUsed <= r.Levels+2:
		return fmt.Sprintf("The data has one sign, so the symmetric grid uses only %d of its %d codes. Try symmetric off.", r.CodesUsed, r.Levels)
	case s.errorCurve() != nil && single:
		return scaleInsight(s, s.errorCurve())
	}
	return fmt.Sprintf("Rounding is %s of the error, at %s bits a value with the scales counted.",
		numfmt.Percent(r.Rounding/r.MSE), numfmt.Brief(r.BitsPerValue))
}

func survivors(r Result) string {
	if r.Survivors == 0 {
		return "Every value becomes 0"
	}
	return fmt.Sprintf("Only %s of %s values stay non-zero", numfmt.Count(r.Survivors), numfmt.Count(r.Finite))
}

// errorCurve is the one on screen in the Quantize view, or nil.
func (s *Snapshot) errorCurve() *errorcurve.Curve {
	if charts, ok := s.Charts.(*QuantizeCharts); ok {
		return charts.Error
	}
	return nil
}

func largest(r lab.Range) float64 {
	if -r.Lo > r.Hi {
		return r.Lo
	}
	return r.Hi
}

func clippingInsight(s *Snapshot) string {
	scalar, grid, data := s.Params.Scalar(0), s.Params.Grid, s.Input.Range
	end, extreme := float64(scalar.Level(int32(grid.Max))), data.Hi
	if bottom := float64(scalar.Level(int32(grid.Min))); bottom-data.Lo > extreme-end {
		end, extreme = bottom, data.Lo
	}
	advice := ""
	if s.errorCurve() != nil && s.errorCurve().Best.Scale > 1.05*float64(s.Scale()) {
		advice = " Try a larger scale."
	} else if end == 0 && !s.Symmetric {
		advice = " Try moving the zero point."
	}
	return fmt.Sprintf("Most of the error is clipping: the grid ends at %s and the data at %s.%s", numfmt.Brief(end), numfmt.Brief(extreme), advice)
}

func scaleInsight(s *Snapshot, curve *errorcurve.Curve) string {
	gain := 10 * math.Log10(curve.Current.MSE/curve.Best.MSE)
	switch {
	case !(gain > 0.2):
		return fmt.Sprintf("This scale is about the best for this zero point: rounding is %s of the error.", numfmt.Percent(s.Result.Rounding/s.Result.MSE))
	case s.Result.Finite < 100 || gain > 60: // too few values for the histogram to speak for
		return fmt.Sprintf("Most of the error is rounding, to steps of %s.", numfmt.Brief(float64(s.Scale())))
	case curve.Best.Scale < curve.Current.Scale:
		return fmt.Sprintf("Most of the error is rounding. A smaller scale, near %s, would gain about %s.", numfmt.Brief(curve.Best.Scale), numfmt.Decibels(gain))
	}
	return fmt.Sprintf("Clipping is %s of the error. A larger scale, near %s, would gain about %s.",
		numfmt.Percent(s.Result.Clipping/s.Result.MSE), numfmt.Brief(curve.Best.Scale), numfmt.Decibels(gain))
}
