package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// Each sentence here is derived from the snapshot alone, and says only what
// its conditions make true.

func (s *Snapshot) explain(v View) string {
	switch {
	case s.Model != nil || s.Train != nil: // these are not about the batch
		return v.insight(s)
	case s.Result.Finite == 0:
		return "This batch has no finite value, so there is nothing to measure."
	case !s.FakeQuant:
		return "fake-quant is off: the output is the input, and every gradient passes."
	}
	var sentence string
	if v.insight != nil {
		sentence = v.insight(s)
	}
	if sentence == "" {
		sentence = resultInsight(s)
	}
	if n := s.Result.NonFinite; n > 0 {
		sentence += fmt.Sprintf(" %s left out.", plural(n, "non-finite value is", "non-finite values are"))
	}
	return sentence
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return numfmt.Count(n) + " " + many
}

func brief(x float64) string { return numfmt.Sig(x, 3) }

func decibels(x float64) string { return fmt.Sprintf("%.1f dB", x) }

func resultInsight(s *Snapshot) string {
	r, data := s.Result, s.Input.Range
	single := s.Sets() == 1 && s.Format == quant.Int
	reach, typical := max(-data.Lo, data.Hi), math.Sqrt(r.Power)
	switch {
	case r.MSE == 0:
		return "Every value lies exactly on the grid, so nothing is lost."
	case r.Flushed > 0.5 && s.Format == quant.Int && s.anchor() == nil && slices.Max(s.Params.Scale) == quant.Epsilon:
		return fmt.Sprintf("%s: an observer's scale is at least %s, and the data reaches only %s.", survivors(r), brief(quant.Epsilon), brief(reach))
	case r.Flushed > 0.75 && r.Clipped < 0.01 && single && s.anchor() == nil && reach > 8*typical && math.Abs(largest(s.Range)/largest(data)-1) < 0.2:
		return fmt.Sprintf("%s: an outlier at %s sets the scale. Try an axis or a group.", survivors(r), brief(largest(data)))
	case r.Flushed > 0.75 && r.Clipped < 0.01:
		return survivors(r) + ": the step is too wide for this data."
	case r.Clipping > r.Rounding && s.Params.Format == quant.IntFloatZeroPoint && s.Params.Grid.Min < 0 && s.anchor() == nil:
		return "A float zero point starts the data at code 0, as in PyTorch, so the negative codes go unused. Try signed off."
	case r.Clipping > r.Rounding && single:
		return clippingInsight(s)
	case r.Clipping > r.Rounding:
		return fmt.Sprintf("Most of the error is clipping: %s of the values lie beyond their grid.", numfmt.Percent(r.Clipped))
	case single && s.Symmetric && s.Observer == quant.Fused && s.anchor() == nil && !s.Range.Empty() && (s.Range.Lo >= 0 || s.Range.Hi <= 0):
		return fmt.Sprintf("The range has one sign, so the fused observer stays affine, as PyTorch's does: its zero point is %v.", s.ZeroPoint())
	case s.Format == quant.Int && s.Symmetric && s.Observer != quant.Fused && r.Finite > r.Levels && (data.Lo >= 0 || data.Hi <= 0) && 2*r.CodesUsed <= r.Levels+2:
		return fmt.Sprintf("The data has one sign, so the symmetric grid uses only %d of its %d codes. Try symmetric off.", r.CodesUsed, r.Levels)
	case s.Quantize != nil && s.Quantize.Error != nil && single:
		return scaleInsight(s, s.Quantize.Error)
	}
	return fmt.Sprintf("Rounding is %s of the error, at %s bits a value with the scales counted.",
		numfmt.Percent(r.Rounding/r.MSE), brief(r.BitsPerValue))
}

func survivors(r Result) string {
	if r.Survivors == 0 {
		return "Every value becomes 0"
	}
	return fmt.Sprintf("Only %s of %s values stay non-zero", numfmt.Count(r.Survivors), numfmt.Count(r.Finite))
}

func (s *Snapshot) anchor() *anchor { return s.state.anchor }

func largest(r Range) float64 {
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
	if s.Quantize != nil && s.Quantize.Error != nil && s.Quantize.Error.Best.Scale > 1.05*float64(s.Scale()) {
		advice = " Try a larger scale."
	} else if end == 0 && !s.Symmetric {
		advice = " Try moving the zero point."
	}
	return fmt.Sprintf("Most of the error is clipping: the grid ends at %s and the data at %s.%s", brief(end), brief(extreme), advice)
}

func scaleInsight(s *Snapshot, curve *ErrorCurve) string {
	gain := 10 * math.Log10(curve.Current.MSE/curve.Best.MSE)
	switch {
	case !(gain > 0.2):
		return fmt.Sprintf("This scale is about the best for this zero point: rounding is %s of the error.", numfmt.Percent(s.Result.Rounding/s.Result.MSE))
	case s.Result.Finite < 100 || gain > 60: // too few values for the histogram to speak for
		return fmt.Sprintf("Most of the error is rounding, to steps of %s.", brief(float64(s.Scale())))
	case curve.Best.Scale < curve.Current.Scale:
		return fmt.Sprintf("Most of the error is rounding. A smaller scale, near %s, would gain about %s.", brief(curve.Best.Scale), decibels(gain))
	}
	return fmt.Sprintf("Clipping is %s of the error. A larger scale, near %s, would gain about %s.",
		numfmt.Percent(s.Result.Clipping/s.Result.MSE), brief(curve.Best.Scale), decibels(gain))
}

func observeInsight(s *Snapshot) string {
	charts := s.Stream
	now := charts.History[len(charts.History)-1]
	switch {
	case len(charts.Race) > 1:
		return raceInsight(charts.Race)
	case s.Format != quant.Int:
		return fmt.Sprintf("The format %v takes its scales from each batch, and needs no observer.", s.Format)
	case !s.Observe:
		return fmt.Sprintf("observe is off, so the parameters stay %s. They clip %s of this batch.", s.Origin, numfmt.Percent(s.Result.Clipped))
	case now.Extremes.Empty() || now.Range.Empty():
		return ""
	case s.Sets() > 1:
		return fmt.Sprintf("Each of %s sets has its own range. The selected one's is %s … %s.", numfmt.Count(s.Sets()), brief(now.Range.Lo), brief(now.Range.Hi))
	case len(charts.History) == 1 && len(s.state.history[0].earlierLo) == 0 && now.Range == rangeOf(s.state.history[0].rangeLo, s.state.history[0].rangeHi, s.Set):
		return fmt.Sprintf("The first batch sets the range to %s … %s. Later batches may move it.", brief(now.Range.Lo), brief(now.Range.Hi))
	}
	stretch := (now.Range.Hi - now.Range.Lo) / (now.Extremes.Hi - now.Extremes.Lo)
	switch {
	case stretch > 1.5 && numfmt.Finite(stretch) && s.Observer == quant.MinMax:
		return fmt.Sprintf("minmax never forgets: its range is %s times as wide as this batch.", numfmt.Sig(stretch, 2))
	case stretch > 1.5 && numfmt.Finite(stretch):
		return fmt.Sprintf("The range is %s times as wide as this batch, which uses %d of %d codes.", numfmt.Sig(stretch, 2), s.Result.CodesUsed, s.Result.Levels)
	case s.Result.Clipping > s.Result.Rounding:
		return fmt.Sprintf("This batch spans %s … %s and the range only %s … %s, so most of the error is clipping.",
			brief(now.Extremes.Lo), brief(now.Extremes.Hi), brief(now.Range.Lo), brief(now.Range.Hi))
	case charts.HalfLife > 0:
		return fmt.Sprintf("Each batch moves the range %s of the way to its extremes: half way takes %s batches.",
			numfmt.Percent(s.Averaging), numfmt.Sig(charts.HalfLife, 2))
	}
	return fmt.Sprintf("The range %s … %s clips %s of this batch.", brief(now.Range.Lo), brief(now.Range.Hi), numfmt.Percent(s.Result.Clipped))
}

func raceInsight(race []Racer) string {
	here := slices.MaxFunc(race, func(a, b Racer) int { return cmp.Compare(a.SQNR, b.SQNR) })
	clean := slices.MaxFunc(race, func(a, b Racer) int { return cmp.Compare(a.HeldOut, b.HeldOut) })
	var rivals []string // as good as the leader, on the screen
	for _, r := range race {
		if r.Method != here.Method && decibels(r.SQNR) == decibels(here.SQNR) {
			rivals = append(rivals, r.Method.String())
		}
	}
	switch {
	case !slices.ContainsFunc(race, func(r Racer) bool { return r.SQNR < here.SQNR-0.05 }):
		return "The observers are level on this batch. An outlier would tell them apart."
	case !numfmt.Finite(here.SQNR):
		return fmt.Sprintf("%v quantizes this batch exactly.", here.Method)
	case len(rivals) > 0 && !(clean.HeldOut > here.HeldOut+0.05):
		return fmt.Sprintf("%s are level in the lead on this batch, with %s.", listed(append(rivals, here.Method.String()), "and"), decibels(here.SQNR))
	case !numfmt.Finite(clean.HeldOut):
		return fmt.Sprintf("%v leads on this batch, with %s.", here.Method, decibels(here.SQNR))
	case here.HeldOut == clean.HeldOut:
		return fmt.Sprintf("%v leads on this batch (%s) and on a clean one (%s).", here.Method, decibels(here.SQNR), decibels(here.HeldOut))
	}
	return fmt.Sprintf("%v leads on this batch (%s), but %v on a clean one (%s against %s).",
		here.Method, decibels(here.SQNR), clean.Method, decibels(clean.HeldOut), decibels(here.HeldOut))
}

func gradientsInsight(s *Snapshot) string {
	charts := s.Gradients
	if l := s.state.learning; l != nil && len(l.trail) > 0 && l.start.on == s.state.batchIdentity() {
		return learningInsight(s, l)
	}
	switch {
	case len(charts.Curves) > 1:
		return "The rules differ only within half a step of the grid's ends, and in which parameters they learn."
	case s.Rule() == quant.StraightThrough && s.Result.Clipped == 0:
		return "Nothing is clipped, so every value's gradient passes straight through."
	case s.Rule() == quant.StraightThrough:
		return fmt.Sprintf("The gradient passes straight through, except for the %s of values that are clipped.", numfmt.Percent(s.Result.Clipped))
	case charts.Sums.Scale > 0:
		return "The scale's gradient is positive, so learning would shrink it: rounding pulls harder than clipping."
	case charts.Sums.Scale < 0:
		return "The scale's gradient is negative, so learning would grow it: clipping pulls harder than rounding."
	}
	return ""
}

func learningInsight(s *Snapshot, l *learning) string {
	steps, before, now := plural(l.steps-l.start.step, "step", "steps"), l.start.mse, s.Result.MSE
	scale, mse := "the scale", "the MSE"
	if s.Sets() > 1 {
		scale, mse = "the selected scale", "the whole tensor's MSE"
	}
	switch {
	case now > 10*before && s.Optimizer == sgd && s.Reduction == summedLoss && s.GradFactor.Or(0) >= 1:
		return fmt.Sprintf("Learning has diverged, to a scale of %s: a sum makes the gradient N times larger. Try grad-factor auto.", brief(float64(s.Scale())))
	case now > 10*before:
		return fmt.Sprintf("Learning has diverged: %s went from %s to %s. Try lower rates.", mse, brief(before), brief(now))
	case now > 1.02*before:
		return fmt.Sprintf("In %s %s rose from %s to %s: the rule only estimates the slope, and a step can overshoot.", steps, mse, brief(before), brief(now))
	}
	return fmt.Sprintf("In %s %s went from %s to %s, and %s from %s to %s.",
		steps, scale, brief(float64(l.start.scale[s.Set])), brief(float64(s.Scale())), mse, brief(before), brief(now))
}

func inspectInsight(s *Snapshot) string {
	in := s.Inspect
	x, y := numfmt.Float32(in.X), numfmt.Float32(in.Output)
	for _, a := range in.Alternatives {
		if a.Differs {
			return fmt.Sprintf("%s is a near-tie: it gets code %d, where %s would give %d.", x, in.Code, a.Name, a.Code)
		}
	}
	switch {
	case !numfmt.Finite(float64(in.X)):
		return fmt.Sprintf("%s is not finite: it gets code %d, and no gradient.", x, in.Code)
	case in.Clipped:
		return fmt.Sprintf("%s lies beyond the grid: it is clipped to %s, and its gradient is blocked.", x, y)
	case in.Error == 0:
		return fmt.Sprintf("%s lies exactly on the grid, at code %d.", x, in.Code)
	case in.Output == 0:
		return fmt.Sprintf("%s is nearer to 0 than to any other level, so it is flushed to zero.", x)
	}
	return fmt.Sprintf("%s rounds to code %d, which stands for %s: an error of %s.", x, in.Code, y, brief(in.Error))
}
