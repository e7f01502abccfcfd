package gradients

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func insight(s *tensor.Snapshot, charts *Charts) string {
	if l := stateOf(s.State.State).learning(); l != nil && len(l.trail) > 0 && l.start.on == s.BatchIdentity() {
		return learningInsight(s, charts, l)
	}
	switch {
	case s.Loaded.InForce(s.Params) && s.Loaded.Warning != "":
		return s.Loaded.Warning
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

func learningInsight(s *tensor.Snapshot, charts *Charts, l *learning) string {
	steps, before, now := numfmt.Plural(l.steps-l.start.step, "step", "steps"), l.start.mse, s.Result.MSE
	scale, mse := "the scale", "the MSE"
	if s.Sets() > 1 {
		scale, mse = "the selected scale", "the whole tensor's MSE"
	}
	switch {
	case now > 10*before && s.Optimizer == lab.SGD && charts.Reduction == SummedLoss && s.GradFactor.Or(0) >= 1:
		return fmt.Sprintf("Learning has diverged, to a scale of %s: a sum makes the gradient N times larger. Try grad-factor auto.", numfmt.Brief(float64(s.Scale())))
	case now > 10*before:
		return fmt.Sprintf("Learning has diverged: %s went from %s to %s. Try lower rates.", mse, numfmt.Brief(before), numfmt.Brief(now))
	case now > 1.02*before:
		return fmt.Sprintf("In %s %s rose from %s to %s: the rule only estimates the slope, and a step can overshoot.", steps, mse, numfmt.Brief(before), numfmt.Brief(now))
	}
	return fmt.Sprintf("In %s %s went from %s to %s, and %s from %s to %s.",
		steps, scale, numfmt.Brief(float64(l.start.scale[s.Set])), numfmt.Brief(float64(s.Scale())), mse, numfmt.Brief(before), numfmt.Brief(now))
}
