package lab

import (
	"slices"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

const noPreset = "none"

// Assignment gives a setting a value, as text.
type Assignment struct{ Name, Value string }

// names is the settings that one call assigns.
type names []string

func (n names) any(candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(name string) bool { return slices.Contains(n, name) })
}

// assign parses one call's values into s. They are taken as given, in whatever
// order; settings from earlier calls give way to them.
func (s *Settings) assign(assignments []Assignment) (given names, err error) {
	before := s.Knobs
	for _, presets := range []bool{true, false} {
		for _, a := range assignments {
			if (a.Name == "preset") != presets {
				continue
			}
			setting, err := LookUpSetting(a.Name)
			if err != nil {
				return nil, err
			}
			if err := setting.parse(s, strings.TrimSpace(a.Value)); err != nil {
				return nil, err
			}
			if given = append(given, a.Name); presets {
				s.applyPreset()
			}
		}
	}
	if err := s.resolveConflicts(given); err != nil {
		return nil, err
	}
	if !given.any("preset") && s.ObserverConfig() != before.ObserverConfig() {
		s.Preset = noPreset
	}
	return given, s.validate()
}

func (s *Settings) resolveConflicts(given names) error {
	if s.Axis.Set && s.Group.Set {
		switch {
		case given.any("axis") && given.any("group"):
			return usageErrorf("axis and group exclude each other: scales are per channel or per group")
		case given.any("group"):
			s.Axis = Optional[int]{}
		default:
			s.Group = Optional[int]{}
		}
	}
	if given.any("bits", "signed", "reduce-range") && !given.any("qmin", "qmax") {
		s.QMin, s.QMax = Optional[int]{}, Optional[int]{}
	}
	if !given.any("scale", "zero-point") {
		return nil
	}
	if reason := unlessInt(&s.Knobs); reason != "" {
		return usageErrorf("the scale and the zero point cannot be set: %s", reason)
	}
	if given.any("observe") && s.Observe {
		return usageErrorf("a typed scale or zero point turns observe off, so observe cannot be set on with it")
	}
	s.Observe = false
	return nil
}

func (k *Knobs) applyPreset() {
	config, err := quant.Preset(k.Preset)
	if err != nil {
		return // none
	}
	k.Format, k.Bits, k.Observer = quant.Int, 8, config.Method
	k.Symmetric, k.ReduceRange, k.FloatZeroPoint = config.Symmetric, config.Grid.Bits() < 8, false
	k.Signed, k.QMin, k.QMax, k.Group = some(config.Grid.Min < 0), Optional[int]{}, Optional[int]{}, Optional[int]{}
	k.Axis = Optional[int]{0, config.Granularity != quant.PerTensor()}
}
