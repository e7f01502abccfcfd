package language

import (
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/lab"
)

// SampleTexts returns what a model reads to give samples of its layers' inputs.
func SampleTexts(shared *lab.State) inputs.Texts {
	s := stateOf(shared)
	return inputs.Texts{HeldOut: s.text.content, Fitting: s.calibration.content, Context: s.Context.Value}
}

// ReadTexts reads the files of text and calibration, for a state that no lab has opened.
func ReadTexts(s *lab.State) error {
	return stateOf(s).readTexts(&lab.Env{}, lab.Change{Given: lab.Names{"text", "calibration"}})
}
