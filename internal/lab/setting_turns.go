package lab

import (
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// These settings read or step through more of the state than their own field.

func strideIf(coarse bool, stride int) int {
	if coarse {
		return stride
	}
	return 1
}

func (s *state) selectedScale() float64 {
	return float64(s.params.Scale[s.selectedSet(s.params.Granularity)])
}

func (s *state) selectedZeroPoint() float64 {
	return float64(s.params.ZeroPoint[s.selectedSet(s.params.Granularity)])
}

// unlessFitted hides the integer grid's parameters while a format has its own.
func (s *state) unlessFitted(shown string) string {
	if s.Format != quant.Int {
		return string(Fitted)
	}
	return shown
}

func scaleSetting(d Setting) Setting {
	d.Kind = Numbers
	d.parse = func(s *Settings, text string) (err error) {
		s.typedScale, err = d.numbers(text)
		return err
	}
	d.text = func(s *state) string { return numbersText(s.params.Scale) }
	d.effective = func(s *state) string { return s.unlessFitted(numfmt.Sig(s.selectedScale(), 4)) }
	d.turn = func(s *state, direction int, coarse bool) string {
		ratio := 1.02
		if coarse {
			ratio = 1.25
		}
		scales := slices.Clone(s.params.Scale)
		for set, scale := range scales {
			turned := significant(float64(scale)*math.Pow(ratio, float64(direction)), 3)
			scales[set] = float32(min(max(turned, d.Min), d.Max))
		}
		return numbersText(scales)
	}
	return d
}

func zeroPointSetting(d Setting) Setting {
	d.Kind = Numbers
	d.parse = func(s *Settings, text string) (err error) {
		s.typedZeroPoint, err = d.numbers(text)
		return err
	}
	d.text = func(s *state) string { return numbersText(s.params.ZeroPoint) }
	d.effective = func(s *state) string { return s.unlessFitted(numfmt.Sig(s.selectedZeroPoint(), 5)) }
	d.turn = func(s *state, direction int, coarse bool) string {
		grid := s.params.Grid
		step := float32(direction * strideIf(coarse, max(grid.Levels()/8, 2)))
		zeroPoints := slices.Clone(s.params.ZeroPoint)
		for set := range zeroPoints {
			if zeroPoints[set] += step; !s.FloatZeroPoint {
				zeroPoints[set] = min(max(zeroPoints[set], float32(grid.Min)), float32(grid.Max))
			}
		}
		return numbersText(zeroPoints)
	}
	return d
}

// turnGroup puts none above the largest group, since it is the coarsest of all.
func turnGroup(s *state, direction int, coarse bool) string {
	const usual, largest = 32, 1024
	switch {
	case !s.Group.Set:
		return numberText(usual)
	case direction > 0 && s.Group.Value >= largest:
		return "none"
	}
	return numberText(byLadder(powersOfTwo(1, 10)...)(float64(s.Group.Value), direction, coarse))
}

// turnGradFactor passes through auto on its way past auto's value.
func turnGradFactor(s *state, direction int, coarse bool) string {
	set := s.selectedSet(s.params.Granularity)
	automatic := s.autoFactor(set)
	from := s.GradFactor.Or(automatic)
	to := byLadder(decades(-9, 3)...)(from, direction, coarse)
	if min(from, to) < automatic && automatic < max(from, to) {
		return "auto"
	}
	return numberText(to)
}

// turnIndex moves by values, or by sets in the view that shows a set but not its values.
func turnIndex(s *state, direction int, coarse bool) string {
	step := direction * strideIf(coarse, 16)
	if layout, err := compute.Granularity(s.Format.Granularity(s.Granularity())).Layout(s.shape); err == nil && s.View == GradientsView && layout.Sets() > 1 {
		return numberText(layout.IndexOf(min(max(layout.SetOf(s.Index)+step, 0), layout.Sets()-1), 0))
	}
	return numberText(min(max(s.Index+step, 0), s.len()-1))
}

func turnCenter(s *state, direction int, coarse bool) string {
	axis := s.xAxis()
	window, center := s.zoomed(axis), min(max(s.Center, axis.Lo), axis.Hi)
	moved := center + float64(direction*strideIf(coarse, 4))*(window.Hi-window.Lo)/8
	return numberText(significant(min(max(moved, axis.Lo), axis.Hi), 7))
}

func channelSetting(d Setting) Setting {
	d.parse = func(s *Settings, text string) error {
		channel, err := d.number(text)
		s.channel = some(int(channel))
		return err
	}
	d.text = func(s *state) string { return numberText(s.channelLayout().SetOf(s.Index)) }
	d.turn = func(s *state, direction int, coarse bool) string {
		layout := s.channelLayout()
		return numberText(min(max(layout.SetOf(s.Index)+direction*strideIf(coarse, 8), 0), layout.Channels-1))
	}
	return d
}

func probeSetting(d Setting) Setting {
	d.parse = func(s *Settings, text string) error {
		if strings.EqualFold(text, "none") {
			s.Probe = Optional[float64]{}
			return nil
		}
		value, err := parseFloat32(d.Name, text)
		s.Probe = some(float64(value))
		return err
	}
	d.text = func(s *state) string {
		if !s.Probe.Set {
			return "none"
		}
		return numfmt.Float32(float32(s.Probe.Value))
	}
	d.turn = func(s *state, direction int, coarse bool) string {
		from := s.Probe.Value
		if !numfmt.Finite(from) {
			from = 0
		}
		step := float64(direction*strideIf(coarse, 10)) * s.selectedScale() / 10
		return d.limited(significant(from+step, 6))
	}
	return d
}

// parseFloat32 takes any value that a tensor can hold, inf and nan included.
func parseFloat32(name, text string) (float32, error) {
	value, ok := parseNumber(text, 32)
	if !ok {
		return 0, usageErrorf("%s takes a number, not %s", name, quoted(text))
	}
	return float32(value), nil
}

func otherBackend(s *state) string {
	if s.device == quant.CPU() {
		return "cuda"
	}
	return "cpu"
}
