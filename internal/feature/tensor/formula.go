package tensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

// Line is one step of a worked formula: Name = Formula = Numbers = Result. A
// remark has only a Formula.
type Line struct {
	Name, Formula, Numbers, Result string
	Role                           Role
}

// Role says what a line's result is.
type Role int

// The roles.
const (
	Intermediate Role = iota
	InputRole
	LevelRole // the code or the level that the value takes
	OutputRole
)

// String joins the parts that the line has.
func (l Line) String() string {
	parts := []string{l.Name, l.Formula, l.Numbers, l.Result}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " = ")
}

// Remark returns a line of prose.
func Remark(format string, args ...any) Line { return Line{Formula: fmt.Sprintf(format, args...)} }

// Worked returns a line that has all four parts.
func Worked(name, formula, numbers, result string) Line {
	return Line{name, formula, numbers, result, Intermediate}
}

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
