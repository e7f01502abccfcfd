package lab

import (
	"slices"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

const noPreset = "none"

// Assignment gives a setting a value, as text.
type Assignment struct{ Name, Value string }

// Names is the settings that one call assigns.
type Names []string

// Any reports whether one of the candidates is among them.
func (n Names) Any(candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(name string) bool { return slices.Contains(n, name) })
}

// assign parses one call's values into s. They are taken as given, in whatever
// order; settings from earlier calls give way to them.
func (s *State) assign(assignments []Assignment) (given Names, err error) {
	before := s.Knobs
	for _, presets := range []bool{true, false} {
		for _, a := range assignments {
			if (a.Name == "preset") != presets {
				continue
			}
			setting, err := s.catalog.Setting(a.Name)
			if err != nil {
				return nil, err
			}
			if err := setting.Parse(s, strings.TrimSpace(a.Value)); err != nil {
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
	if !given.Any("preset") && s.ObserverConfig() != before.ObserverConfig() {
		s.Preset = noPreset
	}
	return given, s.validate()
}

func (s *State) resolveConflicts(given Names) error {
	if s.Axis.Set && s.Group.Set {
		switch {
		case given.Any("axis") && given.Any("group"):
			return UsageErrorf("axis and group exclude each other: scales are per channel or per group")
		case given.Any("group"):
			s.Axis = Optional[int]{}
		default:
			s.Group = Optional[int]{}
		}
	}
	if given.Any("bits", "signed", "reduce-range") && !given.Any("qmin", "qmax") {
		s.QMin, s.QMax = Optional[int]{}, Optional[int]{}
	}
	for _, f := range s.catalog.features {
		if f.Resolve != nil {
			if err := f.Resolve(s, given); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Knobs) applyPreset() {
	config, err := quant.Preset(k.Preset)
	if err != nil {
		return // none
	}
	k.Format, k.Bits, k.Observer = quant.Int, 8, config.Method
	k.Symmetric, k.ReduceRange, k.FloatZeroPoint = config.Symmetric, config.Grid.Bits() < 8, false
	k.Signed, k.QMin, k.QMax, k.Group = Some(config.Grid.Min < 0), Optional[int]{}, Optional[int]{}, Optional[int]{}
	k.Axis = Optional[int]{0, config.Granularity != quant.PerTensor()}
}
