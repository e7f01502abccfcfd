package tensor

import (
	"github.com/quantscope/quantscope/quant"
)

// Rules returns those that go with the format.
func (s *Snapshot) Rules() []quant.Rule {
	switch {
	case s.Format != quant.Int:
		return []quant.Rule{quant.StraightThrough}
	case s.FloatZeroPoint:
		return []quant.Rule{quant.StraightThrough, quant.Learnable, quant.Learnable2020}
	}
	return quant.Rules()
}

// ScalarFor returns the selected set's formulas with the forward pass that a rule goes with.
func (s *Snapshot) ScalarFor(rule quant.Rule) *quant.Scalar {
	p := s.Params
	if p.Format.IsInt() {
		knobs := s.Knobs
		knobs.Gradient = rule
		p.Format = knobs.IntFormat()
	}
	return p.Scalar(s.Set)
}
